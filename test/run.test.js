import { describe, expect, test } from "vitest";
import { workspace } from "./support/headrace.js";
import { loadedIds, oneFilePerTicket, range, ticketsContract, ticketsCsv, ticketsProject } from "./support/tickets.js";

const FLAGS = ["--contract", "tickets.yaml", "--input", "in", "--output", "out"];
const BAD_CSV_WITH_SECRET = "id,status\n7,open\n8,s3cr3t\n";

function statusByFile({ lines }) {
  return Object.fromEntries(lines.map(({ source, status }) => [source.split("/").at(-1), status]));
}

describe("run", () => {
  test("loads each file once, continues after a bad one, and logs no cell value", async () => {
    const files = { "in/a.csv": ticketsCsv([1, 2]), "in/bad.csv": BAD_CSV_WITH_SECRET, "in/c.csv.tmp": "" };
    const { headrace, write, folder } = workspace({ ...ticketsProject(), ...files });
    const first = await headrace("run", ...FLAGS, "--json", "--log-level", "debug");
    expect(first.code).toBe(1);
    expect(statusByFile(first)).toEqual({ "a.csv": "loaded", "bad.csv": "quarantined", "c.csv.tmp": "unmatched" });
    expect(first.logs.find(({ status }) => status === "quarantined")).toMatchObject({ line: 3, column: "status" });
    expect(first.stdout + first.stderr).not.toContain("s3cr3t");

    write({ "in/copy.csv": ticketsCsv([1, 2]) });
    const second = await headrace("run", "--json");
    expect(statusByFile(second)).toMatchObject({
      "a.csv": "unchanged",
      "bad.csv": "quarantined",
      "copy.csv": "duplicate",
    });

    write({ "tickets.yaml": ticketsContract({ revision: 1, statuses: ["open", "s3cr3t"] }) });
    const third = await headrace("run", "--retry", "--json");
    expect([third.code, statusByFile(third)["bad.csv"]]).toEqual([0, "loaded"]);
    expect(await loadedIds(`${folder}/out`)).toEqual([1, 2, 7, 8]);
  });

  test("prints a readable summary, and escapes control characters in file names", async () => {
    const files = { "in/a.csv": ticketsCsv(range(1, 1200)), "in/\x1b[2J\u009b\n.csv": BAD_CSV_WITH_SECRET };
    const { headrace } = workspace({ ...ticketsProject(), ...files });
    const { stdout } = await headrace("run");
    expect(stdout).toContain("quarantined  in/\\u001b[2J\\u009b\\n.csv\n");
    expect(stdout).toMatch(/line 3, tickets.status: .*\(not_allowed\)/);
    expect(stdout).toMatch(/Files +loaded +quarantined\ntickets +1 +1\n/);
    expect(stdout).toMatch(/tickets.tickets +1,200 +out\/tickets\/tables\/tickets\n/);
    expect(stdout).toContain("Loaded 1,200 records from 1 file");
    const asJson = await headrace("run", "--json");
    expect(asJson.stdout + asJson.stderr + stdout).not.toMatch(/[^\P{Cc}\n]/u);
    expect(statusByFile(asJson)["\x1b[2J\u009b\n.csv"]).toBe("quarantined");
  });

  test("loads the other datasets when one is broken", async () => {
    const datasets = [
      { contract: "other.yaml", input: "nowhere" },
      { contract: "tickets.yaml", input: "in" },
    ];
    const files = { "other.yaml": ticketsContract({ dataset: "other" }), "in/a.csv": ticketsCsv([1]) };
    const result = await workspace({ ...ticketsProject({ datasets }), ...files }).headrace("run", "--json");
    expect([result.code, statusByFile(result)]).toEqual([1, { "a.csv": "loaded" }]);
    expect(result.stderr).toMatch(/^headrace: other: .*nowhere/m);
  });

  test("stops quietly with status 141 when stdout is a closed pipe, and the next run loads the rest", async () => {
    const { start, headrace, folder } = workspace({ ...ticketsProject(), ...oneFilePerTicket([1, 2, 3]) });
    const { child, ended } = start("run", "--json", "--concurrency", "1", "--log-level", "error");
    // The pipe is closed before the command starts, so printing the first result always fails.
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 141, stderr: "" });
    const next = await headrace("run", "--json");
    expect([next.code, statusByFile(next)]).toEqual([
      0,
      { "1.csv": "unchanged", "2.csv": "loaded", "3.csv": "loaded" },
    ]);
    expect(await loadedIds(`${folder}/out`)).toEqual([1, 2, 3]);
  });
});
