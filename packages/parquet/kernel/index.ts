// The loops of the Parquet writer, in AssemblyScript. They keep no state and allocate nothing: src/workspace.ts lays
// out their memory. They read and write whole vectors, so they may touch up to 32 bytes on either side of an array.

export { packBits, writeHybrid } from "./bit-packing";
export { findDoubleBounds, findInt128Bounds, findIntegerBounds, findTextBounds } from "./bounds";
export { indexNumbers, indexTexts } from "./dictionary";
export { countNulls, dropNulls, skipValues, writeLevels } from "./nulls";
export { findTextPageEnd, isConstant, measureTexts, narrowIntegers, reverseInt128, writeTexts } from "./plain";
export { findVaryingBytes, writeStridedBlocks } from "./zstd-blocks";
