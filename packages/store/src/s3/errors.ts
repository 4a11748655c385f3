// Converts the AWS SDK's errors into `StoreError`s. They are told apart by `name`, because that is where the SDK puts
// S3's error code: it exports no class for most codes, for MinIO's own, or for its timeouts and credential errors.
import { S3ServiceException } from "@aws-sdk/client-s3";
import { StoreError, type StoreErrorKind } from "../error.ts";

/** What a request does and to which URL, for its error message. */
export interface S3Operation {
  action: keyof typeof IAM_ACTIONS;
  url: string;
}

const IAM_ACTIONS = {
  read: "s3:GetObject, s3:GetObjectVersion and s3:ListBucket",
  list: "s3:ListBucket and s3:ListBucketVersions",
  write: "s3:PutObject",
  copy: "s3:GetObject on it, and s3:PutObject on the copy",
  delete: "s3:DeleteObject and s3:DeleteObjectVersion",
  inspect: "s3:GetBucketVersioning",
  "list the uploads to": "s3:ListBucketMultipartUploads",
  "abort the upload to": "s3:AbortMultipartUpload",
};

interface SdkError extends Error {
  code?: string;
  /** A proxy's answer, if it has refused to open a tunnel. */
  statusCode?: number;
  /** Every AWS service's own errors have this. */
  $fault?: string;
  $metadata?: { httpStatusCode?: number };
  $response?: { statusCode?: number; headers?: Record<string, string> };
}

type ErrorCause = [StoreErrorKind, explanation: string];

const CHECK_ADDRESS = "Check that the endpoint is the address of S3's API";
const CREDENTIAL_SOURCES = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or the location's profile";
const BAD_KEYS: ErrorCause = ["denied", `the credentials were refused. Check ${CREDENTIAL_SOURCES}`];
const BAD_TOKEN: ErrorCause = ["denied", "the session token is invalid or has expired. Renew the credentials"];
const BAD_PROXY_LOGIN: ErrorCause = [
  "denied",
  "the proxy wants another login. Check the user and password in HTTPS_PROXY or HTTP_PROXY",
];
const FULL: ErrorCause = ["full", "the store is full. Free some space, or raise the bucket's quota"];

const DIAGNOSES_BY_CODE: Record<string, ErrorCause> = {
  InvalidAccessKeyId: BAD_KEYS,
  SignatureDoesNotMatch: BAD_KEYS,
  ExpiredToken: BAD_TOKEN,
  InvalidToken: BAD_TOKEN,
  RequestTimeTooSkewed: ["transient", "this machine's clock is too far from the store's. Set the clock"],
  NoSuchBucket: ["misconfigured", "the bucket does not exist. Create it, or correct its name"],
  InvalidBucketName: ["misconfigured", "that is not a valid name for a bucket"],
  InvalidObjectState: ["permanent", "it is in an archive storage class such as Glacier. Restore it first"],
  NoSuchUpload: ["transient", "the store dropped the upload before it was complete"],
  XMinioStorageFull: FULL,
  XMinioAdminBucketQuotaExceeded: FULL,
  QuotaExceeded: FULL,
};

/** Amazon S3 and MinIO give a locked version no error code of its own, so only these words tell it from other refusals. */
const OBJECT_LOCK_MESSAGE = /protected by object lock|WORM protected/i;
/** What S3 says when it gives no reason, as to a caller from another organization, and what the SDK says of a HEAD. */
const NO_REASON = /^(Access ?Denied|Forbidden|Unknown(Error)?|)$/i;

/** These codes come with status 400, but the request was damaged in transit, so a retry may succeed. */
const TRANSFER_ERROR_CODES = new Set(["RequestTimeout", "IncompleteBody", "BadDigest", "XAmzContentSHA256Mismatch"]);
const PERMANENT_CODES = new Set([
  "KeyTooLongError",
  "EntityTooLarge",
  "XMinioInvalidObjectName",
  "XMinioInvalidResourceName",
]);
/** `NotFound` is the SDK's name for a 404 that has no error code, such as the response to a HEAD. */
const MISSING_OBJECT_CODES = new Set(["NoSuchKey", "NoSuchVersion", "NotFound"]);
const WRONG_REGION_CODES = new Set([
  "PermanentRedirect",
  "AuthorizationHeaderMalformed",
  "IllegalLocationConstraintException",
]);

/** Returns the HTTP status of an SDK error, or of the SDK error that caused a `StoreError`. */
export function httpStatus(error: unknown): number | undefined {
  const { $metadata, $response } = ((error instanceof StoreError ? error.cause : error) ?? {}) as SdkError;
  return $metadata?.httpStatusCode ?? $response?.statusCode;
}

/** Whether S3 rejected a request because its body did not match its checksum. */
export function isBadDigest(error: unknown): boolean {
  return error instanceof StoreError && error.cause instanceof S3ServiceException && error.cause.name === "BadDigest";
}

/** A login page or a web console answers 200 to anything, which must not count as an empty listing or a write. */
export function notS3Error(operation: S3Operation): StoreError {
  return failed(operation, ["misconfigured", `the response did not come from S3. ${CHECK_ADDRESS}`]);
}

export function timeoutError(operation: S3Operation, service: string): StoreError {
  return failed(operation, unreachable(service, "timed out"));
}

