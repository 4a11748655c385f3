import { Setting } from "../yaml/setting.ts";
import { parseYaml, readYamlText } from "../yaml/tree.ts";
import type { Contract, ContractFile } from "./contract.ts";
import { fingerprint } from "./fingerprint.ts";
import { DEFAULT_LIMITS, HIGHEST_DEFAULT_LIMITS, type Limits } from "./limits.ts";
import { parseCsvOptions } from "./parse-csv.ts";
import { checkMergeLayout, parseDelivery } from "./parse-delivery.ts";
import { checkFixedWidth } from "./parse-fixed-width.ts";
import { parseJsonOptions } from "./parse-json.ts";
import { parseTables } from "./parse-tables.ts";
import { checkVariants } from "./parse-variants.ts";
import { type ContractOptions, contractSchema } from "./schema.ts";

export async function readContract(path: string): Promise<ContractFile> {
  return { ...parseContract(await readYamlText(path, "contract"), path), path };
}

/**
 * Throws a UsageError that names the file and the line. Every later release parses stored contracts again, so a
 * contract that is valid today must stay valid, with the same meaning.
 */
export function parseContract(text: string, fileName: string): ContractFile {
  const tree = parseYaml(text, fileName);
  const root = new Setting(fileName, tree);
  const options = root.parse(contractSchema);
  if (options.delivery === "merge") checkMergeLayout(root, options);
  const tables = parseTables(root, options);
  checkFixedWidth(root, options, tables);
  const { delivery, allow_empty: allowEmpty = false } = options;
  const contract: Contract = {
    dataset: options.dataset,
    version: options.version,
    revision: options.revision ?? 0,
    path: options.path ?? null,
    formats: options.format ?? [],
    zip: parseZip(options),
    encoding: options.encoding ?? "utf-8",
    maxBad: options.max_bad ?? { count: 0 },
    // An export that failed after writing its header must not replace good rows.
    minRecords: options.min_records ?? ((delivery === "replace" || delivery === "snapshot") && !allowEmpty ? 1 : 0),
    allowEmpty,
    unknownFields: options.unknown_fields ?? "ignore",
    ...parseDelivery(root, options, tables),
    limits: withDefaultLimits(options, DEFAULT_LIMITS),
    limitsOnceLoaded: withDefaultLimits(options, HIGHEST_DEFAULT_LIMITS),
    csv: parseCsvOptions(root, options, tables),
    json: parseJsonOptions(root, options, tables),
    xlsx: { sheet: options.xlsx?.sheet ?? null },
    tables,
  };
  if (options.xlsx && !contract.formats.includes("xlsx")) root.at("xlsx").fail("needs xlsx in format");
  checkVariants(root, contract);
  const maxRecords = contract.limits.records ?? Infinity;
  if (contract.minRecords > maxRecords) root.at("min_records").fail("is above limits.records");
  return { contract, text, sha256: fingerprint(tree) };
}

function parseZip({ zip = false }: ContractOptions): Contract["zip"] {
  if (zip === false) return null;
  return { members: zip === true ? null : zip.members };
}

function withDefaultLimits({ limits = {} }: ContractOptions, defaults: Limits): Limits {
  return {
    sourceBytes: limits.source_bytes ?? defaults.sourceBytes,
    expansion: limits.expansion ?? defaults.expansion,
    recordBytes: limits.record_bytes ?? defaults.recordBytes,
    records: limits.records ?? defaults.records,
    rowsPerRecord: limits.rows_per_record ?? defaults.rowsPerRecord,
    valuesPerRecord: limits.values_per_record ?? defaults.valuesPerRecord,
    depth: limits.depth ?? defaults.depth,
    fields: limits.fields ?? defaults.fields,
    members: limits.members ?? defaults.members,
    timeMs: limits.time ?? defaults.timeMs,
  };
}
