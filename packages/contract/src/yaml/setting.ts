import type { z } from "zod";
import { UsageError } from "../usage-error.ts";
import { errorAt, type YamlNode } from "./tree.ts";

/** A value in a contract or a config, with its file, line and key path, so that every error can say where it is. */
export class Setting {
  readonly #file: string;
  readonly #node: YamlNode;
  readonly #path: readonly string[];

  constructor(file: string, node: YamlNode, path: readonly string[] = []) {
    this.#file = file;
    this.#node = node;
    this.#path = path;
  }

  /** The setting at these keys below this one. If the file lacks it, it takes the line of its nearest ancestor. */
  at(...keys: readonly PropertyKey[]): Setting {
    let node = this.#node;
    for (const key of keys) {
      const { value, line } = node;
      const child = value instanceof Map ? value.get(String(key)) : Array.isArray(value) ? value[Number(key)] : null;
      node = child ?? { line, value: "" };
    }
    return new Setting(this.#file, node, [...this.#path, ...keys.map(String)]);
  }

  /** A map's entries in file order. Use this for names that users choose: an object would reorder keys like `2024`. */
  entries(): [string, Setting][] {
    const { value } = this.#node;
    return value instanceof Map ? Array.from(value.keys(), (key: string) => [key, this.at(key)]) : [];
  }

  /** A list's items. */
  items(): Setting[] {
    const { value } = this.#node;
    return Array.isArray(value) ? value.map((_, index) => this.at(index)) : [];
  }

  parse<Schema extends z.ZodType>(schema: Schema): z.output<Schema> {
    const result = schema.safeParse(toPlainData(this.#node), { reportInput: true });
    return result.success ? result.data : this.#failWithIssue(result.error.issues);
  }

  /** Runs `action`. If it throws a UsageError, this adds the setting's file, line and key path to the message. */
  check<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      if (error instanceof UsageError) this.fail(error.message);
      throw error;
    }
  }

  fail(message: string): never {
    const prefix = this.#path.length === 0 ? "" : `${this.#path.join(".")}: `;
    throw errorAt(this.#file, this.#node.line, prefix + message);
  }

  #failWithIssue(issues: readonly z.core.$ZodIssue[]): never {
    // zod reports a misspelled key as both unknown and missing. The unknown key is the one to show.
    const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]!;
    const setting = this.at(...issue.path);
    if (issue.code === "unrecognized_keys") return setting.at(issue.keys[0]!).fail(issue.message);
    if (issue.input === undefined && issue.code !== "custom") return setting.fail("this key is required");
    if (issue.code === "invalid_key") return setting.#failWithIssue(issue.issues);
    if (issue.code !== "invalid_union") return setting.fail(issue.message);
    // Every union in the schemas has a text shorthand first and a long form second.
    return setting.#failWithIssue(issue.errors[typeof issue.input === "string" ? 0 : 1]!);
  }
}

function toPlainData({ value }: YamlNode): unknown {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return value.map(toPlainData);
  const map = value as ReadonlyMap<string, YamlNode>;
  return Object.fromEntries(Array.from(map, ([key, node]) => [key, toPlainData(node)]));
}
