import { startServers } from "../../infra/servers/index.js";

/** Vitest runs this once, and only if a `*.servers.test.js` file is among the files to run. */
export default async function setUp(project) {
  try {
    const { stop, ...servers } = await startServers();
    project.provide("servers", servers);
    return stop;
  } catch (error) {
    if (process.env.CI) throw new Error(`CI needs Redis and MinIO. ${error.message}`);
    project.provide("servers", null);
    const { testFiles } = await project.globTestFiles();
    const banner = "!".repeat(100);
    const files = testFiles.map((file) => `  ${file}`).join("\n");
    // Vitest calls this teardown last, so the warning is the last thing on the screen.
    return () =>
      console.error(
        `${banner}\nNOT TESTED: everything that needs Redis or MinIO, in\n${files}\n\n${error.message}\n` +
          `docs/development.md lists the ways to provide them.\n${banner}`,
      );
  }
}
