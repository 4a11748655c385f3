import type { RecordError } from "../../errors.ts";

/** One cell of a row, as the splitter has read it. */
export interface Cell {
  /** The text, with any escapes undone. */
  readonly text: string;
  readonly quoted: boolean;
  /** Where the cell is written, with its quotes but without any spaces around those. */
  readonly start: number;
  readonly end: number;
  /** Whether it is a dump's `\N`. */
  readonly isNull?: boolean;
  /** Whether it starts or ends in escaped white space, which was meant as much as that inside quotes. */
  readonly hasEscapedEdge?: boolean;
  /** Under `multiline: false`, why it cannot be read. It is then taken as it is written, up to the next delimiter. */
  readonly error?: RecordError;
}
