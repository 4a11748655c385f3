// Joins the compiled modules that the command and its conversion threads load. Node spends about half a millisecond on
// each module, and there are hundreds. Libraries stay apart, and a dynamic import still loads its code only when it runs.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const dist = join(import.meta.dirname, "../../dist");
const { dependencies, optionalDependencies } = JSON.parse(readFileSync(join(dist, "../package.json"), "utf8"));

// A chunk is named for its content, so those of earlier builds would pile up.
rmSync(join(dist, "command"), { recursive: true, force: true });
await build({
  absWorkingDir: dist,
  entryPoints: { main: "./apps/cli/src/main.js", thread: "./packages/runner/src/thread.js" },
  outdir: "command",
  external: Object.keys({ ...dependencies, ...optionalDependencies }),
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  logLevel: "warning",
});
