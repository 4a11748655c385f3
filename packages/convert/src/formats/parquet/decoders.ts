// The parts of hyparquet below its reader. Their callers check what these trust, so its version is pinned.
/* oxlint-disable no-restricted-imports -- the rule is for this project's packages, and hyparquet exports these paths */
export { parquetHeader } from "hyparquet/src/column.js";
export { CompressionCodecs } from "hyparquet/src/constants.js";
export { decompressPage } from "hyparquet/src/datapage.js";
export { deltaBinaryUnpack } from "hyparquet/src/delta.js";
export { byteStreamSplit, readRleBitPackedHybrid } from "hyparquet/src/encoding.js";
export { deserializeTCompactProtocol, readVarInt, readZigZag } from "hyparquet/src/thrift.js";
