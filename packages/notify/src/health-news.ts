/** Works out what a receiver has yet to hear of a dataset's dead letters, troubles and drift. It does no I/O. */
import { hash } from "node:crypto";
import type { Receiver } from "#contract";
import type { DatasetStats } from "#telemetry";
import type { Content, News, Trouble } from "./notification.ts";

/** What it takes to tell that some troubles are over: a fleet's Redis, a `run`, or tables that are up to date. */
export type Evidence = "queue" | "run" | "tables";

export interface ObservedLetter {
  readonly id: string;
  readonly key: string | null;
  readonly code: string;
  readonly failedAt: number;
  readonly needs?: Evidence | undefined;
}

export interface Observation {
  /** When the reading began, in milliseconds since 1970. */
  readonly at: number;
  /** Whether another will follow soon, so that news can wait for more of its kind. */
  readonly isWatching: boolean;
  readonly has: readonly Evidence[];
  readonly troubles: readonly (Trouble & { readonly needs?: Evidence | undefined })[];
  /** Undefined if the status could not be read. Nothing is then taken to be over. */
  readonly status?: {
    readonly deadLetters: readonly ObservedLetter[];
    /** The ids of the jobs in a fleet's queue. A dead letter that is among them is being tried again, and is not over. */
    readonly queued?: ReadonlySet<string> | undefined;
    readonly drift: DatasetStats["drift"];
  };
}

/** A trouble is remembered for a while after it has gone, to find out whether it flaps. */
interface KnownTrouble {
  /** Whether the receiver has been told of it, and not yet of a recovery. */
  readonly open: boolean;
  readonly gone_at?: number;
  readonly flaps?: boolean;
  readonly needs?: Evidence;
}

export interface HealthTold {
  readonly observed_at: number;
  /** By code, followed by any subject. */
  readonly troubles: Readonly<Record<string, KnownTrouble>>;
  readonly unhealthy_since?: number;
  /** For each open dead letter, a short hash of its id, one of its code, and a `q` if only Redis has it. */
  readonly dead_letters: readonly string[];
  readonly drift: readonly string[];
  /** When `unhealthy` and `drift` were last recorded. */
  readonly unhealthy_at?: number;
  readonly drift_at?: number;
}

const MINUTE = 60_000;
/** A watcher tells of dead letters once no more have come for this long. */
const QUIET_MS = 3 * MINUTE;
/** It holds no news back for longer than this. */
const BATCH_MS = 15 * MINUTE;
/** A trouble that comes back within this time flaps, and is then not over until it has been gone as long. */
const CALM_MS = 60 * MINUTE;
/** A trouble whose evidence nobody has had for this long is taken to be over. */
const UNKNOWN_MS = 24 * 60 * MINUTE;
const MAX_ITEMS = 20;
/** A field's name comes from inside a file, where a JSON key may be an address or a number. Those are not sent. */
const LIKE_A_COLUMN = /^[\p{L}_](?!.*\d{3})[\p{L}\d_ .[\]-]{0,63}$/u;

export const NOTHING_TOLD: HealthTold = { observed_at: 0, troubles: {}, dead_letters: [], drift: [] };

/** Undefined if nothing has changed. */
export function findHealthNews(
  before: HealthTold,
  seen: Observation,
  receiver: Pick<Receiver, "kind" | "name" | "on">,
): News<HealthTold> | undefined {
  // Another process has recorded a later observation. One from the future shows only that its clock is wrong.
  if (before.observed_at > seen.at && before.observed_at <= Date.now()) return undefined;
  const letters = findNewLetters(before, seen);
  const troubles = seen.troubles.filter(({ code, subject }) =>
    code === "dead_letters"
      ? letters.told.dead_letters.length > 0
      : code !== "undelivered" || subject !== receiver.name,
  );
  if (letters.retried.length > 0 && !troubles.some(({ code }) => code === "dead_letters")) {
    const needs = letters.retried.some(needsQueue) ? "queue" : undefined;
    troubles.push({ code: "dead_letters", message: "Dead letters are being tried again.", needs });
  }
  const health = findHealthChange(letters.told, { ...seen, troubles });
  const drift = findNewFields(health.told, seen);
  if (JSON.stringify(drift.told) === JSON.stringify(before)) return undefined;
  // People need no second message to say that dead letters are unhealthy. A program may count on it.
  const isSaid = ({ type, data }: Content): boolean =>
    receiver.kind === "slack" &&
    receiver.on.includes("dead_letter") &&
    letters.contents.length > 0 &&
    type === "unhealthy" &&
    data.troubles.every((trouble) => !trouble.new || trouble.code === "dead_letters");
  const contents = [...letters.contents, ...health.contents.filter((each) => !isSaid(each)), ...drift.contents];
  return { told: { ...drift.told, observed_at: seen.at }, contents };
}

const ID_DIGITS = 12;
const markOfId = (id: string): string => hash("sha256", id).slice(0, ID_DIGITS);
const markOf = ({ id, code, needs }: ObservedLetter): string =>
  markOfId(id) + hash("sha256", code).slice(0, 4) + (needs ? "q" : "");
const needsQueue = (mark: string): boolean => mark.endsWith("q");

