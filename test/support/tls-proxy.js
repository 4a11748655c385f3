import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";
import { workspace } from "./headrace.js";

/** Chromium takes any name below `localhost` for loopback, and asks no DNS server. */
export const PROXY_HOST = "console.localhost";

/**
 * Starts a reverse proxy on loopback that ends TLS in front of `target`, for this test. Resolves to its `url` and its
 * self-signed `cert`. It forwards `Host` as an Ingress does. While `keepsHost` is false it sends the target's own instead.
 */
export async function startTlsProxy(target) {
  const { folder } = workspace();
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout key -out cert -subj /CN=test -addext subjectAltName=DNS:${PROXY_HOST}`;
  execFileSync("openssl", request.split(" "), { cwd: folder, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => fs.readFileSync(`${folder}/${name}`));
  const proxy = { cert, keepsHost: true };

  const server = https.createServer({ key, cert }, (incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const host = proxy.keepsHost ? headers.host : new URL(target).host;
    const forwarded = { ...headers, host, "x-forwarded-host": headers.host, "x-forwarded-proto": "https" };
    const upstream = http.request(target, { method, path, headers: forwarded, agent: false }, (response) =>
      pipeline(response, outgoing.writeHead(response.statusCode, response.headers), () => {}),
    );
    incoming.pipe(upstream.on("error", () => outgoing.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(proxy, { url: `https://${PROXY_HOST}:${server.address().port}/` });
}
