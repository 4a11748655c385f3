import { once } from "node:events";
import { type Command, InvalidArgumentError } from "commander";
import { loadConfig, openContext } from "../context.ts";
import { limitHeapGrowth } from "../heap.ts";
import { addQueueCommand, collectValues, DATASET_FLAGS, type QueueFlags } from "../options.ts";
import { stopSignal } from "../process.ts";
import { note, openEventLog, print, printJson } from "../terminal/output.ts";

interface Flags extends QueueFlags {
  port: number;
  host: string;
  allowHost?: string[];
  readOnly?: boolean;
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a whole number up to 65535, or 0 for any free port.");
}

export function consoleCommand(program: Command): void {
  const examples = ["console", "console --port 8080 --read-only", "console --host :: --allow-host ops.example.com"];
  addQueueCommand(program, "console", examples)
    .description("serve the web console; its token is HEADRACE_CONSOLE_TOKEN, or a random one")
    .option("--port <port>", "the port to listen on", parsePort, 4780)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--allow-host <name>", "a host name that clients may use to reach it; may be repeated", collectValues)
    .option("--read-only", "refuse every change")
    .action(action);
}

async function action(flags: Flags): Promise<void> {
  limitHeapGrowth();
  const signal = stopSignal();
  const [{ serveConsole }, emit] = await Promise.all([import("../../../console/src/index.ts"), openEventLog(flags)]);
  const readConfig = (): ReturnType<typeof loadConfig> => loadConfig(flags, DATASET_FLAGS);
  const { link, close } = await serveConsole({
    ...flags,
    token: process.env.HEADRACE_CONSOLE_TOKEN,
    datasets: flags.dataset,
    config: await readConfig(),
    ops: await openContext(flags, emit),
    readConfig,
    signal,
    emit,
  });
  if (flags.json) printJson({ url: link });
  else print(`The console is at ${link}`);
  if (!flags.json && !link.includes("#")) note("It asks for the token in HEADRACE_CONSOLE_TOKEN.");
  if (!signal.aborted) await once(signal, "abort");
  await close();
}
