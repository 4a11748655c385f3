import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { saveToken, tokenWasRefused } from "../session.ts";

export function SignInPage(): VNode {
  const field = useRef<HTMLInputElement>(null);
  function submit(event: Event): void {
    event.preventDefault();
    // The user may paste the whole link in place of the token.
    saveToken(field.current!.value.trim().replace(/^.*#token=/, ""));
  }
  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <img src="/icon.svg" alt="" width="40" height="40" />
        <h1>Headrace console</h1>
        <p class="subtitle">
          Open the link that <code>headrace console</code> printed, or give the token that is in{" "}
          <code>HEADRACE_CONSOLE_TOKEN</code>.
        </p>
        {tokenWasRefused.use() && (
          <p class="callout bad" role="alert">
            That token was refused. It may have been cut short, and a random one changes at each start.
          </p>
        )}
        <label>
          Token
          <input ref={field} type="password" required autocomplete="current-password" autofocus />
        </label>
        <button type="submit" class="primary">
          Open the console
        </button>
      </form>
    </main>
  );
}
