// A workspace of several small datasets, for tests of what a sequence of deliveries leaves in the tables. Each command
// serves all the datasets at once, so a test can play many cases for the price of one.
import fs from "node:fs";
import { expect } from "vitest";
import { readConfig } from "#contract/parse";
import { openDatasets } from "#dataset";
import { open } from "#library";
import { listDeadLetters, summarise } from "#ops/dlq";
import { sqlRows } from "../../packages/ops/test/query-support.js";
import { query } from "./duckdb.js";
import { workspace } from "./headrace.js";

/** Rows are written as words: "a1 b20" has the ids a and b, with the amounts 1 and 20. */
export function csv(rows) {
  return `id,amount\n${rows.replaceAll(/([a-z]+)(\d+) ?/g, "$1,$2\n")}`;
}

const ROWS_SQL = "coalesce(string_agg(id || amount, ' ' ORDER BY id, amount), '')";

/**
 * A dataset has one table of its own name, unless it gives `tables`. An amount above `max` is bad. `columns` adds to
 * each table's columns, `table` to its other keys, and `settings` to the dataset's entry in the config.
 */
function contractOf(dataset, { max = 99, columns, table, tables = { [dataset]: table }, settings: _settings, ...top }) {
  const allColumns = { id: "string", amount: { type: "int32", max }, ...columns };
  const entries = Object.entries(tables).map(([name, keys]) => [name, { ...keys, columns: allColumns }]);
  return { dataset, version: 1, revision: 0, ...top, tables: Object.fromEntries(entries) };
}

/** For checks that run in the test's process, since starting the command would cost more than they do. */
export async function openDatasetsIn(folder) {
  return openDatasets(await readConfig(`${folder}/headrace.yaml`, {}));
}

/** Loads between folders with the library's `run`, which starts sooner than the command. fleet-driver.js has the others. */
export function folderDriver({ folder, write }) {
  return {
    root: ".",
    put(key, content, modifiedAt) {
      write({ [key]: content });
      if (modifiedAt) fs.utimesSync(`${folder}/${key}`, modifiedAt, modifiedAt);
    },
    /** Gives a file a new identity, with the same bytes. */
    putAgain: (key) => write({ [key]: fs.readFileSync(`${folder}/${key}`) }),
    localPath: (url) => url,
    async load() {
      await using headrace = await open(`${folder}/headrace.yaml`);
      const outcome = await headrace.run().catch((error) => (error.report ? error : Promise.reject(error)));
      const { files } = outcome.report ?? outcome;
      expect(outcome.failures ?? []).toHaveLength(files.filter(({ status }) => status === "quarantined").length);
      return files;
    },
    /** Without a queue, a replay loads in its own process. */
    finishReplay: (lines) => lines,
  };
}

/** `datasets` maps each name to the options of `contractOf`. A file is named by its dataset and key: "sales/a.csv". */
export async function openFeeds(makeDriver, datasets) {
  const project = workspace();
  for (const name in datasets) fs.mkdirSync(`${project.folder}/in/${name}`, { recursive: true });
  const driver = await makeDriver(project);
  const { root, queue } = driver;
  const entries = Object.entries(datasets).map(([name, { settings: { archive, ...settings } = {} }]) => ({
    contract: `${name}.yaml`,
    input: `${root}/in/${name}`,
    archive: archive && { to: `${root}/archive` },
    ...settings,
  }));
  project.write({ "headrace.yaml": { output: `${root}/out`, queue, datasets: entries } });
  const options = Object.fromEntries(Object.entries(datasets).map(([name, own]) => [name, { ...own }]));
  for (const name in options) project.write({ [`${name}.yaml`]: contractOf(name, options[name]) });

  const queueFlags = queue ? [] : ["--no-queue"];
  const nameOf = ({ source }) => source.replace(/^.*?\/in\//, "").replace(/\?.*/, "");
  const named = (lines) => lines.map((line) => ({ ...line, name: nameOf(line) }));

  /** Runs a command that must succeed, and resolves to its JSON lines. */
  async function json(...args) {
    const { code, lines, stdout, stderr } = await project.headrace(...args, "--json");
    expect(code, `headrace ${args.join(" ")}\n${stdout}${stderr}`).toBe(0);
    return lines;
  }

  async function deliver(files) {
    for (const [name, content] of Object.entries(files)) await driver.put(`in/${name}`, content);
  }

  /** Delivers any `files`, and loads whatever is pending. Resolves to the results, each with its file's `name`. */
  async function load(files = {}) {
    await deliver(files);
    const results = named(await driver.load());
    expect(results.filter(({ status }) => status === "failed")).toEqual([]);
    return results;
  }

  return {
    ...project,
    driver,
    json,
    deliver,
    load,
    dlq: (...args) => json("dlq", ...args, ...queueFlags),
    replay: async (...args) => named(await driver.finishReplay(await json("dlq", "replay", ...args, ...queueFlags))),
    show: (name) => json("show", name.replace(/^\w+\//, ""), "--dataset", name.split("/")[0], ...queueFlags),

    /** Changes the contracts of these datasets. Each gets the next revision, or else the `version` that is given. */
    revise(changesByName) {
      for (const [name, changes] of Object.entries(changesByName)) {
        const revision = changes.version ? 0 : (options[name].revision ?? 0) + 1;
        Object.assign(options[name], { revision }, changes);
        project.write({ [`${name}.yaml`]: contractOf(name, options[name]) });
      }
    },

    /** Resolves to each dead letter's file and code, sorted. */
    async deadLetters() {
      const letters = queue
        ? await json("dlq", "list")
        : (await listDeadLetters({ datasets: await openDatasetsIn(project.folder) }, {})).map(summarise);
      return letters.map((letter) => `${nameOf(letter)} ${letter.code}`).sort();
    },

    /** Asserts the rows that `sql` gives for these tables. */
    async expectRows(rowsByTable) {
      const selects = Object.keys(rowsByTable).map((table) => `(SELECT ${ROWS_SQL} FROM "${table}") AS "${table}"`);
      const rows = await sqlRows(await openDatasetsIn(project.folder), `SELECT ${selects.join(", ")}`);
      expect(Object.fromEntries(Object.keys(rowsByTable).map((table, index) => [table, rows[0][index]]))).toEqual(
        rowsByTable,
      );
    },

    /** Resolves to the rows that another reader finds in the Parquet files that `files` lists. */
    async rowsInFiles(table) {
      const paths = await Promise.all((await json("files", table)).map(({ url }) => driver.localPath(url)));
      return (await query(`SELECT ${ROWS_SQL} AS rows FROM read_parquet(${JSON.stringify(paths)})`))[0].rows;
    },
  };
}

/** An object that has the same value under each of these names. */
export function each(names, value) {
  return Object.fromEntries(names.map((name) => [name, value]));
}

/** The last result of loading the file of this name. */
export function resultOf(results, name) {
  const result = results.findLast((each) => each.name === name);
  expect(result, `the result for ${name}`).toBeDefined();
  return result;
}
