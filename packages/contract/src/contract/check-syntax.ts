// The syntax of a check, which is SQL's: texts are in 'single quotes', and names may be in "double quotes".
import jsep from "jsep";
import { refuse } from "../usage-error.ts";

/** What jsep gives, once it is set up as below. Its other kinds of node have no meaning in a check. */
export type Syntax =
  | { readonly type: "Name"; readonly parts: readonly string[] }
  | { readonly type: "Text"; readonly text: string }
  | { readonly type: "Literal"; readonly raw: string }
  | { readonly type: "UnaryExpression"; readonly operator: string; readonly argument: Syntax }
  | { readonly type: "BinaryExpression"; readonly operator: string; readonly left: Syntax; readonly right: Syntax }
  | { readonly type: "CallExpression"; readonly callee: Syntax; readonly arguments: readonly Syntax[] }
  | { readonly type: "Compound" };

/** This bounds the depth of recursion, in the parser and in whatever evaluates a check. */
const MAX_LENGTH = 2000;
const BARE_NAME = String.raw`[\p{L}_][\p{L}\p{M}\p{N}_]*`;
const PART = `${BARE_NAME}|"(?:[^"]|"")+"`;
const NAME = new RegExp(String.raw`(?:${PART})(?:\.(?:${PART}))*`, "uy");
const TEXT = /'(?:[^']|'')*'/y;
const BOOLEAN = /^(true|false)$/i;

for (const operator of ["=", "<>"]) jsep.addBinaryOp(operator, jsep.binary_ops["!="]!);
jsep.hooks.add("gobble-token", function (env) {
  NAME.lastIndex = TEXT.lastIndex = this.index;
  const token = (TEXT.exec(this.expr) ?? NAME.exec(this.expr))?.[0];
  if (token === undefined) return /['"]/.test(this.char) ? this.throwError("Unclosed quote") : undefined;
  this.index += token.length;
  if (token.startsWith("'")) env.node = { type: "Text", text: unquote(token) };
  else if (BOOLEAN.test(token)) env.node = { type: "Literal", raw: token.toLowerCase() };
  else env.node = this.gobbleTokenProperty({ type: "Name", parts: token.match(new RegExp(PART, "gu"))!.map(unquote) });
});

/** Throws a UsageError if the text is not an expression. */
export function parseSyntax(text: string): Syntax {
  if (text.length > MAX_LENGTH) refuse(`a check can have ${MAX_LENGTH} characters at most`);
  // SQL starts a comment here, and jsep would read two signs.
  if (withoutQuoted(text).includes("--")) refuse("a check has no -- comments. For two minus signs, write - -");
  try {
    return jsep(text) as Syntax;
  } catch (error) {
    const { description, index } = error as { description: string; index: number };
    return refuse(`cannot be read at character ${Math.min(index + 1, text.length)}: ${description.trim()}`);
  }
}

/** A column's name as a check must write it. */
export function quoteName(name: string): string {
  const isBare = new RegExp(`^${BARE_NAME}$`, "u").test(name) && !BOOLEAN.test(name);
  return isBare ? name : `"${name.replaceAll('"', '""')}"`;
}

/** The first of these columns' names that needs quotes, and that a check has without them. */
export function findUnquotedName(text: string, names: readonly string[]): string | undefined {
  const bare = withoutQuoted(text);
  const isWritten = (name: string): boolean =>
    new RegExp(String.raw`(?<!\w|\d\.)${RegExp.escape(name)}(?!\w|\.\d)`).test(bare);
  return names.find((name) => quoteName(name) !== name && isWritten(name));
}

function withoutQuoted(text: string): string {
  return text.replace(/"[^"]*"|'[^']*'/g, "''");
}

function unquote(token: string): string {
  const quote = token[0]!;
  return quote === '"' || quote === "'" ? token.slice(1, -1).replaceAll(quote + quote, quote) : token;
}
