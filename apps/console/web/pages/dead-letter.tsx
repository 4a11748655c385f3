import type { VNode } from "preact";
import type { Diagnosis } from "#ops/console";
import type { ReplayPlan } from "#ops/dlq";
import { adviceFor } from "../advice.ts";
import { download, POLL, useApi } from "../api.ts";
import { ActionButton } from "../components/buttons.tsx";
import { IgnoreButton } from "../components/ignore.tsx";
import { FieldList, TimeAgo } from "../components/labels.tsx";
import { ApiContent, Card, EmptyState, PageHeader } from "../components/layout.tsx";
import { CauseList, Choices, fieldName, lineName, RecordCounts, SourceLine } from "../components/problems.tsx";
import { RejectsButtons } from "../components/rejects.tsx";
import { ReplayButton } from "../components/replay.tsx";
import { escapeControls, formatTime, plural } from "../format.ts";
import { buildUrl, historyUrl, navigate } from "../router.ts";

export function DeadLetterPage({ id }: { id: string }): VNode {
  const response = useApi<ReplayPlan>(`/dead-letters/${id}/replay`, POLL);
  if (response.error?.status === 404) {
    return (
      <EmptyState title="This is no longer a dead letter">
        It may have been replayed, loaded or ignored.{" "}
        <a href={buildUrl("/loads/history", { name: id })}>See what became of it</a>.
      </EmptyState>
    );
  }
  return <ApiContent state={response}>{(plan) => <Diagnosed id={id} plan={plan} />}</ApiContent>;
}

/** A diagnosis converts the file, so it is not polled. Its URL changes with the plan, and that fetches it again. */
function Diagnosed({ id, plan }: { id: string; plan: ReplayPlan }): VNode {
  const { failed_at, revision, contract_sha256 } = plan;
  const response = useApi<Diagnosis>(buildUrl(`/dead-letters/${id}`, { failed_at, revision, contract_sha256 }));
  return <ApiContent state={response}>{(letter) => <DeadLetterDetails letter={letter} plan={plan} />}</ApiContent>;
}

function DeadLetterDetails({ letter, plan }: { letter: Diagnosis; plan: ReplayPlan }): VNode {
  const { id, dataset, key, code, causes, problems, excerpt } = letter;
  const { title, action } = adviceFor(code);
  const counts = letter.newest_counts ?? letter.counts;
  const target = { selection: { ids: [id], dataset }, files: 1, onDone: () => navigate(historyUrl(dataset, key)) };
  const takesBudget = code === "too_many_bad_records" || causes.length > 0;
  return (
    <>
      <PageHeader title={escapeControls(key)} back={["Dead letters", "/dead-letters"]}>
        <ActionButton run={() => download(`/dead-letters/${id}/record`, `${dataset}-${id}.json`)}>
          Download record
        </ActionButton>
        <IgnoreButton {...target} />
        <ReplayButton {...target} budget={takesBudget ? { ids: [id], badRecords: counts?.quarantined } : undefined} />
      </PageHeader>
      <div class="callout bad">
        <p>
          <strong>{title}.</strong> {escapeControls(letter.message)}
        </p>
        {excerpt && <SourceLine excerpt={excerpt} />}
        {!letter.fits_newest && plan.obstacle?.code !== "gone" && <p class="next-step">{action}</p>}
        <Choices remedy={letter.remedy} />
      </div>
      {describeOutlook(letter, plan)}
      {letter.corrected && (
        <p class="callout warn">
          <strong>A later version of this file has loaded.</strong> If it replaces this file, ignore this one.
        </p>
      )}
      <div class="split reverse">
        <div class="stack">
          {causes.length > 0 && (
            <Card title="What is wrong" actions={<span class="muted">Under revision {letter.causes_revision}</span>}>
              <CauseList causes={causes} />
            </Card>
          )}
          {problems.length > 0 && <Problems letter={letter} />}
          <Attempts letter={letter} />
        </div>
        <Card title="The file" actions={<a href={historyUrl(dataset, key)}>History</a>}>
          {counts && <RecordCounts counts={counts} goodLabel="Good" />}
          <FieldList
            fields={{
              "Counted under":
                letter.newest_counts && plan.revision > letter.revision && `Revision ${letter.newest_revision}`,
              Dataset: <a href={`/datasets/${dataset}`}>{dataset}</a>,
              "Failed under": `Version ${letter.version}, revision ${letter.revision}`,
              "A replay uses": plan.revision > letter.revision ? `Revision ${plan.revision}` : "The same revision",
              Contract: <code>{escapeControls(plan.contract_path)}</code>,
              Source: <code>{escapeControls(letter.source)}</code>,
              Code: <code>{code}</code>,
              Id: <code>{id}</code>,
            }}
          />
        </Card>
      </div>
    </>
  );
}

/** Says beforehand that a replay would fail or succeed, where that is known. */
function describeOutlook({ fits_newest, newest_revision }: Diagnosis, { obstacle }: ReplayPlan): VNode | false {
  if (!obstacle) {
    return (
      fits_newest && (
        <p class="callout good">
          <strong>The file fits revision {newest_revision},</strong> so a replay would load it.
        </p>
      )
    );
  }
  return (
    <p class="callout warn">
      <strong>A replay would fail.</strong> {escapeControls(obstacle.message)}{" "}
      {obstacle.code === "gone" && adviceFor("gone").action}
    </p>
  );
}

function Problems({ letter }: { letter: Diagnosis }): VNode {
  const { problems, counts, dataset, id, source, tables } = letter;
  const isComplete = counts?.quarantined === new Set(problems.map(({ table, record }) => `${table} ${record}`)).size;
  const hasRejects = ["too_many_bad_records", "too_few_records"].includes(letter.code);
  return (
    <Card
      title={`${isComplete ? "" : "The first "}${plural(problems.length, "problem")}`}
      actions={hasRejects && <RejectsButtons dataset={dataset} of={id} source={source} tables={tables} />}
    >
      <ol class="items">
        {problems.map((problem, index) => (
          <li key={index}>
            <p>
              <strong>
                {lineName(problem)}, {fieldName(problem)}:
              </strong>{" "}
              {escapeControls(problem.message)}
            </p>
            {problem.excerpt ? (
              <SourceLine excerpt={problem.excerpt} />
            ) : (
              <p class="muted">Its values are no longer kept.</p>
            )}
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Attempts({ letter }: { letter: Diagnosis }): VNode {
  const { refusals, kind, attempts, failed_at, revision, code, message } = letter;
  const failures = kind === "content" ? refusals : [...refusals, { failed_at, revision, error: { code, message } }];
  return (
    <Card
      title={plural(attempts, "attempt")}
      actions={kind !== "content" && <span class="muted">Only the last failure is kept</span>}
    >
      <ol class="items">
        {failures.toReversed().map((failure) => (
          <li key={failure.failed_at}>
            <p>
              <strong>
                <TimeAgo time={failure.failed_at} />
              </strong>{" "}
              <span class="muted">
                {formatTime(failure.failed_at)}, revision {failure.revision}
              </span>
            </p>
            <p>
              <code class="tag">{failure.error.code}</code> {escapeControls(failure.error.message)}
            </p>
          </li>
        ))}
      </ol>
    </Card>
  );
}
