// Turns the text of a table's checks into typed expressions.
import { refuse } from "../usage-error.ts";
import type { Setting } from "../yaml/setting.ts";
import type { Check, Comparison, Expression } from "./check.ts";
import { CheckScope } from "./check-scope.ts";
import { findUnquotedName, parseSyntax, quoteName, type Syntax } from "./check-syntax.ts";
import type { Table } from "./contract.ts";
import { storedLiteral } from "./literals.ts";

const COMPARISONS: Readonly<Record<string, Comparison>> = {
  "=": "=",
  "==": "=",
  "!=": "!=",
  "<>": "!=",
  "<": "<",
  "<=": "<=",
  ">": ">",
  ">=": ">=",
};
const ONE_COMPARISON = "a check is one comparison, such as a + b <= c, with =, !=, <>, <, <=, > or >=";
const NOUNS = {
  decimal: "a number",
  double: "a double",
  string: "a text",
  boolean: "a boolean",
  date: "a date",
  timestamp: "a timestamp",
};

/** No double has more decimal places, when it is written with the fewest digits. */
const DOUBLE_SCALE = 324;

interface Typed {
  readonly expression: Expression;
  readonly type: Check["type"];
  readonly scale: number;
}

/** `tables` are all the contract's, since a check may sum those that come after its own. */
export function parseChecks(
  setting: Setting,
  texts: readonly string[],
  table: Table,
  tables: readonly Table[],
): Check[] {
  return texts.map((written, index) => {
    const scope = new CheckScope(table, tables);
    const text = written.trim();
    const item = setting.at(index);
    // Such a check may even be valid, with another meaning: a column may be named 2024 or net-tax.
    const name = findUnquotedName(text, scope.columnNames);
    if (name !== undefined) item.fail(`write the column ${name} in double quotes, as ${quoteName(name)}`);
    return item.check(() => parseCheck(text, scope));
  });
}

function parseCheck(text: string, scope: CheckScope): Check {
  const syntax = parseSyntax(text);
  if (syntax.type !== "BinaryExpression" || !(syntax.operator in COMPARISONS)) return refuseSyntax(syntax);
  const comparison = COMPARISONS[syntax.operator]!;
  const [a, b] = [resolve(syntax.left, scope), resolve(syntax.right, scope)];
  if (!scope.hasReadRow) refuse('compares only constants. A column\'s name is bare, or in "double quotes"');
  let [left, right] = [convertConstant(syntax.left, b.type) ?? a, convertConstant(syntax.right, a.type) ?? b];
  if (left.type === "decimal" || right.type === "decimal") [left, right] = [asDecimal(left), asDecimal(right)];
  const { type } = left;
  if (type !== right.type)
    refuse(`cannot compare ${NOUNS[type]} with ${NOUNS[right.type]}${adviceFor(type, right.type)}`);
  if (type === "boolean" && !["=", "!="].includes(comparison)) refuse("booleans are compared only with = and !=");
  const scale = Math.max(left.scale, right.scale);
  return { text, comparison, left: atScale(left, scale), right: atScale(right, scale), type, scale };
}

function resolve(syntax: Syntax, scope: CheckScope): Typed {
  switch (syntax.type) {
    case "Name":
      return resolveColumn(syntax.parts, scope);
    case "Text":
      return literal("string", syntax.text);
    case "Literal":
      return resolveLiteral(syntax.raw);
    case "UnaryExpression":
      return resolveArithmetic({ type: "Literal", raw: "0" }, syntax.operator, syntax.argument, scope);
    case "BinaryExpression":
      return resolveArithmetic(syntax.left, syntax.operator, syntax.right, scope);
    case "CallExpression":
      return resolveAggregate(syntax.callee, syntax.arguments, scope);
    default:
      return refuseSyntax(syntax);
  }
}

function resolveColumn(parts: readonly string[], scope: CheckScope): Typed {
  const { table, column } = scope.findColumn(parts);
  const { name, type } = column;
  const expression = { kind: "column", table, column: name } as const;
  if (type.kind === "json") return refuse(`${name} is json, and json values cannot be compared`);
  if (type.kind === "decimal") return { expression, type: "decimal", scale: type.scale };
  return { expression, type: type.kind === "int32" || type.kind === "int64" ? "decimal" : type.kind, scale: 0 };
}

function resolveLiteral(raw: string): Typed {
  if (raw === "true" || raw === "false") return literal("boolean", raw);
  const [, whole, fraction = ""] = /^(\d*)(?:\.(\d*))?$/.exec(raw) ?? refuse(`write ${raw} without an exponent`);
  return { expression: constant(BigInt(whole + fraction)), type: "decimal", scale: fraction.length };
}

