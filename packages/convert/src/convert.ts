/**
 * Checks a source against its contract and writes its tables to scratch. Most sources take one pass. If keys or
 * references rule out some records, a second pass leaves those out, and its output replaces that of the first.
 */
import { formatOf, readsAsZip } from "#contract";
import { findFixViolations } from "./checks/fix-keys.ts";
import { KeyConstraints } from "./checks/keys.ts";
import type {
  Accepted,
  Conversion,
  ConversionRequest,
  Counts,
  InputFile,
  MemoryBounds,
  Refused,
} from "./conversion.ts";
import { FileError } from "./errors.ts";
import { kernel } from "./fast-path/kernel.ts";
import { FORMAT_BOUNDS } from "./formats/registry.ts";
import type { PayloadDigest } from "./input/payload.ts";
import { Pass } from "./pass.ts";
import { FirstPass } from "./segments/first-pass.ts";
import type { SpareThreads } from "./segments/segment.ts";
import { convertZip } from "./zip/convert-zip.ts";

const DEFAULT_BOUNDS: MemoryBounds = {
  scanBytes: 512 * 1024,
  segmentBytes: 8 * 1024 * 1024,
  rowGroupBytes: 24 * 1024 * 1024,
  keyBytes: 32 * 1024 * 1024,
  batchRows: 8192,
};

/** It keeps its thread busy while it runs. Spare threads make a large file faster, and change no byte of the result. */
export function convert(request: ConversionRequest, spareThreads?: SpareThreads): Promise<Conversion> {
  if (!readsAsZip(request.contract, request.files[0]!.name)) return convertFiles(request, spareThreads);
  return convertZip(request, (files) => convertFiles({ ...request, files }, spareThreads));
}

async function convertFiles(request: ConversionRequest, spareThreads?: SpareThreads): Promise<Conversion> {
  const { contract, fix } = request;
  const formats = new Set(request.files.map(({ name }) => formatOf(contract, name)));
  const byFormat = Array.from(formats, (format) => format && FORMAT_BOUNDS[format]);
  // The kernel skips `_rejected_because`, so it cannot read a file whose marks matter.
  const bounds: MemoryBounds = Object.assign({}, DEFAULT_BOUNDS, ...byFormat, request.bounds, fix && { batchRows: 0 });
  const constraints = new KeyConstraints(contract, request.scratch, bounds.keyBytes);
  const firstPass = constraints.isEmpty ? null : new FirstPass(request.scratch);
  const digests = new Map<InputFile, PayloadDigest>();
  const measure = (): Pick<Accepted, "hashes" | "sizes"> => ({
    hashes: request.files.map((file) => digests.get(file)!.sha256),
    sizes: request.files.map((file) => digests.get(file)!.size),
  });
  let pass = new Pass(request, bounds, constraints, { firstPass, spareThreads });
  const refuse = (error: FileError, measured: Pick<Refused, "hashes" | "sizes">, counts: Counts | null): Refused => {
    const { problems, isRejectsFile } = pass.tally;
    const { layouts } = pass;
    const cause = { error: error.toProblem(), sides: error.sides };
    return { status: "refused", ...cause, problems, layouts, ...measured, isRejectsFile, counts };
  };
  let violations = fix?.violations;
  const needsSecondPass = async (): Promise<boolean> => {
    if (!fix) return constraints.findViolations();
    if (violations) return false;
    const { firstFileTables: tables, marks } = pass;
    violations = await findFixViolations({ contract, tables, marks: marks!, constraints, against: fix.against });
    constraints.applyFixViolations(violations);
    return violations.broken.length > 0;
  };
  try {
    if (violations) constraints.applyFixViolations(violations);
    await pass.read(digests);
    if (!pass.error && (await needsSecondPass())) {
      pass.close();
      firstPass?.complete();
      pass = new Pass(request, bounds, constraints, { firstPass, spareThreads });
      await pass.read(digests);
    }
    if (pass.error) return refuse(pass.error, measure(), null);
    const error = pass.tally.checkTotals();
    if (error) return refuse(error, measure(), pass.tally.counts);
    const fixed = violations && {
      fix: { originals: pass.marks!.settled, displaced: violations.displaced, violations },
    };
    return { status: "accepted", ...measure(), ...pass.finish(digests), ...fixed };
  } catch (error) {
    if (error instanceof FileError) return refuse(error, { hashes: null, sizes: null }, null);
    throw error;
  } finally {
    pass.close();
    constraints.close();
    firstPass?.close();
    // The plan would keep this source's buffers alive until the thread's next conversion.
    kernel.host = null;
  }
}
