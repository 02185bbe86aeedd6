import { type ReactNode, useCallback, useState } from "react";
import { PLACE_NAMES } from "../../../../domain/contracts/contract.ts";
import type { ContractUsage } from "../../../../endpoints/contract-oversight/usage-view.ts";
import { calendarDate } from "../wording.ts";
import { Card } from "./page.tsx";
import { Table } from "./table.tsx";

const HEIGHT = 300;
const MARGIN = { top: 28, right: 16, bottom: 28, left: 40 };
const DAY_MS = 86_400_000;
/** A contract without a real end is often given one in the year 9999. */
const FURTHEST_AHEAD_MS = 3 * 365 * DAY_MS;

const TICK = new Intl.DateTimeFormat(undefined, {
  day: "numeric",
  month: "short",
  year: "2-digit",
  timeZone: "UTC",
});

type Point = readonly [time: number, days: number];

export function UsageChart(usage: ContractUsage): ReactNode {
  const { lines, totals, today } = usage;
  const { place, target, usedSoFar } = usage.charted;
  const [width, setWidth] = useState(0);
  const measure = useCallback((element: HTMLDivElement) => {
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const figure = lines.runway.figures?.runsOutOn;
  const runsOutOn = typeof figure === "string" ? figure : undefined;
  const summary = [
    `${usedSoFar}${target === null ? "" : ` of ${target}`} ${place ? `${PLACE_NAMES[place]} days` : "days"} used.`,
    runsOutOn === undefined
      ? "No run-out can be projected."
      : `${runsOutOn > today ? "At this pace they run" : "They ran"} out on ${calendarDate(runsOutOn)}.`,
  ].join(" ");
  const byMonth = [...new Map(totals.map(({ date, total }) => [date.slice(0, 7), total]))];

  return (
    <Card title="Days used over time" note={summary}>
      <div className="card-body">
        <div className="chart" ref={measure}>
          {width > 0 && <Plot usage={usage} runsOutOn={runsOutOn} width={width} summary={summary} />}
        </div>
        <ul className="legend">
          {[
            ["used", "Used"],
            ["ahead", "Booked ahead"],
            ["projected", "Projected"],
            ["even", "Even pace"],
          ].map(([kind, name]) => (
            <li key={kind}>
              <svg width={24} height={8} aria-hidden>
                <path className={kind} d="M1 4h22" />
              </svg>{" "}
              {name}
            </li>
          ))}
        </ul>
        {byMonth.length > 0 && (
          <details>
            <summary>As a table</summary>
            <Table
              name="Days booked by the end of each month"
              rows={byMonth}
              keyOf={([month]) => month}
              columns={[
                { name: "Month", cell: ([month]) => month },
                { name: "Booked by its end", kind: "number", cell: ([, total]) => total },
              ]}
            />
          </details>
        )}
      </div>
    </Card>
  );
}

interface PlotProps {
  readonly usage: ContractUsage;
  readonly runsOutOn: string | undefined;
  readonly width: number;
  readonly summary: string;
}

function Plot({ usage, runsOutOn, width, summary }: PlotProps): ReactNode {
  const { usedSoFar, target } = usage.charted;
  const points = usage.totals.map(({ date, total }): Point => [Date.parse(date), total]);
  const today = Date.parse(usage.today);
  const [start, end, runsOut] = [usage.start, usage.end, runsOutOn].map((date) =>
    date ? Date.parse(date) : undefined,
  );

  const from = start ?? points[0]?.[0] ?? today;
  const last = Math.max(
    Math.min(end ?? today, today + FURTHEST_AHEAD_MS),
    points.at(-1)?.[0] ?? 0,
    from + 7 * DAY_MS,
  );
  // A run-out long after the end would squeeze the contract itself into a corner.
  const to = Math.max(last, Math.min(runsOut ?? 0, last + (last - from) / 4));
  const most = Math.max(target ?? 0, points.at(-1)?.[1] ?? 0, 6);
  const step = roundStep(most / 6);
  const levels = Array.from({ length: Math.floor(most / step) + 2 }, (_, at) => at * step);

  const [left, right, bottom] = [MARGIN.left, width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = (time: number): number => left + ((time - from) / (to - from)) * (right - left);
  const y = (days: number): number => bottom - (days / (levels.at(-1) ?? 1)) * (bottom - MARGIN.top);
  const stairs = ([time, days]: Point, rest: readonly Point[]): string =>
    `M${x(time)} ${y(days)}${rest.map((point) => `H${x(point[0])}V${y(point[1])}`).join("")}`;
  const line = ([fromTime, fromDays]: Point, [toTime, toDays]: Point): string => {
    const share = Math.min((to - fromTime) / (toTime - fromTime), 1);
    return `M${x(fromTime)} ${y(fromDays)}L${x(Math.min(toTime, to))} ${y(fromDays + (toDays - fromDays) * share)}`;
  };
  const now: Point = [Math.min(Math.max(today, from), to), usedSoFar];
  const used = stairs([from, 0], [...points.filter(([time]) => time <= today), now]);
  const gaps = width < 560 ? 2 : 5;
  const anchor = (time: number): "start" | "middle" | "end" =>
    x(time) < left + 24 ? "start" : x(time) > right - 24 ? "end" : "middle";
  const marker = (time: number | undefined, name: string, row: number): ReactNode =>
    time !== undefined &&
    time >= from &&
    time <= to && (
      <>
        <path className="marker" d={`M${x(time)} ${row + 4}V${bottom}`} />
        <text x={x(time)} y={row} textAnchor={anchor(time)}>
          {name}
        </text>
      </>
    );

  return (
    <svg width={width} height={HEIGHT} role="img" aria-label={`Days used against time. ${summary}`}>
      {levels.map((days) => (
        <g key={days}>
          <path className="grid" d={`M${left} ${y(days)}H${right}`} />
          <text x={left - 8} y={y(days) + 4} textAnchor="end">
            {days}
          </text>
        </g>
      ))}
      {Array.from({ length: gaps + 1 }, (_, at) => from + ((to - from) * at) / gaps).map((time) => (
        <text key={time} x={x(time)} y={HEIGHT - 6} textAnchor={anchor(time)}>
          {TICK.format(time)}
        </text>
      ))}
      {marker(today, "Today", 22)}
      {marker(end, "End", end !== undefined && Math.abs(x(end) - x(today)) < 60 ? 9 : 22)}
      {target !== null && (
        <>
          <path className="target" d={`M${left} ${y(target)}H${right}`} />
          <text x={left + 6} y={y(target) - 6}>
            Target: {target} days
          </text>
          {start !== undefined && end !== undefined && end > start && (
            <path className="even" d={line([start, 0], [end, target])} />
          )}
        </>
      )}
      <path className="area" d={`${used}V${bottom}Z`} />
      <path className="used" d={used} />
      <path
        className="ahead"
        d={stairs(
          now,
          points.filter(([time]) => time > today),
        )}
      />
      {target !== null && runsOut !== undefined && (
        <>
          {runsOut > today && <path className="projected" d={line(now, [runsOut, target])} />}
          {runsOut <= to && <circle className="run-out" cx={x(runsOut)} cy={y(target)} r={5} />}
        </>
      )}
    </svg>
  );
}

/** The nearest 1, 2 or 5 times a power of ten that is no smaller. */
function roundStep(rough: number): number {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
}
