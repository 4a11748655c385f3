import type { YamlMap } from "../yaml-text.ts";

export interface TypeProposal {
  readonly options: YamlMap & { readonly type: string };
  readonly note?: string;
  /** The options that the column could have, depending on the answer to the question in `note`. */
  readonly choices?: readonly YamlMap[];
}

export function asString(note: string | undefined, choices: readonly YamlMap[] = []): TypeProposal {
  return { options: { type: "string" }, ...(note && { note }), choices };
}
