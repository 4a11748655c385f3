// External programs that the tests and checks need. Each function in `tools` installs its program if it is missing, and
// returns the command line that runs it.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import YAML from "yaml";
import { ensureAptProgram, ensureCondaProgram, findOnPath } from "./servers/install.js";

export const K8S_FOLDER = join(import.meta.dirname, "../k8s");

const fromPathOrCondaForge = (program, spec) =>
  findOnPath(program) ? [program] : ensureCondaProgram(spec, program, { needsLibc: true });

export const tools = {
  kustomize: () => fromPathOrCondaForge("kustomize", "kustomize=5.8.1"),
  promtool: () => [ensureAptProgram("promtool", "prometheus")],
  chromium: () => [findOnPath(ensureAptProgram("chromium", "chromium"))],
  // util-linux's `script` runs a command on a pseudo-terminal.
  script: () => [ensureAptProgram("script", "bsdutils")],
  // The PATH is not searched, because an `mc` there may be Midnight Commander rather than MinIO's client.
  mc: () => ensureCondaProgram("minio-client=2025.08.13.08.35.41", "mc", { needsLibc: true }),
  etcd: () => [ensureAptProgram("etcd", "etcd-server")],
  apiServer: () => fromPathOrCondaForge("kube-apiserver", "kubernetes-server=1.34.3"),
  kubectl: () => fromPathOrCondaForge("kubectl", "kubernetes-client=1.34.3"),
  buildah: () => [ensureAptProgram("buildah", "buildah")],
  debootstrap: () => [ensureAptProgram("debootstrap", "debootstrap")],
};

/** Resolves to `{ stdout, stderr }`. If the program fails, the error's message includes both. */
export async function runTool([program, ...leadingArgs], args, options) {
  try {
    return await promisify(execFile)(program, [...leadingArgs, ...args], options);
  } catch (error) {
    throw new Error(`${error.message}${error.stdout ?? ""}`);
  }
}

/** Runs Kustomize on a folder below k8s/, and resolves to the Kubernetes objects. */
export async function buildKustomization(folder) {
  const { stdout } = await runTool(tools.kustomize(), ["build", join(K8S_FOLDER, folder)]);
  return YAML.parseAllDocuments(stdout).map((document) => document.toJS());
}
