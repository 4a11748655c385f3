// Finds the programs that the tests need, and installs missing ones from apt or from conda-forge. The conda-forge
// builds are kept in the user's cache folder, so that all clones share them.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

export const CACHE_FOLDER = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "headrace");
const X64_LIBC = "/usr/x86_64-linux-gnu";
const MINIO_SPEC = "minio-server=2025.01.20.14.49.07";

/** These conda-forge builds are for x86-64, so other Linux machines emulate them. */
const IS_EMULATED = process.platform === "linux" && process.arch !== "x64";

export function findOnPath(program) {
  return process.env.PATH?.split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
}

function run([command, ...args], env) {
  try {
    execFileSync(command, args, { stdio: "pipe", env: { ...process.env, DEBIAN_FRONTEND: "noninteractive", ...env } });
  } catch (error) {
    throw new Error(`${[command, ...args].join(" ")} failed: ${error.stderr?.toString().trim() || error.message}`);
  }
}

function aptInstall(name) {
  if (!findOnPath("apt-get")) throw new Error(`${name} is missing. Install it with your system's package manager.`);
  console.error(`Installing ${name} with apt-get`);
  const apt = [...(process.getuid() === 0 ? [] : ["sudo", "-n"]), "apt-get", "-o", "DPkg::Lock::Timeout=300"];
  run([...apt, "update"]);
  run([...apt, "install", "--yes", "--no-install-recommends", name]);
}

export function ensureAptProgram(program, packageName) {
  if (!findOnPath(program)) aptInstall(packageName);
  return program;
}

function emulatorCommand(needsLibc) {
  const qemu = ensureAptProgram("qemu-x86_64", "qemu-user");
  if (!needsLibc) return [qemu];
  if (!existsSync(join(X64_LIBC, "lib64"))) aptInstall("libc6-amd64-cross");
  return [qemu, "-L", X64_LIBC];
}

/**
 * Installs a conda-forge package unless it is cached, and returns its folder. `spec` is `package=version`. It gets its
 * dependencies only with `withDependencies`, or if `python` names the version of Python that it is for.
 */
export function ensureCondaPackage(spec, { python, withDependencies = false } = {}) {
  const prefix = join(CACHE_FOLDER, spec.replace("=", "-"));
  if (existsSync(prefix)) return prefix;
  if (!findOnPath("micromamba")) throw new Error(`${spec} is missing. Install it, or micromamba, which can fetch it.`);
  console.error(`Installing ${spec} from conda-forge into ${CACHE_FOLDER}`);
  mkdirSync(CACHE_FOLDER, { recursive: true });
  const scratch = mkdtempSync(join(CACHE_FOLDER, "installing-"));
  try {
    const source = ["--override-channels", "-c", "conda-forge", ...(IS_EMULATED ? ["--platform", "linux-64"] : [])];
    const packages = python ? [`python=${python}`, spec] : [...(withDependencies ? [] : ["--no-deps"]), spec];
    // The solver cannot see the emulator's C library.
    const env = IS_EMULATED ? { CONDA_OVERRIDE_GLIBC: "2.36" } : {};
    run(["micromamba", "create", "--yes", "--prefix", join(scratch, "env"), ...source, ...packages], env);
    renameSync(join(scratch, "env"), prefix);
  } catch (error) {
    // Another clone may have finished the same install first.
    if (!existsSync(prefix)) throw error;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return prefix;
}

/** Installs a package as `ensureCondaPackage` does, and returns the command line that runs one of its programs. */
export function ensureCondaProgram(spec, program, { needsLibc = false, ...options } = {}) {
  const prefix = ensureCondaPackage(spec, options);
  return [...(IS_EMULATED ? emulatorCommand(needsLibc) : []), join(prefix, "bin", program)];
}

/** A conda-forge package to test on in place of the usual Redis, such as `valkey-server=9.1.0`. */
export const REDIS_PACKAGE = process.env.HEADRACE_TEST_REDIS_PACKAGE;

export function redisCommand() {
  if (REDIS_PACKAGE)
    return ensureCondaProgram(REDIS_PACKAGE, "redis-server", { needsLibc: true, withDependencies: true });
  return [ensureAptProgram("redis-server", "redis-server")];
}

export function minioCommand() {
  return findOnPath("minio") ? ["minio"] : ensureCondaProgram(MINIO_SPEC, "minio");
}
