import fs from "node:fs";
import { expect, test } from "vitest";
import YAML from "yaml";
import { findOnPath } from "../infra/servers/install.js";
import { deltaQuery } from "./support/delta-rs.js";
import { readSamples } from "./support/metrics.js";
import { startLocalCluster } from "./support/pods.js";
import { startReceiver } from "./support/receiver.js";
import { connectRedis, describeWithServers, s3 } from "./support/servers.js";

const readText = (path) => fs.readFileSync(new URL(`../${path}`, import.meta.url), "utf8");
const ALERT_RULES = YAML.parse(readText("k8s/components/prometheus/alerts.yaml")).spec.groups.flatMap(
  ({ rules }) => rules,
);
const SCALER = YAML.parseAllDocuments(readText("k8s/components/keda/scaling.yaml"))[0].toJS().spec;
const TOTAL = "SELECT sum(amount) AS sum FROM t";
const POLLING = { timeout: 60_000, interval: 200 };

const paymentsCsv = (...amounts) =>
  `payment_id,paid_on,amount\n${amounts.map((amount) => `P${amount},2026-03-02,${amount}\n`).join("")}`;
// Each file that loads has a field that the other lacks, so whichever comes second has drift.
const GOOD_CSV = "payment_id,paid_on,amount,note\nP1,2026-03-02,19.99,\nP2,2026-03-02,0.01,\n";
const EMPTY_CSV = "payment_id,paid_on,amount,tip\n";
const withExpectations = (text) =>
  text
    .replace("tables:", 'path: "{day}.csv"\n$&')
    .replace(
      "expect_every: 1d",
      '$&\n    expect: { each: day, by: "07:00 UTC", on: [mon] }\n    volume: { within: 50% }',
    );
const series = (name, labels = "") => `headrace_${name}{dataset="payments"${labels}}`;

/** Measures the queue as KEDA does: it reads the type of each key in the scaling formula, and then its size. */
async function readKedaMetric(redis) {
  let sum = 0;
  for (const term of SCALER.advanced.scalingModifiers.formula.split(" + ")) {
    const { listName } = SCALER.triggers.find(({ name }) => name === term).metadata;
    sum += await ((await redis.type(listName)) === "zset" ? redis.zcard(listName) : redis.llen(listName));
  }
  return sum;
}

/** A role that lacks a permission for the index or a cache still gives right answers, so only its log shows the lack. */
async function withoutWarnings(ended) {
  const result = await ended;
  expect(
    result.logs.filter(({ event }) => /index_not_updated|notifications_delayed|compaction_failed/.test(event)),
  ).toEqual([]);
  return result;
}

/** Starts a Deployment's container, and waits until its probes pass. */
async function deploy(cluster, name) {
  const pod = await cluster.startPod(name);
  const probeStatus = async (probe) => (await pod.get(pod.container[probe].httpGet.path)).status;
  for (const probe of ["startupProbe", "livenessProbe", "readinessProbe"]) {
    await expect.poll(() => probeStatus(probe), POLLING).toBe(200);
  }
  const stop = () => {
    pod.child.kill("SIGTERM");
    return withoutWarnings(pod.ended);
  };
  return { ...pod, stop, scrape: () => readSamples(pod.get("/metrics")) };
}

