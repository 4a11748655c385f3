// What the text formats share: a file's payload is decoded into a window of valid UTF-8, which a scanner consumes.
import { copyShared } from "#parquet";
import { afterLineEnd, Byte, ByteBuffer, isLineEnd } from "../bytes.ts";
import type { PartialSum } from "../segments/segment.ts";
import type { ReadContext } from "./format.ts";

export interface TextContext extends ReadContext {
  readonly window: TextWindow;
}

export interface TextScanner {
  /** Reads every whole record in the window and moves past it. An unfinished one is later reread from its start. */
  scan(): void | Promise<void>;
  close?(): Promise<void>;
  /** Advice for the message about a record that never ends. */
  readonly endlessRecordHint: string;
  /** Set once the rest of the file can be read in segments. No line may then change how later lines are read. */
  readonly lines?: LineScanner | null;
}

export interface LineScanner {
  /** Guesses where the last record that starts in this text does so, above any footer. Returns 0 if it sees none. */
  findCut(text: Buffer): number;
  /** The footer's control totals, which are all that the scanner carries from line to line. */
  readonly totals: readonly { take(): PartialSum; add(sum: PartialSum): void }[];
}

/** The part of a file that has arrived and is not read yet: `buffer` from `start` to `end`, followed by a zero byte. */
export class TextWindow {
  readonly buffer = new ByteBuffer();
  start = 0;
  end = 0;
  /** The position in the file of the buffer's first byte. */
  offset = 0;
  /** The line that `start` is on. */
  line = 1;
  /** True once no more bytes will come. */
  isFinal = false;
  /** True while it is known that enough lines follow the window for none of its own to be the footer. */
  isAboveFooter = false;

  append(chunk: Uint8Array): void {
    if (this.start > 0) {
      this.buffer.bytes.copyWithin(0, this.start, this.end);
      this.offset += this.start;
      this.end -= this.start;
      this.start = 0;
    }
    this.buffer.reserve(this.end + chunk.length, this.end);
    copyShared(chunk, this.buffer.bytes, this.end);
    this.setEnd(this.end + chunk.length);
  }

  setEnd(end: number): void {
    this.end = end;
    this.buffer.bytes[end] = 0;
  }

  /**
   * Returns the position after the last whole line, so that a scanner which stops at line ends needs no other bound. A
   * trailing CR is held back for the LF that may follow it, and the file's last line is given a line end if it has
   * none.
   */
  wholeLinesEnd(): number {
    const { bytes } = this.buffer;
    if (this.isFinal) {
      if (this.end > this.start && !isLineEnd(bytes[this.end - 1]!)) {
        bytes[this.end] = Byte.Lf;
        this.setEnd(this.end + 1);
      }
      return this.end;
    }
    let limit = bytes[this.end - 1] === Byte.Cr ? this.end - 1 : this.end;
    while (limit > this.start && !isLineEnd(bytes[limit - 1]!)) limit--;
    return Math.max(limit, this.start);
  }

  /** Moves past the line end at `at`. It closes a row that has `innerLines` other line ends inside it. */
  advance(at: number, innerLines: number): void {
    this.start = afterLineEnd(this.buffer.bytes, at);
    this.line += innerLines + 1;
  }
}
