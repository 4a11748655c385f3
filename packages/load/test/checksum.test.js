import { expect, it } from "vitest";
import { check } from "#ops/check";
import { checksumSuite, signed } from "./checksum-suite.js";
import { csv, freshFolder, Lake } from "./lake.js";

checksumSuite((settings) => Lake.at(freshFolder(), settings));

it("has check verify the checksums that there are, and list none as a file", async () => {
  const lake = await Lake.at(freshFolder(), { checksum: "{key}.sha256", contract: { format: "csv" } });
  const files = { ...signed("x/a.csv", csv("a")), ...signed("b.csv", csv("b")), "b.csv": csv("x"), "c.csv": csv("c") };
  await lake.deliver(files);
  const { settings } = await lake.open();
  const paths = Object.keys(files).map((key) => lake.input.url(key));
  const checked = check(paths, settings.contractFile, { signal: new AbortController().signal, settings });
  const outcomes = await Array.fromAsync(checked, ({ result }) => result.error?.code ?? result.status);
  expect(outcomes).toEqual(["valid", "bad_checksum", "valid"]);
});
