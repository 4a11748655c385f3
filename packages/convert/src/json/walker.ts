import { REASONS_FIELD } from "#contract";
import { Byte } from "../byte.ts";
import type { Field } from "../field.ts";
import type { Reading } from "../reading.ts";
import type { Recorder } from "../recorder.ts";
import { RecordError } from "../errors.ts";
import { offer, type Row } from "../row.ts";
import type { Tally } from "../tally.ts";
import { Origin } from "../values/converter.ts";
import { HALF_A_PAIR } from "../values/text.ts";
import type { Lexer } from "./lexer.ts";
import type { Shape } from "./shape.ts";

const TWICE = new RecordError("duplicate_field", "The key comes twice in one object.");
const UNKNOWN_FIELD = new RecordError(
  "unknown_field",
  "The contract does not read this field, and unknown_fields is refuse. Add a column for it, or ignore or keep such fields.",
  "unknown_fields",
);

/** Whether a key that the contract does not read is an unknown field. If so, the manifest will name it. */
export function noteUnknown(shape: Shape, name: string, tally: Tally): boolean {
  if (name === REASONS_FIELD && shape.path === "") tally.isRejects = true;
  if (shape.covered || name === REASONS_FIELD) return false;
  tally.noteUnknown(shape.pathTo(name));
  return true;
}

/**
 * Scans a JSON value and fills the columns that its shape names, making no object of it. As in the lexer, each method
 * returns the position after its value, and `depth` counts the containers around that value.
 */
export class Walker {
  /** Whether the last object that was finished held a key that the contract reads. */
  heldKnownKey = false;
  /** Set when a field is met that the contract does not read. */
  metUnknown = false;
  private readonly lexer: Lexer;
  private readonly recorder: Recorder;
  private readonly tally: Tally;
  private readonly refusesUnknown: boolean;
  private objects = 0;

  constructor(lexer: Lexer, { recorder, tally, contract }: Reading) {
    this.lexer = lexer;
    this.recorder = recorder;
    this.tally = tally;
    this.refusesUnknown = contract.unknownFields === "refuse";
  }

  value(shape: Shape, bytes: Buffer, start: number, depth: number): number {
    const first = bytes[start]!;
    let end: number;
    if (first === Byte.OpenObject && shape.children.size > 0) end = this.object(shape, bytes, start, depth);
    else if (first === Byte.OpenArray && shape.hasInside) end = this.array(shape, bytes, start, depth);
    else {
      end = this.lexer.skip(bytes, start, depth);
      if (first !== Byte.N) for (const child of shape.children.values()) block(child.dependants());
    }
    if (first !== Byte.OpenArray && first !== Byte.N) block(shape.rows);
    for (const field of shape.fields) this.give(field, first, start, end);
    return end;
  }

  private object(shape: Shape, bytes: Buffer, start: number, depth: number): number {
    const { lexer } = this;
    const object = ++this.objects;
    let held = false;
    let at = lexer.firstMember(bytes, start + 1, Byte.CloseObject, depth + 1);
    for (let keys = 1; at >= 0; keys++) {
      lexer.countKeys(keys);
      const keyEnd = lexer.key(bytes, at);
      const name = lexer.text(at, keyEnd);
      const child = shape.children.get(name);
      at = lexer.colon(bytes, keyEnd);
      if (!child) at = this.unknown(shape, name, bytes, at, depth + 1);
      else if (child.seenIn === object) at = this.repeated(child, bytes, at, depth + 1);
      else {
        held = true;
        child.seenIn = object;
        at = this.value(child, bytes, at, depth + 1);
      }
      at = lexer.nextMember(bytes, at, Byte.CloseObject);
    }
    this.heldKnownKey = held;
    return -at;
  }

  private array(shape: Shape, bytes: Buffer, start: number, depth: number): number {
    const { lexer } = this;
    const { element, rows } = shape;
    for (const row of rows) row.filledIn = row.owner.serial;
    for (const child of shape.keyed) block(child.dependants());
    let at = lexer.firstMember(bytes, start + 1, Byte.CloseArray, depth + 1);
    for (let index = 0; at >= 0; index++) {
      const { line } = lexer;
      // The elements past the last that is read are one unknown field, named after the first of them.
      const name = String(Math.min(index, shape.indexes));
      const indexed = shape.children.get(name);
      let end = indexed ? this.value(indexed, bytes, at, depth + 1) : -1;
      if (element !== null) {
        lexer.line = line;
        for (const row of rows) this.recorder.addElement(row.table, index + 1);
        end = this.value(element, bytes, at, depth + 1);
        for (const row of rows) row.finish();
      } else if (!indexed) end = this.unknown(shape, name, bytes, at, depth + 1);
      at = lexer.nextMember(bytes, end, Byte.CloseArray);
    }
    return -at;
  }

  /** Gives a column a value that has been checked. */
  private give(field: Field, first: number, start: number, end: number): void {
    const { slab } = this.lexer;
    if (first === Byte.N) field.noteEmpty(null);
    else if (field.column.type === "json" || first === Byte.OpenObject || first === Byte.OpenArray) {
      offer(field, slab.text(start, end), Origin.JsonSource);
    } else if (first !== Byte.Quote) {
      offer(
        field,
        slab.text(start, end),
        first === Byte.T || first === Byte.F ? Origin.JsonBoolean : Origin.JsonNumber,
      );
    } else {
      const text = this.lexer.text(start, end);
      if (text.isWellFormed()) return offer(field, text, Origin.JsonString);
      field.filledIn = field.owner.serial;
      field.report(HALF_A_PAIR, slab.text(start + 1, end - 1));
    }
  }

  private unknown(shape: Shape, name: string, bytes: Buffer, start: number, depth: number): number {
    if (noteUnknown(shape, name, this.tally)) {
      this.metUnknown = true;
      // A key may be data, so it is told as the value and not in the message.
      if (this.refusesUnknown)
        this.recorder.findings.report(this.recorder.tables[0]!, null, UNKNOWN_FIELD, shape.pathTo(name).toWellFormed());
    }
    return this.lexer.skip(bytes, start, depth);
  }

  private repeated(shape: Shape, bytes: Buffer, start: number, depth: number): number {
    for (const dependant of shape.dependants()) {
      dependant.filledIn = dependant.owner.serial;
      dependant.report(TWICE, null);
    }
    return this.lexer.skip(bytes, start, depth);
  }
}

/** Marks columns and tables whose path runs into a value that it cannot go on through. */
function block(dependants: readonly (Field | Row)[]): void {
  for (const dependant of dependants) dependant.blockedIn = dependant.owner.serial;
}