function resolveArithmetic(first: Syntax, kind: string, second: Syntax, scope: CheckScope): Typed {
  if (kind !== "+" && kind !== "-" && kind !== "*") return refuseOperator(kind);
  const [left, right] = [resolveNumber(first, kind, scope), resolveNumber(second, kind, scope)];
  if (kind === "*") {
    const expression = { kind, left: left.expression, right: right.expression } as const;
    return { expression, type: "decimal", scale: left.scale + right.scale };
  }
  const scale = Math.max(left.scale, right.scale);
  return { expression: { kind, left: atScale(left, scale), right: atScale(right, scale) }, type: "decimal", scale };
}

function resolveAggregate(callee: Syntax, [argument, ...others]: readonly Syntax[], scope: CheckScope): Typed {
  const kind = callee.type === "Name" ? callee.parts.join(".").toLowerCase() : refuse(ONE_COMPARISON);
  if (kind !== "sum" && kind !== "count") return refuse(`there is no function ${kind}. The choices are sum, count.`);
  if (argument === undefined || others.length > 0) refuse(`${kind} takes one argument`);
  const { table, result } = scope.inAggregate(kind, (): Typed => {
    if (kind === "sum") return resolveNumber(argument, kind, scope);
    const isTable = argument.type === "Name" && scope.runOver(argument.parts);
    return isTable ? resolveLiteral("1") : resolve(argument, scope);
  });
  const scale = kind === "sum" ? result.scale : 0;
  return { expression: { kind, table, of: result.expression }, type: "decimal", scale };
}

function resolveNumber(syntax: Syntax, operator: string, scope: CheckScope): Typed {
  const operand = asDecimal(resolve(syntax, scope));
  if (operand.type === "decimal") return operand;
  const subject = syntax.type === "Name" ? `${syntax.parts.join(".")} is` : "this is";
  return refuse(`${operator} needs numbers, but ${subject} ${NOUNS[operand.type]}`);
}

/** Changes only a double. Its 0.1 is then exactly 0.1, as the file wrote it. */
function asDecimal(operand: Typed): Typed {
  if (operand.type !== "double") return operand;
  const scale = DOUBLE_SCALE;
  return { expression: { kind: "digits", of: operand.expression, scale }, type: "decimal", scale };
}

/** A constant takes the type of the other side, if it is written as one of that type is. */
function convertConstant(syntax: Syntax, type: Check["type"]): Typed | null {
  const isQuoted = type === "date" || type === "timestamp" || type === "boolean";
  const text = type === "double" ? signedNumber(syntax) : isQuoted && syntax.type === "Text" ? syntax.text : null;
  return text === null ? null : literal(type, text);
}

function literal(type: Check["type"], text: string): Typed {
  return { expression: constant(storedLiteral({ type, precision: 0, scale: 0 }, text)), type, scale: 0 };
}

function signedNumber(syntax: Syntax): string | null {
  const isNegative = syntax.type === "UnaryExpression" && syntax.operator === "-";
  const number = isNegative ? syntax.argument : syntax;
  return number.type === "Literal" && /\d/.test(number.raw) ? `${isNegative ? "-" : ""}${number.raw}` : null;
}

function atScale({ expression, scale: own }: Typed, scale: number): Expression {
  if (own === scale) return expression;
  if (expression.kind === "digits") return { ...expression, scale };
  const factor = 10n ** BigInt(scale - own);
  if (expression.kind === "constant") return constant(BigInt(expression.value) * factor);
  return { kind: "*", left: expression, right: constant(factor) };
}

function constant(value: string | bigint): Expression {
  return { kind: "constant", value: String(value) };
}

function adviceFor(...types: Check["type"][]): string {
  if (!types.includes("decimal")) return "";
  return types.includes("string")
    ? ". A number has no quotes, and a text has 'single quotes'"
    : ". Put it in 'single quotes'";
}

function refuseSyntax(syntax: Syntax): never {
  const isUnknown = syntax.type === "BinaryExpression" && !["+", "-", "*"].includes(syntax.operator);
  return isUnknown ? refuseOperator(syntax.operator) : refuse(ONE_COMPARISON);
}

function refuseOperator(operator: string): never {
  if (operator === "/") refuse("division is not exact: multiply the other side instead");
  return refuse(operator in COMPARISONS ? ONE_COMPARISON : `there is no operator ${operator}: ${ONE_COMPARISON}`);
}
