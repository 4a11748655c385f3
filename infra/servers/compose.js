import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { findOnPath } from "./install.js";

const FILE = join(import.meta.dirname, "../../docker-compose.yml");
const run = promisify(execFile);

/** Whether this machine has Compose, and an engine that answers. A client with no sign of an engine is not started. */
export async function hasEngine() {
  const signs = ["/var/run/docker.sock", join(homedir(), ".docker/contexts")];
  if (!findOnPath("docker") || !(process.env.DOCKER_HOST || signs.some(existsSync))) return false;
  const asked = [["info"], ["compose", "version"]].map((args) => run("docker", args, { timeout: 10_000 }));
  return (await Promise.allSettled(asked)).every(({ status }) => status === "fulfilled");
}

/** One service of docker-compose.yml, in a project of its own. */
export function asContainer(name, { port, user, password }) {
  const project = `headrace-test-${randomUUID().slice(0, 8)}`;
  const settings = {
    REDIS_PORT: port,
    MINIO_PORT: port,
    MINIO_CONSOLE_PORT: 0,
    MINIO_ROOT_USER: user,
    MINIO_ROOT_PASSWORD: password,
  };
  const compose = (...args) =>
    run("docker", ["compose", "--file", FILE, "--project-name", project, ...args], {
      env: { ...process.env, ...settings },
    });
  return {
    start: () => compose("up", "--detach", name),
    kill: () => compose("kill", name),
    remove: () => compose("down", "--volumes", "--timeout", "0"),
  };
}
