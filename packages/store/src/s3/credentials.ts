// The credentials of a location that names a profile or a role. This module is loaded only for such a location.
import { fromIni, fromNodeProviderChain, fromTemporaryCredentials } from "@aws-sdk/credential-providers";
import type { S3Settings } from "#contract";
import type { AwsHttpOptions } from "../aws-http.ts";
import { StoreError } from "../error.ts";

type Provider = ReturnType<typeof fromIni>;

/** The provider keeps its credentials, and renews them before they expire. */
export function credentialsFor(
  { profile, roleArn, externalId }: S3Settings,
  { clientConfig }: AwsHttpOptions,
): Provider {
  // The usual chain would go on to the machine's own identity if the profile were missing.
  const masterCredentials = profile ? fromIni({ profile, clientConfig }) : fromNodeProviderChain({ clientConfig });
  if (!roleArn) return masterCredentials;
  const params = { RoleArn: roleArn, ExternalId: externalId, RoleSessionName: "headrace" };
  const assumeRole = fromTemporaryCredentials({ params, masterCredentials, clientConfig });
  const provider: Provider = (options) =>
    assumeRole(options).catch((error: NodeJS.ErrnoException) => {
      // A network error does not say which service it is from, and would be blamed on S3.
      const reason = error.code ?? (error.name === "TimeoutError" ? "timed out" : undefined);
      if (reason === undefined) throw error;
      throw new StoreError("transient", `Cannot assume the role ${roleArn}: STS cannot be reached (${reason}).`);
    });
  // The provider's properties let the client discard credentials that S3 has refused.
  return Object.assign(provider, assumeRole);
}
