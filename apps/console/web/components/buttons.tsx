import type { ComponentChildren, VNode } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { escapeControls } from "../format.ts";
import { useSession } from "../session.ts";
import { closeFinishedNotices, type Notice, showNotice } from "./notices.tsx";

/** What a button does. It may resolve to a notice, or to the text of a success. */
type ButtonAction = () => Promise<Notice | string | void>;
type ButtonVariant = "primary" | "text-button" | "plain";

export function useAction(run: ButtonAction): [isBusy: boolean, start: () => void] {
  const [isBusy, setBusy] = useState(false);
  function start(): void {
    if (isBusy) return;
    setBusy(true);
    closeFinishedNotices();
    void run()
      .then(
        (notice) =>
          notice && showNotice(typeof notice === "string" ? { tone: "good", body: escapeControls(notice) } : notice),
        (error: Error) => showNotice({ tone: "bad", body: escapeControls(error.message) }),
      )
      .finally(() => setBusy(false));
  }
  return [isBusy, start];
}

interface ButtonProps {
  run: ButtonAction;
  variant?: ButtonVariant;
  children: ComponentChildren;
}

export function ActionButton({ run, variant = "plain", children }: ButtonProps): VNode {
  const [isBusy, start] = useAction(run);
  return (
    <button type="button" class={variant} aria-busy={isBusy} onClick={start}>
      {children}
    </button>
  );
}

interface ConfirmButtonProps extends ButtonProps {
  label: string;
  question: string;
  /** The word on the button that confirms it. */
  verb: string;
}

/** A button that asks for confirmation in a dialog, whose body is `children`. It is hidden in a read-only console. */
export function ConfirmButton(props: ConfirmButtonProps): VNode | null {
  const { label, question, verb, variant = "plain", run, children } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  // The page may refresh behind the open dialog, so the question and its action are captured when the dialog opens.
  const [captured, setCaptured] = useState({ question, run });
  const [isBusy, start] = useAction(captured.run);
  if (useSession().read_only) return null;

  function openDialog(): void {
    if (isBusy) return;
    setCaptured({ question, run });
    dialog.current!.querySelector("form")!.reset();
    dialog.current!.showModal();
  }
  function confirm(event: Event): void {
    event.preventDefault();
    dialog.current!.close();
    start();
  }
  return (
    <>
      <button type="button" class={variant} aria-busy={isBusy} onClick={openDialog}>
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={titleId}>
        <form onSubmit={confirm}>
          <h2 id={titleId}>{captured.question}</h2>
          {children}
          <div class="controls">
            <button type="button" onClick={() => dialog.current!.close()}>
              Cancel
            </button>
            <button type="submit" class="primary">
              {verb}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}
