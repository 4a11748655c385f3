// Has a real API server, started here on loopback, judge every overlay: a strict server-side dry run in which a warning
// fails too, such as one of the restricted security profile. The arguments are files of CustomResourceDefinitions.
// Without theirs, KEDA's and Prometheus's objects are left out.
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

function write(name, text) {
  fs.writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function serve([program, ...before], flags, env) {
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const server = spawn(program, [...before, ...args], { env: { PATH: process.env.PATH, ...env }, stdio: "pipe" });
  let log = "";
  server.stderr.on("data", (text) => (log = (log + text).slice(-2000)));
  server.on("close", () => {
    console.error(`A server ended:\n${log}`);
    process.exit(1);
  });
  servers.push(server);
}

/** Resolves to a kubectl that knows of this cluster and no other. */
async function startCluster() {
  const [etcd, peer, api] = [await freePort(), await freePort(), await freePort()];
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = write("accounts.pem", privateKey.export({ type: "pkcs1", format: "pem" }));
  serve(
    tools.etcd(),
    {
      "data-dir": join(folder, "etcd"),
      "listen-client-urls": `http://127.0.0.1:${etcd}`,
      "advertise-client-urls": `http://127.0.0.1:${etcd}`,
      "listen-peer-urls": `http://127.0.0.1:${peer}`,
    },
    { ETCD_UNSUPPORTED_ARCH: process.arch },
  );
  serve(tools.apiServer(), {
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
    "token-auth-file": write("tokens.csv", `${token},admin,admin,system:masters\n`),
  });

  const connection = [
    `--kubeconfig=${write("kubeconfig", "")}`,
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

const asFile = (objects) => write("objects.yaml", objects.map((object) => YAML.stringify(object)).join("---\n"));

const kubectl = await startCluster();
for (const file of process.argv.slice(2)) {
  await kubectl("create", "--filename", file);
  await kubectl("wait", "--for", "condition=Established", "--filename", file);
}
const known = new Set((await kubectl("api-versions")).stdout.split("\n"));

for (const name of fs.readdirSync(join(K8S_FOLDER, "overlays"))) {
  const objects = await buildKustomization(`overlays/${name}`);
  const { true: judged, false: leftOut = [] } = Object.groupBy(objects, ({ apiVersion }) => known.has(apiVersion));
  // A dry run makes no namespace, and the other objects need one.
  await kubectl("apply", "--filename", asFile(objects.filter(({ kind }) => kind === "Namespace")));
  const strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"];
  await kubectl("apply", ...strictly, "--filename", asFile(judged));
  const others = leftOut.length === 0 ? "" : `; left out: ${leftOut.map(({ kind }) => kind).join(", ")}`;
  console.log(`k8s/overlays/${name}: the API server accepts ${judged.length} objects${others}`);
}
process.exit();
