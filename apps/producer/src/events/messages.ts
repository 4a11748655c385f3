/** Reads the messages in which S3, MinIO, SNS and EventBridge say that an object has changed. */
import * as z from "zod";

const MAX_KEY_BYTES = 1024;
/** A delete counts too: it can uncover an earlier version, or end a conflict in a batch. Only MinIO writes `s3:`. */
const CHANGE = /^(s3:)?Object ?(Created|Removed|Deleted)/;

/** The `s3://` URLs at which an object may have changed. There are none for a test, or for an event such as a read. */
export type BucketEvent = readonly string[] | "malformed";

const objectSchema = z.object({ bucket: z.object({ name: z.string() }), object: z.object({ key: z.string() }) });
const recordSchema = z.object({ eventName: z.string(), s3: objectSchema });
const messageSchema = z.union([
  z.object({ Records: z.array(z.unknown()) }),
  z.object({ Type: z.literal("Notification"), Message: z.string() }),
  z.object({ source: z.literal("aws.s3"), "detail-type": z.string(), detail: z.unknown() }),
  z.object({ Event: z.literal("s3:TestEvent") }),
]);

/** The events in a message, of which only some may be malformed. Undefined if the message has no known form. */
export function parseMessage(text: string, isWrapped = false): BucketEvent[] | undefined {
  const message = messageSchema.safeParse(parseJson(text)).data;
  if (!message) return undefined;
  if ("Records" in message) return message.Records.map(fromRecord);
  if ("Message" in message) return isWrapped ? undefined : parseMessage(message.Message, true);
  if ("Event" in message || !CHANGE.test(message["detail-type"])) return [[]];
  const detail = objectSchema.safeParse(message.detail).data;
  // EventBridge's examples do not show whether it encodes keys, and its clients disagree. Looking twice does no harm.
  return [detail ? eventAt(detail.bucket.name, [detail.object.key, formDecoded(detail.object.key)]) : "malformed"];
}

function fromRecord(record: unknown): BucketEvent {
  const { eventName, s3 } = recordSchema.safeParse(record).data ?? {};
  if (!s3) return "malformed";
  return CHANGE.test(eventName!) ? eventAt(s3.bucket.name, [formDecoded(s3.object.key)]) : [];
}

function eventAt(bucket: string, spellings: readonly (string | undefined)[]): BucketEvent {
  const keys = [...new Set(spellings)].filter(
    (key) => key && key.isWellFormed() && Buffer.byteLength(key) <= MAX_KEY_BYTES,
  );
  return keys.length === 0 || bucket.includes("/") ? "malformed" : keys.map((key) => `s3://${bucket}/${key}`);
}

function formDecoded(text: string): string | undefined {
  try {
    return decodeURIComponent(text.replaceAll("+", " "));
  } catch {
    return undefined;
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
