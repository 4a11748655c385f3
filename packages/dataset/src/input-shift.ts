/**
 * An input has shifted when it points at a folder above or below the one that was loaded, while the files stay where
 * they were. Every key then changes, so no later delivery replaces an earlier one. An input that moves together with its
 * files keeps its keys, and may go anywhere. Nothing here writes, and the input is only listed.
 */
import { posix } from "node:path";
import { isS3Location } from "#contract";
import type { Receipt } from "#ledger";
import type { Abortable } from "#store";
import type { Dataset } from "./dataset.ts";

/** How many loads are looked for in a new input. The newest are the likeliest to be there still. */
const SAMPLE_SIZE = 20;

/** Null unless the input has shifted since the contract's version last used it. */
export async function whyInputIsShifted(dataset: Dataset, options?: Abortable): Promise<string | null> {
  const { name, contract, input } = dataset;
  const former = await findFormerInput(dataset, contract.version, options);
  if (!former) return null;
  return (
    `The input of ${name} was ${former}, and is now ${input.location}. That changes every file's key, so a correction ` +
    "would no longer replace its file. Set `input` back, and choose files with `include`. To start afresh from the new " +
    `input, use another dataset, or set \`version: ${contract.version + 1}\`, run and promote.`
  );
}

/** The location that a version's keys are relative to, if the input has shifted from it. Usually this is one listing. */
export async function findFormerInput(
  dataset: Dataset,
  version: number,
  options?: Abortable,
): Promise<string | undefined> {
  const { inputs } = dataset.ledger.contracts;
  const { location } = dataset.input;
  if (await inputs.isLatest(version, location, options)) return undefined;
  const recorded = (await inputs.read(version, options)).flatMap(({ input, output }) => [
    input,
    movedAlong(input, output, dataset.ledger.store.location),
  ]);
  // A location that a nested one has followed no longer holds the keys, so going back to it is a shift too.
  const locations = recorded.filter((old, index) => !recorded.slice(index).some((later) => areNested(old, later)));
  if (locations.includes(location)) return undefined;

  const receipts = await readNewestLoads(dataset, version, options);
  if (receipts.length === 0) return undefined;
  // A store may have loads from before locations were recorded.
  if (locations.length === 0) locations.push(...receipts.flatMap(inputOf).slice(0, 1));
  if (locations.includes(location)) return undefined;
  const keys = receipts.flatMap(({ source }) => source.files.map(({ key }) => key));
  return compareWithListing(dataset, locations, keys, options);
}

/** Looks for loaded files in the input, under their own keys and under the keys that a shift would give them. */
async function compareWithListing(
  { input }: Dataset,
  locations: readonly string[],
  keys: readonly string[],
  options?: Abortable,
): Promise<string | undefined> {
  const shifts = keys.flatMap((key) => shiftsOf(key, locations, input.location));
  const wanted = new Set([...keys, ...shifts.map(({ newKey }) => newKey)]);
  const listed = new Set<string>();
  for await (const { key } of input.listVersions("", options)) if (wanted.has(key)) listed.add(key);
  const seen = shifts.filter(({ newKey }) => listed.has(newKey));

  // A nested location is a shift unless the files evidently came along. Any other is one only if they evidently did not.
  const nested = locations.findLast((old) => areNested(old, input.location));
  if (nested === undefined) return seen.find(({ key }) => !listed.has(key))?.former;
  return seen.length === 0 && keys.some((key) => listed.has(key)) ? undefined : nested;
}

interface Shift {
  readonly key: string;
  readonly newKey: string;
  /** The input under which `newKey` would be `key` again. */
  readonly former: string;
}

/** Pointing up puts the old location's last folders before a key. Pointing down takes the new one's off its start. */
function shiftsOf(key: string, oldLocations: readonly string[], location: string): Shift[] {
  const up = oldLocations
    .flatMap(lastFolders)
    .map((folders) => ({ key, newKey: `${folders}/${key}`, former: `${location}/${folders}` }));
  const down = lastFolders(location)
    .filter((folders) => key.startsWith(`${folders}/`))
    .map((folders) => ({ key, newKey: key.slice(folders.length + 1), former: location.slice(0, -folders.length - 1) }));
  return [...up, ...down];
}

/** `/a/b/c` gives `a/b/c`, `b/c` and `c`. */
function lastFolders(location: string): string[] {
  const names = location.split("/").slice(isS3Location(location) ? 3 : 1);
  return names.map((_, index) => names.slice(index).join("/"));
}

function areNested(a: string, b: string): boolean {
  return a.startsWith(`${b}/`) || b.startsWith(`${a}/`);
}

/** Where a folder of a project is now, if it has moved with the project's output. */
function movedAlong(input: string, oldOutput: string, output: string): string {
  if ([input, oldOutput, output].some(isS3Location)) return input;
  return posix.resolve(output, posix.relative(oldOutput, input));
}

/** Newest first. */
async function readNewestLoads({ ledger }: Dataset, version: number, options?: Abortable): Promise<Receipt[]> {
  const records = (await ledger.index.read({ signal: options?.signal })).version(version);
  const loadedAt = records.receipts.number("loadedAt");
  const rows = records.receipts.rows().sort((a, b) => loadedAt(b) - loadedAt(a));
  const newest = rows
    .values()
    .map(records.entry)
    .filter(({ outcome }) => outcome === "loaded")
    .take(SAMPLE_SIZE);
  return Promise.all(newest.map((entry) => ledger.receipts.read(entry, options)));
}

/** The input from which a source was loaded, which is its URL less its key. */
function inputOf({ source, manifest }: Receipt): string[] {
  const [url, end] = [manifest.sources[0]!.url, `/${source.files[0]!.key}`];
  return url.endsWith(end) ? [url.slice(0, -end.length)] : [];
}
