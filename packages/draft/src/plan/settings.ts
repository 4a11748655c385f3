import type { YamlValue } from "../yaml-text.ts";
import type { DraftColumn } from "./tables.ts";

/** One key of the contract, outside its tables. */
export interface DraftSetting {
  readonly section?: "csv" | "json" | "xlsx";
  readonly key: string;
  readonly value: YamlValue;
  readonly note?: string;
  /** Whether it is only a comment, for a person to take up. */
  readonly isOffered?: boolean;
}

/** What converting the samples with an earlier plan has shown. */
export interface Corrections {
  /** The columns that refused a value, as `table.column`, each with the type that takes it. */
  readonly types: Map<string, Pick<DraftColumn, "options" | "note" | "choices">>;
  /** The figures of the footer that do not add up exactly. */
  readonly unchecked: string[];
  /** Whether a load needs to be told where the header is. */
  pinsHeader: boolean;
  /** Whether it needs to be told which sheet to read. */
  pinsSheet: boolean;
}
