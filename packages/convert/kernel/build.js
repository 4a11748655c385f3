// Compiles the kernel to the file that package.json names `#kernel`.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const output = join(import.meta.dirname, "../../../dist/packages/convert/kernel/kernel.wasm");
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
// Compiling takes seconds, so it is skipped if no file of the kernel has changed.
if (readdirSync(import.meta.dirname).every((name) => changedAt(join(import.meta.dirname, name)) < changedAt(output)))
  process.exit();

const { default: asc } = await import("assemblyscript/asc");
const { default: binaryen } = await import("assemblyscript/binaryen");
const options = [
  ["--baseDir", import.meta.dirname, "--outFile", "kernel.wasm"],
  // The kernel only frees its memory all at once, and never throws.
  ["--runtime", "stub", "--noAssert", "--use", "abort="],
  // This is enough for most plans. Once memory grows, V8 adds a check to every typed array access in the thread.
  ["--initialMemory", "256"],
  // The warning is about vectors that pass to or from the host, and none does.
  ["--enable", "simd", "--disableWarning", "112"],
  // Function names are kept, for profiles.
  ["--debug", "-O3"],
];

let compiled;
const { error } = await asc.main(["index.ts", ...options.flat()], {
  stderr: process.stderr,
  // TypeScript rejects a decorator on a function, so the sources have AssemblyScript's `@inline` in a comment.
  readFile: (name, folder) =>
    existsSync(join(folder, name))
      ? readFileSync(join(folder, name), "utf8").replaceAll("// @inline", "@inline")
      : null,
  writeFile: (_name, bytes) => {
    compiled = bytes;
  },
});
if (error) throw error;

// Binaryen inlines the small functions, so that only the larger ones on the hottest paths need `@inline`.
binaryen.setDebugInfo(true);
const module = binaryen.readBinary(compiled);
const { BulkMemory, BulkMemoryOpt, MutableGlobals, NontrappingFPToInt, SignExt, SIMD128 } = binaryen.Features;
module.setFeatures(BulkMemory | BulkMemoryOpt | MutableGlobals | NontrappingFPToInt | SignExt | SIMD128);
binaryen.setOptimizeLevel(3);
binaryen.setAlwaysInlineMaxSize(200);
module.optimize();

mkdirSync(dirname(output), { recursive: true });
writeFileSync(output, module.emitBinary());
