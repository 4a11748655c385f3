// The constants that the kernel shares with its TypeScript host. Both compilers inline them as literals.

export const enum Byte {
  Tab = 0x09,
  Lf = 0x0a,
  Cr = 0x0d,
  Space = 0x20,
  Quote = 0x22,
  OpenParenthesis = 0x28,
  CloseParenthesis = 0x29,
  Plus = 0x2b,
  Comma = 0x2c,
  Minus = 0x2d,
  Dot = 0x2e,
  Slash = 0x2f,
  Zero = 0x30,
  Nine = 0x39,
  Colon = 0x3a,
  Equals = 0x3d,
  CapitalI = 0x49,
  CapitalN = 0x4e,
  OpenArray = 0x5b,
  Backslash = 0x5c,
  CloseArray = 0x5d,
  A = 0x61,
  B = 0x62,
  E = 0x65,
  F = 0x66,
  N = 0x6e,
  R = 0x72,
  T = 0x74,
  U = 0x75,
  V = 0x76,
  Z = 0x7a,
  OpenObject = 0x7b,
  CloseObject = 0x7d,
  /** Setting this bit makes an ASCII letter lower case. The letters above are lower case unless they say otherwise. */
  Lower = 1 << 5,
}

/** Where a value came from. The first three are text, and the rest are other JSON values as their source text. */
export const enum Origin {
  Cell,
  QuotedCell,
  JsonString,
  JsonNumber,
  JsonBoolean,
  /** An object or an array, or any JSON value if the column's type is json. */
  JsonSource,
}

/** How the kernel parses a column's values. It passes any value that it cannot parse to the column's converter. */
export const enum ParserKind {
  Text,
  /** A string with a `case`, a `pattern`, a length or a list of values. */
  RuledText,
  Exact,
  Double,
  Date,
  Timestamp,
  /** Always passed to the converter, and cached: booleans, and columns with a rule that the kernel lacks. */
  Host,
}

/** A column's options, as bits. */
export const enum ColumnFlag {
  TrimsCells = 1,
  TrimsQuoted = 2,
  /** A missing value becomes null, and no rule applies to it. */
  Nullable = 4,
  EmptyCellIsNull = 8,
  EmptyStringIsNull = 16,
  /** The column can come from more than one source field. */
  Aliased = 32,
  Json = 64,
  DecimalComma = 128,
  /** A dot before three digits could be a thousands separator. */
  AmbiguousDots = 256,
  Zoned = 512,
  /** A string or json column. */
  Textual = 1024,
  /** A missing value becomes null if the record turns out to be a delete. */
  NullableInDelete = 2048,
  /** Its values are first looked up among the converter's earlier answers. */
  Cached = 4096,
  UpperCase = 8192,
  LowerCase = 16384,
  Cased = UpperCase | LowerCase,
  /** These two are the ways of `negative`. */
  Parentheses = 1 << 16,
  TrailingSign = 1 << 17,
  ExcelText = 1 << 18,
  EmptyQuotedIsNull = 1 << 24,
}

/** The repairs to a value, as bits, in the order in which they are audited. */
export const enum Repair {
  Case = 1,
  Thousands = 2,
  Round = 4,
  Trim = 8,
  ExcelText = 16,
  /** A repair to a whole CSV row, which the kernel logs under any one of its columns. */
  LongRow = 32,
}

/** Why a record is filtered out. These bits lie above the repairs, and are passed around with them. */
export const enum Filter {
  Drop = 64,
  Only = 128,
}

/** The layout of a compiled `pattern`, which has a row for each state. State 0 is a dead end. */
export const enum Automaton {
  Start = 1,
  /** A row has the next state for each byte. */
  RowBytes = 256,
  /** This byte is never in UTF-8, so its place in a row says whether a text may end there. */
  Accepts = 0xff,
}

/** The kinds of `format` of a date or a timestamp. */
export const enum FormatKind {
  Iso,
  Pattern,
  Serial,
  Epoch,
}

/** The kinds of step in a date pattern. Those up to `Fraction` are digits. The kernel reads those up to `Literal`. */
export const enum DatePart {
  Year,
  ShortYear,
  Month,
  Day,
  Hour,
  Minute,
  Second,
  Fraction,
  Offset,
  Zone,
  Literal,
  MonthName,
  Weekday,
  Meridiem,
}

/**
 * The columns of a batch's audit log, which has a row for each repair and each filtered record. Each column has
 * `Capacity` slots of 8 bytes.
 */
export const enum AuditLog {
  Record,
  Line,
  Byte,
  /** The value's text, as it came. */
  Value,
  /** Eight times the column's id, plus the index of the repair's or the filter's bit. */
  Reason,
  /** A filtered record's text, and a byte for each row that is 1 if it has none. */
  Raw,
  RawNulls,
  Columns,
  Capacity = 1 << 16,
}

/** The special values that the functions of host.ts can return. */
export const enum HostAnswer {
  Defer = -1,
  /** From `findChildShape`: the field is unknown, and goes to `_extra`. */
  Keep = -2,
  /** From `convertValue`, as a bit beside the repairs: the value marks its record as a delete. */
  MarksDelete = 256,
  /** From `lookUpOffset`: the local time is ambiguous, does not exist, or has the wrong abbreviation. */
  NoOffset = 1 << 30,
}

/** The kinds of node in the expression of a check. */
export const enum TermKind {
  Constant,
  /** A constant that does not fit in 64 bits. */
  TooLarge,
  Column,
  /** A column of the table that the sum or count around it runs over. */
  NestedColumn,
  Add,
  Subtract,
  Multiply,
  Sum,
  Count,
}

export const enum CompareAs {
  Integer,
  Double,
  Text,
}

/** How one value compares with another, as bits. NaN is unordered with any value. */
export const enum Order {
  Less = 1,
  Equal = 2,
  Greater = 4,
  Unordered = 8,
}
