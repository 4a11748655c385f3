import type { Contract } from "./contract.ts";
import { uncheckedFooterGroups } from "./footer-groups.ts";
import { dataColumns, formatType } from "./output-columns.ts";

/** ClickHouse silently gives wrong values for a partition column with more digits than this. */
export const MAX_PARTITION_PRECISION = 18;

/**
 * Why a valid contract may not be registered, or null if it may. These demands are kept out of the parser, because a
 * contract that is registered already must stay valid. `revisions` are the registered ones of its version.
 */
export function whyNotRegistrable(contract: Contract, revisions: readonly Contract[] = []): string | null {
  return joinReasons(whyOrderIsMissing(contract), whyFooterIsUnchecked(contract), whyEnginesFail(contract, revisions));
}

/** Those of the reasons for which some engines could not read the contract's tables. */
export function whyEnginesFail(contract: Contract, revisions: readonly Contract[] = []): string | null {
  return joinReasons(whyNamesAreUnfit(contract, revisions), whyPartitionIsUnfit(contract));
}

/** The reason for which a footer would seem to be checked and not be, or null. */
export function whyFooterIsUnchecked({ dataset, csv, tables }: Contract): string | null {
  const groups = uncheckedFooterGroups(csv, tables);
  if (groups.length === 0) return null;
  return (
    `In ${dataset}, nothing would check ${groups.map((name) => `(?<${name}>…)`).join(", ")} of \`csv.footer\`. Name a ` +
    "group `records` for the count of records, or for a numeric column that has a cell of its own for that column's " +
    "total. Otherwise write it as (?:…). Once a version is registered, that takes a new revision."
  );
}

function joinReasons(...reasons: (string | null)[]): string | null {
  return reasons.filter((reason) => reason !== null).join(" ") || null;
}

function whyOrderIsMissing({ dataset, delivery, orderBy, ordersByArrival }: Contract): string | null {
  if (delivery !== "snapshot" || orderBy !== null || ordersByArrival) return null;
  return (
    `The snapshots of ${dataset} need \`order_by\`, or an old one that arrives late becomes current. Set it to a ` +
    "column with `from_path`, such as the day in the file's name, or set `order_by: arrival` if the last file to " +
    "arrive is always the newest. Once a version is registered, `arrival` takes a new revision and a column a new version."
  );
}

/** No revision can rename a column, so a name that its version has already may stay. */
function whyNamesAreUnfit(contract: Contract, revisions: readonly Contract[]): string | null {
  const known = new Set(revisions.flatMap(findDottedColumns));
  const names = findDottedColumns(contract).filter((name) => !known.has(name));
  if (names.length === 0) return null;
  return (
    `In ${contract.dataset}, delta-rs and ClickHouse fail on any filter over ${names.join(", ")}, because of the dot in ` +
    "the name. Name such a column with `_`, and give the field that it reads in `from`. Once a version is registered, " +
    "that takes a new version."
  );
}

function findDottedColumns({ tables }: Contract): string[] {
  return tables.flatMap((table) =>
    dataColumns(table, tables)
      .filter(({ name, inherited }) => name.includes(".") && !inherited)
      .map(({ name }) => `${JSON.stringify(name)} of ${table.name}`),
  );
}

function whyPartitionIsUnfit({ dataset, tables }: Contract): string | null {
  for (const table of tables) {
    for (const { name, type } of dataColumns(table, tables)) {
      const isWide = type.kind === "decimal" && type.precision > MAX_PARTITION_PRECISION;
      if (!isWide || !table.partitionBy.some((partition) => partition.name === name)) continue;
      return (
        `${dataset}.${table.name} cannot be partitioned by ${name}, a ${formatType(type)}, since ClickHouse misreads a ` +
        `partition of over ${MAX_PARTITION_PRECISION} digits. Take it out of \`partition_by\`, which takes a new revision.`
      );
    }
  }
  return null;
}
