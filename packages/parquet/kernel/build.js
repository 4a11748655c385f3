// Compiles the kernel to the file that package.json names `#parquet/kernel`.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const output = join(import.meta.dirname, "../../../dist/packages/parquet/kernel/kernel.wasm");
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
// Compiling takes seconds, so it is skipped if no file of the kernel has changed.
if (readdirSync(import.meta.dirname).every((name) => changedAt(join(import.meta.dirname, name)) < changedAt(output)))
  process.exit();

const { default: asc } = await import("assemblyscript/asc");
const options = [
  ["--baseDir", import.meta.dirname, "--outFile", output],
  // The kernel allocates nothing and never throws. Its memory is a workspace's.
  ["--runtime", "stub", "--noAssert", "--use", "abort=", "--importMemory"],
  // The warning is about vectors that pass to or from the host, and none does.
  ["--enable", "simd", "--disableWarning", "112"],
  // Function names are kept, for profiles.
  ["--debug", "-O3"],
];
const { error } = await asc.main(["index.ts", ...options.flat()], { stderr: process.stderr });
if (error) throw error;
