import { ListObjectVersionsCommand } from "@aws-sdk/client-s3";
import type { Abortable } from "../store.ts";
import type { Bucket } from "./bucket.ts";
import { notS3Error } from "./errors.ts";
import { probeKey } from "./upload.ts";

/** An HTTP date has whole seconds. */
export const HTTP_DATE_RESOLUTION_MS = 1000;

/** Reads the `Date` header of an empty listing. Every role may list, so this needs no permission of its own. */
export async function readServerTime(bucket: Bucket, { signal }: Abortable): Promise<number> {
  const operation = bucket.operation("list", "");
  const command = new ListObjectVersionsCommand({ Bucket: bucket.name, Prefix: probeKey(bucket.prefix), MaxKeys: 1 });
  let time = Number.NaN;
  command.middlewareStack.add(
    (next) => async (args) => {
      const result = await next(args);
      time = Date.parse((result.response as { headers: Record<string, string> }).headers.date ?? "");
      return result;
    },
    { step: "deserialize" },
  );
  await bucket.send(operation, signal, command);
  if (Number.isNaN(time)) throw notS3Error(operation);
  return time;
}
