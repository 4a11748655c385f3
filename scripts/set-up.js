// Makes a clone ready to run: installs the dependencies if they differ from the lock file, and builds.
// This script runs on the machine's Node. Later npm scripts run on the project's own Node, which is a dependency.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const readPackages = (lockFile) => (existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, "utf8")).packages : {});

const installed = readPackages("node_modules/.package-lock.json");
const isInstalled =
  existsSync("node_modules/node/bin/node") &&
  Object.entries(readPackages("package-lock.json")).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );

// `npm ci` also builds, through the `prepare` script.
const command = isInstalled ? "npm run --silent build" : "npm ci --include=dev --no-audit --no-fund";
process.exitCode = spawnSync(command, { shell: true, stdio: ["inherit", process.stderr, "inherit"] }).status ?? 1;
