import { hash } from "node:crypto";
import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { readConfig } from "#contract/parse";
import { checkConfigIsCurrent, openDataset } from "#dataset";
import { status } from "#ops/status";
import { formatDuration } from "#telemetry";
import { openStore } from "#store";
import { workspace } from "./support/headrace.js";
import { range, ticketsContract, ticketsCsv } from "./support/tickets.js";

const BAD_CSV = ticketsCsv([9], () => "s3cret");

function setUpDataset(dataset, files, contract = ticketsContract()) {
  const datasets = [{ contract: "tickets.yaml", input: "in", ...dataset }];
  const project = workspace({ "tickets.yaml": contract, "headrace.yaml": { output: "out", datasets }, ...files });
  const json = (...args) => project.headrace(...args, "--no-queue", "--json");
  const backdate = (name, hoursAgo) => {
    const time = Date.now() / 1000 - hoursAgo * 3600;
    fs.utimesSync(`${project.folder}/${name}`, time, time);
  };
  return { ...project, json, backdate };
}

const healthCodes = ({ lines }) => lines[0].troubles.map(({ code }) => code);

describe("status", () => {
  test("reports an old backlog, then a dead letter, then good health, then a stale feed", async () => {
    const files = { "in/a.csv": ticketsCsv([1]), "in/b.csv": BAD_CSV, "in/c.csv.part": "" };
    const { json, backdate, headrace, write } = setUpDataset({ expect_every: "1d" }, files);
    backdate("in/a.csv", 3);
    const before = await json("status");
    expect(before.lines).toMatchObject([{ backlog: 2, unmatched: 1, queued: null, last_load_at: null }]);
    expect([before.code, healthCodes(before)]).toEqual([1, ["stale", "old_backlog"]]);

    await headrace("run");
    const text = await headrace("status", "--no-queue");
    expect(text.code).toBe(1);
    expect(text.stdout).toMatch(/tickets +unhealthy +0 +- +1 +1 +\d[\dms ]* ago +every 1d/);
    expect(text.stdout).toContain("tickets: Dead letters: 1 too_many_bad_records.");

    await json("dlq", "ignore", "--all");
    expect(await json("status")).toMatchObject({ code: 0, lines: [{ healthy: true, backlog: 0, dead_letters: 0 }] });

    const datasets = [{ contract: "tickets.yaml", input: "in", expect_every: "1ms" }];
    write({ "headrace.yaml": { output: "out", datasets } });
    expect(healthCodes(await json("status"))).toEqual(["stale"]);
  });

  test("reads the index, and no object for each load or quarantined file", async () => {
    const files = range(1, 6).map((id) => [`in/${id}.csv`, id % 2 ? ticketsCsv([id]) : BAD_CSV]);
    const { headrace, folder } = setUpDataset({}, Object.fromEntries(files));
    await headrace("run");
    const spies = [];
    async function openSpiedStore(location) {
      const store = await openStore(location);
      spies.push(...["get", "read", "stat"].map((method) => vi.spyOn(store, method)));
      return store;
    }
    const config = await readConfig(`${folder}/headrace.yaml`, {});
    await checkConfigIsCurrent(await openDataset(config, config.datasets[0]));
    const datasets = [await openDataset(config, config.datasets[0], openSpiedStore)];
    expect(await status({ datasets, queues: null })).toMatchObject([{ listed: 6, backlog: 0, dead_letters: 3 }]);
    const keys = spies.flatMap((spy) => spy.mock.calls.map(([key]) => key));
    expect(keys.filter((key) => !/\/(index\/|contracts\/|cache\/progress)/.test(key))).toEqual([]);
  });

  test("reports a file whose ready marker is missing only after a day", async () => {
    const { json, backdate } = setUpDataset({ ready_marker: "{key}.done" }, { "in/a.csv": ticketsCsv([1]) });
    const oldest_waiting = { key: "a.csv", reason: "its marker a.csv.done is missing" };
    expect(await json("status")).toMatchObject({ code: 0, lines: [{ backlog: 0, waiting: 1, oldest_waiting }] });
    backdate("in/a.csv", 25);
    expect(healthCodes(await json("status"))).toEqual(["never_ready"]);
  });

  test("reports files whose names are not read, until each is loaded, removed or excluded", async () => {
    const skipped = ["a.csv.filepart", ".DS_Store", "a.csv.done", "b.txt.done"].map((name) => [`in/${name}`, ""]);
    const files = { "in/a.csv": ticketsCsv([1]), "in/b.txt": ticketsCsv([2]), "in/c\u001B.zip": "", "in/d.xlsx": "" };
    const settings = { ready_marker: "{key}.done" };
    const { json, headrace, write, folder } = setUpDataset(settings, { ...files, ...Object.fromEntries(skipped) });
    await headrace("run");
    const message = expect.stringMatching(/3 files .* b\.txt: its suffix names no format.*`exclude`/);
    expect(await json("status")).toMatchObject({
      code: 1,
      lines: [{ unmatched: 5, unread: 3, troubles: [{ code: "unmatched", message }] }],
    });

    write({ "tickets.yaml": ticketsContract({ revision: 1, format: "csv" }) });
    await headrace("run");
    const { stdout } = await headrace("status", "--no-queue");
    expect(stdout).toContain("The input has 2 files");
    expect(stdout).not.toContain("\u001B");

    fs.rmSync(`${folder}/in/d.xlsx`);
    const datasets = [{ contract: "tickets.yaml", input: "in", exclude: ["*.zip"], ...settings }];
    write({ "headrace.yaml": { output: "out", datasets } });
    expect(await json("status")).toMatchObject({ code: 0, lines: [{ unread: 0, first_unread: null, backlog: 0 }] });
  });

  test("does not report the superseded file of a batch", async () => {
    const tables = { a: { file: "{batch}/a.csv", columns: { id: "int64" } } };
    const files = { "in/mon/a.csv.gz": gzipSync("id\n1\n"), "in/mon/a.csv": "id\n2\n" };
    const { json, headrace, folder } = setUpDataset({}, files, { dataset: "pairs", version: 1, tables });
    await headrace("run");
    fs.rmSync(`${folder}/in/mon/a.csv`);
    expect(await json("status")).toMatchObject({ code: 0, lines: [{ unmatched: 1, unread: 0 }] });
  });

  test("reports a missing input folder as an error, not as an empty input", async () => {
    const { code, lines } = await setUpDataset({}, {}).json("status");
    expect([code, lines]).toMatchObject([1, [{ healthy: false, error: { message: expect.stringContaining("/in") } }]]);
  });

  test("formats a duration in its two largest units", () => {
    expect([-5, 999, 61_000, 3_600_000, 90_061_000].map(formatDuration)).toEqual(["0s", "0s", "1m 1s", "1h", "1d 1h"]);
  });
});

