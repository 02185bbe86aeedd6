import { Download } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { useSearchParams } from "wouter";
import { REPORT_GROUPINGS } from "../../../../domain/contracts/period-report.ts";
import { type Input, useAction } from "../api.ts";
import { Button, SelectField, TextField, useParameter } from "../parts/controls.tsx";
import { Card, Facts, Page } from "../parts/page.tsx";
import { inWords } from "../wording.ts";

const EXPORT = "GET /exports/:table.:format";
const BACK = { href: "/contracts", name: "Contracts" };
const FORMATS = [
  ["xlsx", "Excel"],
  ["csv", "CSV"],
] as const;

type Filters = Readonly<Record<string, string | undefined>>;

export function ExportButtons({
  table,
  filters,
}: {
  table: Input<typeof EXPORT>["table"];
  filters: Filters;
}): ReactNode {
  const download = useAction(EXPORT);
  return FORMATS.map(([format, name]) => (
    <Button
      key={format}
      aria-label={`Export ${table} as ${name}`}
      aria-busy={download.isPending && download.variables.format === format}
      onClick={() => download.isPending || download.mutate({ ...filters, table, format })}
    >
      <Download /> {name}
    </Button>
  ));
}

/** Where the link in a tool's answer leads. Its query is that call's arguments. */
export function PortfolioExport(): ReactNode {
  const filters = Object.fromEntries(useSearchParams()[0]);
  return (
    <Page title="Export the portfolio" back={BACK} lead="The files hold only contracts that you oversee.">
      <FiltersInUse filters={filters} />
      <Offer title="Portfolio" table="portfolio" filters={filters}>
        A row for each contract, with its targets, its days used and left, and its health.
      </Offer>
    </Page>
  );
}

export function ReportExport(): ReactNode {
  const filters = Object.fromEntries(useSearchParams()[0]);
  const { from: _from, to: _to, groupBy: _groupBy, ...others } = filters;
  const [groupBy = "contract", setGroupBy] = useParameter("groupBy");
  return (
    <Page title="Export a period" back={BACK} lead="The files hold only contracts that you may see.">
      <Card>
        <div className="card-body period">
          <DateField name="from" />
          <DateField name="to" />
          <SelectField
            label="Report by"
            options={REPORT_GROUPINGS}
            nameOf={inWords}
            value={groupBy}
            onChange={(event) => setGroupBy(event.target.value)}
          />
        </div>
      </Card>
      <FiltersInUse filters={others} />
      <Offer title="Report" table="report" filters={filters}>
        A row for each {groupBy}, with its days and hours.
      </Offer>
      <Offer title="Bookings" table="bookings" filters={filters}>
        A row for each booking behind the report, with its note.
      </Offer>
    </Page>
  );
}

function DateField({ name }: { name: string }): ReactNode {
  const [date, setDate] = useParameter(name);
  return (
    <TextField
      label={inWords(name)}
      type="date"
      defaultValue={date}
      onChange={(event) => setDate(event.target.value)}
    />
  );
}

function FiltersInUse({ filters }: { filters: Filters }): ReactNode {
  const facts = Object.entries(filters).map(([name, value]) => [inWords(name), value] as const);
  return (
    facts.length > 0 && (
      <Card title="Filters">
        <div className="card-body">
          <Facts of={facts} />
        </div>
      </Card>
    )
  );
}

interface OfferProps extends ComponentProps<typeof ExportButtons> {
  readonly title: string;
  readonly children: ReactNode;
}

function Offer({ title, children, ...exported }: OfferProps): ReactNode {
  return (
    <Card title={title} actions={<ExportButtons {...exported} />}>
      <p className="card-body">{children}</p>
    </Card>
  );
}