describeWithServers("the Kubernetes manifests", () => {
  test("link each alert to a section of the runbook that exists", () => {
    const headings = readText("docs/runbook.md").match(/(?<=^## ).*/gm);
    const sections = headings.map((heading) => `docs/runbook.md#${heading.toLowerCase().replaceAll(" ", "-")}`);
    for (const { annotations } of ALERT_RULES) expect(sections).toContain(annotations.runbook);
  });

  // Kustomize comes from conda-forge.
  test.runIf(process.env.CI || findOnPath("micromamba"))(
    "run a working fleet in which each role has only its own S3 policy, as AWS applies it",
    { timeout: 300_000 },
    async () => {
      const receiver = await startReceiver();
      const notify = [{ webhook: "${HOOK_URL}", on: ["published", "unhealthy"] }];
      const cluster = await startLocalCluster({
        notify,
        notifySecret: { HOOK_URL: receiver.url },
        editEvery: withExpectations,
      });
      const Bucket = cluster.bucket;
      const redis = connectRedis(cluster.redis.url);
      const runJob = async (name, options) => withoutWarnings((await cluster.startPod(name, options)).ended);
      const put = (name, Body) => s3.putObject({ Bucket, Key: `raw/payments/${name}`, Body });
      const listVersions = async (Prefix) => (await s3.listObjectVersions({ Bucket, Prefix })).Versions ?? [];

      // The producer fills the queue, and KEDA sees it.
      await put("good.csv", GOOD_CSV);
      await put("2001-01-01.csv", EMPTY_CSV);
      await put("bad.csv", paymentsCsv("7.00", "s3cret"));
      const { VersionId } = await put("gone.csv", paymentsCsv("5.00"));
      expect(await runJob("producer")).toMatchObject({ code: 0, lines: [{ enqueued: 4 }] });
      expect(await readKedaMetric(redis)).toBe(4);
      await s3.deleteObject({ Bucket, Key: "raw/payments/gone.csv", VersionId });

      // A worker empties the queue, and is then stopped, as KEDA would stop it.
      let worker = await deploy(cluster, "worker");
      await expect.poll(() => redis.exists("{headrace}:headrace-dead:wait"), POLLING).toBe(1);
      await expect.poll(() => readKedaMetric(redis), POLLING).toBe(0);
      const counters = await worker.scrape();
      expect(counters).toMatchObject({
        [series("files_total", ',status="loaded"')]: 2,
        [series("files_total", ',status="quarantined"')]: 1,
        [series("records_total", ',outcome="loaded"')]: 2,
        [series("bytes_total")]: GOOD_CSV.length + EMPTY_CSV.length,
        [series("load_duration_seconds_count")]: 2,
        [series("sources_gone_total")]: 1,
      });
      expect(Object.keys(counters).join()).not.toMatch(/s3cret|\.csv/);
      expect((await worker.stop()).code).toBe(0);

      // The worker's request for a pass is no work for KEDA. A publisher takes it, and folds the worker's notes.
      expect(await redis.zcard("{headrace}:headrace-publish:delayed")).toBe(1);
      const publisher = await deploy(cluster, "publisher");
      expect(publisher.container.image).toBe("headrace-publisher:local");
      const pass = await publisher.logged(({ event }) => /dataset_published|publish_failed/.test(event));
      expect(pass).toMatchObject({ changed: ["payments", "loads"] });
      expect(await publisher.scrape()).toMatchObject({ [series("publish_passes_total", ',result="changed"')]: 1 });
      expect(await listVersions("processed/_headrace/payments/index/inbox/")).toEqual([]);
      await receiver.received(1);
      expect(receiver.accepted[0]).toMatchObject({ type: "published", data: { added_count: 2 } });

      // With no producer or worker running, the monitor serves every metric that the alerts use.
      const monitor = await deploy(cluster, "monitor");
      const gauges = await monitor.scrape();
      const alertMetrics = new Set(ALERT_RULES.flatMap(({ expr }) => expr.match(/headrace_\w+/g)));
      expect(Object.keys(gauges).map((key) => key.split("{")[0])).toEqual(expect.arrayContaining([...alertMetrics]));
      expect(gauges).toMatchObject({
        [series("dataset_up")]: 1,
        [series("dead_letters")]: 1,
        [series("publish_lag_seconds")]: 0,
        [series("table_rows", ',table="payments"')]: 2,
        [series("expect_every_seconds")]: 86_400,
        [series("missing_periods")]: 8,
        [series("unusual_volumes")]: 1,
        [series("drifted_fields")]: 1,
        [series("last_archive_failure_age_seconds")]: Infinity,
      });
      for (const name of ["load", "produced", "gone"])
        expect(gauges[series(`last_${name}_age_seconds`)]).toBeLessThan(300);
      await monitor.logged(({ event }) => event === "notification_sent");
      expect(receiver.accepted[1].type).toBe("unhealthy");
      expect(new Set(receiver.accepted[1].data.troubles.map(({ code }) => code))).toEqual(
        new Set(["source_gone", "missing_period", "unusual_volume"]),
      );
      expect((await monitor.stop()).code).toBe(0);

      // The console's policy lets it read dead letters, rejects, history and the tables' figures, and record decisions.
      const { api, stop } = await deploy(cluster, "console");
      const [{ id }] = (await api("/dead-letters")).items;
      expect(await api(`/dead-letters/${id}`)).toMatchObject({
        problems: [{ excerpt: { marked: "s3cret" } }],
        // Advice reads the source itself, and has no causes if it may not.
        causes: [{ examples: [{ marked: "s3cret" }] }],
      });
      expect((await api(`/datasets/payments/rejects?of=${id}`)).text).toContain("s3cret");
      expect((await api("/history?name=good.csv")).deliveries).toMatchObject([{ published: true }]);
      expect(await api("/datasets/payments/tables")).toMatchObject({
        unpublished_since: null,
        tables: [{ table: "payments", rows: 2 }, { table: "loads" }],
      });
      for (const verb of ["pause", "resume"]) expect((await api(`/datasets/payments/${verb}`, {})).changed).toBe(true);
      const { days, volumes, drift } = await api("/datasets/payments/expectations");
      const findings = { days: [days[1].day], files: [volumes[0].key], fields: [drift[0].field] };
      const changed = { missing_period: findings.days, unusual_volume: [volumes[0].source_id], drift: [drift[0].id] };
      expect(await api("/datasets/payments/dismiss", { ...findings, reason: "Agreed" })).toMatchObject(changed);
      expect(await api("/datasets/payments/undo-dismissal", findings)).toMatchObject(changed);
      expect((await stop()).code).toBe(0);

      // A new revision is deployed, and the Job replays the dead letter.
      const editConfig = (text) => text.replace("version: 1", "version: 1\nrevision: 1\nmax_bad: 1");
      expect((await runJob("producer", { editConfig })).code).toBe(0);
      expect(await runJob("replay", { editConfig })).toMatchObject({
        code: 0,
        lines: [{ code: "too_many_bad_records" }],
      });
      worker = await deploy(cluster, "worker");
      await expect.poll(() => readKedaMetric(redis), POLLING).toBe(0);
      const { time } = await worker.logged(({ status }) => status === "loaded");
      await publisher.logged((log) => log.time > time && log.changed?.includes("loads"));
      expect((await publisher.stop()).code).toBe(0);
      expect(await deltaQuery({ t: `s3://${Bucket}/processed/payments/tables/payments` }, TOTAL)).toEqual([
        { sum: "27.00" },
      ]);

      // Headrace gets by without some permissions, so a policy that lacks one may show only here.
      expect(cluster.takeDenied()).toEqual([]);

      const output = await listVersions("processed/");

      // The worker has deleted its claims and its sources. No role can delete anything else, except that the pruner
      // can delete what expires.
      expect([...(await listVersions("raw/")), ...output.filter(({ Key }) => Key.includes("/claims/"))]).toEqual([]);
      const stored = [...output, ...(await listVersions("archive/"))];
      const permanent = [
        "payments.parquet",
        "manifest.json",
        "_SUCCESS",
        "/receipts/",
        "/quarantine/",
        "/contracts/",
        "/publications/log/",
        "/_delta_log/",
      ];
      const expiring = ["archive/", "/_audit/", "/values/"];
      for (const role of ["worker", "producer", "publisher", "pruner", "console"]) {
        const user = await cluster.s3ClientForRole(role);
        for (const kind of role === "pruner" ? permanent : [...permanent, ...expiring]) {
          const object = stored.find(({ Key }) => Key.includes(kind));
          for (const versionSelector of [{}, { VersionId: object.VersionId }]) {
            const deleting = user.deleteObject({ Bucket, Key: object.Key, ...versionSelector });
            await expect(deleting, `${role} deletes ${kind}`).rejects.toMatchObject({ name: "AccessDenied" });
          }
        }
      }

      // Only the publisher writes tables, it writes no load or record, and the monitor's role reads no statistics.
      const keyOf = (part) => stored.find(({ Key }) => Key.includes(part)).Key;
      for (const [role, request, parts] of [
        [
          "worker",
          "putObject",
          ["/tables/payments/part-", "/loads/part-", "/_delta_log/", "/publications/", "/cache/progress"],
        ],
        ["publisher", "putObject", ["payments.parquet", "/receipts/", "/decisions/", "/contracts/"]],
        ["publisher", "getObject", ["archive/", "/_audit/", "/values/"]],
        ["producer", "getObject", ["/_delta_log/", "/cache/tables"]],
      ]) {
        const user = await cluster.s3ClientForRole(role);
        for (const part of parts) {
          const sent = user[request]({ Bucket, Key: keyOf(part), Body: "x" });
          await expect(sent, [role, request, part].join(" ")).rejects.toMatchObject({ name: "AccessDenied" });
        }
      }

      cluster.takeDenied();

      // The pruner finds nothing old enough until `keep` is shortened.
      expect(await runJob("pruner")).toMatchObject({ code: 0, lines: [] });
      const pruned = await runJob("pruner", { editConfig: (text) => editConfig(text).replace(/90d|365d/g, "1ms") });
      expect(pruned.code, pruned.stderr).toBe(0);
      const remaining = [...(await listVersions("processed/")), ...(await listVersions("archive/"))].map(
        ({ Key }) => Key,
      );
      const keys = stored.map(({ Key }) => Key);
      const expired = keys.filter((key) => expiring.some((kind) => key.includes(kind)));
      expect(keys.filter((key) => !remaining.includes(key))).toEqual(expired);
      expect(cluster.takeDenied()).toEqual([]);

      // Without Redis a worker is alive, but not ready.
      await cluster.redis.kill();
      await expect.poll(async () => (await worker.get("/readyz")).status, POLLING).toBe(503);
      expect((await worker.get("/healthz")).status).toBe(200);
    },
  );
});
