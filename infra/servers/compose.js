import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { findOnPath } from "./install.js";

const COMPOSE_FILE = join(import.meta.dirname, "../../docker-compose.yml");
const run = promisify(execFile);

/** Whether Compose and a running Docker engine are available. `docker` is not run if no engine seems to be set up. */
export async function hasDockerEngine() {
  const enginePaths = ["/var/run/docker.sock", join(homedir(), ".docker/contexts")];
  if (!findOnPath("docker") || !(process.env.DOCKER_HOST || enginePaths.some(existsSync))) return false;
  const checks = [["info"], ["compose", "version"]].map((args) => run("docker", args, { timeout: 10_000 }));
  return (await Promise.allSettled(checks)).every(({ status }) => status === "fulfilled");
}

/** Controls one service of docker-compose.yml, in a Compose project of its own. */
export function containerServer(name, { port, user, password }) {
  const project = `headrace-test-${randomUUID().slice(0, 8)}`;
  const settings = {
    REDIS_PORT: port,
    MINIO_PORT: port,
    MINIO_CONSOLE_PORT: 0,
    MINIO_ROOT_USER: user,
    MINIO_ROOT_PASSWORD: password,
  };
  const compose = (...args) =>
    run("docker", ["compose", "--file", COMPOSE_FILE, "--project-name", project, ...args], {
      env: { ...process.env, ...settings },
    });
  return {
    start: () => compose("up", "--detach", name),
    kill: () => compose("kill", name),
    remove: () => compose("down", "--volumes", "--timeout", "0"),
  };
}
