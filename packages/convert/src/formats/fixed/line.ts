import type { CharacterRange } from "#contract";
import { trimBlanks } from "../../bytes.ts";
import { countCodePoints } from "../../long-text.ts";

/** A line of text, whose positions count characters (code points) and not UTF-16 units. */
export class Line {
  readonly text: string;
  readonly length: number;
  /** Its first characters, or null if each is one unit of `text`. */
  readonly #characters: string[] | null;

  /** No range that is asked for may end after `width`. */
  constructor(text: string, width: number) {
    this.text = text;
    this.length = countCodePoints(text);
    this.#characters = this.length === text.length ? null : Array.from(text.slice(0, 2 * width));
  }

  slice({ start, end }: CharacterRange): string {
    return this.#characters?.slice(start, end).join("") ?? this.text.slice(start, end);
  }

  /** Returns what follows its first `width` characters, with any padding. */
  textAfter(width: number): string {
    return this.text.slice(this.slice({ start: 0, end: width }).length);
  }

  /** Whether more than padding follows its first `width` characters. */
  hasTextAfter(width: number): boolean {
    return this.length > width && trimBlanks(this.textAfter(width)) !== "";
  }
}
