// A lake with a method for each operator's command. Each opens the dataset afresh, as a new process would.
import { readCurrentLoads, readDatasetHistory } from "#ledger";
import { prune } from "#ops/prune";
import { reload } from "#ops/reload";
import { eraseAll, findLoadsAndRefusals, planErasure, retract, undoRetraction } from "#ops/retract";
import { verify } from "#ops/verify";
import { intercepted } from "../../load/test/lake.js";

export const FOR_EVER = { originalsMs: null, auditMs: null, tablesMs: 1e12 };

/** Its second record is bad, so its load has an audit. */
export const withBadRecord = (id) => `id,qty\n${id},1\n${id}2,secret\n`;

/** With this revision, a record that was bad loads. */
export const LENIENT = {
  revision: 1,
  tables: { orders: { columns: { id: "string", qty: { type: "int32", nulls: ["secret"], optional: true } } } },
};

export async function operatedLake(newLake, settings) {
  const lake = await newLake({ archive: true, keep: FOR_EVER, contract: { max_bad: 1 }, ...settings });
  const named = async (start, dataset) => (await findLoadsAndRefusals([dataset ?? (await lake.open())], [start]))[0];
  const all = Array.fromAsync;
  let expiredBefore;
  return Object.assign(lake, {
    load: async (files) => (await lake.deliver(files), lake.run()),
    verify: async (options, dataset) => all(verify(dataset ?? (await lake.open()), options)),
    repair: (dataset) => lake.verify({ repair: true }, dataset),
    async prune(options, dataset) {
      dataset ??= await lake.open();
      if (expiredBefore) dataset.ledger.store.now = async () => expiredBefore;
      return all(prune(dataset, options));
    },
    reload: async (start, dataset) => (await all(reload([await named(start, dataset)])))[0],
    retract: async (start) => retract(await named(start)),
    undo: async (start) => undoRetraction(await named(start)),
    planErasure: async (start) => planErasure(await named(start)),
    carryOut: ({ dataset, erasure }) => all(eraseAll(dataset, [erasure])),
    erase: async (start, dataset) => lake.carryOut(await planErasure(await named(start, dataset))),
    /** Sets `keep` so that everything loaded so far has expired, and nothing loaded later has. */
    expireAll() {
      lake.settings.keep = { ...FOR_EVER, originalsMs: 0, auditMs: 0 };
      expiredBefore = Date.now() + 1;
    },
    async current(version = 1) {
      const dataset = await lake.open();
      const { versions, decisions } = await readDatasetHistory(dataset.ledger);
      return Array.from(await readCurrentLoads(dataset.ledger, versions[version - 1], decisions), ({ load }) => load);
    },
    /** The kind of every stored version of an object with cell values, also below a delete marker. */
    async storedData() {
      const keys = async (store) => (await all(store.listVersions("", { includeDeleted: true }))).map(({ key }) => key);
      const kinds = (await keys(lake.output)).flatMap((key) => /^_audit|\/values\/|\/claims\/|^shop/.exec(key) ?? []);
      const names = [...kinds, ...(await keys(lake.archive)).map(() => "original")];
      return [...new Set(names.map((name) => name.replaceAll(/[_/]/g, "")))].toSorted((a, b) => a.localeCompare(b));
    },
    /** A dataset whose process dies just before its `n`th write. `died` says whether it got that far. */
    async dyingAtWrite(n) {
      let writes = -Infinity;
      const dataset = await lake.open({}, (store) =>
        intercepted(store, ({ method, send }) =>
          ["create", "replace", "delete"].includes(method) && ++writes >= n
            ? Promise.reject(new Error("died"))
            : send(),
        ),
      );
      writes = 0;
      return { dataset, died: () => writes >= n };
    },
    /** A worker that stops just before the first write that `when` picks, until `wake` is called. */
    async pausedWorker(when) {
      const [paused, woken] = [Promise.withResolvers(), Promise.withResolvers()];
      const dataset = await lake.open({}, (store) =>
        intercepted(store, async (request) => {
          if (request.method === "create" && when(request)) await (paused.resolve(), woken.promise);
          return request.send();
        }),
      );
      const done = lake.run({ dataset });
      await paused.promise;
      return { wake: () => (woken.resolve(), done) };
    },
  });
}
