// A faulty proxy that answers as Amazon S3 does wherever MinIO is more lenient. It is written from AWS's documentation
// and from others' recordings of its replies, and has not been compared with S3 itself.
import { onTestFinished } from "vitest";
import { startFaultyProxy } from "./faulty-proxy.js";
import { readPolicy, requiredActions } from "./iam.js";
import { s3, s3Env } from "./servers.js";

export function awsError(status, code, message) {
  const body = `<Error><Code>${code}</Code><Message>${message}</Message></Error>`;
  return { status, headers: { "content-type": "application/xml" }, body };
}

export function notAuthorized(role, action, arn, reason) {
  const user = `arn:aws:sts::111122223333:assumed-role/${role}/session`;
  const message = `User: ${user} is not authorized to perform: ${action} on resource: "${arn}" ${reason}`;
  return awsError(403, "AccessDenied", message);
}

/**
 * Resolves to what `startS3Proxy` does, and more:
 * - with a `role`, it allows only what that role's policy does, whatever the credentials;
 * - `denied` has `ROLE ACTION KEY` for each request that the policy refused, since Headrace gets by without some;
 * - with `isLocked`, Object Lock retains every object version until its id is added to `unlocked`.
 */
export async function startAwsProxy({ role, isLocked = false } = {}) {
  const whyDenied = role ? readPolicy(role) : () => undefined;

  async function answer(request, forward) {
    const { method, query, headers } = request;
    for (const [action, resource] of requiredActions(request)) {
      const reason = whyDenied(action, resource);
      if (!reason) continue;
      aws.denied.push(`${role} ${action} ${resource.replace(/^[^/]+\/?/, "")}`);
      return notAuthorized(role, action, `arn:aws:s3:::${resource}`, reason);
    }
    if (method !== "DELETE") return forward();
    if (headers["if-match"] && query.has("versionId")) {
      return awsError(501, "NotImplemented", "A header you provided implies functionality that is not implemented");
    }
    if (isLocked && query.has("versionId") && !aws.unlocked.has(query.get("versionId"))) {
      return awsError(403, "AccessDenied", "Access Denied because object protected by object lock.");
    }
    return (headers["if-match"] && (await checkIfMatch(request))) || forward();
  }

  const proxy = await startFaultyProxy(s3Env.AWS_ENDPOINT_URL_S3, answer);
  onTestFinished(() => proxy.close());
  const env = { AWS_ENDPOINT_URL_S3: proxy.url };
  const aws = { ...proxy, env, denied: [], unlocked: new Set(["null"]) };
  return aws;
}

/** MinIO ignores the condition on a delete. */
async function checkIfMatch({ path, headers }) {
  const [, Bucket, Key] = /^\/([^/]+)\/(.*)$/s.exec(path);
  const current = await s3.headObject({ Bucket, Key }).catch(() => undefined);
  if (!current) return awsError(404, "NoSuchKey", "The specified key does not exist.");
  if (current.ETag === headers["if-match"]) return undefined;
  return awsError(412, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold");
}
