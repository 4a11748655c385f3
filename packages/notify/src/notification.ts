/** What receivers are told. It is all names, codes and numbers: nothing here may hold a cell value or a secret. */
import { randomUUID } from "node:crypto";

export interface Trouble {
  readonly code: string;
  /** Tells apart the troubles of one code, such as two missing days. */
  readonly subject?: string | undefined;
  readonly message: string;
}

export interface Payloads {
  readonly dead_letter: {
    /** How many are new, and how many are open in all. */
    readonly count: number;
    readonly open: number;
    readonly by_code: Readonly<Record<string, number>>;
    readonly dead_letters: readonly { id: string; key: string | null; code: string; failed_at: string }[];
  };
  readonly unhealthy: {
    readonly count: number;
    readonly troubles: readonly (Trouble & { readonly new: boolean })[];
  };
  readonly recovered: { readonly unhealthy_since: string };
  readonly drift: {
    readonly count: number;
    readonly fields: readonly { field: string | null; key: string; load: string | null }[];
  };
  readonly published: {
    readonly publication: number;
    /** Whether this replaces all that was told before, so that `added` has every current load. */
    readonly rebuilt: boolean;
    readonly added_count: number;
    readonly removed_count: number;
    readonly added: readonly string[];
    readonly removed: readonly string[];
    readonly tables: readonly { table: string; url: string; version: number; rows: number }[];
  };
  readonly test: { readonly receiver: string };
}

export type Content = { [Type in keyof Payloads]: { type: Type; data: Payloads[Type] } }[keyof Payloads];

/** The body of a webhook. Only a test has no dataset. */
export type Notification = Content & { readonly id: string; readonly dataset: string | null; readonly time: string };

/** What a receiver has yet to hear, and what it will then know. */
export interface News<Told> {
  readonly told: Told;
  readonly contents: readonly Content[];
}

export function createNotification(
  dataset: string | null,
  { type, data }: Content,
  { id = randomUUID().replaceAll("-", ""), time = Date.now() } = {},
): Notification {
  return { id: `msg_${id}`, type, dataset, time: new Date(time).toISOString(), data } as Notification;
}
