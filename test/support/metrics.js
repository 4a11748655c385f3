/** Reads a `/metrics` response into an object of samples, keyed by name and labels in Prometheus's text format. */
export async function readSamples(response) {
  const lines = (await (await response).text()).split("\n").filter((line) => /^\w/.test(line));
  const pairs = lines.map((line) => /^(.*) (\S+)$/.exec(line).slice(1));
  return Object.fromEntries(pairs.map(([series, value]) => [series, value === "+Inf" ? Infinity : Number(value)]));
}
