import type { Bounds, Conversion, ConversionRequest, InputFile, Refused } from "./conversion.ts";
import { Constraints } from "./keys/constraints.ts";
import { Pass } from "./pass.ts";
import { FileError } from "./errors.ts";

const BOUNDS: Bounds = {
  scanBytes: 512 * 1024,
  rowGroupBytes: 24 * 1024 * 1024,
  keyBytes: 32 * 1024 * 1024,
  batchRows: 8192,
};

/** Checks a source against its contract and writes its tables to scratch. It keeps its thread busy while it runs. */
export async function convert(request: ConversionRequest): Promise<Conversion> {
  const bounds = { ...BOUNDS, ...request.bounds };
  const constraints = new Constraints(request.contract, request.scratch, bounds.keyBytes);
  const known = new Map<InputFile, string>();
  let pass = new Pass(request, bounds, constraints);
  const refuse = (error: FileError, rest: Pick<Refused, "hashes" | "counts">): Refused => ({
    status: "refused",
    error: error.toProblem(),
    problems: pass.tally.problems,
    layouts: pass.layouts,
    ...rest,
  });
  try {
    await pass.read(known);
    if (!pass.refusal && constraints.judge()) {
      pass.close();
      pass = new Pass(request, bounds, constraints);
      await pass.read(known);
    }
    const hashes = request.files.map((file) => known.get(file)!);
    if (pass.refusal) return refuse(pass.refusal, { hashes, counts: null });
    const { counts, unknownFields, problemKinds } = pass.tally;
    const refusal = pass.tally.judge();
    if (refusal) return refuse(refusal, { hashes, counts });
    return {
      status: "accepted",
      hashes,
      counts,
      unknownFields: [...unknownFields],
      problemKinds: [...problemKinds.values()],
      ...pass.finish(known),
    };
  } catch (error) {
    if (error instanceof FileError) return refuse(error, { hashes: null, counts: null });
    throw error;
  } finally {
    pass.close();
    constraints.close();
  }
}