describe("show", () => {
  const statusesOf = ({ lines }) => lines.map(({ status }) => status);

  test("lists a key's deliveries after its files have left the input, and finds a load by its hash", async () => {
    const good = ticketsCsv([1, 2]);
    const { json, headrace, write, folder } = setUpDataset({ archive: { to: "old" } }, { "in/a.csv": BAD_CSV });
    await headrace("run");
    write({ "in/a.csv": good });
    await headrace("run");
    write({ "in/b.csv": good });
    await headrace("run");
    write({ "in/a.csv": ticketsCsv([3]) });

    const byKey = await json("show", "a.csv");
    expect(byKey.lines).toMatchObject([
      { status: "quarantined", error: { code: "too_many_bad_records" }, refusals: [{ problems: [{ line: 2 }] }] },
      { status: "loaded", load: hash("sha256", good), published: true, counts: { loaded: 2 } },
      { status: "pending" },
    ]);
    expect(fs.existsSync(byKey.lines[1].originals[0])).toBe(true);
    expect(byKey.stdout).not.toContain("s3cret");
    expect(statusesOf(await json("show", `${folder}/in/a.csv`, "--limit", "1"))).toEqual(["pending"]);
    expect(statusesOf(await json("show", hash("sha256", BAD_CSV)))).toEqual(["quarantined"]);

    const { stdout } = await headrace("show", hash("sha256", good).slice(0, 8), "--no-queue");
    expect(stdout).toMatch(/in\/a\.csv {2}loaded\n.*in\/b\.csv {2}duplicate\n.*from in\/a\.csv/s);
    expect(await json("show", "nowhere.csv")).toMatchObject({ code: 1, lines: [] });
  });

  test("finds a batch in every version by its name or by a file's key, and in a loaded version by a file's hash", async () => {
    const tables = Object.fromEntries(
      ["a", "b"].map((name) => [name, { file: `{batch}/${name}.csv`, columns: { id: "int64" } }]),
    );
    const files = { "in/mon/a.csv": "id\n1\n", "in/mon/b.csv": "id\n2\n", "in/tue/a.csv": "id\n3\n" };
    const { json, headrace, write } = setUpDataset({}, files, { dataset: "pairs", version: 1, tables });
    await headrace("run");
    write({ "tickets.yaml": { dataset: "pairs", version: 2, tables } });

    const both = [
      { version: 1, status: "loaded" },
      { version: 2, status: "pending" },
    ];
    for (const name of ["mon", "in/mon/b.csv"]) expect((await json("show", name)).lines).toMatchObject(both);
    expect((await json("show", hash("sha256", "id\n2\n"))).lines).toMatchObject([both[0]]);
    expect((await json("show", "tue/a.csv")).lines).toMatchObject([
      { status: "waiting", reason: "its batch lacks tue/b.csv" },
    ]);
  });
});
