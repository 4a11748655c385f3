// Makes the SDK's clients, and applies a location's settings to every request that they send.
import { S3Client, type S3ClientConfig, type S3ServiceException } from "@aws-sdk/client-s3";
import type { S3Settings } from "#contract";
import { awsHttpOptions } from "../aws-http.ts";
import { StoreError } from "../error.ts";

/** The commands that start an object. A multipart upload's parts take their key from its start. */
const ENCRYPTING_COMMANDS = new Set(["PutObjectCommand", "CreateMultipartUploadCommand", "CopyObjectCommand"]);

interface Timeouts {
  readonly connectMs: number;
  readonly idleMs: number;
}

/** The sockets and credentials that the stores of one thread share if they have the same settings. */
export class S3Connection {
  /** How messages name the service: "S3", or "S3 at" and a custom endpoint. */
  readonly service: string;
  readonly #settings: S3Settings | undefined;
  readonly #config: S3ClientConfig;
  readonly #client: S3Client;
  /** By bucket, the clients of those that have turned out to be in another region. */
  readonly #redirected = new Map<string, S3Client>();

  constructor(config: S3ClientConfig & { endpoint: string | undefined }, settings: S3Settings | undefined) {
    this.service = config.endpoint ? `S3 at ${new URL(config.endpoint).origin}` : "S3";
    this.#settings = settings;
    this.#config = config;
    this.#client = createClient(config, settings);
  }

  /**
   * Follows a bucket to its region, unless the location names one. The SDK's `followRegionRedirects` would not remember
   * the region, and so would send every request twice.
   */
  async send(bucket: string, command: never, abortSignal: AbortSignal | undefined): Promise<unknown> {
    const client = this.#redirected.get(bucket) ?? this.#client;
    try {
      return await client.send(command, { abortSignal });
    } catch (error) {
      const region = this.#settings?.region ? undefined : redirectedRegion(error as S3ServiceException);
      if (!region || region === (await client.config.region())) throw error;
      const { credentials } = this.#client.config;
      const redirected = createClient({ ...this.#config, region, credentials }, this.#settings);
      this.#redirected.set(bucket, redirected);
      return redirected.send(command, { abortSignal });
    }
  }
}

function redirectedRegion({ $response }: S3ServiceException): string | undefined {
  return [301, 400].includes($response?.statusCode ?? 0) ? $response!.headers["x-amz-bucket-region"] : undefined;
}

function createClient(config: S3ClientConfig, { requesterPays, kmsKeyId }: S3Settings = {}): S3Client {
  const client = new S3Client(config);
  if (!requesterPays && !kmsKeyId) return client;
  client.middlewareStack.add(
    (next, { commandName }) =>
      (args) => {
        const { headers } = args.request as { headers: Record<string, string> };
        if (requesterPays) headers["x-amz-request-payer"] = "requester";
        if (kmsKeyId && ENCRYPTING_COMMANDS.has(commandName!)) {
          headers["x-amz-server-side-encryption"] = "aws:kms";
          headers["x-amz-server-side-encryption-aws-kms-key-id"] = kmsKeyId;
        }
        return next(args);
      },
    { step: "build" },
  );
  return client;
}

const connections = new Map<string, Promise<S3Connection>>();

export function connect({ connectMs, idleMs }: Timeouts, settings?: S3Settings): Promise<S3Connection> {
  const variables = Object.entries(process.env).filter(([name]) => /^AWS_|_proxy$/i.test(name));
  const key = JSON.stringify([connectMs, idleMs, settings, variables]);
  if (!connections.has(key)) connections.set(key, createConnection({ connectMs, idleMs }, settings));
  return connections.get(key)!;
}

async function createConnection({ connectMs, idleMs }: Timeouts, settings?: S3Settings): Promise<S3Connection> {
  const endpoint = settings?.endpoint || process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL || undefined;
  if (endpoint && !(/^https?:\/\//.test(endpoint) && URL.canParse(endpoint))) {
    throw new StoreError(
      "misconfigured",
      "The S3 endpoint is not a URL. Write AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL like http://localhost:9000.",
    );
  }
  const http = awsHttpOptions({ connectionTimeout: connectMs, socketTimeout: idleMs });
  const hasOwnCredentials = settings?.profile || settings?.roleArn;
  const config = {
    ...http,
    endpoint,
    forcePathStyle: Boolean(endpoint),
    region: settings?.region,
    profile: settings?.profile,
    credentials: hasOwnCredentials ? (await import("./credentials.ts")).credentialsFor(settings, http) : undefined,
    // The SDK must not retry, because only `Upload` can tell whether a repeated write has already been applied.
    maxAttempts: 1,
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    // With `Expect`, Node sends a request's headers before it has addressed them to the proxy.
    expectContinueHeader: false,
  } as const;
  return new S3Connection(config, settings);
}
