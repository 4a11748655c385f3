// Parses YAML without its type inference: every scalar stays the text that was written, and the schema decides what it
// means. So `00042`, `9007199254740993`, `0.10`, `NO` and `2026-03-14` never become a number, a boolean or a date here.
import { readFile } from "node:fs/promises";
import { isAlias, isMap, isScalar, LineCounter, type ParsedNode, type Scalar, parseDocument, type YAMLMap } from "yaml";
import { UsageError } from "../usage-error.ts";

/** A YAML value with its line number. A map keeps its keys in file order, even those that look like numbers. */
export interface YamlNode {
  readonly line: number;
  readonly value: string | readonly YamlNode[] | ReadonlyMap<string, YamlNode>;
}

/** The keys and positions that lead to a value. */
export type KeyPath = readonly (string | number)[];

/** Stops a "billion laughs" document, whose aliases of aliases expand exponentially. */
const MAX_VALUES = 1_000_000;

const QUOTE_HINT =
  "A value with any of { } [ ] , : # * | % or a backslash is safest in single quotes, as in '{day}/*.csv'";

export async function readYamlText(path: string, kind: "config" | "contract"): Promise<string> {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const causes: Record<string, string> = {
      ENOENT: "there is no such file",
      EISDIR: "it is a folder",
      ERR_ENCODING_INVALID_ENCODED_DATA: "it must be saved as UTF-8",
    };
    throw new UsageError(`cannot read the ${kind} ${path}: ${causes[code ?? ""] ?? message}`);
  }
}

/** `expand` rewrites each scalar value after parsing, so the text that it inserts is never interpreted as YAML. */
export function parseYaml(
  text: string,
  file: string,
  expand = (value: string, _line: number, _path: KeyPath) => value,
): YamlNode {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false, prettyErrors: false, lineCounter });
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const [error] = document.errors;
  if (error !== undefined) {
    // After a colon, the library's message quotes the source, which may contain a password.
    const cause = error.message.split(/: |; /)[0];
    const hint = /INDENT|MULTIPLE_DOCS/.test(error.code) ? "" : `. ${QUOTE_HINT}`;
    throw errorAt(file, lineAt(error.pos[0]), `not valid YAML: ${cause}${hint}`);
  }

  const anchors = new Map<string, { node: YamlNode; size: number }>();
  let valueCount = 0;

  function build(source: ParsedNode, line: number, path: KeyPath): YamlNode {
    if (isAlias(source)) {
      const anchor = anchors.get(source.source);
      if (anchor === undefined) throw errorAt(file, line, `an alias (*) needs its anchor (&) above it. ${QUOTE_HINT}`);
      valueCount += anchor.size;
      if (valueCount > MAX_VALUES) throw errorAt(file, line, `the aliases expand to more than ${MAX_VALUES} values`);
      return { line, value: anchor.node.value };
    }
    if (source.tag?.startsWith("!")) throw errorAt(file, line, "a value that starts with ! needs quotes");
    const countBefore = valueCount++;
    const value = isScalar(source)
      ? expand(source.source, line, path)
      : isMap(source)
        ? buildMap(source, line, path)
        : source.items.map((item, index) => build(item, item.range ? lineAt(item.range[0]) : line, [...path, index]));
    const node = { line, value };
    if (source.anchor !== undefined) anchors.set(source.anchor, { node, size: valueCount - countBefore });
    return node;
  }

  function buildMap(source: YAMLMap.Parsed, mapLine: number, path: KeyPath): Map<string, YamlNode> {
    const entries = new Map<string, YamlNode>();
    const explicitKeys = new Set<string>();
    for (const { key, value } of source.items) {
      const line = key?.range ? lineAt(key.range[0]) : mapLine;
      if (!isScalar(key)) throw errorAt(file, line, `a key must be text. ${QUOTE_HINT}`);
      const name = key.source;
      // The message leaves out the key, because it may be the part of a password that follows a comma.
      if (value === null) throw errorAt(file, line, `an entry in { } is not a key: value pair. ${QUOTE_HINT}`);
      if (isScalar(value) && isNullOrEmpty(value)) {
        throw errorAt(file, line, `${name} has no value: give one, or leave the key out. ${QUOTE_HINT}`);
      }
      const node = build(value, line, [...path, name]);
      if (name === "<<" && key.type === "PLAIN") {
        for (const merged of Array.isArray(node.value) ? node.value : [node]) {
          if (!(merged.value instanceof Map)) throw errorAt(file, line, "<< merges a map, or a list of maps");
          for (const [mergedName, entry] of merged.value) if (!entries.has(mergedName)) entries.set(mergedName, entry);
        }
        continue;
      }
      if (explicitKeys.has(name)) throw errorAt(file, line, `the key ${name} comes twice`);
      explicitKeys.add(name);
      entries.set(name, node);
    }
    return entries;
  }

  const { contents } = document;
  return contents === null ? { line: 1, value: new Map() } : build(contents, lineAt(contents.range[0]), []);
}

/** Also true of an unquoted `#`, which starts a comment, and an unquoted `|`, which starts an empty block. */
function isNullOrEmpty({ type, source }: Scalar.Parsed): boolean {
  return !type?.startsWith("QUOTE") && /^(|~|null|Null|NULL)$/.test(source);
}

/** An error at a line of a file, or at none if that is 0. It masks the credentials of any URL that the message quotes. */
export function errorAt(file: string, line: number, message: string): UsageError {
  return new UsageError(`${file}${line ? `:${line}` : ""}: ${message.replace(/\/\/[^\s/:]*:\S*@/g, "//***@")}`);
}
