// Runs the containers of the local overlay as processes, with the arguments, variables and config of their manifests.
// Each reaches MinIO through a proxy that applies its role's policy from infra/policies by Amazon S3's rules. Under
// THOROUGH=1 it is also a MinIO user with that policy. Only the addresses and the bucket's name differ from a cluster.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { s3Client } from "../../infra/servers/index.js";
import { buildKustomization, runTool, tools } from "../../infra/tools.js";
import { startAwsProxy } from "./aws-proxy.js";
import { apiClient } from "./console.js";
import { start, workspace } from "./headrace.js";
import { freePort, freshBucket, privateRedis, s3Env } from "./servers.js";
import { isThorough } from "./thorough.js";

const ROLES = ["producer", "worker", "publisher", "pruner", "console"];

async function createUsers(bucket) {
  const { folder, write } = workspace();
  const rootUrl = new URL(s3Env.AWS_ENDPOINT_URL_S3);
  Object.assign(rootUrl, { username: s3Env.AWS_ACCESS_KEY_ID, password: s3Env.AWS_SECRET_ACCESS_KEY });
  const env = { PATH: process.env.PATH, HOME: folder, MC_HOST_store: rootUrl.href };
  const admin = (...args) =>
    runTool(tools.mc(), ["--config-dir", `${folder}/${randomUUID()}`, "admin", ...args], { env });

  async function createUser(role) {
    const [name, password] = [`${role}-${randomUUID().slice(0, 8)}`, randomUUID()];
    const policy = fs.readFileSync(new URL(`../../infra/policies/${role}.json`, import.meta.url), "utf8");
    write({ [name]: policy.replaceAll(":::lake", `:::${bucket}`) });
    await admin("policy", "create", "store", name, `${folder}/${name}`);
    await admin("user", "add", "store", name, password);
    await admin("policy", "attach", "store", name, "--user", name);
    return [role, { AWS_ACCESS_KEY_ID: name, AWS_SECRET_ACCESS_KEY: password }];
  }
  return Object.fromEntries(await Promise.all(ROLES.map(createUser)));
}

/** `notify` is added to the config, and `notifySecret` holds its variables. `editEvery` edits each pod's config. */
export async function startLocalCluster({ notify = [], notifySecret = {}, editEvery = (text) => text } = {}) {
  const [bucket, redis] = await Promise.all([freshBucket({ versioned: true }), privateRedis()]);
  const [objects, users] = await Promise.all([
    buildKustomization("overlays/local"),
    isThorough ? createUsers(bucket) : {},
  ]);
  const proxies = {};
  for (const role of ROLES) proxies[role] = await startAwsProxy({ role });
  const variablesOf = (role) => ({ ...s3Env, ...users[role], ...proxies[role].env });
  const findObject = (name, ...kinds) =>
    objects.find(({ kind, metadata }) => kinds.includes(kind) && metadata.name === name);

  const secret = { "redis-url": redis.url, "console-token": randomUUID() };
  for (const role of ROLES) {
    secret[`${role}-access-key`] = variablesOf(role).AWS_ACCESS_KEY_ID;
    secret[`${role}-secret-key`] = variablesOf(role).AWS_SECRET_ACCESS_KEY;
  }

  /**
   * Resolves to what `start` returns, plus `get(path)` and `api` for a container that has a port. `editConfig` can
   * change the text of each config file.
   */
  async function startPod(name, { editConfig = (text) => text } = {}) {
    const { spec } = findObject(`headrace-${name}`, "Deployment", "CronJob");
    const pod = (spec.jobTemplate?.spec ?? spec).template.spec;
    const [container] = pod.containers;

    const mount = container.volumeMounts.find(({ mountPath }) => mountPath === "/etc/headrace");
    const { data } = findObject(pod.volumes.find((volume) => volume.name === mount.name).configMap.name, "ConfigMap");
    const files = Object.entries(data).map(([file, text]) => [
      file,
      editConfig(editEvery(text.replaceAll("s3://lake", `s3://${bucket}`))) +
        (file === "headrace.yaml" ? `notify: ${JSON.stringify(notify)}\n` : ""),
    ]);

    const env = { REDIS_URL: undefined, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
    for (const { configMapRef, secretRef } of container.envFrom) {
      if (secretRef?.name === "headrace-notify") Object.assign(env, notifySecret);
      else Object.assign(env, findObject(configMapRef.name, "ConfigMap").data);
    }
    for (const { name: variable, valueFrom } of container.env) {
      const { name: secretName, key } = valueFrom.secretKeyRef;
      if (key in findObject(secretName, "Secret").data) env[variable] = secret[key];
    }
    const keys = container.env.map(({ valueFrom }) => valueFrom.secretKeyRef.key);
    env.AWS_ENDPOINT_URL_S3 &&= proxies[ROLES.find((role) => keys.includes(`${role}-access-key`))].url;

    const port = await freePort();
    const declaredPort = String(container.ports?.[0].containerPort);
    const localValues = { [declaredPort]: String(port), "::": "127.0.0.1" };
    const args = container.args.map((arg) => localValues[arg] ?? arg);
    const cwd = workspace(Object.fromEntries(files)).folder;
    const get = (path) => fetch(`http://127.0.0.1:${port}${path}`);
    return {
      ...start(args, { cwd, env }),
      container,
      get,
      api: apiClient(`http://127.0.0.1:${port}/`, env.HEADRACE_CONSOLE_TOKEN),
    };
  }

  return {
    bucket,
    redis,
    startPod,
    s3ClientForRole: (role) => s3Client(variablesOf(role)),
    /** What the policies have refused since the last call, as `ROLE ACTION KEY`. */
    takeDenied: () => [...new Set(ROLES.flatMap((role) => proxies[role].denied.splice(0)))],
  };
}
