import { expect, test } from "vitest";
import { start, workspace } from "./support/headrace.js";
import { describeWithServers, freshBucket, s3, startS3Proxy } from "./support/servers.js";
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
