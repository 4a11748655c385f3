export * from "./dataset-stats.ts";
export { escapeControls } from "./escape-controls.ts";
export type { Emit, TelemetryEvent } from "./events.ts";
export { listenHost } from "./listen-host.ts";
export { describeEvent, LOG_LEVELS, type LogLevel, openLog } from "./log.ts";
export * from "./format.ts";
export { summarizeTroubles } from "./troubles.ts";
