// The public types in `api/` are written out, so that they stand alone. This file fails to compile when one of them has
// a key more or less than the implementation, and the error names that key. To mend it, edit the file in `api/`.
// That the results' values have the public types is checked where `methods.ts` returns them.
import type { ConfigInput } from "#contract/parse";
import type { LoadResult } from "#load";
import type { DeadLetterSummary } from "#ops/dlq";
import type { DatasetStatus } from "#ops/status";
import type { PublishedTable } from "#publish";
import type { Config } from "./api/config.ts";
import type * as results from "./api/results.ts";

/** The keys at every depth, such as `datasets.archive.to`. */
type Paths<T> = T extends readonly (infer Item)[]
  ? Paths<Item>
  : T extends object
    ? { [Key in keyof T & string]: Key | `${Key}.${Paths<T[Key]>}` }[keyof T & string]
    : never;

type Difference<A, B> = Exclude<Paths<A>, Paths<B>> | Exclude<Paths<B>, Paths<A>>;
type None<Keys extends never> = Keys;

export type InStep = [
  None<Difference<Config, ConfigInput>>,
  None<Difference<results.FileResult, LoadResult>>,
  None<Difference<results.PublishedTable, PublishedTable>>,
  None<Difference<results.DeadLetter, DeadLetterSummary>>,
  None<Difference<results.DatasetStatus, DatasetStatus>>,
];
