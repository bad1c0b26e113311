// Choosing the runs of a comparison, and spelling and colouring its changes.

import type { Query } from "../api/client";
import type { Change, Comparable, Runs } from "../api/comparing";
import type { ResultRow } from "../api/running";
import { baseName, formatPercent, formatSeconds, formatValue, plural } from "./format";
import { canGroupBy } from "./lacks";
import { type Route, selectionQuery, toggled } from "./route";

export const SIDES = ["baseline", "candidate"] as const;
export const SIDE_TITLES = { baseline: "Baseline", candidate: "Candidate" };

export type Side = (typeof SIDES)[number];
export type Sides = Record<Side, string[]>;

/** Ticks or unticks a run. None can be on both sides. */
export function withRunOn(sides: Sides, side: Side, run: string): Sides {
  const without = (runs: string[]) => runs.filter((other) => other !== run);
  const rest = { baseline: without(sides.baseline), candidate: without(sides.candidate) };
  return { ...rest, [side]: toggled(sides[side], run) };
}

/**
 * The older of two chosen runs is the baseline. One alone, or else the latest, is set against the
 * run of its analysis just before it, or failing that just after.
 */
export function suggestedSides(rows: ResultRow[], chosen: string[]): Sides {
  const ordered = rows.toSorted((a, b) => Date.parse(a.date ?? "") - Date.parse(b.date ?? "") || 0);
  const isComplete = ({ state }: ResultRow) => state === "complete";
  const first = chosen[0] ?? ordered.findLast(isComplete)?.path;
  const at = ordered.findIndex(({ path }) => path === first);
  const fits = (row: ResultRow) => isComplete(row) && row.analysis === ordered[at]?.analysis;
  const second =
    chosen[1] ?? (ordered.slice(0, at).findLast(fits) ?? ordered.slice(at + 1).find(fits))?.path;
  if (!first || !second) return { baseline: [], candidate: first ? [first] : [] };
  return ordered.findIndex(({ path }) => path === second) < at
    ? { baseline: [second], candidate: [first] }
    : { baseline: [first], candidate: [second] };
}

export function sideName(runs: string[]): string {
  const [first, ...rest] = runs.map(baseName);
  return rest.length ? `${first} and ${rest.length} more` : (first ?? "none");
}

export function comparisonQuery(route: Route): Query {
  const { baseline, candidate } = route;
  return {
    ...selectionQuery(route),
    result: undefined,
    baseline,
    candidate,
    "allow-incomplete": route.incomplete,
  };
}

export function tableQuery(route: Route): Query {
  return {
    ...comparisonQuery(route),
    "group-by": route.grouping,
    sort: route.sort.slice(1),
    ascending: route.sort.startsWith("+"),
    search: route.search,
    significant: route.significant,
  };
}

/** Clicks on a title go through both orders, and back to the largest differences first. */
export function nextSort(sort: string, column: string, isText: boolean): string {
  const steps = [...(isText ? "+-" : "-+")].map((sign) => sign + column);
  return steps[steps.indexOf(sort) + 1] ?? "";
}

const GROUPINGS = {
  function: "Function",
  module: "Module",
  process: "Process",
  thread: "Thread",
  "thread,function": "Thread / Function",
  "source-file": "Source File",
  "source-line": "Source Line",
  address: "Address",
  cpuid: "CPU",
  task: "Task",
  "task,function": "Task / Function",
  "wait-kind": "Kind of Wait",
  "wait-object": "Object",
  waker: "Waker",
};

/** Those that the runs have the data for, and any other that the address names. */
export function groupingsFor(runs: Runs, chosen: string): Record<string, string> {
  const fits = (key: string) => {
    if (key === "task") return runs.choices.task.length > 0;
    return /^wa(it|ker)/.test(key) ? runs.events.includes("wait-time") : canGroupBy(runs, key);
  };
  const offered = Object.entries(GROUPINGS).filter(
    ([keys]) => keys === chosen || keys.split(",").every(fits),
  );
  return Object.fromEntries(
    Object.hasOwn(GROUPINGS, chosen) ? offered : [...offered, [chosen, chosen]],
  );
}

export type Direction = "slower" | "faster" | "noise";

export function directionOf({ difference, significant }: Change): Direction {
  if (!significant || !difference) return "noise";
  return difference > 0 ? "slower" : "faster";
}

const signOf = (value: number) => (value > 0 ? "+" : value < 0 ? "−" : "");

export function formatChange({ baseline, candidate, change }: Change): string {
  if (!baseline || change === null) return candidate ? "new" : "";
  return candidate ? signOf(change) + formatPercent(Math.abs(change) / 100) : "gone";
}

/** The larger side is at least this many times the smaller. */
const COLOUR_STEPS = [1, 1.15, 1.5];

export function colourOfChange(change: Change): string {
  const direction = directionOf(change);
  if (direction === "noise") return "var(--heat-0)";
  const sides = [change.baseline, change.candidate];
  const ratio = Math.max(...sides) / Math.min(...sides);
  return `var(--${direction}-${COLOUR_STEPS.filter((step) => ratio >= step).length})`;
}

export interface Scale {
  title: string;
  words: Record<Direction, string>;
  format(value: number): string;
  formatSigned(value: number): string;
}

export function scaleOf({ event, unit, is_cpu_time }: Comparable): Scale {
  const isTime = unit === "seconds";
  const format = (value: number) => (isTime ? formatSeconds(value) : formatValue(value, unit));
  const [slower, faster] = isTime ? ["Slower", "Faster"] : ["More", "Less"];
  return {
    title: is_cpu_time ? "CPU Time" : event,
    words: { slower, faster, noise: "Within noise" },
    format,
    formatSigned: (value) => signOf(value) + format(Math.abs(value)),
  };
}

export interface Finding {
  title: string;
  direction: Direction;
  text: string;
}

/** The server's verdict in words. */
export function findingOf(comparison: Comparable, allowsIncomplete: boolean): Finding {
  const { total, gate } = comparison;
  if (!gate) {
    const text = allowsIncomplete
      ? "A broken run would pass as a speed-up"
      : "No sample of some run passes the filters. If a name changed, choose both names";
    return { title: "No verdict", direction: "noise", text };
  }
  const direction = directionOf(total);
  const over = `by more than ${gate.threshold}%`;
  if (gate.verdict === "regression") {
    const subject = gate.total_regressed ? "The total" : plural(gate.regressed.length, "function");
    return { title: "Regression", direction: "slower", text: `${subject} grew ${over}` };
  }
  if (gate.verdict === "inconclusive") {
    const text = `The total grew ${over}, but within noise. Compare more runs, or longer ones`;
    return { title: "Inconclusive", direction, text };
  }
  if (direction === "faster")
    return {
      title: "Improvement",
      direction,
      text: `The total fell, and no function grew ${over}`,
    };
  const text =
    direction === "slower"
      ? `The total grew, but not ${over}`
      : "The change in the total is within noise";
  return { title: "No regression", direction: "noise", text };
}

/** The page has a control where the terminal has an option to add. */
export function refusalText(reason: string): string {
  return reason
    .replace(/, or look at the difference with --allow-incomplete$/, "")
    .replace(/name an event of both with --event$/, "choose a weight that both have")
    .replace(/; 'sonde report hotspots .*$/, "");
}
