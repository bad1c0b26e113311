// Which of a cost's numbers ranks rows, and how a viewpoint shows the others and the metrics.

import type {
  Cost,
  EventInfo,
  MetricInfo,
  Metrics,
  MetricValue,
  Overview,
  ReportRow,
} from "../api/reading";
import { formatPercent, formatValue } from "./format";
import type { Route } from "./route";
import type { Viewpoint } from "./viewpoints";

export interface Measure {
  title: string;
  event: string;
  isCpuTime: boolean;
  of(cost: Cost): number;
  format(value: number): string;
}

export interface Measured {
  cost: Cost;
  metrics?: Metrics;
}

export interface Figure {
  text: string;
  look?: "zero" | "absent" | "uncertain" | "flagged";
  hint?: string;
  /** For a percentage, from 0 to 1. */
  share?: number;
}

export interface Column {
  /** What the server sorts by. */
  key: string;
  title: string;
  hint: string;
  /** A word or two under the title. */
  note: string;
  /** In characters. */
  width: number;
  figureOf(measured: Measured): Figure;
}

const STALL_TITLES: Record<string, string> = {
  "wait-time": "Wait Time",
  "wait-count": "Waits",
  "preempted-time": "Preempted",
  "wall-time": "Wall Time",
};

const UNCERTAIN_HINT = "From too few samples to trust";

function measureOf(event: EventInfo, events: EventInfo[], { showsCounts }: Viewpoint): Measure {
  const index = events.indexOf(event) + 1;
  const stallTitle = event.is_stall ? STALL_TITLES[event.name] : undefined;
  return {
    title: event.is_cpu_time && !showsCounts ? "CPU Time" : (stallTitle ?? event.name),
    event: event.name,
    isCpuTime: event.is_cpu_time,
    of: (cost) => cost[index] ?? 0,
    format: (value) => formatValue(value, showsCounts ? "count" : event.unit),
  };
}

const SAMPLES: Measure = {
  title: "Samples",
  event: "",
  isCpuTime: false,
  of: (cost) => cost[0] ?? 0,
  format: (value) => formatValue(value, "count"),
};

function costColumn(measure: Measure, total: Cost): Column {
  return {
    key: measure.event || "samples",
    title: measure.title,
    hint: measure.title,
    note: "",
    width: Math.max(measure.format(measure.of(total)).length, 6),
    figureOf({ cost }) {
      const value = measure.of(cost);
      return { text: measure.format(value), look: value ? undefined : "zero" };
    },
  };
}

/** Empty for an event that had a counter all the time. */
export function runningNote({ running_share, is_absent }: EventInfo): string {
  return is_absent || running_share >= 0.9995 ? "" : `ran ${formatPercent(running_share)}`;
}

function eventColumn(event: EventInfo, column: Column): Column {
  if (event.is_sampled) return { ...column, note: runningNote(event) };
  const [text, hint] = event.is_absent
    ? ["absent", "The target could not count this event"]
    : ["–", "Counted for the whole run only: see the summary"];
  const note = event.is_absent ? "" : "not sampled";
  return { ...column, note, figureOf: () => ({ text, hint, look: "absent" }) };
}

export function metricFigure(metric: MetricInfo, found: MetricValue | null | undefined): Figure {
  if (!found || found.value === null) {
    return {
      text: "–",
      look: "absent",
      hint: "An event that this needs is absent, or has no samples here",
    };
  }
  const { value } = found;
  const isPercent = metric.unit === "percent";
  const figure = {
    text: isPercent ? `${value.toFixed(1)}%` : value.toFixed(2),
    share: isPercent ? value / 100 : undefined,
  };
  if (found.is_uncertain)
    return { text: `~${figure.text}`, look: "uncertain", hint: UNCERTAIN_HINT };
  return found.is_flagged ? { ...figure, look: "flagged", hint: metric.advice ?? "" } : figure;
}

function metricColumn(metric: MetricInfo): Column {
  return {
    key: metric.key,
    title: metric.heading,
    hint: metric.title,
    note: "",
    width: 7,
    figureOf: ({ metrics }) => metricFigure(metric, metrics?.[metric.key]),
  };
}

/** The address may name any event that has samples, as a finding's evidence does. */
export function measuresFor(overview: Overview, viewpoint: Viewpoint, route: Route) {
  const { events, metrics, total } = overview;
  const named = (name?: string) => events.find((event) => event.name === name && event.is_sampled);
  // Those of the whole CPU come before those of one kind of core.
  const rank = ({ name, is_part }: EventInfo) =>
    name === overview.weight ? -1 : Number(name.endsWith("/")) + Number(is_part);
  const ordered = events.toSorted((a, b) => rank(a) - rank(b));
  const offered = viewpoint.weights(ordered);
  const chosen =
    named(route.event) ??
    named(route.view === "flame" ? viewpoint.flameWeight : undefined) ??
    offered[0];
  const measure = (event: EventInfo) => measureOf(event, events, viewpoint);
  const columns = [
    ...metrics.filter((metric) => viewpoint.showsMetric?.(metric)).map(metricColumn),
    ...ordered
      .filter(
        (event) =>
          event !== chosen &&
          viewpoint.showsEvent?.(event, route.view === "bottom-up" ? route.grouping : ""),
      )
      .map((event) => eventColumn(event, costColumn(measure(event), total))),
    ...(viewpoint.showsCounts ? [costColumn(SAMPLES, total)] : []),
  ];
  const weight = chosen ? measure(chosen) : SAMPLES;
  return {
    weight,
    weightColumn: { ...costColumn(weight, total), note: chosen ? runningNote(chosen) : "" },
    weights: [...new Set(chosen ? [...offered, chosen] : offered)].map(measure),
    columns,
  };
}

/** A row of a report, as a row of an outline has it. */
export function measuredOf(row: ReportRow, events: EventInfo[]): Measured {
  return {
    cost: [row.samples, ...events.map(({ name }) => row.events[name] ?? 0)],
    metrics: row.metrics,
  };
}

export function hasClock(events: EventInfo[]): boolean {
  return events.some((event) => event.is_cpu_time && event.is_sampled);
}
