// Drafts from zips. Their members are drafted like any other samples, either as the parts of one table or as a batch.
import { basename } from "node:path";
import { DEFAULT_LIMITS, type Format, formatOf, isZipName, withoutCompression } from "#contract";
import { FileError, withZipMembers, type ZipContents } from "#convert/sampling";
import { datasetNameFor, uniqueName } from "./names.ts";
import { describeSamples, type DraftPlan } from "./plan/plan.ts";
import type { DraftSetting } from "./plan/settings.ts";
import { asDraftError, DraftError, keyOf, makeScratch, type Sample } from "./sample.ts";
import { type PlannedDraft, verifyPlan } from "./verify.ts";
import { shortList } from "./yaml-text.ts";

type DraftFiles = (samples: readonly Sample[], dataset: string) => Promise<PlannedDraft>;

/** The members that fill one table, and a pattern for their names. */
interface MemberGroup {
  readonly pattern: string;
  readonly members: readonly Sample[];
}

/** Members with more names than this are taken for parts. */
const MAX_TABLES = 30;
/** Members that share more than this fraction of their columns are parts of one table. */
const MIN_SHARED_COLUMNS = 0.75;
const KNOWN_FORMATS: Format[] = ["csv", "json", "ndjson", "xlsx", "parquet"];

export async function draftFromZips(
  samples: readonly Sample[],
  dataset: string,
  draftFiles: DraftFiles,
): Promise<PlannedDraft> {
  const { plans, leftOut } = await withMembers(samples, async (members, leftOut) => {
    const groups = await groupMembers(members, draftFiles);
    if (groups.length === 1) return { leftOut, plans: [await draftFiles(members, dataset)] };
    return { leftOut, plans: await draftBatch(groups, samples, draftFiles) };
  });
  const records = plans.reduce((sum, { counts }) => sum + counts.loaded, 0);
  const plan: DraftPlan = {
    dataset,
    heading: [describeSamples(samples, records)],
    warnings: [...new Set(plans.flatMap(({ plan }) => plan.warnings))],
    settings: [
      { key: "zip", value: true, note: leftOut.length > 0 ? `not read: ${shortList([...new Set(leftOut)])}` : "" },
      ...joinSettings(plans.flatMap(({ plan }) => plan.settings)),
    ],
    tables: plans.flatMap(({ plan }) => plan.tables),
  };
  const draft = await verifyPlan(plan, samples);
  if (draft.counts.loaded === records) return draft;
  const cause = `A draft would load ${draft.counts.loaded} records, but its members hold ${records}.`;
  throw new DraftError(
    { name: shortList(samples.map(({ name }) => name)) },
    `${cause} Unpack it, and draft from each kind of member separately.`,
  );
}

/** Puts each zip's members in its place. They keep its key, since that is what `path` must match. */
async function withMembers<T>(
  samples: readonly Sample[],
  use: (members: Sample[], leftOut: string[]) => Promise<T>,
): Promise<T> {
  await using scratch = await makeScratch();
  const [members, leftOut]: [Sample[], string[]] = [[], []];
  async function openFrom(index: number): Promise<T> {
    const sample = samples[index];
    if (!sample) return use(members, leftOut);
    if (!isZipName(sample.name)) {
      members.push(sample);
      return openFrom(index + 1);
    }
    function open(formats: Format[]): Promise<T> {
      const rules = { zip: { members: null }, formats, tables: [], allowEmpty: false, limits: DEFAULT_LIMITS };
      return withZipMembers(sample!, rules, scratch.path, (contents) => {
        const own = preferText(contents);
        members.push(...own.members.map((member) => ({ ...member, key: keyOf(sample!) })));
        leftOut.push(...own.leftOut);
        return openFrom(index + 1);
      });
    }
    // Under a single format, a lone member is read whatever its suffix.
    return open(KNOWN_FORMATS)
      .catch((error: unknown) => {
        if (error instanceof FileError && error.code === "bad_members") return open(["csv"]);
        throw error;
      })
      .catch((error: unknown) => {
        throw asDraftError(sample, error);
      });
  }
  return await openFrom(0);
}

