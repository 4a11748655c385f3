// Finds faults in objects that are each valid, but that a cluster or an operator would silently fail to connect.
import assert from "node:assert/strict";

const queueOf = (key) => key.slice(0, key.lastIndexOf(":"));

export function checkWiring(objects, title) {
  const ofKind = (...kinds) => objects.filter(({ kind }) => kinds.includes(kind));
  const containers = ofKind("Deployment", "CronJob").flatMap(
    ({ spec }) => (spec.jobTemplate?.spec ?? spec).template.spec.containers,
  );
  const check = (holds, fault) => assert.ok(holds, `${title}: ${fault}`);

  check(!containers.some(({ args }) => args?.includes("0.0.0.0")), "a pod that binds 0.0.0.0 is unreachable over IPv6");
  for (const { kind, metadata } of ofKind("PodMonitor", "PrometheusRule")) {
    check(metadata.labels?.release, `kube-prometheus-stack ignores a ${kind} that has no release label`);
  }

  const countWith = (variable) => containers.filter(({ env }) => env?.some(({ name }) => name === variable)).length;
  const usesSentinel = countWith("REDIS_SENTINELS") > 0;
  check(!usesSentinel || countWith("REDIS_SENTINELS") === countWith("REDIS_URL"), "a pod lacks REDIS_SENTINELS");

  const { data: env } = ofKind("ConfigMap").find(({ metadata }) => metadata.name.startsWith("headrace-env"));
  for (const { spec } of ofKind("ScaledObject")) {
    check(env.HEADRACE_AUTOSCALER_KEY === spec.triggers[0].metadata.listName, "the pods are not told KEDA's key");
    for (const { name, type, metadata } of spec.triggers) {
      const { databaseIndex = "none" } = metadata;
      check(databaseIndex === env.HEADRACE_AUTOSCALER_DATABASE, `the pods are not told the database of ${name}`);
      check(queueOf(metadata.listName) === queueOf(env.HEADRACE_AUTOSCALER_KEY), `${name} counts another queue`);
      check(type === (usesSentinel ? "redis-sentinel" : "redis"), `${name} does not find Redis as the pods do`);
    }
  }
}
