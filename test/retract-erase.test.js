// The confirmation that `retract --erase` asks for, on a real pseudo-terminal.
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { startOnTerminal, workspace } from "./support/headrace.js";
import { oneFilePerTicket, ticketsContract, ticketsProject } from "./support/tickets.js";

const PROMPT = 'Type "erase":';
const [ENTER, CTRL_C, CTRL_D] = ["\r", "\x03", "\x04"];

/** Loads and archives one file. `readFiles()` returns the content of every file in the workspace. */
async function loadOneFile() {
  const datasets = [{ contract: "tickets.yaml", input: "in", archive: { to: "archive" } }];
  const { headrace, folder } = workspace({ ...ticketsProject({ datasets }), ...oneFilePerTicket([1]) });
  const [{ load }] = (await headrace("run", "--json")).lines;
  const args = ["retract", load, "--erase"];

  function readFiles() {
    const files = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = files.map(({ parentPath, name }) => path.join(parentPath, name));
    return Object.fromEntries(paths.map((file) => [path.relative(folder, file), fs.readFileSync(file, "base64")]));
  }
  return {
    readFiles,
    listDataFiles: () => Object.keys(readFiles()).filter((name) => /^(out\/tickets\/v1|archive)\/|\/part-/.test(name)),
    eraseOnTerminal: (...flags) => startOnTerminal([...args, ...flags], { cwd: folder }),
    eraseWithoutTerminal: (...flags) => headrace(...args, ...flags),
  };
}

// Other systems have a `script` with different flags.
describe.runIf(process.platform === "linux")("retract --erase on a terminal", () => {
  test("lists the files, waits for the answer, and deletes them when the answer is 'erase'", async () => {
    const { eraseOnTerminal, readFiles, listDataFiles } = await loadOneFile();
    const before = readFiles();
    const terminal = eraseOnTerminal();
    const screen = await terminal.printed(PROMPT);
    expect(listDataFiles()).toHaveLength(6);
    for (const name of listDataFiles()) expect(screen).toContain(name.replace(/\/part-.*/, ""));
    expect(screen).toContain("Each table is published again");
    expect(readFiles()).toEqual(before);

    terminal.type(`erase${ENTER}`);
    expect(await terminal.ended).toMatchObject({ code: 0, screen: expect.stringContaining("and 2 tables.") });
    expect(listDataFiles()).toEqual([]);
  });

  test.for([
    ["a wrong answer", `yes${ENTER}`],
    ["an empty answer", ENTER],
    ["Ctrl-D", CTRL_D],
    ["Ctrl-C", CTRL_C],
    ["Ctrl-C in place of Enter after the right answer", `erase${CTRL_C}`],
  ])("changes nothing and exits 1 on %s", async ([, keys]) => {
    const { eraseOnTerminal, readFiles } = await loadOneFile();
    const before = readFiles();
    const terminal = eraseOnTerminal();
    await terminal.printed(PROMPT);
    terminal.type(keys);
    expect(await terminal.ended).toMatchObject({ code: 1, screen: expect.stringContaining("Nothing was changed.") });
    expect(readFiles()).toEqual(before);
  });

  test("does not ask with --yes", async () => {
    const { eraseOnTerminal, listDataFiles } = await loadOneFile();
    expect(await eraseOnTerminal("--yes").ended).toEqual({ code: 0, screen: expect.not.stringContaining(PROMPT) });
    expect(listDataFiles()).toEqual([]);
  });
});

describe("an earlier delivery that becomes current", () => {
  /** Loads three deliveries of one key, each of which replaces the last. */
  async function loadThreeDeliveries() {
    const project = workspace({ ...ticketsProject(), "tickets.yaml": ticketsContract({ delivery: "replace" }) });
    const loads = [];
    for (const id of [1, 2, 3]) {
      project.write({ "in/a.csv": `id,status\n${id},open\n` });
      loads.push((await project.headrace("run", "--json")).lines[0].load);
    }
    return { ...project, loads };
  }

  test("is named in a dry run, in the output and in JSON, and before an erasure is confirmed", async () => {
    const { headrace, folder, loads } = await loadThreeDeliveries();
    const notice = (tense, load) =>
      new RegExp(`earlier delivery ${tense} current:.* in/a.csv of .*${load.slice(0, 12)}`);
    const both = await headrace("retract", loads[2], loads[1], "--dry-run", "--json");
    expect(both.lines).toMatchObject([
      { becomes_current: [{ load: loads[0] }] },
      { becomes_current: [{ load: loads[0] }] },
    ]);
    expect((await headrace("retract", loads[2])).stdout).toMatch(notice("is now", loads[1]));
    if (process.platform !== "linux") return;
    const terminal = startOnTerminal(["retract", loads[1], "--erase"], { cwd: folder });
    expect(await terminal.printed(PROMPT)).toMatch(notice("would become", loads[0]));
    terminal.type(ENTER);
    await terminal.ended;
  });
});

test("a quarantined file can be erased but not retracted, and the commands still read its records", async () => {
  const { headrace } = workspace({ ...ticketsProject(), "in/a.csv": "id,s3cret\n1,open\n" });
  const [{ id }] = (await headrace("run", "--json")).lines;
  const advice = expect.stringMatching(new RegExp(`--erase.*dlq ignore ${id}`, "s"));
  expect(await headrace("retract", "a.csv")).toMatchObject({ code: 2, stderr: advice });

  const erased = await headrace("retract", id, "--erase");
  expect(erased).toMatchObject({ code: 0, stdout: expect.stringContaining("scrubbed 1 record") });
  expect(erased.stderr).toContain("in/a.csv is still in the input");
  const shown = await headrace("show", "a.csv", "--no-queue");
  expect(shown).toMatchObject({ code: 0, stdout: expect.not.stringContaining("s3cret") });
});

describe("retract --erase without a terminal", () => {
  test("changes nothing with --dry-run", async () => {
    const { eraseWithoutTerminal, readFiles } = await loadOneFile();
    const before = readFiles();
    expect((await eraseWithoutTerminal("--dry-run")).code).toBe(0);
    expect(readFiles()).toEqual(before);
  });

  test("erases without asking, so that a script can run it", async () => {
    const { eraseWithoutTerminal, listDataFiles } = await loadOneFile();
    expect((await eraseWithoutTerminal()).code).toBe(0);
    expect(listDataFiles()).toEqual([]);
  });
});
