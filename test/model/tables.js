// Publishes after a step of a game, and compares the Delta tables with the model's.
import { expect } from "vitest";
import { Publisher } from "#publish";
import { intercepted } from "../../packages/load/test/lake.js";
import { readRows, readVersions, toWords } from "../../packages/publish/test/log-reader.js";
import { publish, rootOf } from "../../packages/publish/test/story-player.js";

const COLUMNS = ["id", "status"];

/** In each kind of pass, `open(wrap)` opens the dataset, and `tables` are the model's. */
export class TableJudge {
  #lake;
  #judge;
  /** By table and version, the checks that `judge` has yet to make. */
  #checks = new Map();

  constructor(lake, judge) {
    this.#lake = lake;
    this.#judge = judge;
  }

  skip() {}

  publish(open, tables) {
    return this.#compareAfter(tables, async () => publish(await open()), { isWhole: true });
  }

  /** The publisher dies before its second commit, so the first table that it changes is ahead of the others. */
  async crash(open, tables) {
    const death = new Error("died");
    let commits = 0;
    const around = ({ method, key, send }) => {
      if (method === "create" && key.includes("/_delta_log/")) commits++;
      return commits > 1 ? Promise.reject(death) : send();
    };
    const publisher = new Publisher(await open((store) => intercepted(store, around)));
    const pass = () => publisher.publish({ emit() {} }).catch((error) => expect(error).toBe(death));
    await this.#compareAfter(tables, pass, { isWhole: false });
  }

  /** Call this before an erasure too, since that deletes the files of old versions. */
  async judgeVersions() {
    if (this.#checks.size > 0) await this.#judge?.([...this.#checks.values()]);
    this.#checks.clear();
  }

  /** Each version that the pass commits must have the model's rows, and after a whole pass so must the newest. */
  async #compareAfter(tables, pass, { isWhole }) {
    const store = this.#lake.output;
    const before = {};
    for (const table in tables) before[table] = (await readVersions(store, rootOf(table))).length;
    await pass();
    for (const table in tables) {
      const [root, rows] = [rootOf(table), tables[table].toSorted()];
      const versions = await readVersions(store, root);
      const first = isWhole ? Math.min(before[table], versions.length - 1) : before[table];
      for (let version = first; version < versions.length; version++) {
        const label = `version ${version} of ${table}`;
        expect(toWords(await readRows(store, root, versions[version]), COLUMNS), label).toEqual(rows);
        this.#checks.set(label, { label, url: store.url(root), version, columns: COLUMNS, rows });
      }
    }
  }
}
