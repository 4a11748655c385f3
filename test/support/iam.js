// Decides S3 requests under the policies of infra/policies, by the actions that Amazon S3 documents for each. MinIO asks
// for less: it reads a version under s3:GetObject, for one. What this does not know, it throws on.
import fs from "node:fs";

const BUCKET_ACTIONS = {
  versions: "s3:ListBucketVersions",
  "list-type": "s3:ListBucket",
  uploads: "s3:ListBucketMultipartUploads",
  versioning: "s3:GetBucketVersioning",
  "object-lock": "s3:GetBucketObjectLockConfiguration",
};
const OBJECT_PARAMETERS = ["x-id", "versionId", "uploads", "uploadId", "partNumber"];
const STATEMENT_KEYS = ["Sid", "Effect", "Action", "Resource"];

/** The `[action, resource]` pairs that a request needs, where a resource is `bucket` or `bucket/key`. */
export function requiredActions({ method, path, query, headers }) {
  const resource = path.slice(1).replace(/^([^/]+)\/$/, "$1");
  const unknown = new Error(`Teach test/support/iam.js what ${method} ${path}?${query} needs.`);
  if (!resource.includes("/")) {
    const name = Object.keys(BUCKET_ACTIONS).find((each) => query.has(each));
    if (method !== "GET" || !name) throw unknown;
    return [[BUCKET_ACTIONS[name], resource]];
  }
  if (query.keys().some((name) => !OBJECT_PARAMETERS.includes(name))) throw unknown;

  // The version id `null` counts like any other.
  const version = query.has("versionId") ? "Version" : "";
  if (method === "GET" || method === "HEAD") return [[`s3:GetObject${version}`, resource]];
  const needs = headers["if-match"] ? [["s3:GetObject", resource]] : [];
  if (method === "DELETE") {
    return [[query.has("uploadId") ? "s3:AbortMultipartUpload" : `s3:DeleteObject${version}`, resource], ...needs];
  }
  if (headers["x-amz-tagging"]) needs.push(["s3:PutObjectTagging", resource]);
  if (headers["x-amz-copy-source"]) {
    const [source, sourceVersion] = headers["x-amz-copy-source"].replace(/^\//, "").split("?versionId=");
    const read = `s3:GetObject${sourceVersion ? "Version" : ""}`;
    needs.push([read, decodeURIComponent(source)]);
    const copiesTags = !query.has("uploadId") && headers["x-amz-tagging-directive"] !== "REPLACE";
    if (copiesTags) needs.push([`${read}Tagging`, decodeURIComponent(source)], ["s3:PutObjectTagging", resource]);
  }
  return [["s3:PutObject", resource], ...needs];
}

/** Returns a function that gives the end of AWS's message if the role may not do something, and otherwise undefined. */
export function readPolicy(role) {
  const { Statement } = JSON.parse(fs.readFileSync(new URL(`../../infra/policies/${role}.json`, import.meta.url)));
  const unknown = Statement.flatMap(Object.keys).find((key) => !STATEMENT_KEYS.includes(key));
  if (unknown) throw new Error(`Teach test/support/iam.js about ${unknown}, which ${role}.json uses.`);
  return (action, resource) => {
    // The policies call the bucket `lake`.
    const arn = `arn:aws:s3:::${resource.replace(/^[^/]+/, "lake")}`;
    const matching = Statement.filter(({ Action, Resource }) => matches(Action, action) && matches(Resource, arn));
    if (matching.some(({ Effect }) => Effect === "Deny")) return "with an explicit deny in an identity-based policy";
    return matching.length > 0 ? undefined : `because no identity-based policy allows the ${action} action`;
  };
}

/** In a policy, `*` also matches `/`. */
function matches(patterns, text) {
  return [patterns].flat().some((pattern) => {
    return new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}$`, "s").test(text);
  });
}
