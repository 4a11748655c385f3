// Writes YAML safely. A draft contains headers, keys and file names, which can be any text, so all of them pass here.

export type YamlValue = string | number | boolean | readonly YamlValue[] | YamlMap;
export interface YamlMap {
  readonly [key: string]: YamlValue | undefined;
}

const PLAIN_SCALAR = /^[\p{L}_][\p{L}\p{N}_./-]*(?: [\p{L}\p{N}_./()€£$%-]+)*$/u;
/** Headrace reads these as text, but an editor's YAML parser does not, so they need quotes. */
const KEYWORD = /^(?:null|true|false|yes|no|on|off|y|n)$/i;
const UNPRINTABLE = /[\p{C}\p{Zl}\p{Zp}]/gu;
const MAX_EXAMPLE_LENGTH = 40;
const MAX_LISTED = 6;

/** Writes a value on one line, in YAML's flow style. It leaves out keys whose value is undefined. */
export function inlineYaml(value: YamlValue): string {
  if (typeof value === "string") return scalar(value);
  if (typeof value !== "object") return String(value);
  if (Array.isArray(value)) return `[${value.map(inlineYaml).join(", ")}]`;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{ ${entries.map(([key, item]) => `${scalar(key)}: ${inlineYaml(item!)}`).join(", ")} }`;
}

/** A field's path as dotted text, or as a list of keys if dots would be ambiguous. */
export function fieldPathYaml(keys: readonly string[]): YamlValue {
  return keys.some((key) => key === "" || key.includes(".")) ? keys : keys.join(".") || ".";
}

function scalar(text: string): string {
  if (PLAIN_SCALAR.test(text) && !KEYWORD.test(text)) return text;
  const isPattern = text.includes("\\") && text.search(UNPRINTABLE) < 0;
  return isPattern ? `'${text.replaceAll("'", "''")}'` : escapeUnprintable(JSON.stringify(text));
}

/** Escapes line breaks, so that no text can break out of the comment. */
export function yamlComment(text: string): string {
  return `# ${escapeUnprintable(text)}`;
}

/** Quotes and shortens a value from a sample, for use in a comment. */
export function quoteExample(text: string): string {
  return JSON.stringify(text.length > MAX_EXAMPLE_LENGTH ? `${text.slice(0, MAX_EXAMPLE_LENGTH)}…` : text);
}

export function shortList(names: readonly string[]): string {
  const more = names.length - MAX_LISTED;
  return names.slice(0, MAX_LISTED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function escapeUnprintable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.codePointAt(0)!.toString(16);
    return code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}
