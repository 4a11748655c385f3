// The HTTP agents of every outgoing request. Node does the proxying, and its HTTP modules are loaded only when needed.
import type { Agent as HttpAgent } from "node:http";
import type { Agent as HttpsAgent, AgentOptions } from "node:https";
import { StoreError } from "./error.ts";

export interface Agents {
  readonly httpAgent: HttpAgent;
  readonly httpsAgent: HttpsAgent;
}

/** Makes agents that honour `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. A lower-case name wins, as in the AWS CLI. */
export function createAgents(options: AgentOptions = {}): Agents {
  const noProxy = process.env.no_proxy || process.env.NO_PROXY || "";
  const proxyEnv = {
    HTTP_PROXY: readProxyUrl("HTTP_PROXY"),
    HTTPS_PROXY: readProxyUrl("HTTPS_PROXY"),
    // For other tools `example.com` covers its subdomains, while Node needs a leading dot for that.
    NO_PROXY: noProxy.replace(/[^,\s]+/g, "$&,.$&"),
  };
  return {
    httpAgent: new (process.getBuiltinModule("node:http").Agent)({ ...options, proxyEnv }),
    httpsAgent: new (process.getBuiltinModule("node:https").Agent)({ ...options, proxyEnv }),
  };
}

/** Node would silently bypass a proxy that has no scheme, or one that it cannot speak to. */
function readProxyUrl(variable: string): string | undefined {
  const name = process.env[variable.toLowerCase()] ? variable.toLowerCase() : variable;
  const text = process.env[name];
  if (!text) return undefined;
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (
    url &&
    /^https?:$/.test(url.protocol) &&
    url.href.endsWith(`${url.host}/`) &&
    !/%(?![\da-f]{2})/i.test(url.href)
  ) {
    return url.href;
  }
  // The value is not quoted, because it may hold a password.
  throw new StoreError(
    "misconfigured",
    `${name} must be a URL such as http://proxy.example.com:3128, with any password percent-encoded.`,
  );
}
