// How every AWS client reaches its service: through any proxy, and trusting `AWS_CA_BUNDLE`. The SDK does neither itself.
import { readFileSync } from "node:fs";
import type { SecureContext } from "node:tls";
import { type Agents, createAgents } from "./agents.ts";
import { StoreError } from "./error.ts";

interface Timeouts {
  readonly connectionTimeout: number;
  readonly socketTimeout: number;
}

export interface AwsHttpOptions {
  readonly requestHandler: Agents & Timeouts;
  /** The credential chain gives this to the clients that it makes, since that of SSO inherits no `requestHandler`. */
  readonly clientConfig: Pick<AwsHttpOptions, "requestHandler">;
}

const agentsInUse: Agents[keyof Agents][] = [];

/**
 * Options for an AWS client. The SDK asks an instance or a container for its credentials with agents of its own, so those
 * requests never go to the proxy.
 */
export function awsHttpOptions(timeouts: Timeouts): AwsHttpOptions {
  // No limit is set on sockets, since a request that waited for one would time out as if the service were down.
  const agents = createAgents({ keepAlive: true, timeout: timeouts.socketTimeout, secureContext: readCaBundle() });
  agentsInUse.push(agents.httpAgent, agents.httpsAgent);
  const requestHandler = { ...timeouts, ...agents };
  return { requestHandler, clientConfig: { requestHandler } };
}

/** Closes this thread's connections to AWS that no request is using. A later request opens a new one. */
export function closeIdleConnections(): void {
  for (const { freeSockets } of agentsInUse) for (const socket of Object.values(freeSockets).flat()) socket?.destroy();
}

/** The bundle adds to the usual authorities, because one location may be on a private server and another on AWS. */
function readCaBundle(): SecureContext | undefined {
  const path = process.env.AWS_CA_BUNDLE;
  if (!path) return undefined;
  const { createSecureContext, getCACertificates } = process.getBuiltinModule("node:tls");
  let reason = "it has no certificate in PEM format";
  try {
    const bundle = readFileSync(path, "utf8");
    if (bundle.includes("CERTIFICATE-----")) return createSecureContext({ ca: [...getCACertificates(), bundle] });
  } catch (error) {
    reason = (error as NodeJS.ErrnoException).code!;
  }
  throw new StoreError("misconfigured", `Cannot read ${path}, which AWS_CA_BUNDLE names (${reason}).`);
}
