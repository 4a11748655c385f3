import { formatDuration } from "../../../packages/telemetry/src/format.ts";

export { formatBytes, formatCount, formatDuration, plural } from "../../../packages/telemetry/src/format.ts";
export { summarizeTroubles } from "../../../packages/telemetry/src/troubles.ts";
// Every key, value and message is escaped, so that its control characters cannot hide or reorder the text around it.
export { escapeControls } from "../../../packages/telemetry/src/escape-controls.ts";

const compactFormat = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const percentFormat = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 });

export const formatCompact = (value: number): string => compactFormat.format(value);

export function formatPercent(part: number, total: number): string {
  return percentFormat.format(total === 0 ? 0 : part / total);
}

export function formatAge(time: string): string {
  const ms = Date.now() - Date.parse(time);
  return formatDuration(ms < 60_000 ? ms : ms - (ms % 60_000));
}

/** Times are shown in UTC, to match the logs and manifests. */
export function formatTime(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`;
}

export function sumBy<Item>(items: readonly Item[], valueOf: (item: Item) => number): number {
  return items.reduce((total, item) => total + valueOf(item), 0);
}
