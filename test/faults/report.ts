import type { Results, Routes } from "./campaign.ts";
import type { Verdict } from "./run.ts";

/** A run whose faults were all at requests that never came has shown nothing, unless it raced. */
export const counts = ({ met, callers = 1 }: Verdict) => met.length > 0 || callers > 1;

function causeOf({ met }: Verdict) {
  const atSend = met.findLast(
    ({ shape, effect }) => shape.endsWith("/send") && /^(reset|hang|kill|504-then-applied.*)$/.test(effect),
  );
  return atSend ? `${atSend.effect} at the request to send` : "another cause";
}

export function report(routes: Routes, parts: Map<string, Results>) {
  const rows = [...parts].map(([part, { verdicts, violations, kills, auditRecords }]) => ({
    part,
    runs: verdicts.filter(counts).length,
    "not counted": verdicts.filter((verdict) => !counts(verdict)).length,
    faults: verdicts.flatMap(({ met }) => met).length,
    kills,
    "needed a person": verdicts.filter(({ neededPerson }) => neededPerson).length,
    violations: violations.length,
    "audit records": auditRecords,
  }));
  const total = (column: string) => rows.reduce((sum, row) => sum + row[column], 0);
  const columns = Object.keys(rows[0] ?? {}).slice(1);
  console.table([
    ...rows,
    { part: "all", ...Object.fromEntries(columns.map((name) => [name, total(name)])) },
  ]);

  const causes: Record<string, number> = {};
  for (const verdict of [...parts.values()].flatMap(({ verdicts }) => verdicts))
    if (verdict.neededPerson) causes[causeOf(verdict)] = (causes[causeOf(verdict)] ?? 0) + 1;
  console.log("A person had to send a draft after:", causes);
  console.log(
    "Requests in a run:",
    Object.fromEntries(Object.entries(routes).map(([name, { length }]) => [name, length])),
  );
}
