// Flattens the record's fields into tables and columns, and gives each a unique name. Objects become columns, arrays
// become child tables, and any value without a stable shape stays whole in a JSON column.
import { HASH_COLUMN, REASONS_FIELD, RECORD_COLUMN } from "#contract";
import { normalizeHeader } from "#convert/sampling";
import { columnNameFor, singular, tableNameFor, uniqueName } from "../names.ts";
import { type FieldStats, MAX_TUPLE_LENGTH } from "../survey/field-stats.ts";
import type { Survey } from "../survey/survey.ts";
import type { TypeProposal } from "../values/proposal.ts";
import { type LocaleHints, unambiguousMark } from "../values/propose-number.ts";
import { proposeType } from "../values/propose-type.ts";
import type { ValueStats } from "../values/value-stats.ts";
import { fieldPathYaml, type YamlMap } from "../yaml-text.ts";

export interface DraftColumn extends TypeProposal {
  readonly name: string;
  readonly keys: readonly string[];
  /** The options that do not depend on the type: where the value is, and whether it may be missing. */
  readonly source: YamlMap;
  /** The first cells of the notes under a CSV table, for the column's `drop`. */
  footnotes?: readonly string[];
}

export interface DraftTable {
  readonly name: string;
  readonly nesting: YamlMap;
  readonly columns: DraftColumn[];
}

/** A field that becomes a column, or a child table if it has an `element`. */
interface Leaf {
  readonly keys: readonly string[];
  readonly field: FieldStats;
  readonly scalars?: ValueStats;
  readonly element?: FieldStats;
  /** Why it is a JSON column, if it becomes one. */
  readonly jsonNote?: string;
}

const MAX_TABLES = 50;

const COORDINATES_KEY = /coord|^(?:position|location|point|lat_?lo?ng?|lo?ng?_?lat|bbox|center|centre)$/i;
const DATA_AS_KEY = /^\d+$|\d{4}|^[\da-f-]{16,}$|@.+\./i;

export class TablePlanner {
  readonly tables: DraftTable[] = [];
  /** Whether the record has keys that no column reads. */
  readonly hasUnmappedKeys: boolean;
  readonly #survey: Survey;
  readonly #hints: LocaleHints;
  readonly #isGeoJson: boolean;
  readonly #keysByCanonicalName: Map<string, string[]>;

  constructor(survey: Survey, dataset: string) {
    const { record, csvFiles } = survey;
    const fields = record.children;
    const marks = new Set([...fields.values()].flatMap(({ scalars }) => unambiguousMark(scalars) ?? []));
    const dotMayBeThousands = marks.has(",") || csvFiles.some(({ delimiter }) => delimiter === ";");
    this.#survey = survey;
    this.#hints = { decimalMark: marks.size === 1 ? [...marks][0]! : null, dotMayBeThousands };
    this.#isGeoJson = Boolean(fields.get("geometry")?.objectCount && fields.get("properties")?.objectCount);
    this.#keysByCanonicalName = Map.groupBy(fields.keys(), normalizeHeader);

    const isDynamic = record.overflowed || (fields.size > 100 && hasDynamicKeys(record));
    const commonCount = Math.max(10, record.count) / 10;
    const common = [...fields].filter(([, { count, csvFileCount }]) => csvFileCount > 0 || count > commonCount);
    const mapped = isDynamic && common.length > 0 ? common : [...fields];
    this.hasUnmappedKeys = record.overflowed || mapped.length < fields.size;
    // Restore the header's order, because the survey adds a CSV column only at its first value.
    const order = new Map([...new Set(csvFiles.flatMap(({ keys }) => keys))].map((key, index) => [key, index]));
    mapped.sort(([a], [b]) => (order.get(a) ?? order.size) - (order.get(b) ?? order.size));
    const leaves = mapped.filter(([key]) => key !== REASONS_FIELD).flatMap(([key, field]) => flatten(field, [key]));
    this.#addTable(dataset, record, leaves, {}, []);
  }

