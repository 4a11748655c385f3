// Shows a file's values as they came.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { escapeControls, plural } from "../format.ts";

/** The spaces that are easy to overlook: those at either end, in a run, or of another kind than U+0020. */
const HIDDEN_SPACES = /(^\s+|\s{2,}|\s$|[^\S ])/;

interface FoldedProps {
  text: string;
  /** How many characters are shown at first. */
  length?: number;
  /** Renders the part that is shown. */
  children: (shown: string) => ComponentChildren;
}

/** Shows the start of a long text, and a button for the rest. */
export function Folded({ text, length = 200, children }: FoldedProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const characters = Array.from(text);
  if (characters.length <= length) return <>{children(text)}</>;
  return (
    <>
      {children(isOpen ? text : `${characters.slice(0, length).join("")}…`)}
      <button type="button" class="text-button unfold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? "Show less" : `Show all ${plural(characters.length, "character")}`}
      </button>
    </>
  );
}

/** Escapes a value, and draws its hidden spaces. They are still spaces when it is copied. */
export function withSpacesShown(text: string): ComponentChildren {
  const parts = escapeControls(text).split(HIDDEN_SPACES);
  return parts.map((part, index) => (index % 2 === 0 ? part || null : <span class="space">{part}</span>));
}

export function Value({ text }: { text: string }): VNode {
  if (text === "") return <i class="muted">empty</i>;
  return <Folded text={text}>{(shown) => <code class="cell-value">{withSpacesShown(shown)}</code>}</Folded>;
}
