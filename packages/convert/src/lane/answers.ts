import type { Memory } from "#parquet";
import { Answer, type Origin, type Repair } from "../../kernel/codes.ts";
import { DROPPED } from "../field.ts";
import { noteUnknown } from "../json/walker.ts";
import type { Reading } from "../reading.ts";
import { RecordError } from "../errors.ts";
import { INT64 } from "../values/number.ts";
import type { TimeConverter } from "../values/time.ts";
import { type Host, kernel, type Pointer } from "./kernel.ts";
import type { Plan } from "./plan.ts";

/** Answers the kernel's questions from the same fields and shapes that read the records which it defers. */
export class Answers implements Host, Memory {
  readonly plan: Plan;
  /** The kernel's memory, which stays where it is once a plan is made. */
  readonly bytes = Buffer.from(kernel.exports.memory.buffer);
  readonly view = new DataView(kernel.exports.memory.buffer);
  readonly words = new Int32Array(kernel.exports.memory.buffer);
  private readonly reading: Reading;

  constructor(plan: Plan, reading: Reading) {
    this.plan = plan;
    this.reading = reading;
  }

  askValue(column: number, start: Pointer, end: Pointer, origin: Origin, into: Pointer): number {
    const text = this.bytes.toString("utf8", start, end);
    const repairs: Repair[] = [];
    const value = this.plan.fields[column]!.judge(text, origin, repairs);
    if (value === DROPPED || value instanceof RecordError) return Answer.Defer;
    if (typeof value === "number") this.view.setFloat64(into, value, true);
    else if (typeof value === "bigint") {
      if (value < INT64[0] || value > INT64[1]) return Answer.Defer;
      this.view.setBigInt64(into, value, true);
    } else if (value !== text) {
      const place = kernel.exports.reserve(Buffer.byteLength(value));
      if (place === 0) return Answer.Defer;
      this.words.set([place, place + this.bytes.write(value, place)], into / 4);
    }
    return repairs.reduce((all: number, repair) => all | repair, 0);
  }

  askOffset(column: number, wall: number): number {
    const offset = (this.plan.fields[column]!.converter as TimeConverter).offsetOf(wall);
    return Number.isNaN(offset) ? Answer.NoOffset : offset;
  }

  askSteady(column: number, wall: number): boolean {
    return (this.plan.fields[column]!.converter as TimeConverter).zone!.isSteady(wall);
  }

  askKey(id: number, start: Pointer, end: Pointer): number {
    const { contract, tally } = this.reading;
    const shape = this.plan.shapes[id]!;
    const name = start === 0 ? String(end) : (JSON.parse(this.bytes.toString("utf8", start, end)) as string);
    const child = shape.children.get(name);
    if (child) return this.plan.shapePointers.get(child)!;
    return noteUnknown(shape, name, tally) && contract.unknownFields !== "ignore" ? Answer.Defer : 0;
  }
}
