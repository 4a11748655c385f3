import { once } from "node:events";
import https from "node:https";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { startConsole } from "./support/console.js";
import { workspace } from "./support/headrace.js";
import { describeWithServers, freshBucket, s3 } from "./support/servers.js";
import { ticketsContract, ticketsProject } from "./support/tickets.js";
import { PROXY_HOST, startTlsProxy } from "./support/tls-proxy.js";

/** Calls the API through the proxy, as a page from it would. This uses `node:https`, since `fetch` takes no certificate. */
async function send({ url, cert }, path, { body, ...headers }) {
  const { host, origin, port } = new URL(url);
  const request = https.request({
    host: "127.0.0.1",
    port,
    servername: PROXY_HOST,
    ca: cert,
    method: body ? "POST" : "GET",
    path: `/api${path}`,
    headers: { host, origin, ...(body && { "content-type": "application/json" }), ...headers },
  });
  const [response] = await once(request.end(body && JSON.stringify(body)), "response");
  const content = await text(response);
  const isJson = response.headers["content-type"].startsWith("application/json");
  return { http: response.statusCode, ...(isJson ? JSON.parse(content) : { text: content }) };
}

describeWithServers("the console on S3, behind a TLS proxy", () => {
  test("signs in, shows the tables and loads, writes and downloads, whichever Host the proxy sends", async () => {
    const Bucket = await freshBucket({ versioned: true });
    await s3.putObject({ Bucket, Key: "in/März/a.csv", Body: "id,status\n1,open\n2,held\n" });
    const project = workspace({
      ...ticketsProject({ input: `s3://${Bucket}/in`, output: `s3://${Bucket}/out` }),
      "tickets.yaml": ticketsContract({ max_bad: 1 }),
    });
    await project.headrace("run");
    const { url, token } = await startConsole(project, ["--no-queue", "--allow-host", PROXY_HOST]);
    const proxy = await startTlsProxy(url);
    const api = (path, options) => send(proxy, path, { authorization: `Bearer ${token}`, ...options });

    expect(await api("/datasets/tickets/tables")).toMatchObject({
      unpublished_since: null,
      tables: [
        { table: "tickets", path: `s3://${Bucket}/out/tickets/tables/tickets`, version: 0, rows: 1 },
        { table: "loads", path: `s3://${Bucket}/out/tickets/loads`, version: 0, rows: 1 },
      ],
    });
    const { items } = await api(`/loads?q=${encodeURIComponent("märz")}`);
    expect(items).toMatchObject([{ key: "März/a.csv", current: true, read: 2, loaded: 1 }]);
    expect(await api("/session", { host: "other.test" })).toMatchObject({ http: 403 });

    for (const [keepsHost, action] of [
      [true, "pause"],
      [false, "resume"],
    ]) {
      proxy.keepsHost = keepsHost;
      expect(await api("/session", { authorization: "Bearer wrong" })).toMatchObject({ http: 401 });
      expect(await api("/session")).toMatchObject({ datasets: ["tickets"] });
      const path = `/datasets/tickets/${action}`;
      expect(await api(path, { body: {}, origin: "https://other.test" })).toMatchObject({ http: 403 });
      expect(await api(path, { body: {} })).toMatchObject({ changed: true });
      expect((await api(`/datasets/tickets/rejects?of=${items[0].id}`)).text).toContain(",2,held");
    }
  });
});
