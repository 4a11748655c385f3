// Plays the stories of stories.js and type-stories.js, in this process, and lists what a reader must find afterwards.
import { Readable } from "node:stream";
import { text as readText } from "node:stream/consumers";
import { expect } from "vitest";
import { backfill } from "#ops/backfill";
import { promote, undoPromotion } from "#ops/promote";
import { withRejects } from "#ops/rejects";
import { findLoads, retract, undoRetraction } from "#ops/retract";
import { Publisher } from "#publish";
import { freshFolder, Lake, loader } from "../../load/test/lake.js";
import { readRows, readVersions, toWords } from "./log-reader.js";

const LINEAGE = ["source_file_sha256", "source_record_number"];

export const rootOf = (table) => (table === "loads" ? "shop/loads" : `shop/tables/${table}`);

/** Makes one pass, as a new process would. The publisher only logs a failed compaction, so this checks for one. */
export async function publish(dataset) {
  const events = [];
  const tables = await new Publisher(dataset).publish({ emit: (event) => events.push(event) });
  expect(events.filter(({ event }) => event === "compaction_failed")).toEqual([]);
  return tables;
}

/** Does what a step says, in the order of the keys below. It knows a load by the name of the last file that gave it. */
export class Player {
  #loads = new Map();

  constructor(lake) {
    this.lake = lake;
  }

  /** Resolves to the dataset. Nothing is published. */
  async act({ contract, remove, removeTable, deliver = {}, fix, load = true, ...commands }) {
    const { lake } = this;
    lake.contract = { ...lake.contract, ...contract };
    const dataset = await lake.open();
    const named = async (name) => (await findLoads([dataset], [this.#loads.get(name)]))[0];
    if (remove) await lake.remove(dataset.ledger.layout.records(remove));
    if (removeTable) await lake.remove(`${rootOf(removeTable)}/`);
    await lake.deliver(deliver);
    if (fix) {
      const read = (rejects) => readText(Readable.from(rejects.file()));
      const rejects = await withRejects([dataset], this.#loads.get(fix.of), {}, read);
      await lake.deliver({ [fix.as]: rejects.replaceAll(...fix.replace) });
    }
    if (commands.backfill) {
      const options = { signal: new AbortController().signal, emit() {}, onResult() {} };
      expect(await backfill([dataset], options)).toEqual([]);
    }
    if (load) await this.#load(dataset);
    for (const name of [commands.retract ?? []].flat()) await retract(await named(name));
    if (commands.undo) await undoRetraction(await named(commands.undo));
    if (commands.reload) {
      await loader.reload(dataset, (await named(commands.reload)).deliveries, lake.contract.revision, {});
    }
    if ("promote" in commands) await (commands.promote ? promote : undoPromotion)([dataset]);
    return dataset;
  }

  async #load(dataset) {
    for (const found of await this.lake.discover(dataset)) {
      if (found.state !== "pending") continue;
      const result = await loader.settle(dataset, found, {});
      expect(result.status, JSON.stringify(result)).toMatch(/^(loaded|duplicate)$/);
      this.#loads.set(found.job.source.key, result.load);
    }
  }
}

/**
 * Publishes after each step, below `root`. Resolves to a check for each table in each step's `rows`, as
 * `{ label, table, url, version, columns, rows }`. The tables keep their versions, so a reader can judge them all afterwards.
 * A step's `files` and `removed` count a table's live files, and those that its last change removed.
 */
export async function playStory({ name, folder, contract, show = {}, hide = [], steps }, root = freshFolder()) {
  const lake = await Lake.at(folder ? `${root}/${folder}` : root, { contract });
  await lake.deliver({ ".keep": "" });
  const player = new Player(lake);
  const checks = [];
  const seen = new Map();
  for (const [index, { rows = {}, files = {}, removed = {}, ...step }] of steps.entries()) {
    seen.delete(step.removeTable);
    for (const { table, url, version, rows: count } of await publish(await player.act(step))) {
      const label = `${name}: ${table} after step ${index + 1}`;
      const versions = await readVersions(lake.output, rootOf(table));
      const changes = versions.slice(seen.get(table) ?? 0).filter(({ dataChange }) => dataChange);
      seen.set(table, versions.length);
      expect(versions, label).toHaveLength(version + 1);
      expect(changes.length, `${label}: its rows change in one commit`).toBeLessThanOrEqual(1);
      if (table in files) expect(versions[version].files, label).toHaveLength(files[table]);
      if (table in removed) expect(changes[0].removed, label).toBe(removed[table]);
      if (!(table in rows)) continue;
      const columns = show[table] ?? versions[version].columns.filter((each) => ![...LINEAGE, ...hide].includes(each));
      const expected = Array.isArray(rows[table]) ? rows[table] : rows[table].split(" ").filter(Boolean).sort();
      expect(count, label).toBe(expected.length);
      if (!Array.isArray(rows[table])) {
        expect(toWords(await readRows(lake.output, rootOf(table), versions[version]), columns), label).toEqual(
          expected,
        );
      }
      checks.push({ label, table, url, version, columns, rows: expected });
    }
    expect([...seen.keys()]).toEqual(expect.arrayContaining(Object.keys(rows)));
  }
  return checks;
}
