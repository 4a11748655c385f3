// Opens a zip of data files, and presents its members as input files.
import type { Contract, Limits } from "#contract";
import type { InputFile } from "../conversion.ts";
import { checkPayloadSize, readPayload } from "../input/payload.ts";
import { withSpooled } from "../input/spool.ts";
import { Zip } from "../input/zip.ts";
import { type ChosenMember, chooseMembers, type MemberRules } from "./choose-members.ts";

/** Below this, any payload is converted in a moment. */
const SUSPECT_FROM_BYTES = 2_000_000;

export interface ZipContents {
  /** In the order in which they are read. Each one's `name` is that of the zip, a slash and its own. */
  readonly members: readonly (InputFile & { readonly member: string })[];
  readonly leftOut: readonly string[];
}

/** Copies the zip to `scratch`, where it stays until `use` ends. Throws a `FileError` if it cannot be loaded. */
export function withZipMembers<T>(
  file: InputFile,
  contract: MemberRules & Pick<Contract, "limits">,
  scratch: string,
  use: (contents: ZipContents) => Promise<T>,
): Promise<T> {
  const { limits } = contract;
  return withSpooled(readPayload(file, limits, false), scratch, async (ranges) => {
    const zip = await Zip.open(ranges, limits);
    const { chosen, leftOut } = chooseMembers(contract, file.name, zip.entries);
    zip.admit(chosen.map(({ entry }) => entry));
    const meter = new PayloadMeter(limits, async () => {
      for (const member of members) for await (const _ of readPayload(member, limits));
    });
    const members: ZipContents["members"] = chosen.map((one) => ({
      name: `${file.name}/${one.entry.name}`,
      member: one.entry.name,
      table: one.table,
      open: async () => ({ bytes: zip.read(one.entry), size: one.entry.size }),
      sharedSize: { check: (size) => meter.check(one, size), checkAhead: () => meter.checkAhead() },
    }));
    return use({ members, leftOut });
  });
}

/**
 * Applies the size limits to all the members' payloads together. The zip's directory cannot tell those of members that
 * are compressed themselves, such as workbooks, and each of many small bombs would be within the limits alone.
 */
class PayloadMeter {
  readonly #limits: Limits;
  readonly #sizes = new Map<ChosenMember, number>();
  #size = 0;
  #storedSize = 0;
  #readAhead: (() => Promise<void>) | null;

  /** `readAhead` decompresses every member with no other work, which finds a bomb far sooner than converting it. */
  constructor(limits: Limits, readAhead: () => Promise<void>) {
    this.#limits = limits;
    this.#readAhead = readAhead;
  }

  /** Takes the size of a member's payload so far. Bytes that are read again count once. */
  check(member: ChosenMember, size: number): void {
    const known = this.#sizes.get(member);
    if (known === undefined) this.#storedSize += member.entry.storedSize;
    else if (size <= known) return;
    this.#sizes.set(member, size);
    this.#size += size - (known ?? 0);
    checkPayloadSize(this.#size, this.#storedSize, this.#limits);
  }

  async checkAhead(): Promise<void> {
    if (this.#size < Math.max(SUSPECT_FROM_BYTES, this.#storedSize * this.#limits.expansion)) return;
    const readAhead = this.#readAhead;
    this.#readAhead = null;
    await readAhead?.();
  }
}
