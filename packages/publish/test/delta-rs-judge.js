import { expect } from "vitest";
import { deltaQuery } from "../../../test/support/delta-rs.js";
import { quoteName } from "./delta-support.js";
import { toWords } from "./log-reader.js";

/** Asserts the rows that delta-rs finds for each check, which is `{ label, url, version, columns, rows }`. */
export async function expectInDeltaRs(checks) {
  const byName = (valueOf) => Object.fromEntries(checks.map((check, index) => [`t${index}`, valueOf(check)]));
  const results = await deltaQuery(
    byName(({ url }) => url),
    checks.map(({ columns }, index) => `SELECT ${columns.map(quoteName).join()} FROM t${index}`),
    { version: byName(({ version }) => version) },
  );
  for (const [index, { label, columns, rows }] of checks.entries()) {
    expect(toWords(results[index], columns), label).toEqual(rows);
  }
}
