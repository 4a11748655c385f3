// Every kind of advice is taken, and the values that then load are read back. The fixtures list all that may be advised.
import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compareContracts } from "#ops/check";
import { choicesOf, contractFrom, findingsOf, load, paste, readYaml, subjectOf } from "./advice-support.js";

const FIXTURES = new URL("fixtures/advice/", import.meta.url);

describe.for(readdirSync(FIXTURES))("%s", (fixture) => {
  const cases = readYaml(readFileSync(new URL(fixture, FIXTURES), "utf8"));

  test.for(cases.map((one) => [one.name, one]))(
    "%s",
    async ([, { contract, columns, file, text, hex, files, advice }]) => {
      const contractFile = contractFrom({ dataset: "t", version: "1", tables: { t: { columns } }, ...contract });
      const subject = await subjectOf(contractFile, files ?? { [file ?? "in.csv"]: text ?? Buffer.from(hex, "hex") });
      const findings = await findingsOf(subject);
      // Otherwise a case that expects no advice would pass because its file is good.
      expect(findings.counts?.quarantined).not.toBe(0);
      const choices = choicesOf(findings);
      expect(choices.map(({ edits }) => edits.map(({ yaml }) => yaml))).toEqual(
        advice.map(({ write }) => [write].flat()),
      );

      for (const [index, { rows, bad = 0, says, needs = "revision" }] of advice.entries()) {
        const choice = choices[index];
        const edited = paste(contractFile, choice);
        expect(await load(subject, edited)).toEqual({ rows, bad: Number(bad) });
        expect(compareContracts(contractFile, edited)).toMatchObject({ needs, set: null });
        if (says) expect(choice.notes.join(" ")).toContain(says);
      }
    },
  );
});
