import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ActivityPeriod } from "#ops/console";
import { formatCompact, formatPercent, plural, sumBy } from "../format.ts";

// The SVG is stretched to fill its box, so these sizes are proportions and not pixels.
const SLOT_WIDTH = 10;
const BAR = { inset: 1.2, width: 7.6 };
const [RECORDS_HEIGHT, GAP, BAD_RATE_HEIGHT] = [64, 3, 26];
const HEIGHT = RECORDS_HEIGHT + GAP + BAD_RATE_HEIGHT;
/** The bad-record axis reaches at least this rate, so that a few bad records are not drawn as a full bar. */
const MIN_BAD_RATE_SCALE = 0.01;

const badRate = ({ read, quarantined }: ActivityPeriod): number => (read === 0 ? 0 : quarantined / read);
const startLabel = ({ start }: ActivityPeriod): string =>
  new Date(start).toLocaleString("en-GB", {
    day: "numeric",
    month: "short",
    hour: "2-digit",
    minute: "2-digit",
    timeZone: "UTC",
  });

/** Draws records above the axis and the bad-record rate below it. The arrow keys select a period and announce it. */
export function Chart({ periods }: { periods: readonly ActivityPeriod[] }): VNode {
  const [selected, select] = useState<number | null>(null);
  const maxRecords = Math.max(1, ...periods.map(({ read }) => read));
  const maxBadRate = Math.max(MIN_BAD_RATE_SCALE, ...periods.map(badRate));
  const period = selected === null ? undefined : periods[selected];
  const total = (name: Exclude<keyof ActivityPeriod, "start">): number =>
    sumBy(period ? [period] : periods, (item) => item[name]);

  function onKeyDown({ key }: KeyboardEvent): void {
    const step = key === "ArrowLeft" ? -1 : key === "ArrowRight" ? 1 : 0;
    if (step) select(Math.max(0, Math.min(periods.length - 1, (selected ?? periods.length) + step)));
  }

  function drawPeriod(item: ActivityPeriod, index: number): VNode {
    const x = index * SLOT_WIDTH;
    const bar = (name: string, y: number, height: number): VNode => (
      <rect class={name} x={x + BAR.inset} width={BAR.width} y={y} height={height} />
    );
    const height = Math.max(1.5, (item.read / maxRecords) * RECORDS_HEIGHT);
    return (
      <g key={item.start} class={index === selected ? "selected" : undefined} onPointerEnter={() => select(index)}>
        <rect class="slot" x={x} width={SLOT_WIDTH} y={0} height={HEIGHT} />
        {item.refused > 0 && bar("refused", 0, HEIGHT)}
        {item.files > 0 ? bar("records", RECORDS_HEIGHT - height, height) : bar("idle", RECORDS_HEIGHT - 1, 1)}
        {item.quarantined > 0 &&
          bar("bad-rate", RECORDS_HEIGHT + GAP, Math.max(1.5, (badRate(item) / maxBadRate) * BAD_RATE_HEIGHT))}
      </g>
    );
  }

  return (
    <figure
      class="chart"
      tabIndex={0}
      aria-label="Throughput and bad-record share. Arrow keys select a period."
      onKeyDown={onKeyDown}
      onBlur={() => select(null)}
      onPointerLeave={() => select(null)}
    >
      <figcaption aria-live={period ? "polite" : "off"}>
        <span class="legend records">
          <b>{formatCompact(total("read"))}</b> {total("read") === 1 ? "record" : "records"} read in{" "}
          {plural(total("files"), "file")}
        </span>
        <span class="legend bad-rate">
          <b>{formatPercent(total("quarantined"), total("read"))}</b> bad
        </span>
        {total("refused") > 0 && (
          <span class="legend refused">
            <b>{plural(total("refused"), "file")}</b> refused
          </span>
        )}
        {period && <span class="period-start">from {startLabel(period)} UTC</span>}
      </figcaption>
      <svg viewBox={`0 0 ${periods.length * SLOT_WIDTH} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
        {periods.map(drawPeriod)}
      </svg>
      <div class="y-axis" aria-hidden="true">
        <span>{maxRecords > 1 && formatCompact(maxRecords)}</span>
        <span>{formatPercent(maxBadRate, 1)}</span>
      </div>
      <div class="x-axis" aria-hidden="true">
        <span>{startLabel(periods[0]!)}</span>
        <span>{startLabel(periods[periods.length >> 1]!)} UTC</span>
        <span>now</span>
      </div>
    </figure>
  );
}
