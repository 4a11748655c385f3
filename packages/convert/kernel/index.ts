/**
 * The fast path, written in AssemblyScript. It reads a batch of ordinary records straight into typed columns.
 *
 * The kernel accepts a record or defers it, and never rejects one. The TypeScript readers would load any record that it
 * accepts, with the same values and repairs, or filter it out as it does. They read the records that it defers, and
 * only they report errors. A record that may fail one of the `checks` is a batch of its own, which the host judges.
 *
 * The host calls these exports to build a plan and to read batches. src/fast-path/kernel.ts declares their types.
 */
export { beginBatch, reserve } from "./batch";
export * from "./build-plan";
export { addColumnTerm, addConstant, addOperation } from "./checks";
export { readRows } from "./csv";
export * from "./csv-plan";
export { keepUnknownFields } from "./extra";
export { addFixedField, addFixedLayout, deferLines, ignoreGap, readFixedLines } from "./fixed";
export { readDocuments, readElements, readLines, setEnvelope, setEnvelopeExtra, setUpJson } from "./json-records";
export { packedIds, packedTexts, packTexts } from "./pack-texts";
export * from "./results";
export { addList, addListed, textKey } from "./rules";
export { addCondition, addSelector, addVariantShapes } from "./variants";