/** A workbook beside text files is likely to be the same table again. */
function preferText({ members, leftOut }: ZipContents): ZipContents {
  const { text, other = [] } = Object.groupBy(members, ({ name }) =>
    formatOf({ formats: [] }, name) ? "text" : "other",
  );
  return text ? { members: text, leftOut: [...leftOut, ...other.map(({ member }) => member)] } : { members, leftOut };
}

/** Members belong together if their names differ only in their figures, or if they have nearly the same columns. */
async function groupMembers(members: readonly Sample[], draftFiles: DraftFiles): Promise<MemberGroup[]> {
  const byName = Map.groupBy(members, ({ name }) =>
    withoutCompression(basename(name)).replace(/[\d{}*](?:[-_.]?[\d{}*])*/g, "*"),
  );
  if (byName.size === 1 || byName.size > MAX_TABLES) return [{ pattern: "*", members }];
  const groups: { pattern: string; members: Sample[]; columns: Set<string> }[] = [];
  for (const [pattern, named] of byName) {
    const { plan } = await draftFiles(named, "t");
    const columns = new Set(plan.tables[0]!.columns.filter(({ keys }) => keys.length > 0).map(({ name }) => name));
    const isAlike = (other: Set<string>): boolean =>
      columns.intersection(other).size > MIN_SHARED_COLUMNS * Math.max(columns.size, other.size);
    const group = groups.find((other) => isAlike(other.columns));
    if (!group) groups.push({ pattern, members: named, columns });
    else
      Object.assign(group, { pattern: patternForBoth(group.pattern, pattern), members: [...group.members, ...named] });
  }
  return groups;
}

/** Keeps the start and the end that two patterns share. */
function patternForBoth(a: string, b: string): string {
  const isShared = (index: number): boolean => a.at(index) === b.at(index) && a.at(index) !== "*";
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && isShared(start)) start++;
  while (start + end < shorter && isShared(-1 - end)) end++;
  return `${a.slice(0, start)}*${a.slice(a.length - end)}`;
}

/** Gives each group a table that has its `file`. It is optional if one of the samples lacks it. */
async function draftBatch(
  groups: readonly MemberGroup[],
  samples: readonly Sample[],
  draftFiles: DraftFiles,
): Promise<PlannedDraft[]> {
  const loose = samples.find(({ name }) => !isZipName(name));
  if (loose) throw new DraftError(loose, "It is not a zip, and the other samples hold a table in each member.");
  const drafts: PlannedDraft[] = [];
  for (const { pattern, members } of groups) {
    const taken = drafts.flatMap(({ tables }) => tables.map(({ name }) => name));
    const name = uniqueName(datasetNameFor(members.map(({ name }) => basename(name))), (one) => taken.includes(one));
    const draft = await draftFiles(members, name);
    const [own, ...nested] = draft.plan.tables;
    const isInAll = samples.every((zip) => members.some(({ name }) => name.startsWith(`${zip.name}/`)));
    const nesting = { file: pattern, ...(!isInAll && { optional: true }) };
    drafts.push({ ...draft, plan: { ...draft.plan, tables: [{ ...own!, nesting }, ...nested] } });
  }
  const [first] = groups;
  if (new Set(groups.map(({ pattern }) => pattern)).size === groups.length) return drafts;
  throw new DraftError(first!.members[0]!, "The members' names do not tell their tables apart. Draft them separately.");
}

/** A setting applies to every member, so one on which they disagree is left to a load to detect. */
function joinSettings(settings: readonly DraftSetting[]): DraftSetting[] {
  const byKey = Map.groupBy(settings, ({ section, key }) => `${section}.${key}`);
  const agree = (same: DraftSetting[]): boolean => new Set(same.map(({ value }) => JSON.stringify(value))).size === 1;
  return [...byKey.values()].filter(agree).map(([first]) => first!);
}
