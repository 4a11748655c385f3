import fs from "node:fs";
import { expect, test } from "vitest";
import { workspace } from "./support/headrace.js";
import { ticketsContract, ticketsProject } from "./support/tickets.js";

test("a load can be repaired, reloaded, pruned and erased, in that order", async () => {
  // Starting a command takes longer than a millisecond, so whatever an earlier command stored has always expired.
  const keep = { originals: "1ms", audit: "1ms" };
  const { headrace, write } = workspace({
    ...ticketsProject({ datasets: [{ contract: "tickets.yaml", input: "in", archive: { to: "archive" }, keep }] }),
    "tickets.yaml": ticketsContract({ max_bad: 2 }),
    "in/a.csv": "id,status\n1,open\n2,lost\n3,odd\n",
  });
  const json = (...args) => headrace(...args, "--json");
  const [{ load, output }] = (await json("run")).lines;

  fs.rmSync(`${output}/tickets.parquet`);
  expect(await headrace("verify")).toMatchObject({ code: 1, stdout: expect.stringContaining("missing: out/") });
  expect(await json("verify", "--repair")).toMatchObject({ code: 0, lines: [{ status: "repaired" }] });

  write({ "tickets.yaml": ticketsContract({ revision: 1, max_bad: 1, statuses: ["open", "lost"] }) });
  const [reloaded] = (await json("reload", load.slice(0, 6))).lines;
  expect((await json("show", reloaded.load, "--no-queue")).lines).toMatchObject([{ counts: { loaded: 2 } }]);
  for (const name of [load, reloaded.load])
    expect((await json("rejects", name)).lines).toMatchObject([{ raw: "3,odd" }]);

  expect((await json("prune")).lines).toHaveLength(3);
  expect((await json("prune", "--delete")).lines).toMatchObject([
    { what: "audit" },
    { what: "audit" },
    { what: "original" },
  ]);
  expect(await headrace("rejects", load)).toMatchObject({ code: 1, stderr: expect.stringContaining("has expired") });

  const planned = await json("retract", load, "--erase", "--dry-run");
  const erased = await json("retract", load, "--erase", "--yes");
  const urls = ({ lines }) => lines.flatMap(({ url }) => url ?? []).toSorted((a, b) => a.localeCompare(b));
  expect([urls(erased).length, urls(erased)]).toEqual([11, urls(planned)]);
  expect((await json("show", "a.csv", "--no-queue")).lines).toMatchObject([{ status: "erased", published: false }]);
});
