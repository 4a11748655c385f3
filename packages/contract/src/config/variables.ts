import { refuse } from "../usage-error.ts";
import type { Fail } from "../yaml/object-tree.ts";
import type { Environment } from "./config.ts";

/** Replaces each `${NAME}` in a config's value. */
export function expandVariables(value: string, env: Environment, fail: Fail = refuse): string {
  return value.replace(/\$\$\{|\$\{([^}]*)\}?/g, (match, name: string | undefined) => {
    if (name === undefined) return "${";
    if (!/^\$\{[A-Za-z_]\w*\}$/.test(match)) return fail("write a variable as ${NAME}, or $${ for ${");
    // An empty variable counts as unset. Otherwise `${LAKE}/raw` would become a folder at the root of the disk.
    return (Object.hasOwn(env, name) && env[name]) || fail(`the variable ${name} is not set`);
  });
}
