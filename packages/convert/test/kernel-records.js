import { onTestFinished, vi } from "vitest";
import { Recorder } from "../src/records/recorder.ts";

/** Returns a function that counts the records which the kernel has loaded since. With none, agreement proves nothing. */
export function watchKernel() {
  const batches = vi.spyOn(Recorder.prototype, "loadBatch");
  onTestFinished(() => batches.mockRestore());
  return () => batches.mock.calls.reduce((sum, [records]) => sum + records, 0);
}
