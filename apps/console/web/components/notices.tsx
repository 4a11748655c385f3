// The notices in the corner of the page, which say how an action ended.
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Observable } from "../observable.ts";
import type { Tone } from "./labels.tsx";

export interface Notice {
  /** `good` only for what is wholly done, and `plain` for what is still under way. */
  readonly tone: Tone;
  /** Any text from a file or from the server must have been escaped. */
  readonly body: ComponentChildren;
  readonly button?: VNode;
}

const SUCCESS_MS = 8000;

const notices = new Observable<readonly Notice[]>([]);

export function showNotice(notice: Notice): void {
  notices.set([...notices.value, notice]);
}

export function closeNotice(notice: Notice): void {
  notices.set(notices.value.filter((other) => other !== notice));
}

export function closeFinishedNotices(): void {
  notices.set(notices.value.filter(({ tone }) => tone === "plain"));
}

export function Notices(): VNode {
  return (
    <div class="notices" role="status">
      {notices.use().map((notice) => (
        <NoticeBox key={notice} notice={notice} />
      ))}
    </div>
  );
}

/** A success disappears by itself, unless it has a button. Any other notice stays until it is closed. */
function NoticeBox({ notice }: { notice: Notice }): VNode {
  const { tone, body, button } = notice;
  useEffect(() => {
    const timer = tone === "good" && !button ? setTimeout(() => closeNotice(notice), SUCCESS_MS) : undefined;
    return () => clearTimeout(timer);
  }, []);
  return (
    <div class={`notice ${tone}`}>
      <div>{body}</div>
      {button}
      <button type="button" class="text-button" onClick={() => closeNotice(notice)}>
        Close
      </button>
    </div>
  );
}
