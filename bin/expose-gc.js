// Gives the command's threads the `gc` with which a conversion frees its buffers (see packages/convert/src/garbage.ts).
let gc = globalThis.gc;

/** While a V8 flag is changed, no code cache is valid, and all that loads is compiled afresh. So it is changed back. */
function exposeGc() {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  setFlagsFromString("--expose-gc");
  const exposed = process.getBuiltinModule("node:vm").runInNewContext("globalThis.gc");
  setFlagsFromString("--no-expose-gc");
  // Flags belong to the whole process, so another thread may have changed this one back first.
  return exposed ?? exposeGc();
}

if (!gc) Object.defineProperty(globalThis, "gc", { get: () => (gc ??= exposeGc()) });
