import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { minioCommand, redisCommand } from "./install.js";

const PROGRAMS = {
  redis({ port, lines = [], isSentinel }, dataFolder) {
    const file = join(dataFolder, "redis.conf");
    writeFileSync(file, ["bind 127.0.0.1", `port ${port}`, 'save ""', `dir "${dataFolder}"`, ...lines].join("\n"));
    return { command: [...redisCommand(), file, ...(isSentinel ? ["--sentinel"] : [])] };
  },
  minio: ({ port, user, password }, dataFolder) => ({
    command: [
      ...minioCommand(),
      "server",
      "--address",
      `127.0.0.1:${port}`,
      "--config-dir",
      join(dataFolder, "config"),
      join(dataFolder, "drive"),
    ],
    env: {
      MINIO_ROOT_USER: user,
      MINIO_ROOT_PASSWORD: password,
      // These save much time where MinIO runs under emulation.
      GOGC: "800",
      GODEBUG: "asyncpreemptoff=1",
      MINIO_API_ODIRECT: "off",
      MINIO_SCANNER_SPEED: "slowest",
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
      MINIO_CALLHOME_ENABLE: "off",
    },
  }),
};

/** Controls a server that runs as a child process. It is killed, and its data deleted, when this process exits. */
export function processServer(name, settings) {
  const dataFolder = mkdtempSync(join(tmpdir(), `headrace-${name}-`));
  let child;
  let exited;
  const cleanUp = () => {
    child?.kill("SIGKILL");
    rmSync(dataFolder, { recursive: true, force: true, maxRetries: 5 });
  };
  process.on("exit", cleanUp);

  return {
    /** Calls `onFailure` if the server exits. */
    start(onFailure) {
      const { command, env } = PROGRAMS[name](settings, dataFolder);
      child = spawn(command[0], command.slice(1), {
        env: { PATH: process.env.PATH, HOME: dataFolder, ...env, ...settings.env },
        stdio: ["ignore", "pipe", "pipe"],
      });
      let output = "";
      for (const stream of [child.stdout, child.stderr])
        stream.on("data", (text) => (output = (output + text).slice(-2000)));
      child.on("error", onFailure);
      exited = new Promise((resolve) => child.on("close", resolve));
      void exited.then(() => onFailure(new Error(`${name} exited: ${output.trim()}`)));
    },
    async kill() {
      child?.kill("SIGKILL");
      await exited;
    },
    async remove() {
      await this.kill();
      process.off("exit", cleanUp);
      cleanUp();
    },
  };
}
