// Describes a fixed-width file's lines to the kernel.
import type { CsvOptions } from "#contract";
import type { KernelFormat } from "../../fast-path/driver.ts";
import { kernel, type Pointer } from "../../fast-path/kernel.ts";
import { type KernelPlan, NO_LIMIT } from "../../fast-path/plan.ts";
import type { Field } from "./fields.ts";
import type { LineParser } from "./line-parser.ts";

/** Returns false for a file of which the kernel can read no line. */
export function kernelFormat(parser: LineParser, header: string | null, { comment }: CsvOptions): KernelFormat | false {
  const { fields, router, length, ignoredGaps } = parser;
  if (fields.list.some(({ column }) => column?.type === "json")) return false;
  const wasm = kernel.exports;
  const pointers = new Map<Field, Pointer>();

  function describe(plan: KernelPlan): Pointer {
    // A new plan may come with a new tally, which must note each gap again.
    ignoredGaps.clear();
    const layout = wasm.addFixedLayout(fields.width, length.min, Math.min(length.max, NO_LIMIT), length.usual);
    for (const prefix of [comment, header]) if (prefix) wasm.deferLines(layout, ...plan.addText(prefix));
    for (const [position, field] of [...fields.list.entries()].reverse()) {
      const shape = plan.addCell(router.targets[position]!.columns, undefined);
      pointers.set(field, wasm.addFixedField(layout, field.start, field.end, shape));
    }
    return layout;
  }
  const beginBatch = (): void => ignoredGaps.forEach((gap) => wasm.ignoreGap(pointers.get(gap)!));
  return { read: "readFixedLines", describe, beginBatch };
}
