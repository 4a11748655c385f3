// The buttons for an operator's actions: replay, ignore, pause and resume.
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { DeadLetterSelection, ReplayResponse } from "../../src/routes/dead-letters.ts";
import { postJson } from "../api.ts";
import { formatCount, plural } from "../format.ts";
import { ConfirmButton } from "./buttons.tsx";

interface DeadLetterActionsProps {
  selection: DeadLetterSelection;
  files: number;
  /** Appended to each button's label, such as " all 12". */
  suffix?: string;
  /** Adds a field for `max_bad`, which is offered for a single file with too many bad records. */
  canSetBudget?: boolean;
  onDone?: () => void;
}

function describeReplay({ replayed, corrected, outcomes }: ReplayResponse): string {
  const byStatus = Object.entries(outcomes ?? {}).map(([status, files]) => `${formatCount(files)} ${status}`);
  const files = plural(replayed.length, "file");
  const done = byStatus.length > 0 ? `Replayed ${files}: ${byStatus.join(", ")}.` : `Queued ${files} for the workers.`;
  if (corrected.length === 0) return done;
  return `${done} Skipped ${plural(corrected.length, "file")} with a later version loaded; select any to replay it too.`;
}

/** The Ignore and Replay buttons. */
export function DeadLetterActions({
  selection,
  files,
  suffix = "",
  canSetBudget,
  onDone,
}: DeadLetterActionsProps): VNode {
  const budget = useRef<HTMLInputElement>(null);
  async function replay(): Promise<string> {
    const max_bad = budget.current?.value.trim() || undefined;
    const response = await postJson<ReplayResponse>("/dead-letters/replay", { ...selection, max_bad });
    onDone?.();
    return describeReplay(response);
  }
  async function ignore(): Promise<string> {
    const { ignored } = await postJson<{ ignored: string[] }>("/dead-letters/ignore", selection);
    onDone?.();
    return `Ignored ${plural(ignored.length, "file")}.`;
  }
  const subject = plural(files, "file");
  return (
    <>
      <ConfirmButton label={`Ignore${suffix}`} question={`Give up on ${subject}?`} verb="Ignore" run={ignore}>
        <p>
          An ignored file is not loaded, and leaves this list. The file itself stays where it is.{" "}
          <code>headrace dlq ignore --undo</code> reverses this.
        </p>
      </ConfirmButton>
      <ConfirmButton
        label={`Replay${suffix}`}
        question={`Replay ${subject}?`}
        verb="Replay"
        variant="primary"
        run={replay}
      >
        <p>A replay uses the newest revision of the contract. What fails again comes back here.</p>
        {canSetBudget && (
          <label>
            Bad records to allow in this file alone (optional)
            <input ref={budget} placeholder="10, or 5%" autocomplete="off" />
          </label>
        )}
      </ConfirmButton>
    </>
  );
}

export function PauseButton({ name, isPaused }: { name: string; isPaused: boolean }): VNode {
  const verb = isPaused ? "Resume" : "Pause";
  async function run(): Promise<string> {
    await postJson(`/datasets/${name}/${verb.toLowerCase()}`);
    return `${verb}d ${name}.`;
  }
  return (
    <ConfirmButton
      label={verb}
      verb={verb}
      question={`${verb} ${name}?`}
      variant={isPaused ? "primary" : "plain"}
      run={run}
    >
      <p>
        {isPaused
          ? "Its waiting files are loaded from the next pass on."
          : "Files that are being loaded finish, and the rest wait in the input until it is resumed."}
      </p>
    </ConfirmButton>
  );
}
