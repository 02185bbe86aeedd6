import { DAY_MS, formatDay } from "../../../../domain/contracts/day.ts";
import { textOf } from "../../../microsoft/contracts/columns.ts";
import type { ContractSite } from "../../../microsoft/contracts/site.ts";
import { literal } from "../../../microsoft/odata.ts";
import { UpstreamFailure } from "../../../microsoft/upstream-failure.ts";
import type { Observed } from "../finding.ts";
import { type OnCleanup, problem } from "./trial.ts";

/** A winter and a summer day go into the holidays. With no country, the rows apply to nobody. */
export async function dateRoundTrip(
  { holidays: list, dates, dated }: ContractSite,
  name: string,
  onCleanup: OnCleanup,
): Promise<Observed> {
  const [title, date] = [list.property("title"), list.property("date")];
  const rows = (): Promise<{ id: number; cell: string }[]> =>
    list.read(
      {
        needs: ["title", "date"],
        select: ["Id", date],
        rowOf: (item) => ({ id: Number(item.Id), cell: textOf(item[date]) }),
      },
      `${title} eq ${literal(name)}`,
    );
  if ((await rows()).length > 0)
    return problem(`${list.title} already has a row "${name}". Give another --scratch.`);

  onCleanup(`the rows "${name}" in ${list.title}`, async () => {
    const recycled = await Promise.all((await rows()).map(({ id }) => list.recycle(id)));
    return recycled.find(({ outcome }) => outcome !== "applied");
  });
  const year = new Date().getFullYear() + 1;
  const days = [0, 6].map((month) => Date.UTC(year, month, 15) / DAY_MS);
  for (const day of days) {
    const written = await list.add({ [title]: name, [date]: dates.midnightOf(day) });
    if (written.outcome === "refused") throw new UpstreamFailure(written.cause);
  }

  const shown = await dated(rows().then((found) => found.map(({ cell }) => dates.dayOf(cell))));
  const wanted = days.map(formatDay).join(" and ");
  return days.every((day) => shown.includes(day))
    ? { seen: [`${wanted} read back as written.`] }
    : problem(
        `${wanted} did not read back as written. Compare contracts.timeZone with the site's regional settings.`,
      );
}
