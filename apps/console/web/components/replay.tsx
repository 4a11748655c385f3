// The Replay button, and the notice of what came of it.
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { ReplayFailure, ReplayOutcome } from "#ops/dlq";
import type { DeadLetterSelection, ReplayResponse } from "../../src/routes/dead-letters.ts";
import { adviceFor } from "../advice.ts";
import { postJson, postQuery, refetchAll } from "../api.ts";
import { escapeControls, formatCount, plural, sumBy } from "../format.ts";
import { ConfirmButton } from "./buttons.tsx";
import { closeNotice, type Notice, showNotice } from "./notices.tsx";

/** The dead letters that a button acts on. */
export interface Target {
  selection: DeadLetterSelection;
  files: number;
  /** Appended to the button's label, such as " all 12". */
  suffix?: string;
  /** Called unless a file has failed again. */
  onDone?: () => void;
}

interface ReplayButtonProps extends Target {
  /**
   * Given if a file has too many bad records. The API takes a budget only with `ids`, so without them the dialog asks
   * for a selection. `badRecords` is the count of a single file, if it is known.
   */
  budget?: { ids?: string[] | undefined; badRecords?: number | undefined } | undefined;
}

const MAX_POLL_MS = 10_000;
const LARGER_BUDGET = "Replay it with a larger budget, have it corrected, or allow its values in a new revision.";

export function ReplayButton({ selection, files, suffix = "", budget, onDone }: ReplayButtonProps): VNode {
  const field = useRef<HTMLInputElement>(null);
  async function run(): Promise<Notice> {
    const max_bad = field.current?.value.trim();
    const { dataset } = selection;
    const body = max_bad ? { dataset, ids: budget?.ids, max_bad } : selection;
    const { replayed, corrected, outcomes, failures, warnings } = await postJson<ReplayResponse>(
      "/dead-letters/replay",
      body,
    );
    if (failures.length === 0 && replayed.length > 0) onDone?.();
    const skipped = `Skipped ${plural(corrected.length, "file")} with a later version loaded. Select any to replay it too.`;
    const notes = corrected.length > 0 ? [skipped, ...warnings] : warnings;
    const describe = (outcome: ReplayOutcome): Notice => describeOutcome(outcome, notes, Boolean(max_bad));
    if (outcomes || replayed.length === 0) return describe({ outcomes: outcomes ?? {}, failures });

    const queued: Notice = {
      tone: "plain",
      body: `Queued ${plural(replayed.length, "file")}. Waiting for the workers…`,
    };
    void waitForWorkers(replayed, dataset)
      .then(describe, describeUnknown)
      .then((ended) => {
        closeNotice(queued);
        showNotice(ended);
        refetchAll();
      });
    return queued;
  }
  const question = `Replay ${plural(files, "file")}?`;
  return (
    <ConfirmButton label={`Replay${suffix}`} question={question} verb="Replay" variant="primary" run={run}>
      <p>A replay uses the newest revision of the contract. What fails again stays a dead letter.</p>
      {budget && !budget.ids && <p>To allow bad records in some files, select them first.</p>}
      {budget?.ids && (
        <label>
          Bad records to allow in {files === 1 ? "this file" : "each of these files"} (optional)
          <input ref={field} placeholder="10, or 5%" autocomplete="off" />
          <small class="muted">
            {budget.badRecords ? `It has ${formatCount(budget.badRecords)}. ` : ""}They are left out, and kept in the
            audit.
          </small>
        </label>
      )}
    </ConfirmButton>
  );
}

async function waitForWorkers(ids: readonly string[], dataset: string | undefined): Promise<ReplayOutcome> {
  for (let ms = 500; ; ms = Math.min(1.5 * ms, MAX_POLL_MS)) {
    await new Promise((resolve) => setTimeout(resolve, ms));
    const outcome = await postQuery<ReplayOutcome>("/dead-letters/replay/outcome", { ids, dataset });
    if (!outcome.outcomes.queued) return outcome;
  }
}

function describeUnknown({ message }: Error): Notice {
  return { tone: "warn", body: `The replay was queued, but its outcome is not known. ${escapeControls(message)}` };
}

function describeOutcome({ outcomes, failures }: ReplayOutcome, notes: readonly string[], hadBudget: boolean): Notice {
  const files = sumBy(Object.values(outcomes), (count) => count);
  const { loaded = 0, duplicate = 0, unchanged = 0 } = outcomes;
  const failed = files - loaded - duplicate - unchanged;
  const repeats = duplicate > 0 ? `, of which ${formatCount(duplicate)} had the bytes of an earlier load` : "";
  const success = files === 0 ? "Nothing was replayed." : `Loaded ${plural(files, "file")}${repeats}.`;
  const failure =
    files === 1 ? "The file did not load." : `${formatCount(failed)} of ${plural(files, "file")} did not load.`;
  return {
    tone: failed > 0 ? "bad" : files === 0 || notes.length > 0 ? "warn" : "good",
    body: (
      <>
        <strong>{failed > 0 ? failure : success}</strong>
        {failures.map((one) => describeFailure(one, hadBudget))}
        {notes.map((note) => (
          <p key={note}>{escapeControls(note)}</p>
        ))}
      </>
    ),
  };
}

function describeFailure({ source, code, message }: ReplayFailure, hadBudget: boolean): VNode {
  return (
    <p>
      <code title={escapeControls(source)}>{escapeControls(source.split("/").at(-1)!)}</code>: {escapeControls(message)}{" "}
      <span class="muted">{hadBudget && code === "too_many_bad_records" ? LARGER_BUDGET : adviceFor(code).action}</span>
    </p>
  );
}
