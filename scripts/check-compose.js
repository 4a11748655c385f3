// Validates docker-compose.yml with Docker Compose itself. Validation does not need a Docker engine.
import { spawnSync } from "node:child_process";
import { ensureCondaProgram, findOnPath } from "../infra/servers/install.js";

const [command, ...args] = findOnPath("micromamba")
  ? ensureCondaProgram("docker-compose=5.5.1", "docker-compose", { needsLibc: true })
  : ["docker", "compose"];
const { status, error } = spawnSync(command, [...args, "config", "--quiet"], { stdio: "inherit" });
if (error) console.error("Checking docker-compose.yml needs Docker Compose, or micromamba, which can fetch it.");
process.exitCode = status ?? 1;
