import type { ContractFile } from "../contract/contract.ts";

/** A validated configuration. Every location is `s3://bucket/prefix` or an absolute folder, with no trailing slash. */
export interface Config {
  readonly output: string;
  readonly compression: "zstd" | "snappy" | "gzip" | "none";
  readonly queue: QueueConfig;
  readonly datasets: readonly DatasetConfig[];
}

export interface QueueConfig {
  /** False when the config has no `queue` and `REDIS_URL` is not set, as on a laptop. */
  readonly declared: boolean;
  /** This may contain a password, so never put it in a log or a message. */
  readonly url: string;
  readonly name: string;
  readonly attempts: number;
  readonly backoffMs: number;
  readonly lockMs: number;
}

export interface DatasetConfig {
  /** The contract's `dataset`, which is unique within a config. */
  readonly name: string;
  readonly contractFile: ContractFile;
  readonly input: string;
  /** Globs over keys below the input. `include` is never empty. */
  readonly include: readonly string[];
  readonly exclude: readonly string[];
  /** The marker's key below the input. It contains `{batch}` for a batched contract, and `{key}` for any other. */
  readonly readyMarker: string | null;
  /** The checksum's key below the input. It contains `{key}`, or for a batched contract perhaps `{batch}`. */
  readonly checksum: string | null;
  readonly expectEveryMs: number | null;
  /** Null when loaded sources stay where they are. */
  readonly archive: { readonly to: string } | { readonly delete: true } | null;
  /** Whether the current loads are published as tables. */
  readonly publish: boolean;
  /** Retention periods. Null means for ever. `tablesMs` counts from when a data file left its table. */
  readonly keep: { readonly originalsMs: number | null; readonly auditMs: number | null; readonly tablesMs: number };
}
