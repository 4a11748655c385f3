import { Block, BlockBuilder } from "./block.ts";
import { type IndexRow, identityOf, isDescribed, parseTableName, schemaOf, tableName } from "./rows.ts";
import { VersionRecords } from "./version-records.ts";

const BLOCKS_AT_ONCE = 8;

/** The records of every version, at one moment. It never changes, and holds no record twice. */
export class IndexSnapshot {
  readonly blocks: readonly Block[];
  readonly #versions = new Map<number, VersionRecords>();

  constructor(blocks: readonly Block[] = []) {
    this.blocks = blocks;
  }

  version(version: number): VersionRecords {
    if (!this.#versions.has(version)) this.#versions.set(version, new VersionRecords(version, this.blocks));
    return this.#versions.get(version)!;
  }

  /** The versions that have any record, newest first. */
  get versions(): VersionRecords[] {
    const numbers = new Set(this.blocks.map(({ table }) => parseTableName(table).version));
    return [...numbers].sort((a, b) => b - a).map((version) => this.version(version));
  }

  has(record: IndexRow): boolean {
    return this.version(record.version).find(record) !== undefined;
  }

  /**
   * Adds the records that are new, and the details of those that had none, and takes out the `removed` ones. It shares
   * every block that this leaves unchanged. If nothing changes, it returns this snapshot.
   */
  with(records: Iterable<IndexRow>, removed: Iterable<IndexRow> = []): IndexSnapshot {
    const added = new Map<string, IndexRow>();
    const edits = new Map<Block, Map<number, object | null>>();
    const edit = (record: IndexRow, row: number, replacement: object | null): void => {
      const [block, offset] = this.version(record.version)[record.table].locate(row) as [Block, number];
      edits.set(block, (edits.get(block) ?? new Map()).set(offset, replacement));
    };
    for (const record of records) {
      const row = this.version(record.version).find(record);
      if (row === undefined) {
        const identity = identityOf(record);
        if (isDescribed(record) || !added.has(identity)) added.set(identity, record);
      } else if (isDescribed(record) && !this.#isFullyDescribed(record, row)) edit(record, row, record.row);
    }
    for (const record of removed) {
      const row = this.version(record.version).find(record);
      if (row !== undefined) edit(record, row, null);
    }
    if (added.size + edits.size === 0) return this;

    const builder = new BlockBuilder(schemaOf);
    for (const record of added.values()) builder.add(tableName(record), record.row);
    const blocks = this.blocks.flatMap((block) => (edits.has(block) ? edited(block, edits.get(block)!) : block));
    return new IndexSnapshot([...blocks, ...builder.finish()]);
  }

  /** Like `with`, for more records than would fit in memory as objects. */
  withBlocks(blocks: readonly Block[]): IndexSnapshot {
    const batches = Map.groupBy(blocks, (_, index) => Math.floor(index / BLOCKS_AT_ONCE));
    return batches.values().reduce<IndexSnapshot>((snapshot, batch) => snapshot.with(recordsIn(batch)), this);
  }

  #isFullyDescribed({ table, version }: IndexRow, row: number): boolean {
    const { receipts, refusals } = this.version(version);
    if (table === "refusals") return refusals.json("refusal", row)!.details !== null;
    return table === "links" || receipts.json("fields", row) !== null;
  }
}

export function* recordsIn(blocks: readonly Block[]): Generator<IndexRow> {
  for (const block of blocks) {
    const table = parseTableName(block.table);
    for (const row of block.decode(schemaOf(block.table))) yield { ...table, row } as unknown as IndexRow;
  }
}

function edited(block: Block, edits: ReadonlyMap<number, object | null>): Block[] {
  const schema = schemaOf(block.table);
  const rows = block.decode(schema).flatMap((row, offset) => (edits.has(offset) ? (edits.get(offset) ?? []) : row));
  return rows.length === 0 ? [] : [Block.encode(block.table, schema, rows as Record<string, unknown>[])];
}
