import { useEffect, useState } from "preact/hooks";
import { Observable } from "./observable.ts";
import { clearToken, token } from "./session.ts";

class ApiError extends Error {
  /** The HTTP status, or 0 if the server did not respond. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Incremented after each change, which makes every `useApi` hook fetch again. */
const dataVersion = new Observable(0);

export function refetchAll(): void {
  dataVersion.set(dataVersion.value + 1);
}

async function request(path: string, init: RequestInit = {}, headers: Record<string, string> = {}): Promise<Response> {
  const authorization = `Bearer ${token.value}`;
  const response = await fetch(`/api${path}`, { ...init, headers: { ...headers, authorization } }).catch(() => {
    throw new ApiError(0, "The console does not answer. Is headrace console still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) clearToken();
  const body = await response.json().catch(() => null);
  throw new ApiError(response.status, body?.error?.message ?? `The server responded with status ${response.status}.`);
}

export async function getJson<Data>(path: string, signal?: AbortSignal): Promise<Data> {
  return (await request(path, { signal })).json();
}

/** Sends a change, and then has every view fetch again. */
export function postJson<Data>(path: string, body: object = {}): Promise<Data> {
  return postQuery<Data>(path, body).finally(refetchAll);
}

/** A POST that changes nothing, for parameters that are too long for a URL. */
export async function postQuery<Data>(path: string, body: object): Promise<Data> {
  const init = { method: "POST", body: JSON.stringify(body) };
  return (await request(path, init, { "content-type": "application/json" })).json();
}

export async function postForm<Data>(path: string, body: FormData): Promise<Data> {
  return (await request(path, { method: "POST", body })).json();
}

/** A plain link could carry the token only in its URL, so the file is fetched and then saved. */
export async function download(path: string, name: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export interface ApiState<Data> {
  /** The path that `data` or `error` came from. */
  readonly path?: string;
  readonly data?: Data;
  readonly error?: ApiError;
  /** True while the requested path is still loading, so `data` and `error` belong to an earlier one. */
  readonly isStale: boolean;
}

/**
 * Fetches a path. `pollMs` returns the delay before the next fetch, or undefined to stop. Hidden tabs do not poll, and the
 * delay is cut short when the user comes back to the window, as from editing a contract.
 */
export function useApi<Data>(path: string, pollMs?: (data?: Data) => number | undefined): ApiState<Data> {
  const [state, setState] = useState<Omit<ApiState<Data>, "isStale">>({});
  const version = dataVersion.use();
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let timer: number | undefined;
    async function fetchNow(): Promise<void> {
      const next = await getJson<Data>(path, signal).then(
        (data) => ({ data, error: undefined }),
        (error: ApiError) => ({ data: undefined, error }),
      );
      if (signal.aborted) return;
      setState({ path, ...next });
      const ms = pollMs?.(next.data);
      if (ms !== undefined) timer = window.setTimeout(fetchWhenVisible, ms);
    }
    function fetchWhenVisible(): void {
      clearTimeout(timer);
      timer = undefined;
      if (document.hidden) document.addEventListener("visibilitychange", fetchWhenVisible, { once: true, signal });
      else void fetchNow();
    }
    addEventListener("focus", () => timer !== undefined && fetchWhenVisible(), { signal });
    void fetchNow();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [path, version]);
  return { ...state, isStale: state.path !== path };
}

/** The default `pollMs`, for a view that keeps itself up to date. */
export const POLL = (): number => 10_000;
