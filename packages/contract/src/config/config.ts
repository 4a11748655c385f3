import type { ContractFile } from "../contract/contract.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** A validated configuration. Every location is `s3://bucket/prefix` or an absolute folder, with no trailing slash. */
export interface Config {
  readonly output: string;
  readonly outputS3?: S3Settings | undefined;
  readonly compression: "zstd" | "snappy" | "gzip" | "none";
  readonly queue: QueueConfig;
  readonly datasets: readonly DatasetConfig[];
}

/**
 * How to reach one location in S3, where that differs from what the AWS variables say. It holds no credentials. It is
 * never stored or put in a job, so changing it changes no source's identity.
 */
export interface S3Settings {
  readonly region?: string | undefined;
  readonly endpoint?: string | undefined;
  readonly profile?: string | undefined;
  /** It is assumed with the profile's credentials, or else with the default ones. */
  readonly roleArn?: string | undefined;
  readonly externalId?: string | undefined;
  readonly requesterPays?: boolean | undefined;
  readonly kmsKeyId?: string | undefined;
}

export interface QueueConfig {
  /** False when the config has no `queue` and no variable names a Redis, as on a laptop. */
  readonly declared: boolean;
  /** This may contain a password, so never put it in a log or a message. */
  readonly url: string;
  /** The Sentinels' URLs, which may contain a password too. With them, the host of `url` is the primary's name. */
  readonly sentinels?: readonly string[] | undefined;
  /** One of the keys that an autoscaler counts, and its database. */
  readonly autoscaler?: { readonly key: string; readonly database: number } | undefined;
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
  readonly inputS3?: S3Settings | undefined;
  /** Globs over keys below the input. `include` is never empty. */
  readonly include: readonly string[];
  readonly exclude: readonly string[];
  /** The marker's key below the input. It contains `{batch}` for a batched contract, and `{key}` for any other. */
  readonly readyMarker: string | null;
  /** The checksum's key below the input. It contains `{key}`, or for a batched contract perhaps `{batch}`. */
  readonly checksum: string | null;
  readonly expectEveryMs: number | null;
  readonly expect: ExpectConfig | null;
  readonly volume: VolumeConfig | null;
  /** Null when loaded sources stay where they are. */
  readonly archive: { readonly to: string; readonly s3?: S3Settings | undefined } | { readonly delete: true } | null;
  /** Whether the current loads are published as tables. */
  readonly publish: boolean;
  readonly notify: readonly Receiver[];
  /** Retention periods. Null means for ever. `tablesMs` counts from when a data file left its table. */
  readonly keep: { readonly originalsMs: number | null; readonly auditMs: number | null; readonly tablesMs: number };
}

export interface Receiver {
  /** It is unique within a config, holds no secret, and names the receiver's outboxes. */
  readonly name: string;
  readonly kind: Endpoint["kind"];
  readonly on: readonly ("dead_letter" | "unhealthy" | "recovered" | "drift" | "published")[];
  /** Throws a UsageError if one of its variables is unset or unfit. */
  readonly resolve: () => Endpoint;
}

/** The URL and the signing key are secrets, so never put them in a log, a message or a record. */
export interface Endpoint {
  readonly kind: "slack" | "webhook";
  readonly url: URL;
  readonly key: Uint8Array | undefined;
}

/** Weekdays are numbered from 0 for Monday. */
export interface ExpectConfig {
  /** The capture that holds a file's date. */
  readonly capture: string;
  /** The deadline's time of day, in seconds from midnight on the zone's clocks. */
  readonly by: { readonly seconds: number; readonly zone: string };
  readonly on: readonly number[];
  readonly daysLater: number;
  readonly dueOn: readonly number[];
}

export interface VolumeConfig {
  readonly withinPercent: number;
  readonly ofLast: number;
  /** The captures that files must share to be compared. */
  readonly per: readonly string[];
}
