import { hash } from "node:crypto";

/** Returns a stream of random choices that depends only on the seed and the name, and not on any process's timing. */
export function seededRandom(seed, name) {
  let drawn = 0;
  const below = (limit) => hash("sha256", `${seed} ${name} ${drawn++}`, "buffer").readUInt32BE() % limit;
  return {
    below,
    between: (min, max) => min + below(max - min + 1),
    pick: (choices) => choices[below(choices.length)],
    shuffled: (items) =>
      items
        .map((item) => [below(2 ** 32), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
