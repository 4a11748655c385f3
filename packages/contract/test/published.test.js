// Checks what users copy from: the JSON Schemas, the examples, and the YAML in the reference pages.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { Ajv } from "ajv";
import { expect, onTestFinished, test } from "vitest";
import YAML from "yaml";
import { parseContract, readConfig } from "#contract/parse";
import { jsonSchemas } from "../src/json-schemas.ts";

const root = path.join(import.meta.dirname, "../../..");
const read = (file) => readFileSync(path.join(root, file), "utf8");
const readSchema = (kind) => JSON.parse(read(`schemas/${kind}.schema.json`));
const yamlBlocks = (page) => Array.from(read(page).matchAll(/^```yaml\n(.*?)^```/gms), (match) => match[1]);

const ajv = new Ajv({ allowUnionTypes: true });
const validators = { contract: ajv.compile(readSchema("contract")), config: ajv.compile(readSchema("config")) };

function schemaErrors(kind, text) {
  validators[kind](YAML.parse(text, { merge: true }));
  return validators[kind].errors;
}

function propertiesOf(schema) {
  const nested = Object.values(schema).flatMap((value) => (typeof value === "object" ? propertiesOf(value) : []));
  return [...Object.entries(schema.properties ?? {}), ...nested];
}

test("the schemas are current (npm run schemas)", () => {
  for (const [name, text] of Object.entries(jsonSchemas())) expect(read(`schemas/${name}`)).toBe(text);
});

const CONTRACT_PAGES = ["contracts", "columns", "checks", "csv", "json", "fixed-width"].map(
  (name) => `docs/${name}.md`,
);

test.each([
  ["contract", CONTRACT_PAGES],
  ["config", ["docs/configuration.md", "docs/expectations.md", "docs/notifications.md"]],
])("every %s key has a description, and is in the docs", (kind, pages) => {
  const keys = propertiesOf(readSchema(kind));
  const text = pages.map(read).join("\n");
  expect(keys.length).toBeGreaterThan(15);
  expect(keys.filter(([key, { description }]) => !description || !new RegExp(`[\`.]${key}[\`.]`).test(text))).toEqual(
    [],
  );
});

test("the schemas catch a misspelled key", () => {
  expect(schemaErrors("contract", read("examples/contracts/taps.yaml").replace("enum", "enmu"))).not.toBeNull();
  expect(schemaErrors("config", read("examples/headrace.yaml").replace("input:", "inptu:"))).not.toBeNull();
});

test("the examples are valid, and the config names them all", async () => {
  const { datasets } = await readConfig(path.join(root, "examples/headrace.yaml"), {});
  const contracts = readdirSync(path.join(root, "examples/contracts"));
  expect(datasets.map(({ name }) => `${name}.yaml`).sort()).toEqual(contracts.sort());
  expect(schemaErrors("config", read("examples/headrace.yaml"))).toBeNull();
  for (const { contractFile } of datasets) expect(schemaErrors("contract", contractFile.text)).toBeNull();
});

test.each(CONTRACT_PAGES.flatMap(yamlBlocks))("contract %# of the docs is valid", (block) => {
  // Some blocks are excerpts, so add the required keys that they leave out.
  let text = block.startsWith("columns:") ? `tables:\n  t:\n${block.replace(/^(?=.)/gm, "    ")}` : block;
  if (!/^tables:/m.test(text)) text += "tables: { t: { columns: { id: string } } }\n";
  if (!/^dataset:/m.test(text)) text += "dataset: d\nversion: 1\n";
  expect(parseContract(text, "docs").contract.tables).not.toHaveLength(0);
  expect(schemaErrors("contract", text)).toBeNull();
});

test.each(yamlBlocks("docs/configuration.md"))("config %# of the docs is valid", async (block) => {
  const folder = mkdtempSync(path.join(tmpdir(), "headrace-docs-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(path.join(folder, "contracts"));
  for (const [file] of block.matchAll(/contracts\/\w+\.yaml/g))
    writeFileSync(path.join(folder, file), read(`examples/${file}`));
  writeFileSync(path.join(folder, "headrace.yaml"), block);
  const env = { LAKE: "lake", REDIS_PASSWORD: "x", VENDOR_EXTERNAL_ID: "vendor" };
  const { datasets } = await readConfig(path.join(folder, "headrace.yaml"), env);
  expect(datasets).not.toHaveLength(0);
  expect(schemaErrors("config", block)).toBeNull();
});
