import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { DismissRequest } from "#ops/dismiss";
import type { Dismissible } from "#ops/expectations";
import { postJson } from "../api.ts";
import { escapeControls, formatTime } from "../format.ts";
import { useSession } from "../session.ts";
import { ActionButton, ConfirmButton } from "./buttons.tsx";

interface DismissalProps extends Dismissible<unknown> {
  dataset: string;
  selection: DismissRequest;
  /** Names the selection in the question and the notice. */
  what: string;
  label?: string;
}

/** A Dismiss button or, for what has been dismissed, the reason and an Undo button. */
export function Dismissal({ dataset, selection, what, dismissed, label = "Dismiss" }: DismissalProps): VNode {
  const reason = useRef<HTMLInputElement>(null);
  const { read_only } = useSession();
  async function dismiss(): Promise<string> {
    await postJson(`/datasets/${dataset}/dismiss`, { ...selection, reason: reason.current!.value });
    return `Dismissed ${what}.`;
  }
  async function undo(): Promise<string> {
    await postJson(`/datasets/${dataset}/undo-dismissal`, selection);
    return `Undid the dismissal of ${what}.`;
  }
  return dismissed ? (
    <span class="dismissal">
      <span class="muted" title={`${escapeControls(dismissed.reason)}\nDismissed at ${formatTime(dismissed.at)}`}>
        {escapeControls(dismissed.reason)}
      </span>
      {!read_only && (
        <ActionButton variant="text-button" run={undo}>
          Undo
        </ActionButton>
      )}
    </span>
  ) : (
    <ConfirmButton
      label={label}
      question={`Dismiss ${escapeControls(what)}?`}
      verb="Dismiss"
      variant="text-button"
      run={dismiss}
    >
      <p>Status, alerts and notifications stop reporting it. No data changes, and you can undo this.</p>
      <label>
        Reason
        <input ref={reason} required maxLength={500} autocomplete="off" />
      </label>
    </ConfirmButton>
  );
}
