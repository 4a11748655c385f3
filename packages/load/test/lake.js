// A dataset to test on, in folders or in a bucket: files are delivered to it, loaded, and read back with DuckDB.
import { hash, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { stringify } from "yaml";
import { parseContract } from "#contract/parse";
import { openDataset, registerContract } from "#dataset";
import { discover } from "#discover";
import { Ledger } from "#ledger";
import { Loader } from "#load";
import { openStore } from "#store";
import { query } from "../../../test/support/duckdb.js";

export const sha256 = (bytes) => hash("sha256", bytes);
export const statuses = (results) => results.map(({ status }) => status);
export const csv = (...ids) => `id,qty\n${ids.map((id) => `${id},1\n`).join("")}`;

export const loader = new Loader({ threads: 2 });
const workspace = mkdtempSync(join(tmpdir(), "headrace-test-"));
afterAll(async () => {
  await loader.close();
  rmSync(workspace, { recursive: true, force: true });
});

export const freshFolder = () => mkdtempSync(join(workspace, "lake-"));

const contracts = new Map();
export function contractOf(changes = {}) {
  const tables = { orders: { columns: { id: "string", qty: "int32" } } };
  const text = stringify({ dataset: "shop", version: 1, tables, ...changes }, { aliasDuplicateObjects: false });
  if (!contracts.has(text)) contracts.set(text, parseContract(text, "shop.yaml"));
  return contracts.get(text);
}

const idsByContent = new Map();
async function idsIn(parquet) {
  const name = sha256(parquet);
  if (!idsByContent.has(name)) {
    writeFileSync(join(workspace, name), parquet);
    idsByContent.set(name, query(`SELECT id FROM read_parquet('${join(workspace, name)}')`));
  }
  return (await idsByContent.get(name)).map(({ id }) => id);
}

export class Lake {
  /** In seconds since 1970. */
  clock = 1e9;

  /** `root` is a folder or a bucket's URL. `archive: true` stands for an archive beside the input. */
  static async at(root, { contract, ...settings } = {}) {
    const lake = new Lake();
    lake.root = root.startsWith("s3://") ? `${root}/${randomUUID()}` : root;
    for (const name of ["input", "output", "archive"]) lake[name] = await openStore(`${lake.root}/${name}`);
    if (settings.archive === true) settings.archive = { to: lake.archive.location };
    lake.contract = contract;
    lake.settings = settings;
    return lake;
  }

  /** In a folder, each delivery is a second later than the last, and all are long past. */
  async deliver(files) {
    for (const [key, text] of Object.entries(files)) {
      await this.input.replace(key, Buffer.from(text));
      if (!this.root.startsWith("s3://")) utimesSync(this.input.url(key), ++this.clock, this.clock);
    }
  }

  /** Opens the dataset as a new process would. `wrap` can replace each store with a proxy. */
  async open(contractChanges, wrap = (store) => store) {
    const settings = {
      name: "shop",
      contractFile: contractOf({ ...this.contract, ...contractChanges }),
      input: this.input.location,
      include: ["**/*"],
      exclude: [],
      readyMarker: null,
      notify: [],
      archive: null,
      ...this.settings,
    };
    const config = { output: this.output.location, compression: "zstd" };
    const dataset = await openDataset(config, settings, async (location) => wrap(await openStore(location)));
    await registerContract(dataset);
    return dataset;
  }

  async discover(dataset) {
    return Array.fromAsync(discover(dataset ?? (await this.open())));
  }

  /** What `headrace run` does, one source at a time. */
  async run({ contract, dataset, ...options } = {}) {
    dataset ??= await this.open(contract);
    await this.updateIndex();
    const results = [];
    for (const found of await this.discover(dataset)) results.push(await loader.settle(dataset, found, options));
    return results;
  }

  updateIndex() {
    return new Ledger(this.output, "shop").index.update();
  }

  keys(prefix = "", store = this.output) {
    return Array.fromAsync(store.list(prefix));
  }

  async json(key) {
    return JSON.parse(await this.output.get(key));
  }

  async receipts() {
    const dataset = await this.open();
    const { receipts } = dataset.ledger;
    return Array.fromAsync(receipts.list(1), (entry) => ({ ...entry, object: receipts.keyOf(entry) }));
  }

  /** The `id` of every row of a table, in all the loads that have a `_SUCCESS`. */
  async ids(table = "orders") {
    const ids = [];
    for (const key of await this.keys("shop/v1/")) {
      if (!key.endsWith("/_SUCCESS")) continue;
      ids.push(...(await idsIn(await this.output.get(key.replace("_SUCCESS", `${table}.parquet`)))));
    }
    return ids.sort((a, b) => a.localeCompare(b));
  }

  async remove(prefix, store = this.output) {
    for (const version of await Array.fromAsync(store.listVersions(prefix))) await store.delete(version);
  }
}

const REQUESTS = ["list", "listVersions", "stat", "get", "read", "create", "replace", "copy", "delete"];

/** A store whose every request goes through `around({ store, method, key, args, send })`. */
export function intercepted(store, around) {
  const call = (method, args, send) => around({ store, method, key: args[0].key ?? args[0], args, send });
  return new Proxy(store, {
    get(_, method) {
      if (typeof store[method] !== "function") return store[method];
      if (!REQUESTS.includes(method)) return store[method].bind(store);
      if (!method.startsWith("list")) return (...args) => call(method, args, () => store[method](...args));
      return async function* (...args) {
        yield* await call(method, args, () => Array.fromAsync(store[method](...args)));
      };
    },
  });
}

/** Opens a dataset that simulates a crash just before the first request that `when` picks. */
export function dyingAt(lake, when) {
  return lake.open({}, (store) =>
    intercepted(store, (request) => (when(request) ? Promise.reject(new Error("died")) : request.send())),
  );
}
