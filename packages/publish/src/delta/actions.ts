// The actions of Delta's protocol, as commits and checkpoints both hold them, and the snapshots that they add up to.
import { formatType, type OutputType } from "#contract";
import type { DataFile, Snapshot, TableColumn, TableDefinition } from "./state.ts";

/** Each action has exactly one of these fields. */
export interface Action {
  commitInfo?: CommitInfo;
  protocol?: typeof PROTOCOL;
  metaData?: Metadata;
  txn?: { appId: string; version: number; lastUpdated?: number | undefined };
  add?: Omit<DataFile, "stats" | "tags"> & Partial<DataFile> & { dataChange: boolean };
  remove?: { path: string; deletionTimestamp: number; dataChange: boolean };
}

export interface CommitInfo {
  timestamp: number;
  operation: string;
  operationParameters: Record<string, string>;
  isBlindAppend: boolean;
  engineInfo: string;
  /** Random, so that a writer can recognise its own commit. */
  txnId: string;
  /** These reveal a commit that was meant for an earlier table in the same place, and one that has lost lines. */
  headrace: { tableId: string; actions: number };
}

interface Metadata {
  id: string;
  format: { provider: "parquet"; options: Record<string, string> };
  schemaString: string;
  partitionColumns: readonly string[];
  createdTime: number;
  configuration: TableDefinition["properties"];
}

interface SchemaField {
  name: string;
  type: string;
  nullable: true;
  metadata: { [TYPE_KEY]?: "json" };
}

/** Every engine that reads Delta at all reads these versions. */
export const PROTOCOL = { minReaderVersion: 1, minWriterVersion: 2 };

const APP_ID = "headrace";
/** Delta has no JSON type, so such a column is a string with this mark. */
const TYPE_KEY = "headrace.type";
const DELTA_TYPES: Record<string, string> = { int32: "integer", int64: "long", json: "string" };
const KINDS: Record<string, string> = { integer: "int32", long: "int64" };

export function metadataAction(table: Pick<Snapshot, "id" | "createdTime" | "definition">): Action {
  const { columns, partitionBy, properties } = table.definition;
  return {
    metaData: {
      id: table.id,
      format: { provider: "parquet", options: {} },
      schemaString: JSON.stringify({ type: "struct", fields: columns.map(toField) }),
      partitionColumns: partitionBy,
      createdTime: table.createdTime,
      configuration: properties,
    },
  };
}

export function txnAction(publication: number, publishedAt?: number): Action {
  return { txn: { appId: APP_ID, version: publication, lastUpdated: publishedAt } };
}

export function addAction(file: DataFile, dataChange: boolean): Action {
  const { path, partitionValues, size, modificationTime, stats, tags } = file;
  return { add: { path, partitionValues, size, modificationTime, dataChange, stats: stats || undefined, tags } };
}

/** The fewest actions that add up to a snapshot. */
export function snapshotActions(snapshot: Snapshot): Action[] {
  const adds = snapshot.files.map((file) => addAction(file, false));
  return [
    { protocol: PROTOCOL },
    metadataAction(snapshot),
    txnAction(snapshot.publication, snapshot.publishedAt),
    ...adds,
  ];
}

/** Returns the snapshot at `version`, given the actions since `base`. Without a base, they must define the table. */
export function applyActions(base: Snapshot | undefined, version: number, actions: readonly Action[]): Snapshot {
  const metadata = actions.findLast((action) => action.metaData)?.metaData;
  const { id, createdTime } = metadata ?? base!;
  const txn = actions.findLast((action) => action.txn)?.txn;
  const files = new Map(base?.files.map((file) => [file.path, file]));
  for (const { protocol, add, remove } of actions) {
    // Only a commit that defines the whole table has a protocol. A rebuild may not know of every file in `base`.
    if (protocol) files.clear();
    if (remove) files.delete(remove.path);
    if (!add) continue;
    const { path, size, modificationTime, partitionValues, stats, tags } = add;
    files.set(path, { path, size, modificationTime, partitionValues, stats: stats ?? "", tags: tags ?? {} });
  }
  return {
    version,
    id,
    createdTime,
    definition: metadata ? toDefinition(metadata) : base!.definition,
    publication: txn?.version ?? base!.publication,
    publishedAt: (txn ? txn.lastUpdated : base!.publishedAt) ?? undefined,
    files: [...files.values()],
  };
}

export function deltaType(type: OutputType): string {
  return DELTA_TYPES[type.kind] ?? formatType(type);
}

function toField({ name, type }: TableColumn): SchemaField {
  return { name, type: deltaType(type), nullable: true, metadata: type.kind === "json" ? { [TYPE_KEY]: "json" } : {} };
}

function toColumn({ name, type, metadata }: SchemaField): TableColumn {
  const [, precision, scale] = /^decimal\((\d+),(\d+)\)$/.exec(type) ?? [];
  if (precision) return { name, type: { kind: "decimal", precision: Number(precision), scale: Number(scale) } };
  return { name, type: { kind: metadata[TYPE_KEY] ?? KINDS[type] ?? type } as OutputType };
}

function toDefinition({ schemaString, partitionColumns, configuration }: Metadata): TableDefinition {
  const { fields } = JSON.parse(schemaString) as { fields: SchemaField[] };
  return { columns: fields.map(toColumn), partitionBy: partitionColumns, properties: configuration };
}
