// Builds every overlay and optional component, validates their objects strictly, checks that they fit together, and tests
// the alert rules. It needs no cluster.
import fs from "node:fs";
import { join, relative } from "node:path";
import YAML from "yaml";
import { buildKustomization, K8S_FOLDER, runTool, tools } from "../infra/tools.js";
import { checkWiring } from "./check-k8s.wiring.js";

/** This folder is inside the project, so that the TypeScript compiler finds the Kubernetes types in node_modules. */
const SCRATCH = join(K8S_FOLDER, "../.cache/check-k8s");

const OPTIONAL_COMPONENTS = [["events"], ["events-webhook", "sentinel"]];

const PACKAGE_OF_GROUP = {
  "keda.sh": "@kubernetes-models/keda",
  "monitoring.coreos.com": "@kubernetes-models/prometheus-operator",
};

/**
 * Writes an object as a TypeScript literal of its Kubernetes type. The compiler then rejects missing fields, wrong
 * values and misspelled fields. The type packages' own validators would accept a misspelled field.
 */
function asTypeScript(object) {
  const { apiVersion, kind } = object;
  const typeModule = `${PACKAGE_OF_GROUP[apiVersion.split("/")[0]] ?? "kubernetes-models"}/${apiVersion}/${kind}`;
  // KEDA's published types lack this field, so only `npm run check:k8s-server` can check it.
  const text = JSON.stringify(object, (name, value) => (name === "scalingModifiers" ? undefined : value), 2);
  return `export const object: import("${typeModule}").I${kind} = ${text};\n`;
}

function checkOverlay(name) {
  return checkObjects(name, `overlays/${name}`, `k8s/overlays/${name}`);
}

/** Checks the production overlay with components that it leaves out. */
function checkComponents(names) {
  const name = names.join("-");
  const folder = join(SCRATCH, name);
  const from = (path) => relative(folder, join(K8S_FOLDER, path));
  const components = names.map((component) => from(`components/${component}`));
  const kustomization = { resources: [from("overlays/production")], components };
  fs.mkdirSync(folder);
  fs.writeFileSync(join(folder, "kustomization.yaml"), YAML.stringify(kustomization));
  return checkObjects(name, relative(K8S_FOLDER, folder), `k8s/overlays/production with ${names.join(" and ")}`);
}

async function checkObjects(name, folder, title) {
  const objects = await buildKustomization(folder);
  checkWiring(objects, title);
  const files = objects.map((object) => `${name}.${object.kind}.${object.metadata.name}.ts`);
  for (const [index, file] of files.entries()) fs.writeFileSync(join(SCRATCH, file), asTypeScript(objects[index]));
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
  await runTool(["tsc"], [...flags, ...files], { cwd: SCRATCH });
  console.log(`${title}: ${objects.length} objects are valid`);
}

async function checkAlerts() {
  const folder = join(K8S_FOLDER, "components/prometheus");
  const { spec } = YAML.parse(fs.readFileSync(join(folder, "alerts.yaml"), "utf8"));
  fs.writeFileSync(join(SCRATCH, "rules.yaml"), YAML.stringify(spec));
  fs.copyFileSync(join(folder, "alerts.test.yaml"), join(SCRATCH, "alerts.test.yaml"));
  await runTool(tools.promtool(), ["check", "rules", "rules.yaml"], { cwd: SCRATCH });
  await runTool(tools.promtool(), ["test", "rules", "alerts.test.yaml"], { cwd: SCRATCH });
  console.log("The alert rules pass their tests");
}

fs.rmSync(SCRATCH, { recursive: true, force: true });
fs.mkdirSync(SCRATCH, { recursive: true });
const checks = [
  checkAlerts(),
  ...fs.readdirSync(join(K8S_FOLDER, "overlays")).map(checkOverlay),
  ...OPTIONAL_COMPONENTS.map(checkComponents),
];
for (const { reason } of await Promise.allSettled(checks)) {
  if (!reason) continue;
  console.error(reason.message);
  process.exitCode = 1;
}
