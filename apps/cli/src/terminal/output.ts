// Writes results to stdout, and notes, log lines and the progress bar to stderr. Each write erases the bar first.
import type { Progress } from "#ops/run";
import { describeEvent, type Emit, type TelemetryEvent, LOG_LEVELS, openLog } from "#telemetry";
import type { ConfigFlags, OutputFlags } from "../options.ts";
import { displayPath, escapeControls, formatBytes, formatCount, paint } from "./text.ts";

const MAX_BAR_WIDTH = 24;
let isBarDrawn = false;

export function print(text = ""): void {
  eraseProgress();
  process.stdout.write(`${text}\n`);
}

export function printJson(value: object): void {
  print(escapeControls(JSON.stringify(value)));
}

/** Prints a hint or a remark. It goes to stderr, so that a pipe receives only results. */
export function note(text: string): void {
  eraseProgress();
  process.stderr.write(`${paint("dim", escapeControls(text), { stream: process.stderr })}\n`);
}

/** Suggests a next command. It repeats this command's config flags, so it can be pasted and works on the same data. */
export function suggest(purpose: string, command: string, { config, contract, input, output }: ConfigFlags): void {
  const given = Object.entries({ config, contract, input, output }).filter(([, value]) => value !== undefined);
  const flags = given.map(([name, value]) => ` --${name} ${shellQuote(value!)}`);
  note(`${purpose}: headrace ${command}${flags.join("")}`);
}

export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Logs events as JSON lines, or as text on a terminal. The text omits `hidden`, which the command prints itself. */
export async function openEventLog({ logLevel }: OutputFlags, hidden: TelemetryEvent["event"][] = []): Promise<Emit> {
  if (!process.stderr.isTTY) return openLog(logLevel);
  return (event) => {
    const [level, headline] = describeEvent(event);
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(logLevel) || hidden.includes(event.event)) return;
    const colour = ({ debug: "dim", info: "green", warn: "yellow", error: "red" } as const)[level];
    const options = { stream: process.stderr };
    const time = paint("dim", new Date().toTimeString().slice(0, 8), options);
    eraseProgress();
    process.stderr.write(`${time} ${paint(colour, headline, options)}  ${describeEventFields(event)}\n`);
  };
}

function describeEventFields(event: TelemetryEvent): string {
  if (!("source" in event)) {
    const fields = Object.entries(event).filter(([name]) => name !== "event");
    return fields.map(([name, value]) => escapeControls(`${name}=${value}`)).join(" ");
  }
  const parts = [displayPath(event.source)];
  if ("counts" in event) parts.push(`records=${event.counts.loaded} ms=${event.ms}`);
  if ("attempt" in event) parts.push(`attempt=${event.attempt}/${event.attempts}`);
  if ("id" in event) parts.push(`id=${event.id}`);
  else if ("message" in event) parts.push(escapeControls(event.message));
  return parts.join("  ");
}

/** Clears the bar's line for other output. The next frame draws the bar again. */
function eraseProgress(): void {
  if (isBarDrawn) process.stderr.write("\r\x1b[K");
  isBarDrawn = false;
}

/** Keeps a progress bar on the last line while `work` runs, if stderr is a terminal. */
export async function withProgress<T>(progress: Progress, work: () => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY || process.env["TERM"] === "dumb") return work();
  const startedAt = performance.now();
  const timer = setInterval(() => drawProgress(progress, (performance.now() - startedAt) / 1000), 100);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    eraseProgress();
  }
}

function drawProgress({ files, filesDone, bytes, bytesDone, listed }: Progress, seconds: number): void {
  const more = listed ? "" : "+";
  const text =
    `${formatCount(filesDone)}/${formatCount(files)}${more} files  ` +
    `${formatBytes(bytesDone)} of ${formatBytes(bytes)}${more}  ${formatBytes(bytesDone / seconds)}/s`;
  // The bar must fit on one line, because only the last line can be erased.
  const available = (process.stderr.columns || 80) - 1;
  const width = Math.max(0, Math.min(MAX_BAR_WIDTH, available - text.length - 2));
  const filled = Math.floor((width * (bytesDone + filesDone)) / Math.max(1, bytes + files));
  const options = { stream: process.stderr };
  const bar = paint("cyan", "━".repeat(filled), options) + paint("dim", "─".repeat(width - filled), options);
  process.stderr.write(`\r${bar}${`  ${text}`.slice(0, available - width)}\x1b[K`);
  isBarDrawn = true;
}
