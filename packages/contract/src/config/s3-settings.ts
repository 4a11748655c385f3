// The settings of a location in S3: what they say about where it is, and which of them apply to a URL.
import { UsageError } from "../usage-error.ts";
import type { Config, Environment, S3Settings } from "./config.ts";

/** A location, with the settings that say how to reach it. */
export interface Location {
  readonly url: string;
  readonly s3?: S3Settings | undefined;
}

/** Names the server that holds a location. All of AWS is one server, because its buckets share one namespace. */
export function serverOf({ s3 }: Location, env: Environment): string {
  const endpoint = URL.parse(s3?.endpoint ?? (env["AWS_ENDPOINT_URL_S3"] || env["AWS_ENDPOINT_URL"] || ""));
  if (!endpoint || /(^|\.)s3[.-](.+\.)?amazonaws\.com$/.test(endpoint.hostname)) return "AWS";
  return endpoint.host.replace(/^(localhost|\[::1\])(?=:|$)/, "127.0.0.1");
}

/** The output, and each dataset's input and archive. */
export function locationsOf({ output, outputS3, datasets }: Config): Location[] {
  return [
    ...datasets.map(({ input, inputS3 }) => ({ url: input, s3: inputS3 })),
    ...datasets.flatMap(({ archive }) => (archive && "to" in archive ? [{ url: archive.to, s3: archive.s3 }] : [])),
    { url: output, s3: outputS3 },
  ];
}

/**
 * The settings for an `s3://` URL that a user has typed: those of the deepest location that contains it, or else those
 * of the first location in its bucket. Throws a UsageError if those locations are on several servers.
 */
export function findS3Settings(url: string, locations: readonly Location[], env: Environment): S3Settings | undefined {
  const inBucket = locations.filter((location) => bucketOf(location.url) === bucketOf(url));
  const containing = inBucket.filter((location) => isAtOrBelow(url, location.url));
  const candidates = containing.length > 0 ? containing.sort((a, b) => b.url.length - a.url.length) : inBucket;
  const servers = [...new Set(candidates.map((location) => serverOf(location, env)))];
  if (servers.length <= 1) return candidates[0]?.s3;
  throw new UsageError(
    `${url} could be on ${servers.join(" or on ")}, as the config has that bucket on each. ` +
      "Name a file in the input of the dataset that you check, or use a config with only one of them.",
  );
}

export function isAtOrBelow(url: string, location: string): boolean {
  return `${url}/`.startsWith(`${location}/`);
}

function bucketOf(url: string): string {
  return url.split("/", 3).join("/");
}
