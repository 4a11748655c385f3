import { compareKeys } from "#store";

/**
 * Gives a dataset a bucket in memory as its input, with one empty version of each key. `requests` counts pages as S3
 * would. Once `versionsLeft` versions have been listed, a listing fails, as if its process had been killed.
 */
export function withMemoryInput(dataset, keys) {
  const versions = keys.sort(compareKeys).map((key) => ({ key, id: "1", size: 0, modifiedAt: 1000, order: 1e6 }));
  const input = {
    kind: "s3",
    requests: 0,
    versionsLeft: Infinity,
    url: (key) => `s3://lake/${key}`,
    aside: () => null,
    async *listVersions(prefix, { after = "", through } = {}) {
      const range = versions.filter(({ key }) => key.startsWith(prefix) && key > after && !(key > through));
      input.requests++;
      for (const [index, version] of range.entries()) {
        if (index > 0 && index % 1000 === 0) input.requests++;
        if (--input.versionsLeft < 0) throw new Error("killed");
        yield version;
      }
    },
  };
  return { ...dataset, input };
}
