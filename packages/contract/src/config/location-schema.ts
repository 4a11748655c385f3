// A location as a config writes it: a URL or a folder, or a map with the URL and its own settings.
import * as z from "zod";
import { refuse } from "../usage-error.ts";
import { boolean, checkedWith, nonEmptyText, optional, strictMap } from "../yaml/schema-builders.ts";
import type { Setting } from "../yaml/setting.ts";
import { isS3Location, parseLocation } from "./locations.ts";
import type { Location } from "./s3-settings.ts";

/** The pattern stays out of the JSON Schema, where it would make an editor reject a `${VARIABLE}`. */
function matching(pattern: RegExp, rule: string): z.ZodType<string, string> {
  return checkedWith((text) => pattern.test(text) || refuse(rule));
}

// No message quotes its value, which may be a secret that was put under the wrong key.
const endpoint = checkedWith((text) => {
  const url = /^https?:\/\//.test(text) ? URL.parse(text) : null;
  if (!url || url.search || url.hash) refuse("must be the server's URL, such as https://s3.example.com:9000");
  if (url.username || url.password) refuse("cannot hold keys: put them in an AWS profile, and name it with profile");
});
const region = matching(/^[a-zA-Z\d]+(-[a-zA-Z\d]+)*$/, "must be a region's code, such as eu-west-1");
const roleArn = matching(
  /^arn:[\w-]+:iam:[\w-]*:\w*:role\/\S+$/,
  "must be a role's ARN, such as arn:aws:iam::111122223333:role/NAME",
);
const externalId = matching(/^[\w+=,.@:/-]{2,1224}$/, "must be 2 to 1,224 letters, digits and _+=,.@:/-");
const kmsKeyId = matching(/^[\w:/.-]+$/, "must be a KMS key's ARN, id or alias");

const locationMap = strictMap({
  url: nonEmptyText.describe("The location: s3://bucket/prefix."),
  region: optional(region, "The bucket's region. Default: AWS_REGION, until S3 names another."),
  endpoint: optional(endpoint, "The URL of the S3 server. Default: AWS_ENDPOINT_URL_S3, or else AWS."),
  profile: optional(nonEmptyText, "The AWS profile that has the credentials. Default: the usual credential chain."),
  role_arn: optional(roleArn, "A role to assume with those credentials."),
  external_id: optional(externalId, "The external id that the role's trust policy requires."),
  requester_pays: optional(boolean, "Accept the charges of a Requester Pays bucket. Default: false."),
  kms_key_id: optional(kmsKeyId, "The KMS key that encrypts every write. Default: the bucket's own encryption."),
});

export const location = z.union([nonEmptyText, locationMap]).meta({ id: "location" });

/** A location that has only its URL gives the same result as a map and as text. */
export function readLocation(setting: Setting, options: z.output<typeof location>, base: string): Location {
  if (typeof options === "string") return { url: setting.check(() => parseLocation(options, base)) };
  const url = setting.at("url").check(() => parseLocation(options.url, base));
  const key = Object.keys(options).find((name) => name !== "url");
  if (key === undefined) return { url };
  if (!isS3Location(url)) setting.at(key).fail("only an s3:// location can have this, and this one is a folder");
  const { region, endpoint, profile, role_arn: roleArn, external_id: externalId } = options;
  if (externalId && !roleArn) setting.at("external_id").fail("is for assuming a role, so it needs role_arn");
  const { requester_pays: requesterPays, kms_key_id: kmsKeyId } = options;
  return { url, s3: { region, endpoint, profile, roleArn, externalId, requesterPays, kmsKeyId } };
}
