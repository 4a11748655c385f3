import type { VNode } from "preact";
import type { Dismissible, ExpectedDay } from "#ops/expectations";
import { formatDuration, formatTime, plural } from "../format.ts";
import { historyUrl } from "../router.ts";
import { Dismissal } from "./dismissal.tsx";
import type { Tone } from "./labels.tsx";
import { Card } from "./layout.tsx";

type Day = Dismissible<ExpectedDay>;

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const DAY_MS = 86_400_000;
const dateFormat = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

/** A row for each week, from Monday. A day that `expect` does not name is an empty cell. */
export function Calendar({ dataset, days }: { dataset: string; days: readonly Day[] }): VNode {
  const missing = days.filter(({ state, dismissed }) => state === "missing" && !dismissed).map(({ day }) => day);
  const all = plural(missing.length, "missing day");
  const byTime = new Map(days.map((day) => [Date.parse(day.day), day]));
  const [first, last] = [Math.min(...byTime.keys()), Math.max(...byTime.keys())];
  const monday = first - ((new Date(first).getUTCDay() + 6) % 7) * DAY_MS;
  const length = days.length === 0 ? 0 : (last - monday) / DAY_MS + 1;
  return (
    <Card
      title="Expected days"
      actions={
        missing.length > 1 && (
          <Dismissal
            dataset={dataset}
            selection={{ days: missing }}
            what={all}
            dismissed={null}
            label={`Dismiss ${all}`}
          />
        )
      }
    >
      <ol class="calendar">
        {WEEKDAYS.map((name) => (
          <li key={name} class="weekday" aria-hidden="true">
            {name}
          </li>
        ))}
        {Array.from({ length }, (_, index) => monday + index * DAY_MS).map((time) =>
          byTime.has(time) ? (
            <DayCell key={time} dataset={dataset} {...byTime.get(time)!} />
          ) : (
            <li key={time} class="muted" aria-hidden="true">
              {dateFormat.format(time)}
            </li>
          ),
        )}
      </ol>
    </Card>
  );
}

function DayCell({ dataset, ...expected }: Day & { dataset: string }): VNode {
  const { day, due_at, source_id, dismissed } = expected;
  const [tone, label] = describe(expected);
  return (
    <li class={`expected ${tone}`} title={`Due ${formatTime(due_at)}`}>
      <time dateTime={day}>{dateFormat.format(Date.parse(day))}</time>
      {source_id ? <a href={historyUrl(dataset, source_id)}>{label}</a> : <b>{label}</b>}
      {!source_id && <Dismissal dataset={dataset} selection={{ days: [day] }} what={day} dismissed={dismissed} />}
    </li>
  );
}

function describe({ state, cause, due_at, arrived_at, empty, dismissed }: Day): [Tone, string] {
  if (empty) return ["warn", "No records"];
  if (state === "loaded") return ["good", "Loaded"];
  if (state === "late") return ["warn", `${formatDuration(Date.parse(arrived_at!) - Date.parse(due_at))} late`];
  if (dismissed) return ["plain", "Dismissed"];
  if (state === "unknown") return ["plain", "Not indexed yet"];
  if (cause === "undated") return ["bad", "Missing, or its date is not read"];
  if (cause) return [state === "missing" ? "bad" : "warn", cause.charAt(0).toUpperCase() + cause.slice(1)];
  return state === "missing" ? ["bad", "Missing"] : ["plain", "Not due yet"];
}
