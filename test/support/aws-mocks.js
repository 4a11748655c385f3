// Stand-ins on loopback for what lies around S3: STS, an HTTP proxy, and a server with a private certificate. Each closes
// when its test ends.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request as send } from "node:http";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";
import { workspace } from "./headrace.js";

async function listen(server, scheme = "http") {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `${scheme}://127.0.0.1:${server.address().port}`;
}

function forward(socket, url) {
  pipeline(socket, connect(Number(new URL(url).port), "127.0.0.1"), socket, () => {});
}

/** A server that records its `requests`, and replies with the `{ status, headers, body }` that `answer` gives. */
export async function startMock(answer) {
  const requests = [];
  async function respond(message, response) {
    const [, keyId, region] = /Credential=([^/]+)\/\d+\/([^/]+)/.exec(message.headers.authorization) ?? [];
    const { method, url, headers } = message;
    const request = { method, url, headers, keyId, region, body: await text(message) };
    requests.push(request);
    const reply = answer(request);
    // The SDK corrects its clock by this header, so it must follow a test that sets the time.
    response.setHeader("date", new Date().toUTCString());
    response.writeHead(reply.status ?? 200, reply.headers).end(reply.body);
  }
  const server = createServer((message, response) => void respond(message, response));
  return { url: await listen(server), requests };
}

/** An STS that answers as `issue(parameters)` says: with `{ keyId, secret }` for an hour, or with `{ status, code }`. */
export function startSts(issue) {
  return startMock(({ body }) => {
    const parameters = Object.fromEntries(new URLSearchParams(body));
    const { keyId, secret = "secret", status, code } = issue(parameters);
    if (code) {
      return {
        status,
        body: `<ErrorResponse><Error><Code>${code}</Code><Message>No.</Message></Error></ErrorResponse>`,
      };
    }
    const expiration = new Date(Date.now() + 3_600_000).toISOString();
    const keys = `<AccessKeyId>${keyId}</AccessKeyId><SecretAccessKey>${secret}</SecretAccessKey>`;
    const credentials = `<Credentials>${keys}<Expiration>${expiration}</Expiration></Credentials>`;
    const { Action } = parameters;
    return { body: `<${Action}Response><${Action}Result>${credentials}</${Action}Result></${Action}Response>` };
  });
}

/**
 * A forward proxy to ports of loopback, which records the `{ method, host, authorization }` of its `requests`.
 * With `refusal`, it answers every request with that status instead.
 */
export async function startHttpProxy({ refusal } = {}) {
  const requests = [];
  const record = ({ method, headers }, host) =>
    requests.push({ method, host, authorization: headers["proxy-authorization"] });
  const server = createServer((message, response) => {
    const url = URL.parse(message.url);
    if (refusal || !url) return void response.writeHead(refusal ?? 400).end();
    record(message, url.host);
    const { method, headers } = message;
    const target = { host: "127.0.0.1", port: url.port, path: url.pathname + url.search, agent: false };
    const onReply = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    message.pipe(send({ ...target, method, headers }, onReply).on("error", () => response.destroy()));
  });
  server.on("connect", (message, socket) => {
    if (refusal) return void socket.end(`HTTP/1.1 ${refusal} No\r\n\r\n`);
    record(message, message.url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    forward(socket, `tcp://${message.url}`);
  });
  const url = await listen(server);
  // Its `env` sends all HTTPS through it, whatever proxy the machine has.
  return { url, requests, env: { https_proxy: url, http_proxy: "", HTTP_PROXY: "", no_proxy: "", NO_PROXY: "" } };
}

/** Puts TLS in front of each URL. Resolves to their new `urls`, and the path of the certificate as `bundle`. */
export async function behindTls(...urls) {
  const { folder } = workspace({});
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout key.pem -out cert.pem -subj /CN=test " +
    "-addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", request.split(" "), { cwd: folder, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(`${folder}/${name}.pem`));
  const serverFor = (url) => createTlsServer({ key, cert }, (socket) => forward(socket, url));
  return { urls: await Promise.all(urls.map((url) => listen(serverFor(url), "https"))), bundle: `${folder}/cert.pem` };
}