/** `retried` has the marks of those that are back in the queue. */
function findNewLetters(
  told: HealthTold,
  { at, isWatching, has, status }: Observation,
): News<HealthTold> & { retried: string[] } {
  if (!status) return { told, contents: [], retried: [] };
  const open = new Map(status.deadLetters.map((letter) => [markOf(letter), letter]));
  // A queue can be long, so its ids are hashed only if a dead letter has left.
  const queued = new Set(
    told.dead_letters.every((mark) => open.has(mark)) ? [] : status.queued?.values().map(markOfId),
  );
  const isRetried = (mark: string): boolean => queued.has(mark.slice(0, ID_DIGITS));
  const isKept = (mark: string): boolean =>
    open.has(mark) || isRetried(mark) || (needsQueue(mark) && !has.includes("queue"));
  const [kept, retried] = [new Set(told.dead_letters.filter(isKept)), told.dead_letters.filter(isRetried)];
  const fresh = [...open].filter(([mark]) => !kept.has(mark)).sort(([, a], [, b]) => a.failedAt - b.failedAt);
  const letters = fresh.map(([, letter]) => letter);
  const [first, last] = [letters[0], letters.at(-1)];
  if (!first || (isWatching && Math.abs(at - last!.failedAt) < QUIET_MS && at - first.failedAt < BATCH_MS)) {
    return { told: { ...told, dead_letters: [...kept] }, contents: [], retried };
  }
  const byCode = Map.groupBy(letters, ({ code }) => code);
  const data = {
    count: letters.length,
    open: open.size,
    by_code: Object.fromEntries(byCode.entries().map(([code, { length }]) => [code, length])),
    dead_letters: letters
      .slice(0, MAX_ITEMS)
      .map(({ id, key, code, failedAt }) => ({ id, key, code, failed_at: new Date(failedAt).toISOString() })),
  };
  const dead_letters = [...kept, ...fresh.map(([mark]) => mark)];
  return { told: { ...told, dead_letters }, contents: [{ type: "dead_letter", data }], retried };
}

function findHealthChange(told: HealthTold, seen: Observation): News<HealthTold> {
  const { at, isWatching, has, status } = seen;
  const present = new Map(seen.troubles.map((each) => [[each.code, each.subject].join(" ").trim(), each]));
  const troubles: Record<string, KnownTrouble> = {};
  let isSettled = status !== undefined && present.size === 0 && status.deadLetters.length === 0;
  for (const [key, known] of Object.entries(told.troubles)) {
    if (present.has(key) || !status) troubles[key] = known;
    else {
      const { gone_at = at, open, flaps, needs } = known;
      const isUnknown = open && needs !== undefined && !has.includes(needs);
      if (at - gone_at >= (isUnknown ? UNKNOWN_MS : CALM_MS)) continue;
      troubles[key] = { ...known, gone_at };
      if (open && (flaps || isUnknown)) isSettled = false;
    }
  }
  if (isSettled && told.unhealthy_since !== undefined) {
    const { unhealthy_since, ...rest } = told;
    for (const [key, known] of Object.entries(troubles)) troubles[key] = { ...known, open: false };
    const data = { unhealthy_since: new Date(unhealthy_since).toISOString() };
    return { told: { ...rest, troubles }, contents: [{ type: "recovered", data }] };
  }

  const isNew = (key: string): boolean => !told.troubles[key]?.open;
  const fresh = [...present.keys()].filter(isNew);
  const openCodes = new Set(Object.keys(troubles).flatMap((key) => (isNew(key) ? [] : key.split(" ")[0])));
  const isMoreOfTheSame = fresh.every((key) => openCodes.has(present.get(key)!.code));
  const isDue = fresh.length > 0 && !(isWatching && isMoreOfTheSame && isRecent(told.unhealthy_at, at));
  for (const [key, { needs }] of present) {
    const { flaps, gone_at } = troubles[key] ?? {};
    if (isDue || !isNew(key)) troubles[key] = { open: true, flaps: flaps || gone_at !== undefined, needs };
  }
  if (!isDue) return { told: { ...told, troubles }, contents: [] };
  const listed = Array.from(present, ([key, { code, subject, message }]) => ({
    code,
    subject,
    message,
    new: isNew(key),
  }));
  const data = { count: listed.length, troubles: listed.sort((a, b) => +b.new - +a.new).slice(0, MAX_ITEMS) };
  return {
    told: { ...told, troubles, unhealthy_since: told.unhealthy_since ?? at, unhealthy_at: at },
    contents: [{ type: "unhealthy", data }],
  };
}

function findNewFields(told: HealthTold, { at, isWatching, status }: Observation): News<HealthTold> {
  if (!status) return { told, contents: [] };
  const ids = status.drift.map(({ id }) => id);
  const fresh = status.drift.filter(({ id }) => !told.drift.includes(id));
  if (fresh.length === 0 || (isWatching && isRecent(told.drift_at, at))) {
    // A field that has ended is forgotten, so it is news again if it comes back.
    return { told: { ...told, drift: told.drift.filter((id) => ids.includes(id)) }, contents: [] };
  }
  const fields = fresh
    .slice(0, MAX_ITEMS)
    .map(({ field, key, load }) => ({ field: LIKE_A_COLUMN.test(field) ? field : null, key, load }));
  return {
    told: { ...told, drift: ids, drift_at: at },
    contents: [{ type: "drift", data: { count: fresh.length, fields } }],
  };
}

function isRecent(time: number | undefined, now: number): boolean {
  return time !== undefined && Math.abs(now - time) < BATCH_MS;
}
