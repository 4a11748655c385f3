import type { VNode } from "preact";
import type { DiffLine, Revision } from "#ops/console";
import { Badge, TimeAgo } from "../components/labels.tsx";
import { Card } from "../components/layout.tsx";
import { escapeControls } from "../format.ts";

export function RevisionCard({ version, revision, registered_at, configured, text, difference }: Revision): VNode {
  return (
    <Card
      title={
        <>
          Version {version}, revision {revision} {configured && <Badge tone="good">In the config</Badge>}
        </>
      }
      actions={
        <span class="muted">
          {registered_at ? (
            <>
              Registered <TimeAgo time={registered_at} />
            </>
          ) : (
            "Not registered until it is first used"
          )}
        </span>
      }
    >
      {!registered_at && difference?.set && (
        <p class="callout warn">
          Before it can be used, set <code>{difference.set}</code>.
        </p>
      )}
      {difference?.needs === "version" && <p class="advice">A new version, because {difference.reasons.join("; ")}.</p>}
      <ContractText text={text} lines={difference?.lines} />
    </Card>
  );
}

/** Shows a contract's YAML, or its diff from the previous revision if `lines` is given. */
export function ContractText({ text, lines }: { text: string; lines?: readonly DiffLine[] }): VNode {
  const sourceLines = text.trimEnd().split(/\r?\n/);
  const shown = lines ?? sourceLines.map((line) => ({ change: null, text: line }));
  return (
    <pre class="contract-text" tabIndex={0}>
      {shown.map(({ change, text: line }, index) => {
        const Tag = change === "added" ? "ins" : change === "removed" ? "del" : "span";
        return (
          <Tag key={index}>
            {escapeControls(line)}
            {"\n"}
          </Tag>
        );
      })}
    </pre>
  );
}
