import type { VNode } from "preact";
import type { Delivery } from "#ops/show";
import { useApi } from "../api.ts";
import { ApiContent, EmptyState, PageHeader } from "../components/layout.tsx";
import { escapeControls } from "../format.ts";
import { buildUrl, currentUrlWith, queryParam, queryParams } from "../router.ts";
import { DeliveryCard } from "./delivery-card.tsx";

interface HistoryResponse {
  readonly deliveries: readonly Delivery[];
  readonly earlier: number;
}

/** A load may stop being current while its page is open. A deep search reads every record, so it is not repeated. */
function pollMs(history?: HistoryResponse): number | undefined {
  if (history?.deliveries.some(({ status }) => status === "queued")) return 2000;
  return queryParam("deep") ? undefined : 30_000;
}

export function HistoryPage(): VNode {
  const query = queryParams("name", "dataset", "deep", "limit");
  const response = useApi<HistoryResponse>(buildUrl("/history", query), pollMs);
  const found = response.data && response.data.deliveries.length + response.data.earlier;
  const subtitle = found ? `${found === 1 ? "1 delivery" : `${found} deliveries, newest first`}.` : null;
  return (
    <>
      <PageHeader title={escapeControls(query.name)} back={["Loads", "/loads"]} subtitle={subtitle} />
      <ApiContent state={response}>
        {({ deliveries, earlier }) => (
          <>
            {deliveries.length === 0 && (
              <EmptyState title="Nothing was found with this name">
                Give a file's whole key or URL, or at least 6 digits of a hash.
              </EmptyState>
            )}
            {deliveries.toReversed().map((delivery) => (
              <DeliveryCard key={delivery.id} delivery={delivery} />
            ))}
            {earlier > 0 && (
              <a class="button" href={currentUrlWith({ limit: Math.min(1000, deliveries.length + 50) })}>
                Show earlier deliveries
              </a>
            )}
          </>
        )}
      </ApiContent>
    </>
  );
}
