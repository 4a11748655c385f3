import { type Format, formatBySuffix, formatOf, isZipName } from "#contract";

/** In order of preference. Without `format`, a contract reads the text formats. */
const KINDS: readonly Format[][] = [[], ["parquet"], ["xlsx"]];

/** Picks the files of a folder that one draft can load. A vendor may send a table in two forms, so it takes only one. */
export function chooseDataFiles<T>(files: readonly T[], keyOf: (file: T) => string): T[] {
  const isOfKind = (key: string, formats: Format[]): boolean =>
    formatBySuffix(key) !== null && formatOf({ formats }, key) !== null;
  const kinds = KINDS.map((formats) => files.filter((file) => isOfKind(keyOf(file), formats)));
  return kinds.find((chosen) => chosen.length > 0) ?? files.filter((file) => isZipName(keyOf(file)));
}
