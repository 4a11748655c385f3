// Describes a file's checks to the kernel.
import type { Check, ColumnType, Expression } from "#contract";
import { CompareAs, TermKind } from "../../kernel/codes.ts";
import { PASSING_ORDERS } from "../checks/row-checks.ts";
import { kernel, type Pointer } from "./kernel.ts";
import type { KernelPlan } from "./plan.ts";

const OPERATIONS = { "+": TermKind.Add, "-": TermKind.Subtract, "*": TermKind.Multiply };

const wasm = kernel.exports;

export function addChecks(plan: KernelPlan): void {
  for (const { table, pointer } of plan.tables) {
    for (const check of table.spec.checks) {
      const [left, right] = [check.left, check.right].map((side) => addTerm(plan, side, table.spec.name, check));
      wasm.addCheck(pointer, left!, right!, compareAs(check.type), PASSING_ORDERS[check.comparison]);
    }
  }
}

export function compareAs(type: ColumnType): CompareAs {
  return type === "string" ? CompareAs.Text : type === "double" ? CompareAs.Double : CompareAs.Integer;
}

/** Returns a constant as the kernel would stage it, or null if it does not fit in 64 bits. */
export function stageConstant(plan: KernelPlan, text: string, type: ColumnType): bigint | null {
  if (type === "string") return new BigInt64Array(Int32Array.from(plan.addText(text)).buffer)[0]!;
  if (type === "double") return new BigInt64Array(Float64Array.of(Number(text)).buffer)[0]!;
  return BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? BigInt(text) : null;
}

function addTerm(plan: KernelPlan, expression: Expression, checked: string, check: Check): Pointer {
  const add = (inner: Expression): Pointer => addTerm(plan, inner, checked, check);
  if (expression.kind === "constant") {
    const value = stageConstant(plan, expression.value, check.type);
    return wasm.addConstant(value ?? 0n, value !== null);
  }
  // The kernel leaves a record to the host if a term does not fit in 64 bits.
  if (expression.kind === "digits") return wasm.addConstant(0n, false);
  if ("left" in expression)
    return wasm.addOperation(OPERATIONS[expression.kind], add(expression.left), add(expression.right), 0);
  const { pointer, staged } = plan.tables.find(({ table }) => table.spec.name === expression.table)!;
  if (expression.kind !== "column")
    return wasm.addOperation(expression.kind === "sum" ? TermKind.Sum : TermKind.Count, add(expression.of), 0, pointer);
  const { buffer, at } = staged.find(({ buffer }) => buffer.name === expression.column)!;
  const kind = expression.table === checked ? TermKind.Column : TermKind.NestedColumn;
  return wasm.addColumnTerm(kind, at, buffer.optional ? at + 8 * plan.capacity : 0);
}
