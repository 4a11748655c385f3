/** A number and a unit, such as `30s`, `15m` or `7d`. */
export type Duration = string;

/** What `headrace.yaml` holds, with the same keys. A relative path starts at the working directory. */
export interface Config {
  /** Where Parquet files and Headrace's own records go: an s3:// URL or a folder. */
  readonly output: string | S3Location;
  readonly compression?: "zstd" | "snappy" | "gzip" | "none" | undefined;
  readonly queue?: QueueConfig | undefined;
  readonly notify?: readonly ReceiverConfig[] | undefined;
  readonly datasets: readonly DatasetConfig[];
}

/** A location in S3 with settings of its own. A key that is left out follows the AWS variables. */
export interface S3Location {
  readonly url: string;
  readonly region?: string | undefined;
  readonly endpoint?: string | undefined;
  readonly profile?: string | undefined;
  readonly role_arn?: string | undefined;
  readonly external_id?: string | undefined;
  readonly requester_pays?: boolean | undefined;
  readonly kms_key_id?: string | undefined;
}

export interface QueueConfig {
  readonly url?: string | undefined;
  /** The URLs of Redis Sentinels. The host of `url` is then the primary's name. */
  readonly sentinels?: readonly string[] | undefined;
  readonly name?: string | undefined;
  readonly attempts?: number | undefined;
  readonly backoff?: Duration | undefined;
  readonly lock?: Duration | undefined;
}

/** Give either `slack` or `webhook`, which are URLs. */
export interface ReceiverConfig {
  readonly slack?: string | undefined;
  readonly webhook?: string | undefined;
  readonly secret?: string | undefined;
  readonly on?: readonly ("dead_letter" | "unhealthy" | "recovered" | "drift" | "published")[] | undefined;
  readonly datasets?: readonly string[] | undefined;
  readonly name?: string | undefined;
}

export interface DatasetConfig {
  /** The path of the contract file. */
  readonly contract: string;
  /** Where the dataset's files arrive: an s3:// URL or a folder. */
  readonly input: string | S3Location;
  readonly include?: readonly string[] | undefined;
  readonly exclude?: readonly string[] | undefined;
  readonly ready_marker?: string | undefined;
  readonly checksum?: string | undefined;
  readonly expect_every?: Duration | undefined;
  readonly expect?: ExpectConfig | undefined;
  readonly volume?: VolumeConfig | undefined;
  readonly archive?: { readonly to: string | S3Location } | { readonly delete: true } | undefined;
  readonly publish?: boolean | undefined;
  readonly keep?: { readonly [Kind in "originals" | "audit" | "tables"]?: Duration | undefined } | undefined;
}

type Weekday = "mon" | "tue" | "wed" | "thu" | "fri" | "sat" | "sun";

export interface ExpectConfig {
  /** The capture of the contract's `path` that holds a file's date, or `batch`. */
  readonly each: string;
  /** A time and its zone, such as `07:00 Europe/London`. */
  readonly by: string;
  readonly on?: readonly Weekday[] | undefined;
  readonly days_later?: number | undefined;
  readonly due_on?: readonly Weekday[] | undefined;
}

export interface VolumeConfig {
  readonly within: `${number}%`;
  readonly of_last?: number | undefined;
  readonly per?: readonly string[] | undefined;
}
