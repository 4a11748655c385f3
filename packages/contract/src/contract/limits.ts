// The limits of a contract, which bound what one source may cost.

export interface Limits {
  readonly sourceBytes: number;
  readonly expansion: number;
  readonly recordBytes: number;
  readonly records: number | null;
  readonly rowsPerRecord: number;
  readonly valuesPerRecord: number;
  readonly depth: number;
  readonly fields: number;
  readonly members: number;
  readonly timeMs: number;
}

export const DEFAULT_LIMITS: Limits = {
  sourceBytes: 100e9,
  expansion: 500,
  recordBytes: 16e6,
  records: null,
  rowsPerRecord: 5_000_000,
  valuesPerRecord: 10_000_000,
  depth: 128,
  fields: 10_000,
  members: 10_000,
  timeMs: 6 * 3_600_000,
};

/** The highest defaults of any release. What has loaded under them must always rebuild and reload. */
export const HIGHEST_DEFAULT_LIMITS: Limits = { ...DEFAULT_LIMITS, recordBytes: 64e6, valuesPerRecord: Infinity };
