import { once } from "node:events";
import https from "node:https";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { startConsole } from "./support/console.js";
import { workspace } from "./support/headrace.js";
import { describeWithServers, freshBucket, s3 } from "./support/servers.js";
import { ticketsProject } from "./support/tickets.js";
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
  test("explains and replays a dead letter, shows the tables and loads, and downloads, whichever Host the proxy sends", async () => {
    const Bucket = await freshBucket({ versioned: true });
    await s3.putObject({ Bucket, Key: "in/März/a.csv", Body: "id,status\n1,open\n2,held\n" });
    const output = `s3://${Bucket}/out`;
    const dataset = { contract: "tickets.yaml", input: `s3://${Bucket}/in` };
    // The tables are left for the console's replay to create.
    const project = workspace(ticketsProject({ output, datasets: [{ ...dataset, publish: false }] }));
    await project.headrace("run");
    project.write(ticketsProject({ output, datasets: [dataset] }));
    const { url, token } = await startConsole(project, ["--no-queue", "--allow-host", PROXY_HOST]);
    const proxy = await startTlsProxy(url);
    const api = (path, options) => send(proxy, path, { authorization: `Bearer ${token}`, ...options });

    const [{ id }] = (await api("/dead-letters")).items;
    expect((await api(`/dead-letters/${id}`)).problems).toMatchObject([{ excerpt: { marked: "held" } }]);
    const replayed = await api("/dead-letters/replay", { body: { ids: [id], max_bad: "1" } });
    expect(replayed).toMatchObject({ outcomes: { loaded: 1 }, warnings: [] });
    expect(await api("/datasets/tickets/tables?fresh=true")).toMatchObject({
      unpublished_since: null,
      tables: [
        { table: "tickets", path: `${output}/tickets/tables/tickets`, version: 0, rows: 1 },
        { table: "loads", path: `${output}/tickets/loads`, version: 0, rows: 1 },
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
    }
    expect((await api(`/datasets/tickets/rejects?of=${id}`)).text).toContain(",2,held");
  });
});
