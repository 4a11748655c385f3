// How a store completes multipart uploads, on mock servers that answer as MinIO never does.
import { expect, test } from "vitest";
import { startMock } from "../../../test/support/aws-mocks.js";
import { DEFAULT_RETRY_POLICY } from "../src/s3/bucket.ts";
import { openS3Store } from "../src/s3/s3-store.ts";
import { inChunks, MB, storeError } from "./suite.js";

const PATIENT = { ...DEFAULT_RETRY_POLICY, backoffMs: 0, connectMs: 600_000, idleMs: 600_000, startUpMs: 600_000 };

/** It refuses every plain PUT as a second create. `statusOf(uploadId)` answers a completion, and `ended` logs the ends. */
async function startS3(statusOf) {
  const ended = [];
  let uploads = 0;
  const { url: endpoint, requests } = await startMock(({ method, url }) => {
    const id = new URL(url, "http://mock").searchParams.get("uploadId");
    if (method === "HEAD") return { status: 404 };
    if (id === null) return method === "PUT" ? { status: 412 } : { body: `<R><UploadId>${++uploads}</UploadId></R>` };
    if (method === "PUT") return { headers: { etag: "part" } };
    ended.push(`${method === "POST" ? "complete" : "abort"} ${id}`);
    return method === "POST" ? { status: statusOf(id), body: `<R><ETag>${id}</ETag></R>` } : { status: 204 };
  });
  return { ended, requests, store: await openS3Store("lake", "", PATIENT, { endpoint }) };
}

test("a 409 on completing starts a new upload, unless the body was a stream", async () => {
  const { store, ended } = await startS3((id) => (id === "2" ? 200 : 409));
  const body = Buffer.alloc(8 * MB + 1);
  expect(await store.create("a", [body])).toMatchObject({ etag: "2" });
  await expect(store.create("b", inChunks(body, MB))).rejects.toMatchObject({ kind: "transient" });
  expect(ended).toEqual(["complete 1", "abort 1", "complete 2", "complete 3", "abort 3"]);
});

test("start-up tests a completion once for each bucket, and tells those of one name on two servers apart", async () => {
  const [strict, lenient] = [await startS3(() => 412), await startS3(() => 200)];
  await strict.store.checkWritable("probe");
  strict.requests.length = 0;
  await strict.store.checkWritable("probe");
  expect(strict.requests).toHaveLength(1);
  const refusal = storeError("misconfigured", /ignores If-None-Match when it completes a multipart upload/);
  await expect(lenient.store.checkWritable("probe")).rejects.toMatchObject(refusal);
});
