import type { Deletion } from "#ops/prune";
import { print, printJson } from "./output.ts";
import { displayPath, escapeControls, formatBytes, paint, plural } from "./text.ts";

/** Prints each object that `prune` or `retract --erase` deletes, or would delete, and keeps the total. */
export class DeletionReport {
  objects = 0;
  #bytes = 0;
  readonly #json: boolean;

  constructor({ json = false }: { json?: boolean }) {
    this.#json = json;
  }

  add(deletion: Deletion): void {
    const { what, why, url, version_id, bytes, deleted } = deletion;
    this.objects++;
    this.#bytes += bytes;
    if (this.#json) return printJson(deletion);
    const version =
      version_id === null || version_id === "null" ? "" : paint("dim", `  version ${escapeControls(version_id)}`);
    print(`${deleted ? "deleted" : "to delete"}  ${`${why} ${what}`.padEnd(16)}  ${displayPath(url)}${version}`);
  }

  get total(): string {
    return `${plural(this.objects, "object")} (${formatBytes(this.#bytes)})`;
  }
}
