export { draftContract, type DraftOptions } from "./draft.ts";
export { datasetNameFor, uniqueName } from "./names.ts";
export { DraftError, readSourceLine, type Sample } from "./sample.ts";
export { proposeType } from "./values/propose-type.ts";
export { ValueStats } from "./values/value-stats.ts";
export type { Draft } from "./verify.ts";
export { inlineYaml, type YamlMap } from "./yaml-text.ts";
