import type { Deletion } from "#ops/prune";
import { print, printJson } from "./output.ts";
import { displayPath, escapeControls, formatBytes, paint, plural } from "./text.ts";

/** Prints each object that `prune` or `retract --erase` deletes or scrubs, or would, and keeps the total. */
export class DeletionReport {
  #objects = 0;
  #bytes = 0;
  #records = 0;
  #locked = 0;
  /** Several erasures may name the same table. */
  readonly #tables = new Set<string>();
  readonly #json: boolean;

  constructor({ json = false }: { json?: boolean }) {
    this.#json = json;
  }

  add(deletion: Deletion): void {
    const { what, why, url, version_id, bytes, deleted, scrubbed, locked } = deletion;
    if (locked) this.#locked++;
    else if (what === "delta_table") {
      if (this.#tables.has(url)) return;
      this.#tables.add(url);
    } else if (scrubbed === undefined) {
      this.#objects++;
      this.#bytes += bytes;
    } else this.#records++;
    if (this.#json) return printJson(deletion);
    const verb = scrubbed === undefined ? (deleted ? "deleted" : "to delete") : scrubbed ? "scrubbed" : "to scrub";
    const version =
      version_id === null || version_id === "null" ? "" : paint("dim", `  version ${escapeControls(version_id)}`);
    print(`${(locked ? "locked" : verb).padEnd(9)}  ${`${why} ${what}`.padEnd(18)}  ${displayPath(url)}${version}`);
  }

  get isEmpty(): boolean {
    return this.#objects + this.#records + this.#locked + this.#tables.size === 0;
  }

  get hasTables(): boolean {
    return this.#tables.size > 0;
  }

  /** The total as a clause, such as "delete 2 objects (1 kB) and scrub 1 record". */
  get toDo(): string {
    return this.#total("delete", "scrub");
  }

  get done(): string {
    const kept = this.#locked > 0 ? ` Object Lock keeps ${plural(this.#locked, "object")}, for a later prune.` : "";
    return `${this.#total("Deleted", "scrubbed")}.${kept}`;
  }

  #total(deleteVerb: string, scrubVerb: string): string {
    const counts = Object.entries({ record: this.#records, table: this.#tables.size }).filter(([, count]) => count > 0);
    const scrubbed = counts.map(([noun, count]) => plural(count, noun)).join(" and ");
    const records = scrubbed && ` and ${scrubVerb} ${scrubbed}`;
    return `${deleteVerb} ${plural(this.#objects, "object")} (${formatBytes(this.#bytes)})${records}`;
  }
}
