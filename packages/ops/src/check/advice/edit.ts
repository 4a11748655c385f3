// A suggestion is a list of edits to a contract's YAML. The same edits are applied for a trial, and shown to be pasted.
import { parse, stringify } from "yaml";
import { type ContractFile, UsageError } from "#contract";
import { parseContract } from "#contract/parse";
import { inlineYaml, type YamlValue } from "#draft";

/** A null removes its key, and an undefined leaves it as it is. */
export type Keys = Readonly<Record<string, YamlValue | null | undefined>>;

export interface Edit {
  /** The map that takes the keys: `[]`, `[csv]`, `[json]`, `[tables, T]` or `[tables, T, columns, C]`. */
  readonly path: readonly string[];
  readonly keys: Keys;
}

/** An edit as a person makes it. */
export interface Change {
  readonly on: "column" | "table" | "contract";
  readonly table: string | null;
  /** One entry of that table's `columns`, of that table, or of the contract. It replaces any entry of the same name. */
  readonly yaml: string;
}

/** Every scalar is text, as it is to the contract's parser. */
type Node = string | Node[] | Map<string, Node>;

export function editColumn(table: string, column: string, keys: Keys): Edit {
  return { path: ["tables", table, "columns", column], keys };
}

/** Leaves one edit for each map, in which later keys win. */
export function mergeEdits(edits: readonly Edit[]): Edit[] {
  return Array.from(Map.groupBy(edits, ({ path }) => JSON.stringify(path)).values(), (group) => ({
    path: group[0]!.path,
    keys: Object.fromEntries(group.flatMap(({ keys }) => Object.entries(keys)).filter(([, to]) => to !== undefined)),
  }));
}

/** Returns null if the edits leave no valid contract. The text of the result has no comments or anchors. */
export function applyEdits({ text }: ContractFile, edits: readonly Edit[]): ContractFile | null {
  const root = mergeEdits(edits).reduce((node, { path, keys }) => withKeys(node, path, keys), readTree(text));
  const options = { schema: "failsafe", defaultStringType: "QUOTE_DOUBLE", aliasDuplicateObjects: false } as const;
  try {
    return parseContract(stringify(root, options), "");
  } catch (error) {
    if (error instanceof UsageError) return null;
    throw error;
  }
}

/** A column, `csv` and `json` are written whole, with the options that they had, so that pasting one loses nothing. */
export function describeEdits(edited: ContractFile, edits: readonly Edit[]): Change[] {
  const root = readTree(edited.text);
  const entry = (key: string, value: YamlValue): string => flowEntries({ [key]: value });
  return mergeEdits(edits).flatMap(({ path, keys }): Change[] => {
    const [on, table] = [ownerOf(path), path[1] ?? null];
    const map = path.reduce((node, key) => asMap(node.get(key)), root);
    if (path.length === 1 || on === "column") return [{ on, table, yaml: entry(path.at(-1)!, toYaml(map)) }];
    return Object.keys(keys).map((key) => ({ on, table, yaml: entry(key, toYaml(map.get(key)!)) }));
  });
}

/** Only the keys that an edit sets, written as the inside of a YAML flow map. */
export function describeKeys({ path, keys }: Edit): string {
  const set = Object.fromEntries(Object.entries(keys).map(([key, value]) => [key, value ?? undefined]));
  return flowEntries(path.length === 1 ? { [path[0]!]: set } : set);
}

export function ownerOf(path: Edit["path"]): Change["on"] {
  return path.length < 2 ? "contract" : path.length === 2 ? "table" : "column";
}

/** For text in double quotes. A no-break space would look like a plain one, and be retyped as one. */
export function escapeSpaces(quoted: string): string {
  return quoted.replace(/(?! )\p{Zs}/gu, (space) => `\\u${space.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function flowEntries(map: YamlValue): string {
  return inlineYaml(map)
    .slice(2, -2)
    .replace(/'[^']*'|"(?:[^"\\]|\\.)*"/g, (scalar) => (scalar.startsWith('"') ? escapeSpaces(scalar) : scalar));
}

function readTree(text: string): Map<string, Node> {
  // The contract's parser has already limited how far the aliases expand.
  return parse(text, { schema: "failsafe", merge: true, mapAsMap: true, maxAliasCount: -1, logLevel: "error" });
}

/** Copies each map on the way, since an alias may share it with another column. */
function withKeys(node: Node | undefined, [first, ...rest]: Edit["path"], keys: Keys): Map<string, Node> {
  const map = new Map(asMap(node));
  if (first !== undefined) return map.set(first, withKeys(map.get(first), rest, keys));
  for (const [key, value] of Object.entries(keys)) {
    if (value === null) map.delete(key);
    else map.set(key, toNode(value!));
  }
  return map;
}

/** Expands the shorthand `name: type`. */
function asMap(node: Node | undefined): Map<string, Node> {
  return typeof node === "string" ? new Map([["type", node]]) : ((node as Map<string, Node> | undefined) ?? new Map());
}

function toNode(value: YamlValue): Node {
  return Array.isArray(value) ? value.map(toNode) : String(value as string | number | boolean);
}

/** Flags and counts lose their quotes. The items of a list are values from a file, and stay text. */
function toYaml(node: Node, isItem = false): YamlValue {
  if (Array.isArray(node)) return node.map((item) => toYaml(item, true));
  if (node instanceof Map) return Object.fromEntries(Array.from(node, ([key, value]) => [key, toYaml(value)]));
  if (isItem) return node;
  if (node === "true" || node === "false") return node === "true";
  return /^-?[\d.]+$/.test(node) && String(Number(node)) === node ? Number(node) : node;
}
