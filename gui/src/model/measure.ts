// Which of a cost's numbers ranks rows, and how a viewpoint shows costs.

import type { Cost, EventInfo } from "../api/reading";
import { formatValue } from "./format";

export interface Measure {
  title: string;
  event: string;
  isCpuTime: boolean;
  of(cost: Cost): number;
  format(value: number): string;
}

function measureOf(event: EventInfo, index: number, showsCounts: boolean): Measure {
  return {
    title: event.is_cpu_time && !showsCounts ? "CPU Time" : event.name,
    event: event.name,
    isCpuTime: event.is_cpu_time,
    of: (cost) => cost[index + 1] ?? 0,
    format: (value) => formatValue(value, showsCounts ? "count" : event.unit),
  };
}

export const SAMPLES: Measure = {
  title: "Samples",
  event: "",
  isCpuTime: false,
  of: (cost) => cost[0] ?? 0,
  format: (value) => formatValue(value, "count"),
};

export function measuresFor(events: EventInfo[], viewpoint: string, chosen: string) {
  const showsCounts = viewpoint === "hardware-events";
  const all = events.map((event, index) => measureOf(event, index, showsCounts));
  const weight = all.find((measure) => measure.event === chosen) ?? all[0] ?? SAMPLES;
  const others = showsCounts ? [...all.filter((measure) => measure !== weight), SAMPLES] : [];
  return { weight, others };
}
