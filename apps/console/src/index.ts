import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { type AddressInfo, isIPv6 } from "node:net";
import Fastify, { type FastifyInstance } from "fastify";
import { UsageError } from "#contract";
import { listenHost } from "#telemetry";
import { ConsoleContext, type ConsoleContextOptions } from "./context.ts";
import { HttpError, installErrorHandler } from "./errors.ts";
import { checkToken, guardAllRoutes, guardApi } from "./guards.ts";
import { datasetRoutes } from "./routes/datasets.ts";
import { deadLetterRoutes } from "./routes/dead-letters.ts";
import { expectationRoutes } from "./routes/expectations.ts";
import { loadRoutes } from "./routes/loads.ts";
import { overviewRoutes } from "./routes/overview.ts";
import { uploadCheckRoutes } from "./routes/upload-check.ts";

const PAGE_PATHS = ["/", ...["dead-letters", "loads", "datasets"].flatMap((name) => [`/${name}`, `/${name}/*`])];

const STATIC_FILES = [
  { name: "index.html", type: "text/html", paths: PAGE_PATHS },
  { name: "app.js", type: "text/javascript", paths: ["/app.js"] },
  { name: "style.css", type: "text/css", paths: ["/style.css"] },
  { name: "icon.svg", type: "image/svg+xml", paths: ["/icon.svg"] },
];

export interface ConsoleOptions extends ConsoleContextOptions {
  readonly host: string;
  readonly port: number;
  readonly allowHost?: readonly string[] | undefined;
  /** If it is missing or blank, a random token is generated. */
  readonly token?: string | undefined;
}

/**
 * Resolves once the server is listening. The link includes the token only if that was generated, and so expires with
 * the process. The token is in the URL's fragment, which a browser never sends to a server.
 */
export async function serveConsole(options: ConsoleOptions): Promise<{ link: string; close: () => Promise<void> }> {
  const { host, port, emit, readOnly = false } = options;
  const token = options.token?.trim() || randomBytes(24).toString("base64url");
  checkToken(token, host);
  const allowedHosts = new Set(["localhost", host, ...(options.allowHost ?? [])].map((name) => name.toLowerCase()));
  const context = new ConsoleContext(options);

  const app = Fastify({ forceCloseConnections: true, routerOptions: { maxParamLength: 200 } });
  installErrorHandler(app, emit);
  guardAllRoutes(app, allowedHosts);
  await servePublicRoutes(app);
  // The guards are attached to this scope and not matched by URL, so they cover any encoding of a path, and 404s too.
  await app.register(
    async (api) => {
      guardApi(api, { token, allowedHosts, readOnly });
      api.addHook("preHandler", () => context.reloadConfig());
      api.setNotFoundHandler(() => {
        throw new HttpError(404, "There is no such route.");
      });
      for (const addRoutes of [
        overviewRoutes,
        deadLetterRoutes,
        loadRoutes,
        datasetRoutes,
        expectationRoutes,
        uploadCheckRoutes,
      ])
        addRoutes(api, context);
    },
    { prefix: "/api" },
  );

  await app.listen({ host: listenHost(host), port }).catch((error: NodeJS.ErrnoException) => {
    throw new UsageError(`Cannot listen on ${host}:${port} (${error.code}). Choose another --port or --host.`);
  });
  const linkHost = ["0.0.0.0", "::"].includes(host) ? "localhost" : isIPv6(host) ? `[${host}]` : host;
  const url = `http://${linkHost}:${(app.server.address() as AddressInfo).port}/`;
  emit({ event: "console_started", url, read_only: readOnly });
  context.listings.warm();

  async function close(): Promise<void> {
    await app.close();
    await context.waitForPendingWork();
  }
  return { link: options.token?.trim() ? url : `${url}#token=${token}`, close };
}

/** The routes that need no token: the web app, which is the same for everyone and holds no data, and the probes. */
async function servePublicRoutes(app: FastifyInstance): Promise<void> {
  for (const { name, type, paths } of STATIC_FILES) {
    const bytes = await readFile(createRequire(import.meta.url).resolve(`#web/${name}`));
    if (paths === PAGE_PATHS) app.setNotFoundHandler((_, reply) => reply.code(404).type(type).send(bytes));
    for (const path of paths) app.get(path, (_, reply) => reply.type(`${type}; charset=utf-8`).send(bytes));
  }
  // People turn to the console during an outage, so it reports ready even when a store or Redis is down.
  for (const path of ["/healthz", "/readyz"]) app.get(path, () => "ok\n");
}