  /** `implicit` names the columns that a child table has without declaring them: inherited ones, and its position. */
  #addTable(name: string, row: FieldStats, leaves: readonly Leaf[], nesting: YamlMap, implicit: string[]): void {
    const table: DraftTable = { name, nesting, columns: [] };
    this.tables.push(table);
    const arrays = leaves.filter(({ element }) => element).slice(0, Math.max(0, MAX_TABLES - this.tables.length));
    const columnLeaves = leaves.filter((leaf) => !arrays.includes(leaf));
    const taken = new Set([HASH_COLUMN, RECORD_COLUMN, ...implicit]);
    // A key that is already a good column name is reserved for its own field.
    const reserved = new Set(columnLeaves.flatMap(({ keys }) => (keys.length === 1 ? keys : [])));
    for (const leaf of columnLeaves) {
      const path = leaf.keys.join(".");
      const isTaken = (candidate: string): boolean =>
        taken.has(candidate) || (reserved.has(candidate) && candidate !== path);
      const candidates = this.#candidateNames(leaf, table);
      const column = candidates.find((candidate) => !isTaken(candidate)) ?? uniqueName(candidates.at(-1)!, isTaken);
      taken.add(column);
      table.columns.push(this.#planColumn(column, leaf, row));
    }

    const inherit = [...implicit, ...likelyIdColumn(table, implicit.length === 0)];
    for (const { keys, field, element } of arrays) {
      const noun = tableNameFor(keys.at(-1)!) || "items";
      const stem = noun.startsWith(`${singular(name)}_`) ? noun : `${singular(name)}_${noun}`;
      const child = uniqueName(stem.slice(0, 90), (candidate) => this.tables.some((other) => other.name === candidate));
      const position = uniqueName(`${singular(noun)}_position`, (candidate) => inherit.includes(candidate));
      const optional = field.arrayCount < row.count || undefined;
      const childNesting = {
        parent: name,
        each: fieldPathYaml(keys),
        optional,
        inherit: inherit[0] && inherit,
        position,
      };
      this.#addTable(child, element!, flatten(element!, []), childNesting, [...inherit, position]);
    }
  }

