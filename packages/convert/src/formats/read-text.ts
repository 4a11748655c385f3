import { feedInSegments } from "../segments/cutter.ts";
import { TextFeeder } from "./feeder.ts";
import type { ReadContext } from "./format.ts";
import { type TextContext, type TextScanner, TextWindow } from "./text.ts";

type CreateScanner = (context: TextContext) => TextScanner;

/** Streams a file through a scanner, as text in the contract's encoding. */
export async function readText(
  context: ReadContext,
  Scanner: new (context: TextContext) => TextScanner,
): Promise<void> {
  const feeder = createFeeder(context, (textContext) => new Scanner(textContext));
  const text = feeder.decoder.decode(context.payload);
  try {
    if (context.segmenting) await feedInSegments(text, feeder, context.segmenting);
    else for await (const chunk of text) await feeder.push(chunk);
    await feeder.finish();
  } finally {
    await feeder.scanner.close?.();
  }
}

/** Like `readText`, but it reads in sequence, and pauses after each chunk of the file. */
export async function* scanText(context: ReadContext, createScanner: CreateScanner): AsyncGenerator<void, void> {
  const feeder = createFeeder(context, createScanner);
  try {
    for await (const chunk of feeder.decoder.decode(context.payload)) yield await feeder.push(chunk);
    await feeder.finish();
  } finally {
    await feeder.scanner.close?.();
  }
}

function createFeeder(context: ReadContext, createScanner: CreateScanner): TextFeeder {
  const textContext = { ...context, window: new TextWindow() };
  return new TextFeeder(textContext, createScanner(textContext));
}
