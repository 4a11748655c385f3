import type { VNode } from "preact";
import { postJson } from "../api.ts";
import { escapeControls, plural } from "../format.ts";
import { ActionButton, ConfirmButton } from "./buttons.tsx";
import type { Notice } from "./notices.tsx";
import type { Target } from "./replay.tsx";

export function IgnoreButton({ selection, files, suffix = "", onDone }: Target): VNode {
  async function run(): Promise<Notice> {
    const { ignored, warnings } = await postJson<Record<"ignored" | "warnings", string[]>>(
      "/dead-letters/ignore",
      selection,
    );
    if (ignored.length === 0) return { tone: "warn", body: "Nothing was ignored: those are no longer dead letters." };
    onDone?.();
    return {
      tone: warnings.length > 0 ? "warn" : "good",
      body: escapeControls([`Ignored ${plural(ignored.length, "file")}.`, ...warnings].join(" ")),
      button: (
        <ActionButton variant="text-button" run={() => unignore(ignored, selection.dataset)}>
          Undo
        </ActionButton>
      ),
    };
  }
  return (
    <ConfirmButton label={`Ignore${suffix}`} question={`Give up on ${plural(files, "file")}?`} verb="Ignore" run={run}>
      <p>
        An ignored file is not loaded, and is no longer a dead letter. The file itself stays where it is. You can undo
        this at once, or later from the file's history.
      </p>
    </ConfirmButton>
  );
}

export function UnignoreButton({ id, dataset }: { id: string; dataset: string }): VNode {
  // An ignore holds in every version of the contract, so the id's version is left off.
  const run = (): Promise<string> => unignore([id.replace(/-v\d+$/, "")], dataset);
  return (
    <ConfirmButton label="Undo ignore" question="Stop ignoring this file?" verb="Undo" run={run}>
      <p>If it was quarantined, it becomes a dead letter again. If not, it waits to be loaded.</p>
    </ConfirmButton>
  );
}

async function unignore(ids: readonly string[], dataset: string | undefined): Promise<string> {
  const { unignored, warnings } = await postJson<Record<"unignored" | "warnings", string[]>>("/dead-letters/unignore", {
    ids,
    dataset,
  });
  return escapeControls([`Stopped ignoring ${plural(unignored.length, "file")}.`, ...warnings].join(" "));
}
