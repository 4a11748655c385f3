import { hash } from "node:crypto";
import fs from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { readConfig } from "#contract/parse";
import { openDataset } from "#load";
import { span, status } from "#ops";
import { openStore } from "#store";
import { workspace } from "./support/headrace.js";
import { range, ticketsContract, ticketsCsv } from "./support/tickets.js";

const BAD = ticketsCsv([9], () => "s3cret");

function project(dataset, files, contract = ticketsContract()) {
  const datasets = [{ contract: "tickets.yaml", input: "in", ...dataset }];
  const space = workspace({ "tickets.yaml": contract, "headrace.yaml": { output: "out", datasets }, ...files });
  const ask = (...args) => space.headrace(...args, "--no-queue", "--json");
  const date = (name, hoursAgo) => {
    const time = Date.now() / 1000 - hoursAgo * 3600;
    fs.utimesSync(`${space.folder}/${name}`, time, time);
  };
  return { ...space, ask, date };
}

const codesOf = ({ lines }) => lines[0].troubles.map(({ code }) => code);

describe("status", () => {
  test("follows a feed from its backlog through a dead letter to health, and then to staleness", async () => {
    const files = { "in/a.csv": ticketsCsv([1]), "in/b.csv": BAD, "in/c.csv.part": "" };
    const { ask, date, headrace, write } = project({ expect_every: "1d" }, files);
    date("in/a.csv", 3);
    const before = await ask("status");
    expect(before.lines).toMatchObject([{ backlog: 2, unmatched: 1, queued: null, last_load_at: null }]);
    expect([before.code, codesOf(before)]).toEqual([1, ["stale", "old_backlog"]]);

    await headrace("run");
    const text = await headrace("status", "--no-queue");
    expect(text.code).toBe(1);
    expect(text.stdout).toMatch(/tickets +unhealthy +0 +- +1 +1 +\d+s ago +every 1d/);
    expect(text.stdout).toContain("tickets: Dead letters: 1 too_many_bad_records.");

    await ask("dlq", "ignore", "--all");
    expect(await ask("status")).toMatchObject({ code: 0, lines: [{ healthy: true, backlog: 0, dead_letters: 0 }] });

    const datasets = [{ contract: "tickets.yaml", input: "in", expect_every: "1ms" }];
    write({ "headrace.yaml": { output: "out", datasets } });
    expect(codesOf(await ask("status"))).toEqual(["stale"]);
  });

  test("reads no object for a load or a quarantined file", async () => {
    const files = range(1, 6).map((id) => [`in/${id}.csv`, id % 2 ? ticketsCsv([id]) : BAD]);
    const { headrace, folder } = project({}, Object.fromEntries(files));
    await headrace("run");
    const spies = [];
    async function watched(location) {
      const store = await openStore(location);
      spies.push(...["get", "read", "stat"].map((method) => vi.spyOn(store, method)));
      return store;
    }
    const config = await readConfig(`${folder}/headrace.yaml`, {});
    const datasets = [await openDataset(config, config.datasets[0], watched)];
    expect(await status({ datasets, queues: null })).toMatchObject([{ listed: 6, backlog: 0, dead_letters: 3 }]);
    for (const spy of spies) expect(spy).not.toHaveBeenCalled();
  });

  test("gives a file a day to get its marker", async () => {
    const { ask, date } = project({ ready_marker: "{key}.done" }, { "in/a.csv": ticketsCsv([1]) });
    expect(await ask("status")).toMatchObject({ code: 0, lines: [{ backlog: 0, waiting: 1 }] });
    date("in/a.csv", 25);
    expect(codesOf(await ask("status"))).toEqual(["never_ready"]);
  });

  test("does not take a missing input for an idle one", async () => {
    const { code, lines } = await project({}, {}).ask("status");
    expect([code, lines]).toMatchObject([1, [{ healthy: false, error: { message: expect.stringContaining("/in") } }]]);
  });

  test("words a span in its two largest units", () => {
    expect([-5, 999, 61_000, 3_600_000, 90_061_000].map(span)).toEqual(["0s", "0s", "1m 1s", "1h", "1d 1h"]);
  });
});

describe("show", () => {
  const statusesOf = ({ lines }) => lines.map(({ status }) => status);

  test("tells a key's history after its files have left the input, and finds a load by its hash", async () => {
    const good = ticketsCsv([1, 2]);
    const { ask, headrace, write, folder } = project({ archive: { to: "old" } }, { "in/a.csv": BAD });
    await headrace("run");
    write({ "in/a.csv": good });
    await headrace("run");
    write({ "in/b.csv": good });
    await headrace("run");
    write({ "in/a.csv": ticketsCsv([3]) });

    const byKey = await ask("show", "a.csv");
    expect(byKey.lines).toMatchObject([
      { status: "quarantined", error: { code: "too_many_bad_records" }, refusals: [{ problems: [{ line: 2 }] }] },
      { status: "loaded", load: hash("sha256", good), published: true, counts: { loaded: 2 } },
      { status: "pending" },
    ]);
    expect(fs.existsSync(byKey.lines[1].originals[0])).toBe(true);
    expect(byKey.stdout).not.toContain("s3cret");
    expect(statusesOf(await ask("show", `${folder}/in/a.csv`, "--limit", "1"))).toEqual(["pending"]);
    expect(statusesOf(await ask("show", hash("sha256", BAD)))).toEqual(["quarantined"]);

    const { stdout } = await headrace("show", hash("sha256", good).slice(0, 8), "--no-queue");
    expect(stdout).toMatch(/in\/a\.csv {2}loaded\n.*in\/b\.csv {2}duplicate\n.*from in\/a\.csv/s);
    expect(await ask("show", "nowhere.csv")).toMatchObject({ code: 1, lines: [] });
  });

  test("finds a batch by its name, by a file's key or hash, and in every version", async () => {
    const tables = Object.fromEntries(
      ["a", "b"].map((name) => [name, { file: `{batch}/${name}.csv`, columns: { id: "int64" } }]),
    );
    const files = { "in/mon/a.csv": "id\n1\n", "in/mon/b.csv": "id\n2\n", "in/tue/a.csv": "id\n3\n" };
    const { ask, headrace, write } = project({}, files, { dataset: "pairs", version: 1, tables });
    await headrace("run");
    write({ "tickets.yaml": { dataset: "pairs", version: 2, tables } });

    const both = [
      { version: 1, status: "loaded" },
      { version: 2, status: "pending" },
    ];
    for (const name of ["mon", "in/mon/b.csv"]) expect((await ask("show", name)).lines).toMatchObject(both);
    expect((await ask("show", hash("sha256", "id\n2\n"))).lines).toMatchObject([both[0]]);
    expect((await ask("show", "tue/a.csv")).lines).toMatchObject([
      { status: "waiting", reason: "its batch lacks tue/b.csv" },
    ]);
  });
});
