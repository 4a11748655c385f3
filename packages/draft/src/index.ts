export { draftContract } from "./draft.ts";
export { datasetNameFor, uniqueName } from "./names.ts";
export { DraftError, readSourceLine, type Sample } from "./sample.ts";
export { escapePattern, textPattern } from "./survey/csv-footer.ts";
export { NotationStats, splitNotation } from "./values/notation.ts";
export { TimeStats } from "./values/time-stats.ts";
export { isNullMarker } from "./values/null-markers.ts";
export type { Draft } from "./verify.ts";
export { fieldPathYaml, inlineYaml, type YamlValue } from "./yaml-text.ts";
