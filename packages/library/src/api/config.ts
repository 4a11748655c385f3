/** A number and a unit, such as `30s`, `15m` or `7d`. */
export type Duration = string;

/** What `headrace.yaml` holds, with the same keys. A relative path starts at the working directory. */
export interface Config {
  /** Where Parquet files and Headrace's own records go: an s3:// URL or a folder. */
  readonly output: string;
  readonly compression?: "zstd" | "snappy" | "gzip" | "none" | undefined;
  readonly queue?: QueueConfig | undefined;
  readonly datasets: readonly DatasetConfig[];
}

export interface QueueConfig {
  readonly url?: string | undefined;
  readonly name?: string | undefined;
  readonly attempts?: number | undefined;
  readonly backoff?: Duration | undefined;
  readonly lock?: Duration | undefined;
}

export interface DatasetConfig {
  /** The path of the contract file. */
  readonly contract: string;
  /** Where the dataset's files arrive: an s3:// URL or a folder. */
  readonly input: string;
  readonly include?: readonly string[] | undefined;
  readonly exclude?: readonly string[] | undefined;
  readonly ready_marker?: string | undefined;
  readonly checksum?: string | undefined;
  readonly expect_every?: Duration | undefined;
  readonly archive?: { readonly to: string } | { readonly delete: true } | undefined;
  readonly publish?: boolean | undefined;
  readonly keep?: { readonly [Kind in "originals" | "audit" | "tables"]?: Duration | undefined } | undefined;
}
