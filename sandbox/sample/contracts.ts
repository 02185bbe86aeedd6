import { Temporal } from "temporal-polyfill";
import type { TenantFile } from "../tenant-file.ts";

type Contract = NonNullable<TenantFile["contracts"]>[number];
type Entry = NonNullable<TenantFile["entries"]>[number];
type Holiday = { Title: string; HolidayDate: string; Country: string };
type Day = Temporal.PlainDate;

/** Gauss's computus, in the form known as the anonymous Gregorian algorithm. */
function easterSunday(year: number): Day {
  const [golden, century, rest] = [year % 19, Math.floor(year / 100), year % 100];
  const lunar = Math.floor((century - Math.floor((century + 8) / 25) + 1) / 3);
  const moon = (19 * golden + century - Math.floor(century / 4) - lunar + 15) % 30;
  const sunday = (32 + 2 * (century % 4) + 2 * Math.floor(rest / 4) - moon - (rest % 4)) % 7;
  const days = moon + sunday - 7 * Math.floor((golden + 11 * moon + 22 * sunday) / 451);
  return new Temporal.PlainDate(year, 3, 22).add({ days });
}

/** The bank holidays of England and Wales. One that falls on a weekend moves to the next weekday. */
function bankHolidays(year: number): Holiday[] {
  const on = (month: number, day: number): Day => new Temporal.PlainDate(year, month, day);
  const mondayFrom = (day: Day): Day => day.add({ days: (8 - day.dayOfWeek) % 7 });
  const weekdayFrom = (day: Day): Day => (day.dayOfWeek > 5 ? mondayFrom(day) : day);
  const christmas = weekdayFrom(on(12, 25));
  return Object.entries({
    "New Year's Day": weekdayFrom(on(1, 1)),
    "Good Friday": easterSunday(year).subtract({ days: 2 }),
    "Easter Monday": easterSunday(year).add({ days: 1 }),
    "Early May bank holiday": mondayFrom(on(5, 1)),
    "Spring bank holiday": mondayFrom(on(5, 25)),
    "Summer bank holiday": mondayFrom(on(8, 25)),
    "Christmas Day": christmas,
    "Boxing Day": weekdayFrom(christmas.add({ days: 1 })),
  }).map(([Title, day]) => ({ Title, HolidayDate: day.toString(), Country: "GB" }));
}

interface Story {
  title: string;
  contractor: string;
  /** Start and end, in days from today. */
  period: [number, number];
  targets: [onSite: number, offSite: number];
  /** Full days, spread over the period's working days until a week ago. */
  booked: [onSite: number, offSite: number];
  cells?: Contract;
  alsoOnSaturday?: boolean;
}

const SECOND_MANAGER = { ContractManager: "manager2@contoso.example" };

const STORIES: Story[] = [
  { title: "On track", contractor: "contractor", period: [-90, 180], targets: [80, 40], booked: [26, 13] },
  {
    title: "Finished on target",
    contractor: "contractor",
    period: [-300, -120],
    targets: [30, 10],
    booked: [30, 10],
    cells: { Status: "Closed" },
  },
  {
    title: "Over target",
    contractor: "contractor2",
    period: [-120, 60],
    targets: [30, 20],
    booked: [34, 8],
    cells: { Vendor: "Northwind" },
  },
  {
    title: "Burning fast",
    contractor: "contractor3",
    period: [-100, 100],
    targets: [60, 20],
    booked: [38, 13],
    cells: { Vendor: "Northwind" },
  },
  {
    title: "Weekend booking",
    contractor: "contractor4",
    period: [-60, 120],
    targets: [40, 20],
    booked: [12, 6],
    alsoOnSaturday: true,
    cells: { Vendor: "Tailspin" },
  },
  {
    title: "Ending soon",
    contractor: "contractor5",
    period: [-160, 20],
    targets: [50, 20],
    booked: [44, 16],
    cells: { ...SECOND_MANAGER, Vendor: "Tailspin" },
  },
  {
    title: "Targets not agreed",
    contractor: "contractor6",
    period: [-45, 135],
    targets: [0, 0],
    booked: [5, 0],
    cells: { ...SECOND_MANAGER, OnSiteTargetDays: null, OffSiteTargetDays: null },
  },
  {
    title: "No vendor",
    contractor: "contractor7",
    period: [-60, 120],
    targets: [30, 30],
    booked: [10, 9],
    cells: { ...SECOND_MANAGER, Vendor: null, FrameworkContract: "TBD" },
  },
  {
    title: "Not started",
    contractor: "contractor2",
    period: [70, 250],
    targets: [40, 20],
    booked: [0, 0],
    cells: { Status: "Draft" },
  },
];

export function sampleLists(timeZone: string): Pick<TenantFile, "contracts" | "entries" | "holidays"> {
  const today = Temporal.Now.plainDateISO(timeZone);
  const holidays = [-1, 0, 1].flatMap((years) => bankHolidays(today.year + years));
  const closed = new Set(holidays.map((holiday) => holiday.HolidayDate));
  const entries: Entry[] = [];
  const contracts = STORIES.map((story, index): Contract => {
    const [Id, ContractCode] = [index + 1, `C-${1001 + index}`];
    const [start, end] = [today.add({ days: story.period[0] }), today.add({ days: story.period[1] })];
    const book = (day: Day, EntryType: string): number =>
      entries.push({
        Title: `${ContractCode} ${day.toString()}`,
        ContractId: Id,
        EntryDate: day.toString(),
        EntryType,
      });
    const [onSite, offSite] = story.booked;
    const worked = Array.from({ length: Math.min(story.period[1], -7) - story.period[0] }, (_, days) =>
      start.add({ days }),
    ).filter((day) => day.dayOfWeek <= 5 && !closed.has(day.toString()));
    for (let count = 0; count < onSite + offSite; count++) {
      const day = worked[Math.floor((count * worked.length) / (onSite + offSite))];
      const isOnSite = (count * onSite) % (onSite + offSite) < onSite;
      if (day) book(day, isOnSite ? "OnSiteFull" : "OffSiteFull");
    }
    if (story.alsoOnSaturday) book(start.add({ days: 13 - start.dayOfWeek }), "OffSiteHalf");
    return {
      Id,
      Title: story.title,
      ContractCode,
      FrameworkContract: "F-100",
      Modality: "Time and means",
      Contractor: `${story.contractor}@contoso.example`,
      ContractManager: "manager@contoso.example",
      Vendor: "Fabrikam",
      StartDate: start.toString(),
      LatestExecutionDate: end.toString(),
      OnSiteTargetDays: story.targets[0],
      OffSiteTargetDays: story.targets[1],
      HoursPerDay: 8,
      Country: "GB",
      Status: "Active",
      OnSiteUsedDays: onSite,
      OffSiteUsedDays: offSite + (story.alsoOnSaturday ? 0.5 : 0),
      ...story.cells,
    };
  });
  return {
    contracts: [...contracts, { Id: contracts.length + 1, Title: "Never filled in" }],
    entries,
    holidays,
  };
}