  /** Possible names for a column, with the best first. */
  #candidateNames({ keys }: Leaf, { nesting }: DraftTable): string[] {
    const noun = ((nesting["position"] ?? "") as string).replace(/_position.*/, "");
    if (noun !== "") return keys.length === 0 ? [noun] : [columnNameFor(keys), columnNameFor([noun, ...keys])];
    const [first, second, index] = keys;
    // Like headers are numbered as other clashing names are, and a missing header leaves its position as the name.
    const fullName = columnNameFor(keys.map((key) => key.replace(/(?<=.) \(column \d+\)$|^# ?(?=\p{L})(?!of )/gu, "")));
    if (!this.#isGeoJson || second === undefined) return [fullName];
    if (first === "properties") return [columnNameFor(keys.slice(1)), fullName];
    const axis = first === "geometry" && second === "coordinates" && ["longitude", "latitude"][Number(index)];
    return axis ? [axis, fullName] : [fullName];
  }

  #planColumn(name: string, { keys, field, scalars, jsonNote = "" }: Leaf, row: FieldStats): DraftColumn {
    const proposal =
      field.declared ??
      (scalars ? proposeType(name, scalars, this.#hints) : { options: { type: "json" }, note: jsonNote });
    const { type } = proposal.options;
    const present = scalars?.count ?? field.objectCount + field.arrayCount + field.scalars.count;
    const { emptyCells = 0, emptyStrings = 0, nullMarkers: markers = new Set<string>() } = scalars ?? {};
    const hasEmpty = emptyCells > 0 || (type !== "string" && emptyStrings > 0);
    // In a string or a JSON column, a marker such as `NA` is an ordinary value.
    const nullOptions = markers.size > 0 && { optional: true, nulls: ["", ...markers] };
    const usesNulls = nullOptions && type !== "string" && type !== "json";
    // Only a database writes `\N`, and only a data frame a bare `NaN`, and neither is ever text.
    const isNaNMissing = scalars?.hasBareNaN && !scalars.hasQuotedNaN;
    const neverText = markers.has("\\N") ? ["", "\\N"] : isNaNMissing ? ["NaN"] : null;
    const textNulls = type === "string" && neverText && { optional: true, nulls: neverText };

    const { record, csvFiles, embedded } = this.#survey;
    const topField = row === record ? record.children.get(keys[0]!) : undefined;
    const mayBeAbsent = topField !== undefined && topField.csvFileCount < csvFiles.length;
    const optional = present < row.count || present === 0 || hasEmpty || mayBeAbsent || usesNulls;
    const [key = ""] = keys;
    const isHeader = topField && !topField.isInJsonFile && !embedded.values().some((jsonField) => jsonField === key);
    const isFoundByName = isHeader
      ? normalizeHeader(key) === name && this.#keysByCanonicalName.get(name)!.length === 1
      : keys.length === 1 && key === name;
    const path = isHeader && key !== "" && key !== "." ? key : fieldPathYaml(keys);
    const from = isFoundByName && key !== "" ? undefined : path;
    const source = { from, optional: optional || undefined, may_be_absent: mayBeAbsent || undefined };
    const options = { ...proposal.options, ...(usesNulls && nullOptions), ...textNulls };
    const choices = (proposal.choices ?? []).map((choice) => ({ ...choice, ...nullOptions }));
    return { ...proposal, name, keys, source, options, choices };
  }
}

/** The column that seems to identify a table's rows, if there is one. Child tables inherit it. */
function likelyIdColumn({ name, columns }: DraftTable, isTopTable: boolean): string[] {
  const required = columns.filter(({ source, options }) => !source["optional"] && options.type !== "json");
  const names = required.map((column) => column.name);
  const id = [`${singular(name)}_id`, "id"].find((candidate) => names.includes(candidate));
  return id ? [id] : names.slice(0, 1).filter((first) => isTopTable && /_(?:id|no|number)$/.test(first));
}

function flatten(field: FieldStats, keys: readonly string[]): Leaf[] {
  const { objectCount, arrayCount, scalars, children, element } = field;
  const asJson = (jsonNote: string): Leaf[] => [{ keys, field, jsonNote }];
  if (objectCount + arrayCount === 0) return [{ keys, field, scalars }];
  if (scalars.count > 0 || (objectCount > 0 && arrayCount > 0)) return asJson("mixed types");
  if (objectCount > 0 && !field.overflowed && children.size === 0) return asJson("always empty in the samples");
  if (field.overflowed || field.hasKeyedEntries || hasDynamicKeys(field)) return asJson("its keys keep changing");
  if (objectCount > 0) return [...children].flatMap(([key, child]) => flatten(child, [...keys, key]));
  if (element === null) return asJson("always empty in the samples");
  if (element.arrayCount > 0 || keys.length === 0) return asJson("arrays of arrays");
  const isTuple = field.maxArrayLength <= MAX_TUPLE_LENGTH && element.scalars.jsonNumbers === element.count;
  if (!isTuple || !COORDINATES_KEY.test(keys.at(-1)!)) return [{ keys, field, element, jsonNote: "an array" }];
  return field.numbersByIndex.map((numbers, index) => ({ keys: [...keys, String(index)], field, scalars: numbers }));
}

/** Whether an object's keys are data, such as ids or dates, and not the names of fields. */
function hasDynamicKeys({ children, objectCount: objects }: FieldStats): boolean {
  const keys = children.size;
  const uses = children.values().reduce((sum, { count }) => sum + count, 0);
  const dataLikeKeys = [...children.keys()].filter((key) => DATA_AS_KEY.test(key)).length;
  if (2 * dataLikeKeys > keys && (objects === 1 || uses < keys * objects)) return true;
  return (objects >= 3 && keys >= 3 && uses === keys) || (keys >= 12 && 5 * uses < keys * objects);
}
