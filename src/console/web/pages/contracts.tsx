import { FileText } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { DAY_MS, formatDay } from "../../../../domain/contracts/day.ts";
import type { Colour } from "../../../../domain/contracts/health-lines.ts";
import { anyContains } from "../../../../domain/contracts/typed-text.ts";
import type { PortfolioRow } from "../../../../endpoints/contract-oversight/usage-view.ts";
import type { Portfolio } from "../../../../endpoints/contract-oversight/views.ts";
import { useReading } from "../api.ts";
import { Refresh, useParameter } from "../parts/controls.tsx";
import { Card, Page } from "../parts/page.tsx";
import { Banner, Empty, Loaded } from "../parts/states.tsx";
import { Status } from "../parts/status.tsx";
import { Lines, Table } from "../parts/table.tsx";
import { Time } from "../parts/time.tsx";
import { calendarDate, contractTitle, counted, forPeople } from "../wording.ts";
import { ExportButtons } from "./export.tsx";

const PAGE = 50;
/** Long enough to look at one contract and come back. */
const FRESH_MS = 120_000;

const MEANINGS: readonly (readonly [Colour, string])[] = [
  ["Red", "Act now"],
  ["Amber", "Keep an eye on"],
  ["Unknown", "Missing data, or not active"],
  ["Green", "On track"],
];

export function Provisional(): ReactNode {
  return (
    <Banner tone="info">
      These colours are provisional: the thresholds behind them have not been agreed yet.
    </Banner>
  );
}

export function Contracts(): ReactNode {
  const [closed, setClosed] = useParameter("closed");
  const portfolio = useReading(
    "GET /contracts",
    { includeClosed: String(closed === "yes") },
    { freshMs: FRESH_MS, isSmooth: true },
  );
  const readAt = portfolio.dataUpdatedAt > 0 && new Date(portfolio.dataUpdatedAt).toISOString();
  if (portfolio.error?.refusal.code === "forbidden" && !portfolio.error.message.includes("connector")) {
    return (
      <Page title="Contracts">
        <Card>
          <Empty title="You oversee no contracts" icon={FileText}>
            This page is for contract managers, HR, finance and site admins. For contracts that you work on,
            ask the calendar agent in Copilot.
          </Empty>
        </Card>
      </Page>
    );
  }
  return (
    <Page
      title="Contracts"
      lead={
        <>
          The contracts that you oversee, worst first.{" "}
          {readAt && (
            <>
              Read from SharePoint <Time of={readAt} />.
            </>
          )}
        </>
      }
      actions={
        <>
          <label className="tick">
            <input
              type="checkbox"
              checked={closed === "yes"}
              onChange={(event) => setClosed(event.target.checked ? "yes" : undefined)}
            />{" "}
            Include closed
          </label>
          <Link className="button" href={lastMonthExport()}>
            Export a period
          </Link>
          <Refresh of={portfolio} />
        </>
      }
    >
      <Loaded from={portfolio}>{(data) => <ByHealth {...data} includeClosed={closed === "yes"} />}</Loaded>
    </Page>
  );
}

function lastMonthExport(): string {
  const now = new Date();
  const dateOf = (month: number, day: number): string =>
    formatDay(Date.UTC(now.getFullYear(), month, day) / DAY_MS);
  return `/contracts/export/report?from=${dateOf(now.getMonth() - 1, 1)}&to=${dateOf(now.getMonth(), 0)}`;
}

function ByHealth({
  contracts,
  provisional,
  includeClosed,
}: Portfolio & { includeClosed: boolean }): ReactNode {
  const [health, setHealth] = useParameter("health");
  const [sought, setSought] = useState("");
  const [length, setLength] = useState(PAGE);
  const matching = contracts.filter(
    ({ status, contractCode, title, vendor, contractor, manager }) =>
      (health === undefined || status === health) &&
      anyContains([contractCode, title, vendor, contractor, manager], sought),
  );
  return (
    <>
      <div className="tiles" role="group" aria-label="Show only">
        {MEANINGS.map(([colour, meaning]) => (
          <button
            key={colour}
            type="button"
            className="tile"
            aria-pressed={health === colour}
            onClick={() => setHealth(health === colour ? undefined : colour)}
          >
            <span className="tile-name">{meaning}</span>
            <b>{contracts.filter(({ status }) => status === colour).length.toLocaleString()}</b>
            <Status of={colour} />
          </button>
        ))}
      </div>
      {provisional && <Provisional />}
      <Card
        title={counted(matching.length, health ? `${health} contract` : "contract")}
        actions={
          <>
            <input
              type="search"
              aria-label="Search contracts"
              placeholder="Code, vendor or person"
              value={sought}
              onChange={(event) => setSought(event.target.value)}
            />
            <ExportButtons
              table="portfolio"
              filters={{ includeClosed: String(includeClosed), health, search: sought || undefined }}
            />
          </>
        }
      >
        {matching.length === 0 ? (
          <Empty title="No contract matches" icon={FileText}>
            Clear the search or the colour, or include closed contracts.
          </Empty>
        ) : (
          <Rows rows={matching.slice(0, length)} />
        )}
        {matching.length > length && (
          <div className="card-foot">
            <p className="quiet">
              The first {length.toLocaleString()} of {matching.length.toLocaleString()}
            </p>
            <button type="button" onClick={() => setLength(length + PAGE)}>
              Show more
            </button>
          </div>
        )}
      </Card>
    </>
  );
}

function Rows({ rows }: { rows: readonly PortfolioRow[] }): ReactNode {
  return (
    <Table
      name="Contracts"
      rows={rows}
      keyOf={({ id }) => id}
      columns={[
        {
          name: "Contract",
          cell: (row) => (
            <div className="named">
              <Lines
                first={<Link href={`/contracts/${row.id}`}>{contractTitle(row)}</Link>}
                second={[row.vendor, row.contractor].filter(Boolean).join(" · ")}
              />
            </div>
          ),
        },
        { name: "Health", kind: "tight", cell: ({ status }) => <Status of={status} /> },
        {
          name: "Needs attention",
          cell: ({ attention }) =>
            attention.length === 0 ? <span className="quiet">Nothing</span> : forPeople(attention.join(" ")),
        },
        {
          name: "Days used",
          kind: "tight",
          cell: ({ usedSoFar, targetDays }) => (
            <>
              {usedSoFar}{" "}
              <span className="quiet">{targetDays === null ? "with no target" : `of ${targetDays}`}</span>
              {Boolean(targetDays) && <progress aria-hidden value={usedSoFar} max={targetDays ?? 0} />}
            </>
          ),
        },
        { name: "Ends", kind: "tight", cell: ({ end }) => calendarDate(end) },
      ]}
    />
  );
}
