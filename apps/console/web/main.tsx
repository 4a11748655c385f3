import { render, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { DeadLetterList } from "#ops/console";
import type { Session } from "../src/routes/overview.ts";
import { POLL, useApi } from "./api.ts";
import { Badge } from "./components/labels.tsx";
import { ApiContent, EmptyState } from "./components/layout.tsx";
import { Notices } from "./components/notices.tsx";
import { escapeControls, formatCount } from "./format.ts";
import { DatasetPage } from "./pages/dataset.tsx";
import { DatasetsPage } from "./pages/datasets.tsx";
import { DeadLetterPage } from "./pages/dead-letter.tsx";
import { DeadLettersPage } from "./pages/dead-letters.tsx";
import { HistoryPage } from "./pages/history.tsx";
import { LoadsPage } from "./pages/loads.tsx";
import { OverviewPage } from "./pages/overview.tsx";
import { SignInPage } from "./pages/sign-in.tsx";
import { currentUrl, interceptLinks } from "./router.ts";
import { initToken, SessionContext, token } from "./session.ts";

const SECTIONS = { "": "Overview", "dead-letters": "Dead letters", loads: "Loads", datasets: "Datasets" };

function App(): VNode {
  return token.use() ? <Shell /> : <SignInPage />;
}

function Shell(): VNode {
  const [, section = "", name = "", tab = ""] = currentUrl.use().pathname.split("/");
  const session = useApi<Session>("/session", POLL);
  const deadLetterCount = useApi<DeadLetterList>("/dead-letters?limit=0", () => 30_000).data?.total ?? 0;
  const main = useRef<HTMLElement>(null);
  const view = `${section}/${name}`;
  const previousView = useRef(view);
  useLayoutEffect(() => {
    // After navigation, move both the keyboard focus and the scroll position to the top of the new page.
    if (previousView.current !== view) main.current?.focus({ preventScroll: true });
    previousView.current = view;
    scrollTo(0, 0);
  }, [view]);

  return (
    <>
      <header class="top-bar">
        <a class="brand" href="/">
          <img src="/icon.svg" alt="" width="24" height="24" /> Headrace
        </a>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([path, title]) => (
            <a key={path} href={`/${path}`} aria-current={path === section ? "page" : undefined}>
              {title}{" "}
              {path === "dead-letters" && deadLetterCount > 0 && (
                <span class="count-badge">{formatCount(deadLetterCount)}</span>
              )}
            </a>
          ))}
        </nav>
        {session.data && <ModeBadges {...session.data} />}
      </header>
      <main ref={main} tabIndex={-1}>
        <ApiContent state={session}>
          {(data) => (
            <SessionContext.Provider value={data}>
              <Warnings {...data} />
              <CurrentPage key={view} section={section} name={name} tab={tab} />
            </SessionContext.Provider>
          )}
        </ApiContent>
      </main>
      <Notices />
    </>
  );
}

function CurrentPage({ section, name, tab }: Record<"section" | "name" | "tab", string>): VNode {
  if (section === "") return <OverviewPage />;
  if (section === "dead-letters") return name ? <DeadLetterPage id={name} /> : <DeadLettersPage />;
  if (section === "datasets") return name ? <DatasetPage name={name} tab={tab} /> : <DatasetsPage />;
  if (section === "loads" && ["", "history"].includes(name)) return name ? <HistoryPage /> : <LoadsPage />;
  return (
    <EmptyState title="There is no such page">
      <a href="/">Go to the overview</a>
    </EmptyState>
  );
}

function ModeBadges({ read_only, queue }: Session): VNode {
  return (
    <div class="mode-badges">
      {read_only && <Badge tone="plain">Read-only</Badge>}
      {!queue && <Badge tone="plain">Storage only</Badge>}
      {queue && (
        <Badge tone={queue.reachable ? "good" : "bad"}>
          {queue.reachable ? "Queue connected" : "Queue unreachable"}
        </Badge>
      )}
    </div>
  );
}

function Warnings({ queue, config_error }: Session): VNode {
  return (
    <>
      {queue?.reachable === false && (
        <p class="callout bad" role="alert">
          <strong>Redis at {queue.address} does not answer.</strong> These pages show storage alone, without queued or
          failed jobs. Nothing can be replayed or ignored until it is back.
        </p>
      )}
      {config_error && (
        <p class="callout warn" role="alert">
          <strong>The config has an error, so the last valid one is shown.</strong> {escapeControls(config_error)}
        </p>
      )}
    </>
  );
}

initToken();
interceptLinks();
render(<App />, document.body);
