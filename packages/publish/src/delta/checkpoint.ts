// Classic checkpoints: one Parquet file, with a row for each action. Only their libraries are heavy, so this module is
// imported when a checkpoint is due.
//
// A checkpoint holds no tombstones. They serve only to tell a vacuum when a file left, and no commit is ever deleted,
// so the commits can always tell that.
import { hash } from "node:crypto";
import { Writable } from "node:stream";
import type { FieldDefinition, SchemaDefinition } from "@dsnp/parquetjs/dist/lib/declare.js";
import { type Action, applyActions, snapshotActions } from "./actions.ts";
import type { Snapshot } from "./state.ts";

/** The footer holds a digest of the snapshot, which a damaged checkpoint does not match and another engine's lacks. */
const DIGEST_KEY = "headrace.sha256";

const leaf = (type: FieldDefinition["type"], optional = true): FieldDefinition => ({
  type,
  optional,
  compression: "SNAPPY",
  statistics: false,
});
const struct = (fields: SchemaDefinition): FieldDefinition => ({ optional: true, fields });
const [TEXT, INT, LONG, BOOLEAN] = [leaf("UTF8"), leaf("INT32"), leaf("INT64"), leaf("BOOLEAN")];
const LIST: FieldDefinition = { ...struct({ list: { repeated: true, fields: { element: TEXT } } }), type: "LIST" };
const MAP: FieldDefinition = {
  ...struct({ key_value: { repeated: true, fields: { key: leaf("UTF8", false), value: TEXT } } }),
  type: "MAP",
};

const SCHEMA: SchemaDefinition = {
  protocol: struct({ minReaderVersion: INT, minWriterVersion: INT }),
  metaData: struct({
    id: TEXT,
    name: TEXT,
    description: TEXT,
    format: struct({ provider: TEXT, options: MAP }),
    schemaString: TEXT,
    partitionColumns: LIST,
    createdTime: LONG,
    configuration: MAP,
  }),
  txn: struct({ appId: TEXT, version: LONG, lastUpdated: LONG }),
  add: struct({
    path: TEXT,
    partitionValues: MAP,
    size: LONG,
    modificationTime: LONG,
    dataChange: BOOLEAN,
    stats: TEXT,
    tags: MAP,
  }),
  remove: struct({ path: TEXT, deletionTimestamp: LONG, dataChange: BOOLEAN }),
};

export async function encodeCheckpoint(snapshot: Snapshot): Promise<Buffer> {
  // The index of parquetjs would also load its reader and the AWS SDK.
  const { ParquetSchema } = await import("@dsnp/parquetjs/dist/lib/schema.js");
  const { ParquetWriter } = await import("@dsnp/parquetjs/dist/lib/writer.js");
  const chunks: Buffer[] = [];
  const sink = new Writable({
    write(chunk: Buffer, _encoding, done): void {
      chunks.push(chunk);
      done();
    },
  });
  const options = { useDataPageV2: false, pageIndex: false };
  const writer = await ParquetWriter.openStream(new ParquetSchema(SCHEMA), sink as never, options);
  writer.setMetadata(DIGEST_KEY, digest(snapshot));
  for (const action of snapshotActions(snapshot)) await writer.appendRow(toRow(action, SCHEMA));
  await writer.close();
  return Buffer.concat(chunks);
}

/** Returns undefined unless the bytes are an intact checkpoint that Headrace wrote for this version. */
export async function decodeCheckpoint(bytes: Buffer, version: number): Promise<Snapshot | undefined> {
  const { parquetMetadata, parquetReadObjects } = await import("hyparquet");
  try {
    const file = new Uint8Array(bytes).buffer;
    const metadata = parquetMetadata(file);
    const expected = metadata.key_value_metadata?.find(({ key }) => key === DIGEST_KEY)?.value;
    if (!expected) return undefined;
    const rows = await parquetReadObjects({ file, metadata });
    const snapshot = applyActions(undefined, version, rows.map(toJson) as Action[]);
    return digest(snapshot) === expected ? snapshot : undefined;
  } catch {
    return undefined;
  }
}

function digest(snapshot: Snapshot): string {
  return hash("sha256", JSON.stringify([snapshot.version, snapshotActions(snapshot)]));
}

/** Spells out the groups in which Parquet nests a map or a list, as parquetjs needs. */
function toRow(value: object, fields: SchemaDefinition): Record<string, unknown> {
  const convert = (item: never, field: FieldDefinition): unknown => {
    if (field === MAP) return { key_value: Object.entries(item).map(([key, value]) => ({ key, value })) };
    if (field === LIST) return { list: (item as string[]).map((element) => ({ element })) };
    return field.fields ? toRow(item, field.fields) : item;
  };
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, convert(item as never, fields[name]!)]));
}

/** hyparquet gives a long as a BigInt, and may give a null as undefined. */
function toJson(value: unknown): unknown {
  if (typeof value === "bigint") return Number(value);
  if (Array.isArray(value)) return value.map(toJson);
  if (typeof value !== "object" || value === null) return value ?? null;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, toJson(item)]));
}
