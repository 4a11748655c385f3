import { expect } from "vitest";
import { UsageError } from "#contract";
import { parseContract } from "#contract/parse";

/** Puts a dataset name and a version before `body`, which therefore starts on line 3. */
export const contractText = (body) => `dataset: d\nversion: 1\n${body}`;

export const parseBody = (body) => parseContract(contractText(body), "c.yaml").contract;

/** The body of a contract with one table, `t`. */
export const withColumns = (columns, top = "") => `${top}\ntables: { t: { columns: { ${columns} } } }`;

/** Expects an action to throw a UsageError, and returns its message. */
export async function usageErrorOf(action) {
  const error = await Promise.try(action).then(
    () => null,
    (thrown) => thrown,
  );
  expect(error).toBeInstanceOf(UsageError);
  return error.message;
}
