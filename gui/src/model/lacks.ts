// What the format of an imported result did not carry. The page shows no figure for any of it.

import type { Lack, Run } from "../api/reading";

const TEXTS: Record<Lack, string> = {
  time: "timestamps",
  threads: "threads",
  stacks: "call stacks",
  lines: "source lines",
  modules: "modules",
  addresses: "addresses",
  cpus: "CPU numbers",
  "sample-counts": "sample counts",
  code: "machine code",
};

const NEEDS_OF_GROUPINGS: Record<string, Lack> = {
  module: "modules",
  thread: "threads",
  process: "threads",
  cpu: "cpus",
  source: "lines",
  "source-line": "lines",
  "source-file": "lines",
  cpuid: "cpus",
  address: "addresses",
};

type Origin = Pick<Run, "lacks" | "imported_format">;

export function lacks(run: Pick<Run, "lacks">, lack: Lack): boolean {
  return run.lacks.includes(lack);
}

/** As in "The imported pprof data has no threads or call stacks". Empty if it has all that are asked about. */
export function lackText(run: Origin, asked: Lack[] = run.lacks): string {
  const missing = asked.filter((lack) => lacks(run, lack)).map((lack) => TEXTS[lack]);
  const list = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(missing);
  return list && `The imported ${run.imported_format} data has no ${list}`;
}

/** Why its rows could not be told apart, or nothing. */
export function groupingLack(run: Origin, grouping: string): string {
  const need = NEEDS_OF_GROUPINGS[grouping];
  return need ? lackText(run, [need]) : "";
}

export function canGroupBy(run: Pick<Run, "lacks">, grouping: string): boolean {
  const need = NEEDS_OF_GROUPINGS[grouping];
  return !need || !lacks(run, need);
}
