// Gives an object the tree that its YAML would have, so that the same code validates both.
import { errorAt, type KeyPath, type YamlNode } from "./tree.ts";

/** No config is nested so deeply, unless it contains itself. */
const MAX_DEPTH = 20;

/** `name` stands for the file in messages, and every line is 0. A key whose value is undefined is left out. */
export function objectTree(
  object: unknown,
  name: string,
  expand: (text: string, fail: Fail, path: KeyPath) => string,
): YamlNode {
  function build(value: unknown, path: KeyPath): YamlNode["value"] {
    const fail: Fail = (message) => {
      throw errorAt(name, 0, path.length === 0 ? message : `${path.join(".")}: ${message}`);
    };
    const child = (key: string | number, item: unknown): YamlNode => ({ line: 0, value: build(item, [...path, key]) });
    if (typeof value === "string") return expand(value, fail, path);
    if (typeof value === "number" || typeof value === "boolean") return String(value);
    if (value === null || value === undefined) return fail("has no value: give one, or leave it out");
    if (path.length > MAX_DEPTH) return fail("is nested too deeply");
    if (Array.isArray(value)) return Array.from(value, (item, index) => child(index, item));
    if (Object.prototype.toString.call(value) !== "[object Object]") {
      return fail("must be text, a number, a boolean, an array or a plain object");
    }
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    return new Map(entries.map(([key, item]) => [key, child(key, item)]));
  }
  return { line: 0, value: build(object, []) };
}

export type Fail = (message: string) => never;
