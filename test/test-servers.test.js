import { afterEach, beforeEach, expect, test, vi } from "vitest";

let setUp;
const project = { provide: vi.fn(), globTestFiles: () => ({ testFiles: ["fleet.servers.test.js"] }) };

// Each test simulates a machine with no programs, no cache and no servers.
beforeEach(async () => {
  for (const name of ["PATH", "XDG_CACHE_HOME"]) vi.stubEnv(name, `${import.meta.dirname}/nowhere`);
  for (const name of ["CI", "HEADRACE_TEST_REDIS_URL", "HEADRACE_TEST_S3_ENDPOINT"]) vi.stubEnv(name, undefined);
  setUp = (await import("./support/servers-setup.js")).default;
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("without servers, the test run ends by listing the skipped files and the reason", async () => {
  vi.stubEnv("REDIS_URL", "redis://127.0.0.1:1");
  const printError = vi.spyOn(console, "error").mockImplementation(() => {});
  (await setUp(project))();
  expect(project.provide).toHaveBeenLastCalledWith("servers", null);
  expect(printError.mock.lastCall[0]).toMatch(
    /NOT TESTED.*fleet\.servers\.test\.js.*redis-server is missing.*minio-server=[\d.]+ is missing/s,
  );
});

test("without servers, the test run fails if CI is set", async () => {
  vi.stubEnv("CI", "true");
  await expect(setUp(project)).rejects.toThrow("CI needs Redis and MinIO");
});

test("the servers in the HEADRACE_TEST_* variables are used, and none is started", async () => {
  vi.stubEnv("HEADRACE_TEST_REDIS_URL", "redis://127.0.0.1:2");
  vi.stubEnv("HEADRACE_TEST_S3_ENDPOINT", "http://127.0.0.1:3");
  vi.stubEnv("HEADRACE_TEST_S3_ACCESS_KEY", "user");
  vi.stubEnv("HEADRACE_TEST_S3_SECRET_KEY", "password");
  await setUp(project);
  expect(project.provide.mock.lastCall[1]).toMatchObject({
    redisUrl: "redis://127.0.0.1:2",
    s3Env: { AWS_ENDPOINT_URL_S3: "http://127.0.0.1:3", AWS_ACCESS_KEY_ID: "user", AWS_SECRET_ACCESS_KEY: "password" },
  });
});
