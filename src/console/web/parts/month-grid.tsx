import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { PLACE_NAMES, PLACES } from "../../../../domain/contracts/contract.ts";
import { DAY_MS, daysOf, formatDay, WEEKDAYS, weekdayOf } from "../../../../domain/contracts/day.ts";
import type { EntryType } from "../../../../domain/contracts/entries.ts";
import type { CalendarEntry, CalendarView } from "../../../../endpoints/contract-reads/calendar-view.ts";
import { calendarDate } from "../wording.ts";
import { IconButton } from "./controls.tsx";
import { Card } from "./page.tsx";

const MONTH = new Intl.DateTimeFormat(undefined, { month: "long", year: "numeric", timeZone: "UTC" });

const ENTRY_NAMES: Readonly<Record<EntryType, string>> = {
  OnSiteFull: "On site",
  OnSiteHalf: "½ on site",
  OffSiteFull: "Off site",
  OffSiteHalf: "½ off site",
};

/** The first day of a month near the one that this date is in. */
function monthStart(date: string, monthsLater = 0): string {
  const [year = 0, month = 0] = date.split("-").map(Number);
  return formatDay(Date.UTC(year, month - 1 + monthsLater) / DAY_MS);
}

/** Today, or the nearest date between the first booking and the last. */
function openingDate({ today, from, to, entries }: CalendarView): string {
  const booked = entries.flatMap(({ date }) => date ?? []).sort();
  const [first, last] = [booked[0] ?? from, booked.at(-1) ?? to];
  return today < first ? first : today > last ? last : today;
}

export function MonthGrid(view: CalendarView): ReactNode {
  const { from, to, balance } = view;
  const [month, setMonth] = useState(() => monthStart(openingDate(view)));
  const [previous, next] = [monthStart(month, -1), monthStart(month, 1)];
  const days = daysOf({ from: Date.parse(month) / DAY_MS, to: Date.parse(next) / DAY_MS - 1 });
  const cells = [...Array<undefined>(WEEKDAYS.indexOf(weekdayOf(days[0] ?? 0))), ...days];
  const weeks = Array.from({ length: Math.ceil(cells.length / 7) }, (_, week) => cells.slice(week * 7));
  const title = MONTH.format(Date.parse(month));
  const totals = PLACES.map((place) => {
    const { used, target } = balance[place];
    return `${used}${target === null ? "" : ` of ${target}`} ${PLACE_NAMES[place]}`;
  });

  return (
    <Card
      title={title}
      note={`In the whole contract, ${totals.join(" and ")} days are booked.`}
      actions={
        (month > from || next <= to) && (
          <>
            <IconButton
              icon={ChevronLeft}
              title="Previous month"
              disabled={month <= from}
              onClick={() => setMonth(previous)}
            />
            <IconButton
              icon={ChevronRight}
              title="Next month"
              disabled={next > to}
              onClick={() => setMonth(next)}
            />
          </>
        )
      }
    >
      <table className="month" aria-label={`Days booked in ${title}`}>
        <thead>
          <tr>
            {WEEKDAYS.map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {weeks.map((week) => (
            <tr key={week.at(6) ?? "last"}>
              {WEEKDAYS.map((name, at) => {
                const day = week[at];
                if (day === undefined) return <td key={name} />;
                return (
                  <DateCell
                    key={name}
                    view={view}
                    date={formatDay(day)}
                    isWeekend={view.weekend.includes(name)}
                  />
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
      {(from > month || Date.parse(to) + DAY_MS < Date.parse(next)) && (
        <p className="month-note quiet">
          Only {calendarDate(from)} to {calendarDate(to)} was asked for. Hatched days may have bookings too.
        </p>
      )}
    </Card>
  );
}

function DateCell({
  view,
  date,
  isWeekend,
}: {
  view: CalendarView;
  date: string;
  isWeekend: boolean;
}): ReactNode {
  const holiday = view.holidays.find((each) => each.date === date);
  const isUnknown = date < view.from || date > view.to;
  const mark = date === view.start ? "Starts" : date === view.end ? "Ends" : undefined;
  return (
    <td
      className={isUnknown ? "unknown" : isWeekend || holiday ? "day-off" : undefined}
      aria-current={date === view.today ? "date" : undefined}
    >
      <time dateTime={date}>{Number(date.slice(8))}</time> {mark && <span className="quiet">{mark}</span>}
      {holiday && (
        <div className="quiet" title={holiday.name}>
          {holiday.name}
        </div>
      )}
      {view.entries
        .filter((entry) => entry.date === date)
        .map((entry, index) => (
          <Booking key={index} {...entry} />
        ))}
    </td>
  );
}

function Booking({ type, isCounted }: CalendarEntry): ReactNode {
  const tone = !isCounted ? "warn" : type?.startsWith("OnSite") ? "info" : "good";
  return (
    <div className={`booking ${tone}`}>
      {type === null ? "Unknown type" : ENTRY_NAMES[type]}
      {!isCounted && ", not counted"}
    </div>
  );
}
