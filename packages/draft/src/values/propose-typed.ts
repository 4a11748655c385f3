// Proposes a column for a field whose file gives its type.
import type { ParquetType } from "#convert/sampling";
import { asString, type TypeProposal } from "./proposal.ts";

const MAX_PRECISION = 38;

export interface TypedValues {
  /** The field's type in each sample. */
  readonly types: ParquetType[];
  /** Whether some value is bytes that are not text, is NaN or infinite, or is finer than a microsecond. */
  hasBytes: boolean;
  hasNonFinite: boolean;
  hasNanos: boolean;
}

export function proposeTyped({ types, hasNonFinite, hasNanos }: TypedValues): TypeProposal {
  const areAll = (...names: ParquetType["name"][]): boolean => types.every(({ name }) => names.includes(name));
  if (areAll("integer", "decimal")) return proposeExact(types);
  if (areAll("float")) return { options: { type: "double", non_finite: hasNonFinite || undefined } };
  if (areAll("boolean")) return { options: { type: "boolean" } };
  if (areAll("date")) return { options: { type: "date" } };
  if (areAll("time")) return asString("a time of day");
  if (areAll("text", "uuid", "interval", "opaque")) return asString(undefined);
  if (!areAll("timestamp", "int96"))
    return { options: { type: "json" }, ...(!areAll("json") && { note: "mixed types" }) };
  const isLocal = types.some((type) => type.name === "timestamp" && !type.isUtc);
  const options = { type: "timestamp", timezone: isLocal ? "UTC" : undefined, round: hasNanos ? "down" : undefined };
  const questions = [isLocal && "which time zone?", hasNanos && "round to microseconds?"].filter(Boolean);
  return questions.length > 0 ? asString(questions.join(" "), [options]) : { options };
}

/** The narrowest type that holds every value of them all. */
function proposeExact(types: readonly ParquetType[]): TypeProposal {
  const signedBits = types.map((type) => (type.name === "integer" ? type.bits + Number(!type.isSigned) : Infinity));
  const bits = Math.max(...signedBits);
  if (bits <= 64) return { options: { type: bits <= 32 ? "int32" : "int64" } };
  const scale = Math.max(...types.map((type) => (type.name === "decimal" ? type.scale : 0)));
  const wholeDigits = types.map((type) => (type.name === "decimal" ? type.precision - type.scale : 20));
  const precision = Math.max(...wholeDigits) + scale;
  if (precision <= MAX_PRECISION) return { options: { type: "decimal", precision, scale } };
  return { options: { type: "string", coerce: true }, note: `decimals of ${precision} digits, and a decimal holds 38` };
}
