import type { z } from "zod";
import { parseDuration } from "../quantities.ts";
import { refuse } from "../usage-error.ts";
import {
  atMost,
  boolean,
  checkedWith,
  integer,
  listOf,
  nonEmptyText,
  oneOf,
  optional,
  parsedWith,
  strictMap,
} from "../yaml/schema-builders.ts";
import { location } from "./location-schema.ts";
import { expectSchema, volumeSchema } from "./expectations.ts";
import { checkRedisUrl } from "./locations.ts";

const duration = parsedWith(parseDuration);
const queueDuration = atMost(parseDuration, "1d");
const queueName = nonEmptyText.regex(/^[\w.{}-]+$/, "can hold letters, digits and _ . - { }");

const queue = strictMap({
  url: optional(checkedWith(checkRedisUrl), "The Redis URL. Default: REDIS_URL, or else redis://127.0.0.1:6379."),
  sentinels: optional(
    listOf(checkedWith(checkRedisUrl), 1),
    "The URLs of Redis Sentinels. The host of url is then the primary's name. Default: REDIS_SENTINELS, or else none.",
  ),
  name: optional(queueName, "The queue's name. Default: headrace."),
  attempts: optional(integer(1), "How many times a job is tried before it becomes a dead letter. Default: 8."),
  backoff: optional(queueDuration, "The wait before the first retry. Later retries wait longer. Default: 5s."),
  lock: optional(queueDuration, "How long a worker that stops responding keeps the lock on its job. Default: 30s."),
});

const glob = checkedWith((pattern) => {
  if (pattern.startsWith("/")) refuse("a glob matches keys below the input, so it cannot start with /");
  if (/^!(?!\()/.test(pattern)) refuse("a glob cannot start with !: list what to leave out under exclude");
});

const archive = strictMap({
  to: optional(location, "Compress each loaded source and move it here: an s3:// URL or a folder."),
  delete: optional(boolean, "Delete each loaded source and keep no copy."),
});

const retention = strictMap({
  originals: optional(duration, "How long archived sources are kept. Default: for ever."),
  audit: optional(duration, "How long audit files and quarantined values are kept. Default: for ever."),
  tables: optional(duration, "How long a data file is kept after it has left its table. Default: 7d."),
});

const dataset = strictMap({
  contract: nonEmptyText.describe("The path of the contract file."),
  input: location.describe("Where the dataset's files arrive: an s3:// URL or a folder."),
  include: optional(listOf(glob, 1), "Globs for the keys below the input that belong to the dataset. Default: all."),
  exclude: optional(listOf(glob), "Globs for keys to skip."),
  ready_marker: optional(nonEmptyText, "A marker object to wait for: {key}.done, or {batch}/_READY for a batch."),
  checksum: optional(nonEmptyText, "An object to wait for, with the file's SHA-256 or MD5: {key}.sha256."),
  expect_every: optional(duration, "The longest gap between files before the dataset counts as late."),
  expect: optional(expectSchema, "The days for which a file must come, by the date in its name."),
  volume: optional(volumeSchema, "How far a file's number of records may be from the usual."),
  archive: optional(archive, "What happens to a source after it is loaded. Default: it stays where it is."),
  publish: optional(boolean, "Publish the dataset's current rows as Delta tables. Default: true."),
  keep: optional(retention, "Retention periods, after which headrace prune deletes data."),
});

const receiverName = nonEmptyText.regex(/^[\w-]{1,64}$/, "can hold up to 64 letters, digits, _ and -");
const notificationType = oneOf("dead_letter", "unhealthy", "recovered", "drift", "published");

const receiver = strictMap({
  slack: optional(nonEmptyText, "The URL of a Slack incoming webhook, best given as ${VARIABLE}."),
  webhook: optional(nonEmptyText, "A URL to POST each notification to, as JSON."),
  secret: optional(nonEmptyText, "Signs a webhook as Standard Webhooks describes: whsec_ and then Base64."),
  on: optional(listOf(notificationType, 1), "The types of notification to send. Default: all but published."),
  datasets: optional(listOf(nonEmptyText, 1), "The datasets to tell of. Default: all."),
  name: optional(receiverName, "Identifies it in logs and storage. Default: its URL's variable, or slack or webhook."),
});

export const configSchema = strictMap({
  output: location.describe("Where Parquet files and Headrace's own records go: an s3:// URL or a folder."),
  compression: optional(oneOf("zstd", "snappy", "gzip", "none"), "The Parquet compression codec. Default: zstd."),
  queue: optional(queue, "The queue that the producer and the workers share."),
  notify: optional(listOf(receiver), "Who is told of dead letters, troubles, drift and publications."),
  datasets: listOf(dataset, 1).describe("The datasets to load, each with its contract and input."),
});

export type ConfigInput = z.input<typeof configSchema>;
export type QueueOptions = z.output<typeof queue>;
export type DatasetOptions = z.output<typeof dataset>;
export type ReceiverOptions = z.output<typeof receiver>;
