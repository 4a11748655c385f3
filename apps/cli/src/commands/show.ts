import type { Command } from "commander";
import { openContext } from "../context.ts";
import { addQueueCommand, integerUpTo, type QueueFlags } from "../options.ts";
import { EXIT, printError } from "../process.ts";
import { printDelivery } from "../terminal/details.ts";
import { note, print, printJson, suggest } from "../terminal/output.ts";

interface Flags extends QueueFlags {
  limit: number;
}

export function showCommand(program: Command): void {
  const examples = ["show s3://lake/raw/orders/a.csv", "show a.csv --dataset orders", "show 9f86d081884c --json"];
  addQueueCommand(program, "show", examples)
    .description("show what happened to a file")
    .argument("<name>", "a key, URL, path or batch; or 4 or more digits of a hash or an id")
    .option("--limit <n>", "how many of the newest deliveries to show", integerUpTo(1_000_000), 20)
    .action(action);
}

async function action(name: string, flags: Flags): Promise<void> {
  const [{ show }, { parseHash }, context] = await Promise.all([
    import("#ops/show"),
    import("#ledger"),
    openContext(flags),
  ]);
  let { deliveries, earlier } = await show(context, name, flags);
  if (deliveries.length === 0 && parseHash(name).hash) {
    note("No load has this hash, so every receipt and quarantine record is searched for a file with it.");
    ({ deliveries, earlier } = await show(context, name, { ...flags, deep: true }));
  }
  if (deliveries.length === 0) {
    const inputs = context.datasets.map(({ input }) => input.location).join(", ");
    printError(`Nothing is known of ${name}. Give a hash, or the whole key of a file below ${inputs}.`);
    process.exitCode = EXIT.failure;
  }

  if (earlier > 0) note(`To see the earlier deliveries too, add --limit ${earlier + deliveries.length}.`);
  for (const [index, delivery] of deliveries.entries()) {
    if (flags.json) printJson(delivery);
    else {
      if (index > 0) print();
      printDelivery(delivery);
    }
  }
  const quarantined = deliveries.findLast(({ status }) => status === "quarantined");
  if (quarantined && !flags.json) suggest("For the bad records", `dlq show ${quarantined.id}`, flags);
}
