import { expect, test } from "vitest";
import { query } from "./support/duckdb.js";
import { start, workspace } from "./support/headrace.js";
import { describeWithServers, freshBucket, s3, s3Env, startS3Proxy } from "./support/servers.js";
import { loadedIds, oneFilePerTicket, ticketsProject } from "./support/tickets.js";

describeWithServers("run", () => {
  test("stops quietly with status 130 on Ctrl-C during a file, and the next run loads the rest", async () => {
    const [Bucket, proxy] = await Promise.all([freshBucket(), startS3Proxy()]);
    const files = Object.entries(oneFilePerTicket([1, 2, 3]));
    await Promise.all(files.map(([Key, Body]) => s3.putObject({ Bucket, Key, Body })));
    const { headrace, folder } = workspace(ticketsProject({ input: `s3://${Bucket}/in` }));

    const args = ["run", "--json", "--concurrency", "1", "--log-level", "error"];
    const { child, ended } = start(args, { cwd: folder, env: proxy.env });
    // The proxy never answers this read, so the signal always arrives during the second file.
    proxy.inject(() => child.kill("SIGINT"), {
      when: ({ method, path }) => method === "GET" && path.endsWith("/2.csv"),
    });
    expect(await ended).toMatchObject({ code: 130, stderr: "", lines: [{ status: "loaded" }] });

    const next = await headrace("run", "--json");
    expect([next.code, next.lines.map(({ status }) => status).sort()]).toEqual([0, ["loaded", "loaded", "unchanged"]]);
    expect(await loadedIds(`${folder}/out`)).toEqual([1, 2, 3]);
  });
});

describeWithServers("init and check", () => {
  test("take an S3 prefix or object, and the config that init writes loads that prefix", async () => {
    const Bucket = await freshBucket({ versioned: true });
    const put = (Key, Body) => s3.putObject({ Bucket, Key, Body });
    await put("in/sales_2026-03-01.csv", "an,earlier,upload\n");
    await Promise.all([
      put("in/sales_2026-03-01.csv", "sku,qty\na,1\n"),
      put("in/sales_2026-03-02.csv", "sku,qty\na,1\n"),
      put("in/sales_2026-03-03.csv.tmp", "sku"),
      put("in/stock.csv", "other\n1\n"),
      put("in_old/sales_2025-01-01.csv", "sku,qty\nb,(2)\n"),
    ]);
    const { folder } = workspace();
    const headrace = (...args) => start(args, { cwd: folder, env: s3Env }).ended;

    const init = await headrace("init", `s3://${Bucket}/in/sales_`, "--json");
    expect(init.lines).toMatchObject([{ dataset: "sales", input: `s3://${Bucket}/in`, counts: { loaded: 2 } }]);
    const [checked, missing, run] = await Promise.all([
      headrace("check", `s3://${Bucket}/in`, `s3://${Bucket}/in_old/sales_2025-01-01.csv`, "--json", "--advice"),
      headrace("check", `s3://${Bucket}/nothing`),
      headrace("run", "--json"),
    ]);
    expect(checked.lines).toMatchObject([
      { source: `s3://${Bucket}/in/sales_2026-03-01.csv`, status: "valid" },
      { status: "valid" },
      { source: `s3://${Bucket}/in/stock.csv`, status: "unmatched" },
      { status: "quarantined", causes: [{ remedy: { choices: [{ keys: "negative: parentheses" }] } }] },
    ]);
    expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining("no file is under it") });
    // The two files have the same bytes, and only the day in their names tells them apart.
    expect(run.lines.flatMap(({ load }) => load ?? []).sort()).toEqual(
      checked.lines
        .slice(0, 2)
        .map(({ load }) => load)
        .sort(),
    );
    expect(await query(`SELECT sum(qty) AS qty FROM '${folder}/lake/sales/v1/*/sales.parquet'`)).toEqual([
      { qty: "2" },
    ]);
  });
});
