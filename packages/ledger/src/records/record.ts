import type { Abortable, Store } from "#store";

/** The stored format, which every record carries. A reader refuses a higher one, since it could misread it. */
export const FORMAT = 1;

/** The index goes on naming a deleted record until it is compared with a listing. */
const AFTER_DELETION = 'run "headrace verify --repair" before you run again';

/** A record in the output is missing or damaged, or was written by a later release. */
export class LedgerError extends Error {
  override readonly name = "LedgerError";
  readonly code: "damaged_record" | "newer_format" | "contract_missing";

  constructor(code: LedgerError["code"], message: string) {
    super(message);
    this.code = code;
  }
}

export function damagedRecord(url: string, how: string): LedgerError {
  return new LedgerError(
    "damaged_record",
    `${url} is damaged: ${how}. Restore it, or delete it and ${AFTER_DELETION}.`,
  );
}

/** Resolves to undefined, instead of rejecting, if a record is damaged or has been deleted. */
export async function unlessDamaged<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (error instanceof LedgerError && error.code === "damaged_record") return undefined;
    throw error;
  }
}

/** One line of JSON. */
export function encodeRecord(fields: object): Buffer {
  return Buffer.from(`${JSON.stringify({ format: FORMAT, ...fields })}\n`);
}

export function decodeRecord<Fields>(text: Buffer | string, url: string): Fields {
  let record: { format?: unknown } | null;
  try {
    record = JSON.parse(text.toString());
  } catch {
    throw damagedRecord(url, "it is not JSON");
  }
  if (typeof record?.format !== "number") throw damagedRecord(url, "it has no format number");
  if (record.format > FORMAT) {
    throw new LedgerError("newer_format", `${url} is in format ${record.format}. Upgrade Headrace to read it.`);
  }
  return record as Fields;
}

export async function readRecord<Fields>(store: Store, key: string, options?: Abortable): Promise<Fields | undefined> {
  const bytes = await store.get(key, options);
  return bytes && decodeRecord<Fields>(bytes, store.url(key));
}

/** Reads a record that is known to have been written. Headrace never deletes those, so a missing one is damage. */
export async function requireRecord<Fields>(
  store: Store,
  key: string,
  options?: Abortable,
  remedy = AFTER_DELETION,
): Promise<Fields> {
  const record = await readRecord<Fields>(store, key, options);
  if (record) return record;
  throw new LedgerError("damaged_record", `${store.url(key)} has been deleted. Restore it, or ${remedy}.`);
}
