// Describes the conditions of a file's variants to the kernel.
import { compareAs, stageConstant } from "./check-plan.ts";
import { kernel } from "./kernel.ts";
import type { KernelPlan } from "./plan.ts";

const wasm = kernel.exports;

export function addConditions(plan: KernelPlan): void {
  for (const { row, pointer } of plan.tables) {
    for (const { buffer } of row.variants?.selectors ?? []) wasm.addSelector(pointer, plan.columnOf(buffer));
    for (const [index, { when }] of row.table.spec.variants.entries()) {
      for (const condition of when) {
        const buffer = plan.tables
          .find(({ table }) => table.spec.name === condition.table)!
          .table.buffer(condition.column);
        const { kind } = buffer.type;
        // The kernel defers a record with a value that is too large for it, so it need not know of those.
        const values = condition.values.flatMap((text) => stageConstant(plan, text, kind) ?? []);
        const [address] = plan.addText(Buffer.from(BigInt64Array.from(values).buffer));
        wasm.addCondition(pointer, index + 1, plan.columnOf(buffer), compareAs(kind), address, values.length);
      }
    }
  }
}
