// A loopback server that answers as one unversioned S3 bucket, from memory. It can hold millions of objects, which a
// real MinIO would take hours to fill. It counts requests, and checks no signature.
import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

export const TIME = Date.parse("2026-03-14T00:00:00Z");
const SEEDED = { size: 10_000, etag: `"${"e".repeat(32)}"`, time: TIME };

/** `seeded` are keys whose bodies `bodyOf(key)` makes on demand. Keys must be ASCII, and need no escaping. */
export async function startMemoryS3(seeded, bodyOf) {
  const keys = seeded.sort();
  const written = new Map();
  const uploads = new Map();
  const bucket = { requests: 0 };

  function firstNotBelow(key) {
    let [low, high] = [0, keys.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (keys[middle] < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
  const exists = (key) => keys[firstNotBelow(key)] === key;

  function list(query) {
    const [prefix, isVersions] = [query.get("prefix") ?? "", query.has("versions")];
    const after = query.get("continuation-token") ?? query.get("key-marker") ?? query.get("start-after") ?? "";
    const start = firstNotBelow(after < prefix ? prefix : `${after}\0`);
    const limit = Number(query.get("max-keys") ?? 1000);
    const found = keys.slice(start, start + limit + 1).filter((key) => key.startsWith(prefix));
    const [tag, next] = isVersions ? ["Version", "NextKeyMarker"] : ["Contents", "NextContinuationToken"];
    const entries = found.slice(0, limit).map((key) => {
      const { size, etag, time } = written.get(key) ?? SEEDED;
      const fields = `<LastModified>${new Date(time).toISOString()}</LastModified><ETag>${etag}</ETag><Size>${size}</Size>`;
      return `<${tag}><Key>${key}</Key>${isVersions ? "<VersionId>null</VersionId>" : ""}${fields}</${tag}>`;
    });
    const more = found.length > limit ? `<${next}>${found[limit - 1]}</${next}>` : "";
    return { body: `<Result><IsTruncated>${more !== ""}</IsTruncated>${more}${entries.join("")}</Result>` };
  }

  function put(key, body, headers) {
    if (exists(key) && headers["if-none-match"]) return { status: 412 };
    if (!exists(key)) keys.splice(firstNotBelow(key), 0, key);
    const object = { body, size: body.length, etag: `"${hash("md5", body)}"`, time: Date.now() };
    written.set(key, object);
    return { ...object, body: `<Result><ETag>${object.etag}</ETag></Result>` };
  }

  async function answer(request) {
    const { method, headers } = request;
    const { pathname, searchParams: query } = new URL(request.url, "http://127.0.0.1");
    const key = pathname.split("/").slice(2).join("/");
    const body = await buffer(request);
    if (query.has("versioning")) return { body: "<VersioningConfiguration/>" };
    if (key === "") return list(query);
    if (query.has("uploads")) return uploads.set(key, []) && { body: "<Result><UploadId>1</UploadId></Result>" };
    if (query.has("partNumber")) return (uploads.get(key)[query.get("partNumber") - 1] = body) && {};
    if (method === "POST") return put(key, Buffer.concat(uploads.get(key)), headers);
    if (method === "PUT") return put(key, body, headers);
    if (!exists(key)) return { status: 404, body: "<Error><Code>NoSuchKey</Code></Error>" };
    if (method !== "DELETE") return written.get(key) ?? { body: bodyOf(key) };
    keys.splice(firstNotBelow(key), 1);
    written.delete(key);
    return { status: 204 };
  }

  async function serve(request, reply) {
    bucket.requests++;
    const { status = 200, body = "", etag = SEEDED.etag, time = TIME } = await answer(request);
    const headers = { etag, "last-modified": new Date(time).toUTCString(), "content-length": Buffer.byteLength(body) };
    reply.writeHead(status, headers).end(body);
  }
  const server = createServer((request, reply) => void serve(request, reply));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(bucket, { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() });
}
