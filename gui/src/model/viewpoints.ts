// A viewpoint is one way to read a result: what weighs its rows, and what stands beside the weight.

import type { EventInfo, MetricInfo, Overview } from "../api/reading";

export interface Viewpoint {
  name: string;
  title: string;
  /** Those that open in it, if their data allows. */
  analyses: string[];
  isOffered(overview: Overview): boolean;
  /** The events that may be the weight, the usual one first. */
  weights(events: EventInfo[]): EventInfo[];
  /** The usual weight of the flame graph, where that differs. */
  flameWeight?: string;
  showsEvent?(event: EventInfo, grouping: string): boolean;
  showsMetric?(metric: MetricInfo): boolean;
  /** Even a clock is shown as a plain count. */
  showsCounts?: boolean;
  /** Those that it adds to the usual ones. */
  groupings?: Record<string, string>;
  usualGrouping?: string;
  /** The kind of report that has its grid, if not `hotspots`. */
  report?: string;
  /** The one that has its summary's table, if `summary` does not. */
  summaryReport?: string;
}

const isSampled = (event: EventInfo) => event.is_sampled && !event.is_stall;
const isCpi = ({ key }: MetricInfo) => key === "cpi";
const sampled = (events: EventInfo[]) => events.filter(isSampled);

function clockOrFirst(events: EventInfo[]): EventInfo[] {
  const clock = sampled(events).find((event) => event.is_cpu_time);
  return clock ? [clock] : sampled(events).slice(0, 1);
}

const WAIT_GROUPINGS = {
  "wait-object": "Object / Function / Call Stack",
  "wait-kind": "Kind of Wait / Function / Call Stack",
  waker: "Waker / Function / Call Stack",
};

const HOTSPOTS: Viewpoint = {
  name: "hotspots",
  title: "Hotspots",
  analyses: [],
  isOffered: () => true,
  weights: clockOrFirst,
};

const VIEWPOINTS: Viewpoint[] = [
  HOTSPOTS,
  {
    name: "hardware-events",
    title: "Hardware Events",
    analyses: ["advanced-hotspots", "lightweight-hotspots", "events"],
    isOffered: () => true,
    weights: sampled,
    showsEvent: (event) => !event.is_stall,
    showsMetric: isCpi,
    showsCounts: true,
    report: "hw-events",
  },
  {
    name: "general-exploration",
    title: "General Exploration",
    analyses: ["general-exploration", "uarch-exploration"],
    isOffered: ({ metrics, run }) =>
      metrics.some(({ kind }) => kind !== "cpi") || run.analysis.endsWith("-exploration"),
    weights: sampled,
    showsMetric: ({ pmu }) => !pmu,
    report: "hw-events",
  },
  {
    name: "threading",
    title: "Threading",
    analyses: ["threading", "locksandwaits"],
    isOffered: ({ events }) => events.some((event) => event.is_stall),
    weights: (events) => [...events.filter((event) => event.is_stall), ...clockOrFirst(events)],
    flameWeight: "wall-time",
    summaryReport: "waits",

    showsEvent: ({ name, is_stall, is_cpu_time }, grouping) =>
      Object.hasOwn(WAIT_GROUPINGS, grouping)
        ? is_stall && name.startsWith("wait-")
        : is_cpu_time || (is_stall && name !== "wall-time"),
    groupings: WAIT_GROUPINGS,
  },
  {
    name: "tasks",
    title: "Tasks",
    analyses: [],
    isOffered: ({ tasks, has_frames }) => tasks.length > 0 || has_frames,
    weights: (events) => [...clockOrFirst(events), ...events.filter((event) => event.is_stall)],
    groupings: { task: "Task / Function / Call Stack" },
    usualGrouping: "task",
    summaryReport: "tasks",
  },
];

export function offeredViewpoints(overview: Overview): Viewpoint[] {
  return VIEWPOINTS.filter((viewpoint) => viewpoint.isOffered(overview));
}

/** The named one if the result has its data, or else the analysis's own. */
export function viewpointOf(overview: Overview, name: string): Viewpoint {
  const offered = offeredViewpoints(overview);
  const { analysis } = overview.run;
  // Without counters such an analysis falls back to the timer, and has only hotspots to show.
  const fellBack =
    analysis.endsWith("-hotspots") && sampled(overview.events).every((event) => event.is_cpu_time);
  return (
    offered.find((viewpoint) => viewpoint.name === name) ??
    offered.find((viewpoint) => viewpoint.analyses.includes(analysis) && !fellBack) ??
    HOTSPOTS
  );
}

export function groupingsOf(viewpoint: Viewpoint): Record<string, string> {
  return {
    function: "Function / Call Stack",
    ...viewpoint.groupings,
    module: "Module / Function / Call Stack",
    thread: "Thread / Function",
    process: "Process / Thread",
    source: "Source File / Line",
  };
}

export function groupingOf(viewpoint: Viewpoint, name: string): string {
  return Object.hasOwn(groupingsOf(viewpoint), name)
    ? name
    : (viewpoint.usualGrouping ?? "function");
}
