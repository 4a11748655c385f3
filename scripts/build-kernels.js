// Compiles the AssemblyScript kernels to the files that package.json names `#kernel` and `#parquet/kernel`.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ROOT = join(import.meta.dirname, "..");

const MEMORY_OPTIONS = {
  // This is enough for most plans. Once memory grows, V8 adds a check to every typed array access in the thread.
  "packages/convert/kernel": ["--initialMemory", "256"],
  "packages/parquet/kernel": ["--importMemory"],
};

const COMMON_OPTIONS = [
  // A kernel only frees its memory all at once, and never throws.
  ["--runtime", "stub", "--noAssert", "--use", "abort="],
  // The warning is about vectors that pass to or from the host, and none does.
  ["--enable", "simd", "--disableWarning", "112"],
  // Function names are kept, for profiles.
  ["--debug", "-O3"],
].flat();

async function compile(folder, options) {
  const { default: asc } = await import("assemblyscript/asc");
  let compiled;
  const { error } = await asc.main(["index.ts", "--baseDir", folder, "--outFile", "kernel.wasm", ...options], {
    stderr: process.stderr,
    // TypeScript rejects a decorator on a function, so the sources have AssemblyScript's `@inline` in a comment.
    readFile: (name, base) =>
      existsSync(join(base, name)) ? readFileSync(join(base, name), "utf8").replaceAll("// @inline", "@inline") : null,
    writeFile: (_name, bytes) => {
      compiled = bytes;
    },
  });
  if (error) throw error;
  return compiled;
}

/** Binaryen inlines the small functions, so that only the larger ones on the hottest paths need `@inline`. */
async function optimize(compiled) {
  const { default: binaryen } = await import("assemblyscript/binaryen");
  binaryen.setDebugInfo(true);
  const module = binaryen.readBinary(compiled);
  const { BulkMemory, BulkMemoryOpt, MutableGlobals, NontrappingFPToInt, SignExt, SIMD128 } = binaryen.Features;
  module.setFeatures(BulkMemory | BulkMemoryOpt | MutableGlobals | NontrappingFPToInt | SignExt | SIMD128);
  binaryen.setOptimizeLevel(3);
  binaryen.setAlwaysInlineMaxSize(200);
  module.optimize();
  return module.emitBinary();
}

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;

for (const [kernel, options] of Object.entries(MEMORY_OPTIONS)) {
  const [folder, output] = [join(ROOT, kernel), join(ROOT, "dist", kernel, "kernel.wasm")];
  // Compiling takes seconds, so it is skipped if no file of the kernel has changed.
  const inputs = [import.meta.filename, ...readdirSync(folder).map((name) => join(folder, name))];
  if (inputs.every((path) => changedAt(path) < changedAt(output))) continue;
  mkdirSync(dirname(output), { recursive: true });
  writeFileSync(output, await optimize(await compile(folder, [...COMMON_OPTIONS, ...options])));
}
