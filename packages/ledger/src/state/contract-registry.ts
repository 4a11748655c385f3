import { type Contract, type ContractFile, UsageError, whyNotRegistrable } from "#contract";
import type { Abortable } from "#store";
import type { Contracts } from "../records/contracts.ts";
import type { Inputs } from "../records/inputs.ts";
import { LedgerError } from "../records/record.ts";

export type ContractNumbers = Pick<Contract, "version" | "revision">;

export interface RegisteredContract extends ContractFile {
  readonly registeredAt: string;
}

/** A dataset's registered contracts, parsed. A version and revision never change their meaning, so each is read once. */
export class ContractRegistry {
  /** The input locations that each version has been used with. */
  readonly inputs: Inputs;
  readonly #records: Contracts;
  readonly #cache = new Map<string, RegisteredContract>();

  constructor(records: Contracts) {
    this.#records = records;
    this.inputs = records.inputs;
  }

  /** Whether any contract that this process has read has `replace_by`. It makes no request. */
  get hasReadReplaceBy(): boolean {
    return this.#cache.values().some(({ contract }) => contract.replaceBy.length > 0);
  }

  /** The registered versions, newest first. */
  async listVersions(options?: Abortable): Promise<number[]> {
    return [...new Set((await this.#records.list(options)).map(({ version }) => version))].sort((a, b) => b - a);
  }

  /** A version's registered revisions, in rising order. */
  async listRevisions(version: number, options?: Abortable): Promise<number[]> {
    const all = await this.#records.list(options);
    return all.flatMap((name) => (name.version === version ? name.revision : [])).sort((a, b) => a - b);
  }

  /** The numbers of each version's newest revision, in rising order of version. */
  async listNewest(options?: Abortable): Promise<ContractNumbers[]> {
    return Array.from((await this.#listByVersion(options)).values(), (own) => own.at(-1)!);
  }

  /** Each registered version's newest revision, and when its first was registered, in rising order of version. */
  async readVersions(options?: Abortable): Promise<{ contract: Contract; registeredAt: string }[]> {
    const versions = Array.from(await this.#listByVersion(options), async ([version, own]) => {
      const { contract } = await this.read(version, own.at(-1)!.revision, options);
      return { contract, registeredAt: (await this.read(version, own[0]!.revision, options)).registeredAt };
    });
    return Promise.all(versions);
  }

  /** The revision that judges a job or a reload. */
  async readNewestRevision({ version, revision }: ContractNumbers, options?: Abortable): Promise<number> {
    return Math.max(revision, ...(await this.listRevisions(version, options)));
  }

  async read(version: number, revision: number, options?: Abortable): Promise<RegisteredContract> {
    const url = this.#records.url(version, revision);
    const cached = this.#cache.get(url);
    if (cached) return cached;
    const record = await this.#records.read(version, revision, options);
    if (!record) {
      const message = `No contract is registered at ${url}. Do the producer and the workers have the same output?`;
      throw new LedgerError("contract_missing", message);
    }
    const { parseContract } = await import("#contract/parse");
    const registered = {
      ...parseContract(record.text, url),
      sha256: record.sha256,
      registeredAt: record.registered_at,
    };
    this.#cache.set(url, registered);
    return registered;
  }

  /** Stores a contract under its version and revision, for jobs to name. It throws what `check` throws. */
  async register(file: ContractFile, options?: Abortable): Promise<void> {
    if (await this.check(file, options)) return;
    const { contract, sha256, text } = file;
    const { version, revision } = contract;
    await this.#records.create({ version, revision, registered_at: new Date().toISOString(), sha256, text }, options);
    // Another process may have registered a different contract under this number first.
    await this.check(file, options);
  }

  /**
   * Resolves to whether a contract is registered already. Throws a UsageError if it cannot be: when its number is in
   * use for a different contract, when it lacks something that new contracts need, or when it differs from another
   * revision in a way that needs a new version.
   */
  async check({ contract, sha256 }: ContractFile, options?: Abortable): Promise<boolean> {
    const { dataset, version, revision } = contract;
    const used = await this.listRevisions(version, options);
    if (!used.includes(revision)) {
      const others = await Promise.all(used.map(async (other) => (await this.read(version, other, options)).contract));
      const reason = whyNotRegistrable(contract, others);
      if (reason) throw new UsageError(reason);
      for (const other of others) await checkCompatible(contract, other);
      return false;
    }
    if ((await this.read(version, revision, options)).sha256 === sha256) return true;
    throw new UsageError(
      `The contract of ${dataset} has changed since it was registered as version ${version}, revision ${revision}. ` +
        `Set \`revision: ${used.at(-1)! + 1}\` to apply the change to the files not loaded yet, ` +
        `or \`version: ${version + 1}\` to load everything afresh.`,
    );
  }

  async #listByVersion(options?: Abortable): Promise<Map<number, ContractNumbers[]>> {
    const all = (await this.#records.list(options)).sort((a, b) => a.version - b.version || a.revision - b.revision);
    return Map.groupBy(all, ({ version }) => version);
  }
}

async function checkCompatible(contract: Contract, other: Contract): Promise<void> {
  const { revisionConflicts } = await import("#contract/parse");
  const [older, newer] = other.revision < contract.revision ? [other, contract] : [contract, other];
  const conflicts = revisionConflicts(older, newer);
  if (conflicts.length === 0) return;
  throw new UsageError(
    `Revision ${newer.revision} of ${contract.dataset} cannot follow revision ${older.revision}: ` +
      `${conflicts.join("; ")}. That needs a new version: set \`version: ${contract.version + 1}\`.`,
  );
}
