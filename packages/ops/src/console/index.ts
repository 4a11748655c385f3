/** What the web console needs and a terminal does not: pages, charts, and listings that are cached between requests. */
export { type Activity, type ActivityPeriod, type ActivityRange, RANGES } from "./activity.ts";
export { type DiffLine, readRevisions, type Revision } from "./contract-history.ts";
export type { PartialStatus } from "./dataset-view.ts";
export { type Diagnosis, diagnose, readQuarantineRecord } from "./diagnosis.ts";
export { type Dated, ListingCache, type PublishedTables } from "./listing-cache.ts";
export type { LoadRow } from "./load-page.ts";
export * from "./pages.ts";
