// Builds the package whenever npm installs or packs it from source, including from a git URL.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const { env } = process;
const run = (command) => execSync(command, { stdio: ["ignore", process.stderr, "inherit"] });

// For a global install from git, npm links the package to a temporary clone and then deletes that clone.
if (env._PACOTE_NO_PREPARE_ && env.npm_config_global === "true" && env.npm_config_install_links !== "true") {
  const url = env._PACOTE_NO_PREPARE_.split("\n").at(-1);
  console.error(`npm cannot build a global package from git this way. Run: npm install -g --install-links ${url}`);
  process.exit(1);
}

try {
  // Neither a global install nor `npm pack` installs the compiler, which is a development dependency.
  if (!existsSync("node_modules"))
    run("npm ci --global=false --prefix . --include=dev --ignore-scripts --no-audit --no-fund");
  run("npm run --silent --global=false --prefix . build");
} catch (error) {
  process.exitCode = error.status ?? 1;
}
