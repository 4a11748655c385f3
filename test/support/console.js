import { once } from "node:events";
import { start } from "./headrace.js";

/** Starts the console in a workspace. Resolves to what `start` returns, plus `url`, `link`, `token` and `api`. */
export async function startConsole({ folder }, flags = [], env = {}) {
  const variables = { HEADRACE_CONSOLE_TOKEN: undefined, ...env };
  const command = start(["console", "--port", "0", "--json", ...flags], { cwd: folder, env: variables });
  const firstOutput = once(command.child.stdout, "data");
  const { url } = await command.logged(({ event }) => event === "console_started");
  const link = JSON.parse((await firstOutput)[0]).url;
  const token = variables.HEADRACE_CONSOLE_TOKEN ?? link.split("#token=")[1];
  return { ...command, url, link, token, api: apiClient(url, token) };
}

/**
 * Returns `api(path, body)`, which sends a GET, or a POST if it has a body. It resolves to the fields of a JSON
 * response, or to `text` for any other, with the status code in `http`.
 */
export function apiClient(url, token) {
  return async (path, body) => {
    const sendsJson = body?.constructor === Object;
    const response = await fetch(`${url}api${path}`, {
      ...(body && { method: "POST", body: sendsJson ? JSON.stringify(body) : body }),
      headers: { authorization: `Bearer ${token}`, ...(sendsJson && { "content-type": "application/json" }) },
    });
    const text = await response.text();
    const receivedJson = response.headers.get("content-type").startsWith("application/json");
    return { http: response.status, ...(receivedJson ? JSON.parse(text) : { text }) };
  };
}
