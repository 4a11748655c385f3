// The token, and the server's description of the session. The token is kept for the life of the tab. A new tab asks
// the open tabs for it, so that a link can be opened in a new tab without signing in again.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Session } from "../src/routes/overview.ts";
import { Observable } from "./observable.ts";

const TOKEN_KEY = "headrace-token";
const tabChannel = new BroadcastChannel(TOKEN_KEY);

export const token = new Observable(sessionStorage.getItem(TOKEN_KEY));
export const tokenWasRefused = new Observable(false);

export function saveToken(value: string): void {
  // No token has other characters, such as the "…" of a link that was cut short, and a header could not carry them.
  if (!/^[!-~]+$/.test(value)) return clearToken();
  sessionStorage.setItem(TOKEN_KEY, value);
  token.set(value);
}

export function clearToken(): void {
  sessionStorage.removeItem(TOKEN_KEY);
  tokenWasRefused.set(true);
  token.set(null);
}

/** Removes the token from the address bar at once, so that a copied link or a shared screen does not show it. */
function takeTokenFromUrl(): void {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  history.replaceState(null, "", location.pathname + location.search);
  saveToken(given);
}

export function initToken(): void {
  takeTokenFromUrl();
  addEventListener("hashchange", takeTokenFromUrl);
  // A null message asks the other tabs for the token, and a string is their reply.
  tabChannel.onmessage = ({ data }: MessageEvent<string | null>) => {
    if (data === null && token.value) tabChannel.postMessage(token.value);
    else if (data !== null && !token.value) saveToken(data);
  };
  if (!token.value) tabChannel.postMessage(null);
}

export const SessionContext = createContext<Session | null>(null);

/** Pages are rendered only after the session has loaded, so for them it is never null. */
export function useSession(): Session {
  return useContext(SessionContext)!;
}
