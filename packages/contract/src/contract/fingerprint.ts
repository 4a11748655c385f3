// A STORED FORMAT. The output keeps this hash for ever, and Headrace refuses a contract whose hash differs from the one
// stored for its version and revision. So the hash covers the YAML as written, and never the parsed `Contract`, which
// gains keys and defaults in new releases.
import { createHash } from "node:crypto";
import type { YamlNode } from "../yaml/tree.ts";

const COLUMN = ["tables", "*", "columns", "*"];
const FIELD_PATHS = [
  ["json", "records"],
  ["tables", "*", "each"],
  [...COLUMN, "from"],
  [...COLUMN, "from_document"],
  [...COLUMN, "aliases", "*"],
  ["tables", "*", "variants", "*", "from", "*"],
];

/** Ignores comments, layout, quotes, anchors, shorthand and key order. Table, column and list order do count. */
export function fingerprint(root: YamlNode): string {
  return createHash("sha256")
    .update(JSON.stringify(canonicalForm(root, [])))
    .digest("hex");
}

/** A scalar stays text, a list becomes an array, and a map becomes `{ map: [[key, value], …] }`. */
function canonicalForm({ value }: YamlNode, path: readonly string[]): unknown {
  const isAt = (...pattern: string[]): boolean =>
    path.length === pattern.length && pattern.every((key, index) => key === "*" || key === path[index]);

  if (typeof value === "string") return isAt(...COLUMN) ? { map: [["type", value]] } : value;
  if (Array.isArray(value)) {
    const items = value.map((item, index) => canonicalForm(item, [...path, String(index)]));
    // `from: [a, b]` is the long form of `from: a.b`.
    const isFieldPath = FIELD_PATHS.some((pattern) => isAt(...pattern));
    return isFieldPath && items.every((key) => /^[^.]+$/.test(key as string)) ? items.join(".") : items;
  }

  const entries = Array.from(value as ReadonlyMap<string, YamlNode>)
    // `revision: 0` is the default, so writing it does not change the contract.
    .filter(([key, node]) => !(isAt() && key === "revision" && node.value === "0"));
  if (!isAt("tables") && !isAt("tables", "*", "columns")) entries.sort(([a], [b]) => (a < b ? -1 : 1));
  return { map: entries.map(([key, node]) => [key, canonicalForm(node, [...path, key])]) };
}
