// Starts Redis and MinIO on loopback, prints the variables that make the tests use them, and stops them on Ctrl-C.
import { once } from "node:events";
import { startServers } from "./servers/index.js";

const interrupted = Promise.race(["SIGINT", "SIGTERM", "SIGHUP"].map((signal) => once(process, signal)));
const { redisUrl, s3Env, stop } = await startServers().catch((error) => {
  console.error(error.message);
  process.exit(1);
});

console.log(`export HEADRACE_TEST_REDIS_URL=${redisUrl}
export HEADRACE_TEST_S3_ENDPOINT=${s3Env.AWS_ENDPOINT_URL_S3}
export HEADRACE_TEST_S3_ACCESS_KEY=${s3Env.AWS_ACCESS_KEY_ID}
export HEADRACE_TEST_S3_SECRET_KEY=${s3Env.AWS_SECRET_ACCESS_KEY}`);
console.error("Redis and MinIO are up. Paste the lines above into another terminal; Ctrl-C stops the servers.");

// If the servers run as containers, there is no child process to keep the event loop alive, so a timer does.
const keepAlive = setInterval(() => {}, 60_000);
await interrupted;
await stop();
clearInterval(keepAlive);
