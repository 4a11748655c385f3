/**
 * Each process keeps its temporary files in one folder under TMPDIR, whose name identifies the process. Other processes
 * remove that folder once its owner is dead. They can tell at once if they can see the owner's process. If it is in
 * another container or machine, they wait until the folder stops being touched. Removing a live folder by mistake only
 * costs a retry, since nothing in scratch is committed.
 */
import { hash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readlinkSync, rmSync } from "node:fs";
import { lstat, readdir, rm, utimes } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "#contract";
import { openStore } from "#store";

const NAME = /^headrace-scratch-([0-9a-f]{16})-(\d+)-[0-9a-f-]{36}$/;
const TOUCH_EVERY_MS = 30_000;
const ABANDONED_AFTER_MS = 10 * TOUCH_EVERY_MS;
/** A killed thread may still be writing for a moment. */
const REMOVAL = { recursive: true, force: true, maxRetries: 5 };

/** Identifies this host and PID namespace, within which a process id is unique. */
function pidNamespace(): string {
  const namespace = existsSync("/proc/self/ns/pid") ? readlinkSync("/proc/self/ns/pid") : "";
  return hash("sha256", `${hostname()} ${namespace}`).slice(0, 16);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

export class Scratch {
  readonly #parent: string;
  readonly #namespace = pidNamespace();
  readonly #root: string;
  readonly #timer: NodeJS.Timeout;
  readonly #reusable: string[] = [];
  #lastSweep: Promise<void>;

  constructor(parent = tmpdir()) {
    this.#parent = parent;
    this.#root = join(parent, `headrace-scratch-${this.#namespace}-${process.pid}-${randomUUID()}`);
    this.#lastSweep = this.#touchAndSweep();
    this.#timer = setInterval(() => {
      this.#lastSweep = this.#touchAndSweep();
    }, TOUCH_EVERY_MS).unref();
  }

  /** Lends `work` an empty folder. Its name is random, since one worker may run the same job twice at once. */
  async use<T>(work: (folder: string) => Promise<T>): Promise<T> {
    const folder = this.#reusable.pop() ?? join(this.#root, randomUUID());
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    try {
      const result = await work(folder);
      // Removing a folder costs more than converting a small file, so it is emptied and reused.
      for (const name of readdirSync(folder)) rmSync(join(folder, name), REMOVAL);
      this.#reusable.push(folder);
      return result;
    } catch (error) {
      await rm(folder, REMOVAL);
      throw error;
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#lastSweep;
    await rm(this.#root, REMOVAL);
  }

  /** Never fails. A folder that cannot be removed, such as another user's, is left alone. */
  async #touchAndSweep(): Promise<void> {
    const now = new Date();
    await utimes(this.#root, now, now).catch(() => {});
    const names = await readdir(this.#parent).catch(() => []);
    await Promise.allSettled(names.map((name) => this.#clearIfAbandoned(name)));
  }

  async #clearIfAbandoned(name: string): Promise<void> {
    const [, namespace, pid] = NAME.exec(name) ?? [];
    const path = join(this.#parent, name);
    if (!pid || path === this.#root) return;
    // A restarted container can get its old process id again, so a folder with our own id may still be abandoned.
    const isVisible = namespace === this.#namespace && Number(pid) !== process.pid;
    const isAbandoned = isVisible
      ? !isRunning(Number(pid))
      : Date.now() - (await lstat(path)).mtimeMs > ABANDONED_AFTER_MS;
    if (isAbandoned) await rm(path, REMOVAL);
  }
}

/** Lends `work` an empty folder, for a command that needs only one. */
export async function withScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const scratch = new Scratch();
  try {
    return await scratch.use(work);
  } finally {
    await scratch.close();
  }
}

/** Does not check for free space, since a worker that starts may first have to clear what a dead one left. */
export async function checkScratchWritable(): Promise<void> {
  try {
    await (await openStore(tmpdir())).checkPermission("write", "");
  } catch (error) {
    throw new UsageError(`${(error as Error).message} TMPDIR names the folder for scratch.`);
  }
}
