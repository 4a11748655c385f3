// Starts a real Kubernetes API server on loopback, and validates every overlay with a strict server-side dry run.
// Warnings fail too, including those of the restricted security profile. The arguments are files of
// CustomResourceDefinitions: KEDA's and Prometheus's objects are skipped unless their definitions are given.
import { spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import YAML from "yaml";
import { freePort } from "../infra/servers/launch.js";
import { buildKustomization, K8S_FOLDER, runTool, tools } from "../infra/tools.js";

const READY_WITHIN_MS = 300_000;

const folder = fs.mkdtempSync(join(tmpdir(), "headrace-dry-run-"));
const servers = [];
process.on("exit", () => {
  for (const server of servers) server.kill("SIGKILL");
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

function writeTemporary(name, text) {
  fs.writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function startServer([program, ...leadingArgs], flags, env) {
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const server = spawn(program, [...leadingArgs, ...args], { env: { PATH: process.env.PATH, ...env }, stdio: "pipe" });
  let log = "";
  server.stderr.on("data", (text) => (log = (log + text).slice(-2000)));
  server.on("close", () => {
    console.error(`A server exited:\n${log}`);
    process.exit(1);
  });
  servers.push(server);
}

/** Resolves to a `kubectl` function that ignores the user's kubeconfig, so it can reach only this cluster. */
async function startCluster() {
  const [etcd, peer, api] = [await freePort(), await freePort(), await freePort()];
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = writeTemporary("accounts.pem", privateKey.export({ type: "pkcs1", format: "pem" }));
  startServer(
    tools.etcd(),
    {
      "data-dir": join(folder, "etcd"),
      "listen-client-urls": `http://127.0.0.1:${etcd}`,
      "advertise-client-urls": `http://127.0.0.1:${etcd}`,
      "listen-peer-urls": `http://127.0.0.1:${peer}`,
    },
    { ETCD_UNSUPPORTED_ARCH: process.arch },
  );
  startServer(tools.apiServer(), {
    "etcd-servers": `http://127.0.0.1:${etcd}`,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": api,
    "cert-dir": folder,
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "10.0.0.0/24",
    "service-account-issuer": "headrace",
    "service-account-key-file": key,
    "service-account-signing-key-file": key,
    "token-auth-file": writeTemporary("tokens.csv", `${token},admin,admin,system:masters\n`),
  });

  const connection = [
    `--kubeconfig=${writeTemporary("kubeconfig", "")}`,
    `--cache-dir=${join(folder, "cache")}`,
    `--server=https://127.0.0.1:${api}`,
    `--certificate-authority=${join(folder, "apiserver.crt")}`,
    `--token=${token}`,
  ];
  const kubectl = (...args) => runTool(tools.kubectl(), [...connection, ...args]);
  for (const deadline = Date.now() + READY_WITHIN_MS; ; await sleep(5000)) {
    try {
      await kubectl("get", "--raw", "/readyz");
      return kubectl;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

const writeObjects = (objects) =>
  writeTemporary("objects.yaml", objects.map((object) => YAML.stringify(object)).join("---\n"));

const kubectl = await startCluster();
for (const file of process.argv.slice(2)) {
  await kubectl("create", "--filename", file);
  await kubectl("wait", "--for", "condition=Established", "--filename", file);
}
const apiVersions = new Set((await kubectl("api-versions")).stdout.split("\n"));

for (const name of fs.readdirSync(join(K8S_FOLDER, "overlays"))) {
  const objects = await buildKustomization(`overlays/${name}`);
  const { true: supported, false: skipped = [] } = Object.groupBy(objects, ({ apiVersion }) =>
    apiVersions.has(apiVersion),
  );
  // The other objects need their namespace to exist, so it is really created, without a dry run.
  await kubectl("apply", "--filename", writeObjects(objects.filter(({ kind }) => kind === "Namespace")));
  const dryRunFlags = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"];
  await kubectl("apply", ...dryRunFlags, "--filename", writeObjects(supported));
  const skippedNote = skipped.length === 0 ? "" : `; skipped: ${skipped.map(({ kind }) => kind).join(", ")}`;
  console.log(`k8s/overlays/${name}: the API server accepts ${supported.length} objects${skippedNote}`);
}
process.exit();