export function s3Error(error: unknown, operation: S3Operation, service: string): StoreError {
  if (error instanceof StoreError) return error;
  return failed(operation, diagnose(error as SdkError, operation, service), { cause: error });
}

function failed({ action, url }: S3Operation, [kind, explanation]: ErrorCause, options?: ErrorOptions): StoreError {
  return new StoreError(kind, `Cannot ${action} ${url}: ${explanation}.`, options);
}

function unreachable(service: string, reason: string): ErrorCause {
  const variable = service.startsWith("S3 at http:") ? "http_proxy" : "https_proxy";
  const proxy = [variable, variable.toUpperCase()].find((name) => process.env[name]);
  const advice = /CERT|SIGNATURE/.test(reason)
    ? "Check the host's name, and name a private authority's file in AWS_CA_BUNDLE"
    : `Check that it is up, and its address${proxy ? `, and the proxy in ${proxy}` : ""}`;
  return ["transient", `${service} cannot be reached (${reason}). ${advice}`];
}

function diagnose(error: SdkError, { action }: S3Operation, service: string): ErrorCause {
  const status = httpStatus(error);
  if (error.name === "CredentialsProviderError") return noCredentials(error);
  if (error.$fault && !(error instanceof S3ServiceException)) return roleRefused(error);
  if (action === "delete" && OBJECT_LOCK_MESSAGE.test(error.message)) {
    return ["locked", "Object Lock protects it until its retention ends, or its legal hold is lifted"];
  }
  const known = DIAGNOSES_BY_CODE[error.name];
  if (known) return known;
  // The SDK reports a missing or invalid region as a plain Error, so only its message identifies it.
  if (error.message.startsWith("Region ")) {
    return ["misconfigured", "no valid AWS region is set. Set AWS_REGION, or the location's region, such as us-east-1"];
  }
  if ((status ?? error.statusCode) === 407) return BAD_PROXY_LOGIN;
  if (status === undefined) {
    if (error.statusCode) return unreachable(service, `the proxy answered ${error.statusCode}`);
    return unreachable(service, error.code ?? (error.name === "TimeoutError" ? "timed out" : firstLine(error)));
  }
  if (status === 301 || WRONG_REGION_CODES.has(error.name)) {
    const region = error.$response?.headers?.["x-amz-bucket-region"] ?? "the bucket's";
    return ["misconfigured", `the bucket is in another region. Set its location's region to ${region}`];
  }
  // S3 also answers 403 for a missing key if the caller may not list, so a 403 never proves that a key is absent.
  if (status === 401 || status === 403) return accessDenied(error, action, service);
  // S3 answers 405 when the requested version is a delete marker.
  const isAbsent =
    (status === 404 && isMissingObject(error)) || status === 412 || (status === 405 && action === "read");
  if (isAbsent && (action === "read" || action === "copy" || action === "delete")) {
    return ["gone", "it was deleted or replaced, or it never existed"];
  }
  if (status === 507) return FULL;

  const answer = `${service} answered ${status} (${firstLine(error)})`;
  if (status === 501) return ["misconfigured", `${answer}. Headrace needs conditional writes and version listings`];
  if (status === 404 || status === 405) return ["misconfigured", `${answer}. ${CHECK_ADDRESS}`];
  // An error with status 200 is a truncated body, or a failure that S3 hit after it had begun to respond.
  const isRetryable =
    status < 300 || status >= 500 || [408, 409, 429].includes(status) || TRANSFER_ERROR_CODES.has(error.name);
  if (isRetryable) return ["transient", answer];
  // A 400 to a HEAD has no error code and may only mean an expired token, so few errors count as permanent.
  return [PERMANENT_CODES.has(error.name) ? "permanent" : "misconfigured", answer];
}

function noCredentials(error: SdkError): ErrorCause {
  // The first says nothing, and the second quotes a `credential_process`, whose arguments may be secret.
  const isQuotable = !/^Could not load credentials from any providers|^Command failed/.test(error.message);
  const reason = isQuotable ? ` (${firstLine(error)})` : "";
  return ["denied", `no usable AWS credentials were found${reason}. Set ${CREDENTIAL_SOURCES}`];
}

/** The SDK asks STS for a role's credentials in the course of a request to S3, and passes its errors on. */
function roleRefused(error: SdkError): ErrorCause {
  const answer = `STS gave no credentials for the role (${error.name}: ${firstLine(error)})`;
  if (error.$fault === "server" || /Throttling|IDPCommunication/.test(error.name)) return ["transient", answer];
  return [
    "denied",
    `${answer}. Check the role's ARN and trust policy, any external id, and the identity that assumes it`,
  ];
}

function accessDenied(error: SdkError, action: S3Operation["action"], service: string): ErrorCause {
  const reason = error instanceof S3ServiceException ? firstLine(error) : "";
  if (!NO_REASON.test(reason)) return ["denied", `access is denied. ${service} says: ${reason}`];
  return [
    "denied",
    `access is denied, with no reason given. The credentials need ${IAM_ACTIONS[action]}. If they have that, look at ` +
      "the bucket's policy and at its KMS key's",
  ];
}

/** A gateway whose store is down also answers 404, but with its own error page. */
function isMissingObject({ name, $response }: SdkError): boolean {
  return MISSING_OBJECT_CODES.has(name) && !$response?.headers?.["content-type"]?.startsWith("text/html");
}

function firstLine({ message }: Error): string {
  return message.split("\n", 1)[0]!.replace(/\.$/, "");
}
