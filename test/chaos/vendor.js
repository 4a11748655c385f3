// Generates and uploads the input files of a chaos run, and records which rows they must produce.
import { hash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { seededRandom } from "./random.js";

export const CONTRACT = {
  dataset: "orders",
  version: 1,
  max_bad: 1,
  delivery: "append",
  tables: {
    orders: { columns: { id: "int64", note: "string" } },
    items: { parent: "orders", each: "items", inherit: ["id"], columns: { n: "int32" } },
  },
};

const FILE_KINDS = [
  "plain",
  "plain",
  "duplicate",
  "new version",
  "bad record",
  "gzip",
  "large",
  "duplicate",
  "bad file",
];
export const IDS_PER_FILE = 100_000;

export class Vendor {
  /** Every upload: `{ kind, key, versionId, sha256, text }`. */
  deliveries = [];
  /** The ids that must be loaded, as `[first, end]`. Order `id` has the note `n<id>` and the items 0 to `id % 3`. */
  ranges = [];

  constructor(s3, Bucket, seed) {
    Object.assign(this, { s3, Bucket, random: seededRandom(seed, "files") });
  }

  /** The uploads that have too many bad records, and so must be quarantined. */
  get badFiles() {
    return this.deliveries.filter(({ kind }) => kind === "bad file");
  }

  async deliver() {
    const index = this.deliveries.length;
    const kind = FILE_KINDS[index % FILE_KINDS.length];
    // A duplicate or a new version refers to a recent upload, so that the two are often loaded at the same time.
    const pickRecent = () => this.random.pick(this.deliveries.filter((upload) => upload.kind !== "bad file").slice(-2));
    const text = kind === "duplicate" ? pickRecent().text : this.#generate(kind, index * IDS_PER_FILE);
    const key = kind === "new version" ? pickRecent().key : `raw/${index}.ndjson${kind === "gzip" ? ".gz" : ""}`;
    const Body = key.endsWith(".gz") ? gzipSync(text) : text;
    const { VersionId: versionId } = await this.s3.putObject({ Bucket: this.Bucket, Key: key, Body });
    this.deliveries.push({ kind, key, versionId, sha256: hash("sha256", text), text });
  }

  #generate(kind, first) {
    const length = kind === "large" ? this.random.between(10_000, 30_000) : this.random.between(20, 500);
    const lines = Array.from({ length }, (_, offset) => {
      const id = first + offset;
      return JSON.stringify({ id, note: `n${id}`, items: Array.from({ length: (id % 3) + 1 }, (_, n) => ({ n })) });
    });
    const badRecords = { "bad record": 1, "bad file": 2 }[kind] ?? 0;
    if (kind !== "bad file") this.ranges.push([first, first + length]);
    return `${[...lines, ...Array(badRecords).fill('{"id":"none"}')].join("\n")}\n`;
  }
}
