import { plural } from "./format.ts";

const MAX_OF_A_KIND = 3;
const NOUNS: Readonly<Record<string, string>> = { missing_period: "missing day", unusual_volume: "unusual file" };

/** The troubles' messages. A feed that has stopped has one for each day, so only the first few of those are given. */
export function summarizeTroubles(troubles: readonly { readonly code: string; readonly message: string }[]): string[] {
  return [...Map.groupBy(troubles, ({ code }) => code)].flatMap(([code, own]) => {
    const messages = own.map(({ message }) => message);
    if (!NOUNS[code] || own.length <= MAX_OF_A_KIND + 1) return messages;
    return [...messages.slice(0, MAX_OF_A_KIND), `There are ${plural(own.length, NOUNS[code])} in all.`];
  });
}
