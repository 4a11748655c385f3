// Formats numbers for the command line and the console. This file imports nothing, because the web app bundles it.

const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB"];

/** Groups a whole number's digits in thousands. `Intl` would do the same, but it adds to a command's start-up time. */
export function formatCount(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** A count with its noun, such as `1 file` or `1,200 files`. */
export function plural(value: number, noun: string): string {
  return `${formatCount(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** A size in decimal units, to at most three significant digits, such as `1.23 MB`. */
export function formatBytes(bytes: number): string {
  // Rounding comes before the choice of unit, so that 999,999 bytes are 1 MB and not 1000 kB.
  const rounded = Number(Math.round(bytes).toPrecision(3));
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(Math.max(1, rounded)) / 3));
  return `${rounded / 1000 ** power} ${BYTE_UNITS[power]}`;
}

const DURATION_UNITS = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 });

/** Formats a duration in its two largest units, such as `2h 5m`. */
export function formatDuration(ms: number): string {
  const parts = DURATION_UNITS.map(([unit, size], index) => {
    const rest = Math.max(0, ms) % (DURATION_UNITS[index - 1]?.[1] ?? Infinity);
    return rest >= size ? `${Math.floor(rest / size)}${unit}` : "";
  });
  const first = parts.findIndex(Boolean);
  return first < 0 ? "0s" : `${parts[first]} ${parts[first + 1] ?? ""}`.trim();
}
