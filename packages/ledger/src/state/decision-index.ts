import type { DecisionRecord, DismissalCode, ReloadSummary, Withdrawal } from "../records/decisions.ts";
import type { LoadRef } from "../records/layout.ts";
import type { ReceiptEntry } from "../records/receipts.ts";
import type { Source } from "../records/source.ts";

type DecisionOfKind<Kind> = Extract<DecisionRecord, { readonly kind: Kind }>;

/** A reload that has replaced a load, with the number of the decision that holds its whole manifest. */
export interface Replacement extends ReloadSummary {
  readonly decision: number;
}

/** A receipt can be passed as one. */
type SourceAndLoad = Pick<ReceiptEntry, "load"> & Partial<Pick<ReceiptEntry, "sourceId" | "outcome">>;

/** What the operators' decisions mean, at one moment. Every question about a decision is answered here. */
export class DecisionIndex {
  /** Every decision, undone or not, oldest first. */
  readonly log: readonly DecisionRecord[];
  readonly #inForce: readonly DecisionRecord[];
  readonly #byKind: ReadonlyMap<DecisionRecord["kind"], DecisionRecord[]>;
  readonly #ignored: ReadonlySet<string>;
  readonly #discarded: ReadonlySet<string>;
  readonly #ignoredFailures: ReadonlyMap<string, readonly Source[]>;
  /** These two hold both load hashes and source ids, which differ in length and so cannot collide. */
  readonly #retracted: ReadonlySet<string>;
  readonly #erased: ReadonlySet<string>;
  readonly #reloadsByOriginal: ReadonlyMap<string, readonly DecisionOfKind<"reload">[]>;
  readonly #originalByReplacement: ReadonlyMap<string, string>;
  readonly #dismissals = new Map<string, DecisionOfKind<"dismiss">>();

  constructor(log: readonly DecisionRecord[]) {
    const undone = new Set(log.flatMap((record) => (record.kind === "undo" ? record.decision : [])));
    const named = ({ loads, sources }: Withdrawal): string[] => [...loads, ...sources];
    this.log = log;
    // An erasure has deleted data, so it cannot be undone.
    this.#inForce = log.filter(({ kind, number }) => kind === "erase" || (kind !== "undo" && !undone.has(number)));
    this.#byKind = Map.groupBy(this.#inForce, ({ kind }) => kind);
    this.#ignored = new Set(this.inForce("ignore").flatMap(({ sources }) => sources));
    this.#discarded = new Set(this.inForce("ignore").flatMap(({ loaded = [] }) => loaded));
    this.#ignoredFailures = Map.groupBy(
      this.inForce("ignore").flatMap(({ failed = [] }) => failed),
      ({ key }) => key,
    );
    this.#retracted = new Set(this.inForce("retract").flatMap(named));
    this.#erased = new Set(this.inForce("erase").flatMap(named));
    this.#reloadsByOriginal = Map.groupBy(this.inForce("reload"), ({ load }) => load);
    this.#originalByReplacement = new Map(this.inForce("reload").map(({ load, replacement }) => [replacement, load]));
    for (const dismissal of this.inForce("dismiss"))
      for (const subject of dismissal.subjects) this.#dismissals.set(`${dismissal.code} ${subject}`, dismissal);
  }

  /** The decisions of one kind that have not been undone, oldest first. */
  inForce<Kind extends DecisionRecord["kind"]>(kind: Kind): readonly DecisionOfKind<Kind>[] {
    return (this.#byKind.get(kind) ?? []) as DecisionOfKind<Kind>[];
  }

  /** The decisions as they stood at an ISO time. */
  asOf(time: string): DecisionIndex {
    return new DecisionIndex(this.log.filter(({ decided_at }) => decided_at <= time));
  }

  /** The decisions in force that name a source or, if it has one, its load in `version`. */
  about(sourceId: string, ref?: LoadRef): DecisionRecord[] {
    return this.#inForce.filter((record) => {
      if (record.kind === "reload") return record.load === ref?.load && record.version === ref.version;
      const namesLoad = "loads" in record && ref !== undefined && record.loads.includes(ref.load);
      return namesLoad || ("sources" in record && record.sources.includes(sourceId));
    });
  }

  /** When the dataset was paused, or null if it is not. */
  get pausedAt(): string | null {
    return this.inForce("pause")[0]?.decided_at ?? null;
  }

  get promotedVersion(): number | undefined {
    return this.inForce("promote").at(-1)?.version;
  }

  dismissalOf(code: DismissalCode, subject: string): DecisionOfKind<"dismiss"> | undefined {
    return this.#dismissals.get(`${code} ${subject}`);
  }

  isIgnored(sourceId: string): boolean {
    return this.#ignored.has(sourceId);
  }

  get hasDiscarded(): boolean {
    return this.#discarded.size > 0;
  }

  /** Whether a source was ignored after it had loaded as a conflict. Its rows then never count, whatever else changes. */
  isDiscarded(sourceId: string): boolean {
    return this.#discarded.has(sourceId);
  }

  /** Whether a source that has no receipt is never to be loaded. */
  isGivenUp(sourceId: string): boolean {
    return this.isIgnored(sourceId) || this.isErased(sourceId);
  }

  /** The ignored sources of a key whose jobs failed, and which have no other record. */
  ignoredFailures(key: string): readonly Source[] {
    return this.#ignoredFailures.get(key) ?? [];
  }

  /** Whether an erasure names this load hash or source id. */
  isErased(name: string): boolean {
    return this.#erased.has(this.originalOf(name));
  }

  /** The load hashes and source ids by which decisions keep a receipt from counting. */
  get excludedNames(): string[] {
    return [...this.#retracted, ...this.#erased, ...this.#discarded];
  }

  /** How a delivery was withdrawn, or null if it was not. An erasure outranks a retraction. */
  withdrawalOf({ outcome, load, sourceId = load }: SourceAndLoad): "erased" | "retracted" | null {
    if (outcome === "erased" || this.isErased(load) || this.isErased(sourceId)) return "erased";
    return this.#retracted.has(load) || this.#retracted.has(sourceId) ? "retracted" : null;
  }

  /** The reload that has replaced a load, if one has. `load` is the original, which receipts name. */
  replacementFor({ version, load }: LoadRef): Replacement | undefined {
    const reload = this.#reloadsByOriginal.get(load)?.findLast((each) => each.version === version);
    return reload && { ...reload.manifest, decision: reload.number };
  }

  /** The hashes of all the reloads of an original load, in any version. */
  reloadsOf(original: string): string[] {
    return this.#reloadsByOriginal.get(original)?.map(({ replacement }) => replacement) ?? [];
  }

  /** For a reload's hash, the original load that receipts name. Any other hash is returned as it is. */
  originalOf(load: string): string {
    return this.#originalByReplacement.get(load) ?? load;
  }
}
