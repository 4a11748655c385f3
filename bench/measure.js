import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

const GNU_TIME = process.platform === "darwin" ? "gtime" : "time";

/** Runs a command. Resolves to its CPU seconds on all threads, its elapsed seconds, its peak bytes and its output. */
export async function measure(command, ...args) {
  const started = performance.now();
  const child = spawn(GNU_TIME, ["--format", "\n%U %S %M", command, ...args], { stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const wall = (performance.now() - started) / 1000;
  if (status !== 0)
    throw new Error(`${args.slice(0, 2).join(" ")} failed:\n${stdout.slice(-2000)}${stderr.slice(-2000)}`);
  const [user, system, kibibytes] = stderr.trimEnd().split("\n").at(-1).split(" ").map(Number);
  return { cpu: user + system, wall, memory: 1024 * kibibytes, stdout, stderr };
}

/**
 * Runs the contenders in turn, `runs` times over, so that a slow period of the machine affects all of them equally.
 * Resolves to each one's last result, with medians for its times and memory.
 */
export async function measureInTurns(runs, contenders) {
  const results = contenders.map(() => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, contender] of contenders.entries()) results[index].push(await contender());
  }
  return results.map((list) => {
    const medians = ["cpu", "wall", "memory"].map((key) => [key, median(list.map((result) => result[key]))]);
    return { ...list.at(-1), ...Object.fromEntries(medians) };
  });
}

export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
