/** The entry point of a conversion thread. It opens the sources itself, so their bytes never cross between threads. */
import { performance } from "node:perf_hooks";
import type { Contract } from "#contract";
import {
  type Conversion,
  type ConversionRequest,
  convert,
  type FixRequest,
  type InputFile,
  SegmentConverter,
} from "#convert";
import { collectIfLarge } from "#convert/garbage";
import { type Download, isGone, StoreError } from "#store";
import { type Failure, failureOf, isSystemError } from "./failure.ts";
import { type LenderLink, type Offer, spareThreadsOf } from "./spare-threads.ts";
import { type DigestRequest, withStoredDigests } from "./stored-digests.ts";
import { openStoredFile, type StoredFile, type StoredRows } from "./stored-file.ts";

export interface ThreadTask extends Omit<ConversionRequest, "files" | "fix"> {
  /** Tasks with the same key have equal contracts. */
  readonly contractKey: string;
  readonly files: readonly StoredFile[];
  readonly digests?: DigestRequest | undefined;
  readonly fix?: (Omit<FixRequest, "against"> & { readonly against?: readonly StoredRows[] | undefined }) | undefined;
}

/** These are in shared memory, because a busy thread cannot send a message. */
export interface ThreadProgress {
  /** 1 once the thread has started on the task. */
  readonly started: Float64Array;
  /** The stored bytes read so far. Bytes that are read twice count once. */
  readonly bytes: Float64Array;
  /** How long the thread has been idle, waiting for the source's bytes. */
  readonly waitedMs: Float64Array;
}

/** An error would lose its class between threads, so it is classified before it is sent. */
export type ThreadReply = Conversion | { readonly status: "failed"; readonly failure: Failure };

/** Each task brings a new copy of its contract. Reusing the first copy lets the converter reuse what it compiled. */
const contracts = new Map<string, Contract>();
const segments = new SegmentConverter();

export default async function runTask({
  task,
  progress,
  lender,
}: {
  task: ThreadTask;
  progress: ThreadProgress;
  lender: LenderLink;
}): Promise<ThreadReply> {
  progress.started[0] = 1;
  segments.clear();
  const contract = contracts.get(task.contractKey) ?? task.contract;
  contracts.set(task.contractKey, contract);
  const opened: { close(): void }[] = [];
  try {
    const open = (file: StoredFile): InputFile => inputOf(file, progress, opened);
    const against = task.fix?.against?.map((rows) => {
      return {
        ...rows,
        tables: Object.fromEntries(Object.entries(rows.tables).map(([name, file]) => [name, open(file)])),
      };
    });
    const fix = task.fix && { ...task.fix, against };
    return await withStoredDigests(task.files.map(open), task.digests, (files) =>
      convert({ ...task, contract, files, fix }, spareThreadsOf(lender)),
    );
  } catch (error) {
    return { status: "failed", failure: classify(error) };
  } finally {
    for (const download of opened) download.close();
    collectIfLarge();
  }
}

/** Converts a segment of another thread's file. If this fails, that thread converts it, and reports any error. */
export async function runOffer({ file, segment, reply }: Offer): Promise<void> {
  try {
    reply.postMessage(await segments.convert(file, segment));
  } finally {
    reply.close();
    collectIfLarge();
  }
}

function inputOf(stored: StoredFile, progress: ThreadProgress, opened: { close(): void }[]): InputFile {
  let furthest = 0;
  async function* counted(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let position = 0;
    const reader = chunks[Symbol.asyncIterator]();
    for (let next; !(next = await waitFor(reader.next(), progress)).done; ) {
      position += next.value.length;
      progress.bytes[0]! += Math.max(0, position - furthest);
      furthest = Math.max(furthest, position);
      yield next.value;
    }
  }
  const file = openStoredFile(stored, { borrow: true });
  return {
    ...file,
    async open() {
      const download = await waitFor(file.open(), progress);
      opened.push(download.bytes as Download);
      return { ...download, bytes: counted(download.bytes as Download) };
    },
    async openRanges() {
      const { size, read } = await file.openRanges();
      return { size, read: (start, end) => waitFor(read(start, end), progress) };
    },
  };
}

/** Adds up the thread's idle time while it waits, and not only afterwards, since the store may never answer. */
async function waitFor<T>(storage: Promise<T>, { waitedMs }: ThreadProgress): Promise<T> {
  let before = performance.nodeTiming.idleTime;
  function count(): void {
    const now = performance.nodeTiming.idleTime;
    waitedMs[0]! += now - before;
    before = now;
  }
  const timer = setInterval(count, 100);
  try {
    return await storage;
  } finally {
    clearInterval(timer);
    count();
  }
}

function classify(error: unknown): Failure {
  if (isGone(error)) return { kind: "gone", code: "gone", message: error.message };
  if (error instanceof StoreError || isSystemError(error)) return failureOf(error);
  // The error's own message might quote a cell, so only its class and location are reported.
  const location =
    error instanceof Error ? `${error.name} ${/^ {4}(at .*)$/m.exec(error.stack ?? "")?.[1]}` : "unknown";
  const message = `The conversion hit a bug in Headrace (${location}). Please report it.`;
  return { kind: "poison", code: "conversion_crashed", message };
}
