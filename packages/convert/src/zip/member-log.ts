// Notes what a pass must tell later about the members of a zip, since a line number means nothing without its member.
import type { AuditedMember, FileLayout, FormatLayout } from "../conversion.ts";

export class MemberLog {
  /** The members that have rows in the audit. */
  readonly audited: AuditedMember[] = [];
  /** A zip may have thousands of members, so those that are written alike share an entry. */
  readonly #layouts = new Map<string, FileLayout & { readonly members: string[] }>();

  get layouts(): FileLayout[] {
    return [...this.#layouts.values()];
  }

  /** `auditRows` counts the rows of this member and of all those before it. */
  noteAuditRows(name: string, auditRows: number): void {
    if (auditRows > (this.audited.at(-1)?.end ?? 0)) this.audited.push({ name, end: auditRows });
  }

  /** Only a member with bad records needs its layout kept. Where its header lies makes no difference to those. */
  noteLayout(name: string, tables: readonly string[], layout: FormatLayout | null): void {
    const key = JSON.stringify([tables, { ...layout, headerLine: null }]);
    if (!this.#layouts.has(key)) this.#layouts.set(key, { tables, layout, members: [] });
    this.#layouts.get(key)!.members.push(name);
  }
}
