import { type Receiver, UsageError } from "#contract";
import type { Abortable } from "#store";

/** Without a test, it is no failure that this process cannot send, since most roles need not. */
export async function checkReceiver(
  receiver: Receiver,
  { sendTest, signal }: Abortable & { readonly sendTest?: boolean | undefined },
): Promise<string | { skipped: string }> {
  const { name } = receiver;
  if (sendTest) {
    const failure = await (await import("#notify")).sendTest(receiver, { signal });
    if (failure) throw new UsageError(`${name} did not accept a test. ${failure.message}`);
    return `${name} accepted a test.`;
  }
  try {
    receiver.resolve();
    return `${name} is configured. To send it a test, add --send-test.`;
  } catch (error) {
    return { skipped: `This process cannot send to ${name}. ${(error as Error).message}` };
  }
}
