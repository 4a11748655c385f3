export type { DatasetStats } from "./dataset-stats.ts";
export { escapeControls } from "./escape-controls.ts";
export type { Emit, TelemetryEvent } from "./events.ts";
export { describeEvent, LOG_LEVELS, type LogLevel, openLog } from "./log.ts";

export type { DatasetStats as Figures } from "./dataset-stats.ts";
export { escapeControls as visible } from "./escape-controls.ts";
export type { TelemetryEvent as Event } from "./events.ts";
export { describeEvent as describe, LOG_LEVELS as LEVELS, type LogLevel as Level } from "./log.ts";
export * from "./format.ts";
