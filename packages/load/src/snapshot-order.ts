/** The value of a contract's `order_by` column, which a snapshot takes from its name. */
import type { Column } from "#contract";
import type { FileProblem } from "#convert";
import { arrivalOf, type Manifest } from "#ledger";
import type { Attempt } from "./context.ts";

const SIGN_BIT = 1n << 63n;
const DAY_MS = 86_400_000;
/** A snapshot may be dated for next quarter. A wrong year is further off. */
const MAX_DAYS_AHEAD = 180;

/**
 * A load's `order_by` value, as hex digits that sort as the values do. Receipts store it, so the encoding must never
 * change. It is null without `order_by`, or if the key holds no valid value, which only a file with no rows can survive.
 */
export async function encodeOrderBy(attempt: Attempt, manifest: Manifest): Promise<string | null> {
  const { value } = (await readOrderBy(attempt, manifest)) ?? {};
  if (typeof value === "string") return Buffer.from(value).toString("hex") || null;
  if (typeof value === "bigint") return (value + (1n << 127n)).toString(16).padStart(32, "0");
  if (typeof value !== "number") return null;
  // The bits of a positive double sort in the same order as its value.
  const magnitude = new BigUint64Array(Float64Array.of(Math.abs(value)).buffer)[0]!;
  return (value < 0 ? SIGN_BIT - magnitude : SIGN_BIT + magnitude).toString(16).padStart(16, "0");
}

/** A snapshot that is dated with the wrong year would outrank every later one for that year. */
export async function checkNotPostdated(attempt: Attempt, manifest: Manifest): Promise<FileProblem | undefined> {
  const { column, value } = (await readOrderBy(attempt, manifest)) ?? {};
  const { source } = attempt.job;
  const time =
    column?.type === "date" ? Number(value) * DAY_MS : column?.type === "timestamp" ? Number(value) / 1000 : NaN;
  if (!(time > arrivalOf(source) + MAX_DAYS_AHEAD * DAY_MS)) return undefined;
  const summary = `${source.key} is dated over ${MAX_DAYS_AHEAD} days ahead, and would outrank every snapshot until then.`;
  const advice = "If its name is wrong, rename it and ignore this one. If not, replay it.";
  return { code: "future_snapshot", message: `${summary} ${advice}`, summary, file: source.key };
}

async function readOrderBy(
  attempt: Attempt,
  { version, revision, captures }: Manifest,
): Promise<{ column: Column; value: unknown } | undefined> {
  const { orderBy: column } = (await attempt.dataset.ledger.contracts.read(version, revision, attempt)).contract;
  if (!column) return undefined;
  const { converterFor, Origin } = await import("#convert/sampling");
  const captured = captures[column.fromPath!]!;
  const text = column.trim === false ? captured : captured.replace(/^[ \t]+|[ \t]+$/g, "");
  return { column, value: converterFor(column, false).convert(text, Origin.Cell, []) };
}
