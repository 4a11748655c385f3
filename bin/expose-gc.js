// Gives the command's threads the `gc` with which a conversion frees its buffers (see packages/convert/src/garbage.ts).
// It is made on first use, because changing a V8 flag invalidates the code caches and slows whatever loads next.
let gc = globalThis.gc;

function exposeGc() {
  process.getBuiltinModule("node:v8").setFlagsFromString("--expose-gc");
  return process.getBuiltinModule("node:vm").runInNewContext("gc");
}

if (!gc) Object.defineProperty(globalThis, "gc", { get: () => (gc ??= exposeGc()) });
