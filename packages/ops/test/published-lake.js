// An operated lake that also has Delta tables.
import { Publisher } from "#publish";
import { intercepted } from "../../load/test/lake.js";
import { readRows, readVersions, toWords } from "../../publish/test/log-reader.js";
import { FOR_EVER, operatedLake } from "./operated-lake.js";
import { storedTexts } from "./stored-text.js";

export const ORDERS = "shop/tables/orders";
export const logKey = (version, suffix = "json") =>
  `${ORDERS}/_delta_log/${String(version).padStart(20, "0")}.${suffix}`;

export const MERGE = {
  delivery: "merge",
  order_by: "qty",
  delete_when: { op: ["D"] },
  tables: { orders: { key: ["id"], columns: { id: "string", qty: "int32", op: "string" }, partition_by: ["op"] } },
};
/** Each change is like `a,1,U`. */
export const changes = (...rows) => `id,qty,op\n${rows.join("\n")}\n`;

const WRITES = new Set(["create", "replace", "delete"]);

export async function publishedLake(newLake, settings) {
  const lake = await operatedLake(newLake, { publish: true, archive: null, ...settings });
  return Object.assign(lake, {
    publish: async (dataset) => new Publisher(dataset ?? (await lake.open())).publish({ emit: () => {} }),
    /** Loads and publishes some files, and resolves to the load of the first. */
    async add(files) {
      const results = await lake.load(files);
      await lake.publish();
      return results.find(({ status }) => status === "loaded")?.load;
    },
    /** Commits nothing to the table of orders, until it has this version. */
    async advanceTo(version) {
      const { targets } = await new Publisher(await lake.open()).readView({});
      const { delta, state: first } = targets.find(({ root }) => root === ORDERS);
      const nothing = { publication: first.publication, add: [], remove: [], dataChange: false };
      for (let state = first; state.version < version; ) state = await delta.commit(state, nothing);
    },
    versions: () => readVersions(lake.output, ORDERS),
    /** The newest rows of the table of orders, by its commits alone. */
    rows: async (columns = ["id"]) =>
      toWords(await readRows(lake.output, ORDERS, (await lake.versions()).at(-1)), columns),
    /** The keys in the output of which some version holds the word "secret". */
    async findSecrets() {
      const texts = await Array.fromAsync(storedTexts(lake.output));
      return texts.flatMap(([key, text]) => (text.includes("secret") ? key : []));
    },
    /** What `verify` says of the tables, as in `damaged orders: missing table_file`. */
    async verifyTables(options) {
      const results = (await lake.verify({ patienceMs: 0, ...options })).filter(({ table }) => table);
      return results.map(({ status, table, problems, mended = problems }) => {
        const kinds = new Set(mended.map(({ code, what }) => `${code} ${what}`));
        return `${status} ${table}: ${[...kinds].join(", ")}`;
      });
    },
    expireTables() {
      lake.expireAll();
      lake.settings.keep = { ...FOR_EVER, tablesMs: 0 };
    },
    /** A publisher that stops before the first write that `when` picks. With `dies`, that write is its last. */
    async pausedPublisher(when, { dies = false } = {}) {
      const [paused, woken] = [Promise.withResolvers(), Promise.withResolvers()];
      let isDead = false;
      const dataset = await lake.open({}, (store) =>
        intercepted(store, async (request) => {
          if (isDead) throw new Error("died");
          if (WRITES.has(request.method) && when(request)) {
            await (paused.resolve(), woken.promise);
            isDead = dies;
          }
          return request.send();
        }),
      );
      const done = lake.publish(dataset).catch((error) => error);
      await Promise.race([paused.promise, done.then(() => Promise.reject(new Error("It never paused.")))]);
      return { wake: () => (woken.resolve(), done) };
    },
  });
}
