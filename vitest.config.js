import { availableParallelism } from "node:os";
import { configDefaults, defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { awsVariables, removeProductionVariables } from "./infra/servers/index.js";

// No test may reach a real account, even by mistake: until it asks for the test servers, S3 is a closed port.
removeProductionVariables();
Object.assign(process.env, awsVariables({ endpoint: "http://127.0.0.1:1", user: "test", password: "test" }));

const named = (pattern) => [`packages/*/test/**/${pattern}`, `test/**/${pattern}`];
const needServers = named("*.servers.test.js");
/** These only compute, so their files share a process, and with it the modules that it has loaded and compiled. */
const units = ["packages/{contract,convert,draft,parquet}/test/**/*.test.js"];

/** The files start in this order, and then the short ones. Started last, a long file would leave the other cores idle. */
const ORDER = [
  /\/(?:stories|chaos|kubernetes|fleet)\.servers\.test\.js$/,
  /\/(?:deliveries|delivery-histories|earlier-stores|faults|fixed-rejects|folder|tables)\.test\.js$/,
  /\.servers\.test\.js$/,
  /\/packages\/(?:contract|convert|draft|parquet)\//,
  /./,
];

class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => ORDER.findIndex((pattern) => pattern.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  // `#store` and its like are the TypeScript sources here, and the built files in a process or thread that a test starts.
  ssr: { resolve: { conditions: ["source"] } },
  test: {
    // Many tests wait for a server or a timer, so it takes more files than cores to keep them busy.
    maxWorkers: availableParallelism() + 2,
    sequence: { sequencer: LongestFirst },
    setupFiles: "test/support/file-setup.js",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    projects: [
      { extends: true, test: { name: "units", include: units, isolate: false } },
      {
        extends: true,
        test: {
          name: "local",
          include: named("*.test.js"),
          exclude: [...configDefaults.exclude, ...needServers, ...units],
        },
      },
      {
        extends: true,
        test: { name: "servers", include: needServers, globalSetup: "test/support/servers-setup.js" },
      },
    ],
  },
});
