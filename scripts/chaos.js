// Injects process, Redis and storage faults into a real fleet on loopback, and checks that every row was loaded and
// published once.
//   npm run chaos [-- --faults 200 --seed 1 --seconds 1800]
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { awsVariables, removeProductionVariables } from "../infra/servers/index.js";
import { launchServer } from "../infra/servers/launch.js";
import { runChaos } from "../test/chaos/chaos.js";

const defaults = { faults: 200, seed: randomInt(1, 1e6), seconds: 1800 };
const options = Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: `${value}` }]);
const { values } = parseArgs({ options: Object.fromEntries(options) });
if (!Object.values(values).every((value) => /^[1-9]\d{0,5}$/.test(value))) {
  console.error("--faults, --seed and --seconds each take a whole number from 1 to 999999.");
  process.exit(2);
}
const [faults, seed, seconds] = [values.faults, values.seed, values.seconds].map(Number);

removeProductionVariables();
// Exiting normally on a signal runs the exit handlers, which kill every process that the run has started.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
console.error(`Seed ${seed}: ${faults} faults, within ${seconds} seconds.`);
const minio = await launchServer("minio");
try {
  const s3Env = awsVariables({ ...minio, endpoint: `http://127.0.0.1:${minio.port}` });
  // delta-rs takes its endpoint and its keys from here.
  Object.assign(process.env, s3Env);
  let injected = 0;
  const onFault = ({ kind, step }) => console.error(`${`${++injected}`.padStart(5)}  ${kind.padEnd(26)}${step}`);
  const report = await runChaos({ s3Env, seed, faults, seconds, onFault });
  console.log(JSON.stringify(report, null, 2));
  if (report.unexpectedErrors.length > 0 || Object.values(report.damage).some(Boolean)) process.exitCode = 1;
} finally {
  await minio.stop();
}
