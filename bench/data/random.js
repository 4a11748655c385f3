/** A seeded xorshift generator, so that every machine measures the same bytes. */
export function seededRandom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  const below = (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * limit);
  };
  const pick = (choices) => choices[below(choices.length)];
  const digits = (limit, width) => String(below(limit)).padStart(width, "0");
  const shuffle = (items) =>
    items
      .map((item) => [below(2 ** 30), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item);
  return { below, pick, digits, shuffle };
}

/** The data starts in April, so that no local time falls on a European daylight-saving change. */
export const START = Date.UTC(2026, 3, 1);

export const isoSeconds = (millis) => `${new Date(millis).toISOString().slice(0, 19)}Z`;

export const money = (cents) => (cents / 100).toFixed(2);

export const quoted = (cell) => `"${String(cell).replaceAll('"', '""')}"`;
