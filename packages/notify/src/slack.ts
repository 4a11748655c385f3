/** A notification as a Slack message. Whatever a vendor can choose is in a `plain_text` block, which Slack never parses. */
import { escapeControls, formatCount, formatDuration, plural } from "#telemetry";
import type { Notification } from "./notification.ts";

/** Slack refuses a block of over 3,000 characters, so each line has a block of its own. */
const MAX_LINE_LENGTH = 500;
const MAX_LINES = 10;
const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

interface Wording {
  readonly headline: string;
  readonly lines?: readonly string[];
  /** How many lines there would be without a limit. */
  readonly total?: number;
  readonly next?: string;
}

export function formatForSlack(notification: Notification): object {
  const { headline, lines = [], total = lines.length, next } = word(notification);
  const shown = lines.slice(0, MAX_LINES);
  const rest = total > shown.length ? [`And ${formatCount(total - shown.length)} more.`] : [];
  const footer = [...rest, ...(next ? [`${next} --dataset ${notification.dataset}`] : [])];
  return {
    text: headline,
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      ...[headline, ...shown].map((line) => ({ type: "section", text: plainText(line) })),
      ...(footer.length > 0 ? [{ type: "context", elements: footer.map(plainText) }] : []),
    ],
  };
}

function plainText(line: string): object {
  const text = escapeControls(line);
  const cut = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH).toWellFormed()}…` : text;
  return { type: "plain_text", emoji: false, text: cut.replace(/[&<>]/g, (char) => ENTITIES[char]!) };
}

/** A headline has only fixed words, numbers, codes and the names in the config. */
function word({ type, dataset, time, data }: Notification): Wording {
  switch (type) {
    case "dead_letter": {
      const causes = Object.entries(data.by_code).map(([code, count]) => `${formatCount(count)} ${code}`);
      return {
        headline: `${dataset} has ${plural(data.count, "new dead letter")}: ${causes.join(", ")}.`,
        lines: data.dead_letters.map(({ id, key, code }) => `${key ?? id}: ${code}`),
        total: data.count,
        next: "headrace dlq list",
      };
    }
    case "unhealthy":
      return {
        headline: `${dataset} is unhealthy: ${[...new Set(data.troubles.map(({ code }) => code))].join(", ")}.`,
        lines: data.troubles.map((trouble) => (trouble.new ? trouble.message : `Still: ${trouble.message}`)),
        total: data.count,
        next: "headrace status",
      };
    case "recovered": {
      const duration = formatDuration(Date.parse(time) - Date.parse(data.unhealthy_since));
      return { headline: `${dataset} is healthy again, after ${duration}.` };
    }
    case "drift":
      return {
        headline: `${dataset} has ${plural(data.count, "new field")} that its contract does not read.`,
        lines: data.fields.map(({ field, key }) => `${field ?? "A field"}, first in ${key}`),
        total: data.count,
        next: "headrace status",
      };
    case "published": {
      const removed = data.rebuilt ? "tables built anew" : `${formatCount(data.removed_count)} removed`;
      return {
        headline: `${dataset} was published: ${plural(data.added_count, "load")} added, ${removed}.`,
        lines: data.tables.map(({ table, version, rows }) => `${table}: version ${version}, ${plural(rows, "row")}`),
      };
    }
    case "test":
      return { headline: `This is a test of Headrace's notifications to ${data.receiver}.` };
  }
}
