// What other packages need to read bytes, names and values as a conversion does. Importing it does not load the kernel.
export { emptyCounts } from "./conversion.ts";
export { FileError, RecordError } from "./errors.ts";
export { normalizeHeader } from "./formats/csv/header.ts";
export { readPayload } from "./input/payload.ts";
export { beginsWith, hashPrefixes } from "./input/prefix.ts";
export type { RejectsOwner } from "./rejects/mark.ts";
export { peekRejectsOwner } from "./rejects/peek.ts";
export { Origin } from "./values/converter.ts";
export { converterFor } from "./values/index.ts";
