// Advice on sources that cannot simply be converted again: dead letters, and those that a sample must stand in for.
import { rmSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { adviseOnDeadLetter } from "#ops/check";
import { listDeadLetters, readDetails } from "#ops/dlq";
import { freshFolder, Lake } from "../../load/test/lake.js";
import { advise } from "../src/check/advice/index.ts";
import { choicesOf, contractFrom, findingsOf, load, paste, runner, signal, subjectOf } from "./advice-support.js";

const withStatuses = (revision, statuses) => ({
  revision,
  tables: { orders: { columns: { id: "string", status: { type: "string", enum: statuses } } } },
});

test("a dead letter's advice builds on the newest revision, whether or not its file is still there", async () => {
  const lake = await Lake.at(freshFolder(), { contract: withStatuses(0, ["OK"]) });
  await lake.deliver({ "a.csv": "id,status\na,HELD\nb,VOID\n" });
  await lake.run();
  // This process has the first revision in its config, and another registers the later ones.
  const dataset = await lake.open();
  async function adviceNow() {
    const [letter] = await listDeadLetters({ datasets: [dataset], queues: null });
    return adviseOnDeadLetter(letter, await readDetails(letter), signal);
  }
  const allowed = { set: "revision: 2", edits: [{ yaml: "status: { type: string, enum: [OK, HELD, VOID] }" }] };

  await lake.open(withStatuses(1, ["OK", "HELD"]));
  const advice = await adviceNow();
  expect(advice).toMatchObject({ newest_revision: 1, fits_newest: false, causes: [{ count: 1 }] });
  expect(choicesOf(advice)).toMatchObject([{ ...allowed, tried: "source" }, { discards: 1 }]);

  await lake.open(withStatuses(2, ["OK", "HELD", "VOID"]));
  expect(await adviceNow()).toMatchObject({
    newest_revision: 2,
    newest_counts: { loaded: 2 },
    fits_newest: true,
    causes: [],
    remedy: null,
  });

  await lake.open(withStatuses(3, ["OK", "HELD"]));
  rmSync(lake.input.url("a.csv"));
  expect(choicesOf(await adviceNow())[0]).toMatchObject({ ...allowed, set: "revision: 4", tried: "sample" });

  await lake.deliver({ "not-a-folder": "" });
  vi.stubEnv("TMPDIR", lake.input.url("not-a-folder"));
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await adviceNow()).toMatchObject({ newest_revision: 3, fits_newest: false, causes: [], remedy: null });
});

test.for([
  ["in.csv", 'id,v\na,1.00\nb,"($1,000.50)"\nTotal,,\n'],
  ["in.json", '[{"id":"a","v":1},\n{"id":"b",\n"v":"($1,000.50)"}]'],
])("a sample stands in for a large %s, and the advice says so", async ([name, text]) => {
  const columns = { id: "string", v: { type: "decimal", scale: 2 } };
  const contractFile = contractFrom({ dataset: "t", version: 1, tables: { t: { columns } } });
  const subject = await subjectOf(contractFile, { [name]: text });
  const advice = await runner.convert({ ...subject.spec, maxBad: "unlimited" }, { signal }, (conversion) =>
    advise(subject, { ...conversion, sizes: [30e6] }),
  );
  const choice = choicesOf(advice).find(({ tried }) => tried === "sample");
  expect(choice.notes).toContain("Tried only on 1 bad record, and on none that loaded.");
  expect((await load(subject, paste(contractFile, choice))).rows).toEqual([
    ["a", "1.00"],
    ["b", "-1000.50"],
  ]);
});

test("an edit leaves alone the columns that share an anchor with its own", async () => {
  const columns = "{ a: &money { type: decimal, scale: 2 }, b: { <<: *money, min: 0.10 }, c: *money }";
  const contractFile = contractFrom(`{ dataset: t, version: 3, revision: 7, tables: { t: { columns: ${columns} } } }`);
  const subject = await subjectOf(contractFile, { "in.csv": "a,b,c\n$1,$2,$3\n" });
  const advice = await runner.convert({ ...subject.spec, maxBad: "unlimited" }, { signal }, (conversion) =>
    advise(subject, conversion),
  );
  expect(choicesOf(advice).map(({ edits, set }) => [edits[0].yaml, set])).toEqual([
    ['a: { type: decimal, scale: 2, unit: "$" }', "revision: 8"],
    ['b: { type: decimal, scale: 2, min: "0.10", unit: "$" }', "revision: 8"],
    ['c: { type: decimal, scale: 2, unit: "$" }', "revision: 8"],
  ]);
});

test("advice stops converting once its allowance is spent, and still gives the causes", async () => {
  const contractFile = contractFrom({ dataset: "t", version: 1, tables: { t: { columns: { v: "int32" } } } });
  const subject = await subjectOf(contractFile, { "in.csv": "v\n$1\n" });
  expect(choicesOf(await findingsOf(subject))).toHaveLength(1);
  while (subject.allowance.take(0));
  expect((await findingsOf(subject)).causes).toMatchObject([{ count: 1, remedy: null }]);
});

test("an encoding is judged by a word that is megabytes into the file", async () => {
  const contractFile = contractFrom({ dataset: "t", version: 1, tables: { t: { columns: { v: "string" } } } });
  const bytes = Buffer.from(`v\n${`${"x".repeat(999)}\n`.repeat(3000)}Müller\n`, "latin1");
  const choices = choicesOf(await findingsOf(await subjectOf(contractFile, { "in.csv": bytes })));
  expect(choices).toMatchObject([{ keys: "encoding: windows-1252" }]);
  expect(choices[0].notes.join(" ")).toContain('"Müller"');
});
