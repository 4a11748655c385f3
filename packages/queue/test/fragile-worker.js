// A worker process that the job "poison" kills, as the kernel would for its memory. It prints each job that it finishes.
import { setTimeout as sleep } from "node:timers/promises";
import { Queues, work } from "#queue";

const emit = () => {};
const queues = await Queues.open(JSON.parse(process.argv[2]), emit, { waitOutOutages: true });
let holding = 0;

async function handle({ job }) {
  holding++;
  const { stalledCounter } = await queues.jobs.getJob(`j${job.id}`);
  // The first time round, every job is in hand when the process dies.
  while (stalledCounter === 0 && (job.id !== "poison" || holding < 3)) await sleep(5);
  if (job.id === "poison") process.kill(process.pid, "SIGKILL");
  console.log(job.id);
  return { status: "loaded" };
}

const { signal } = new AbortController();
await work(queues, { handle, concurrency: 4, emit, signal, graceMs: 1000, untilEmpty: true });
queues.close();
