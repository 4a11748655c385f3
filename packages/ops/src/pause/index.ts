/** `headrace pause` and `headrace resume`. Each resolves to whether it changed anything. */
import type { Dataset } from "#dataset";

export async function pause({ ledger }: Dataset): Promise<boolean> {
  if ((await ledger.readDecisions()).pausedAt) return false;
  await ledger.decisions.add({ kind: "pause" });
  return true;
}

/** Two operators may have paused the dataset at once, so every pause is undone. */
export async function resume({ ledger }: Dataset): Promise<boolean> {
  const pauses = (await ledger.readDecisions()).inForce("pause");
  await ledger.decisions.undo(pauses);
  return pauses.length > 0;
}
