// What the timeline says of the place under the pointer.

import type { Lane, Span, States, Timeline } from "../api/timeline";
import { formatCount, formatPercent } from "./format";

export const STATES = ["running", "preempted", "waiting"] as const;
export type State = (typeof STATES)[number];

export interface Line {
  text: string;
  state?: State;
}

/** Three digits at any size, since a task may take microseconds. */
export function formatDuration(seconds: number): string {
  const [scale, unit] =
    seconds >= 0.9995 ? [1, "s"] : seconds >= 0.0009995 ? [1e3, "ms"] : [1e6, "µs"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

export function cellNanoseconds({ from, to, total }: Timeline): number {
  return ((to - from) * 1e9) / total.length;
}

export function threadTime(states: States, cell: number): number {
  return STATES.reduce((sum, state) => sum + (states[state][cell] ?? 0), 0);
}

/** The most threads that were alive at once. */
export function peakThreads(states: States, cellTime: number): number {
  const peak = Math.max(...states.running.map((_, cell) => threadTime(states, cell)));
  return Math.max(Math.ceil(peak / cellTime - 0.01), 1);
}

function stateLines(timeline: Timeline, states: States, cell: number, isOne: boolean): Line[] {
  const wait = timeline.waits[states.waits[cell] ?? -1];
  const lines: Line[] = STATES.filter((state) => states[state][cell]).map((state) => {
    const threads = (states[state][cell] ?? 0) / cellNanoseconds(timeline);
    const figure = isOne ? formatPercent(Math.min(threads, 1)) : `${threads.toFixed(1)} threads`;
    return { text: `${figure} ${state}`, state };
  });
  if (wait) lines.push({ text: `Longest wait: ${wait.text}` });
  if (wait?.waker) lines.push({ text: `Woken by ${wait.waker}` });
  return lines;
}

function spanLines([start, end, name, count]: Span, kind: string): Line[] {
  if (count === 1) return [{ text: `${name}: ${formatDuration(end - start)}` }];
  const what = name === null ? kind : `× ${name}`;
  return [{ text: `${formatCount(count)} ${what} in ${formatDuration(end - start)}` }];
}

/** `share` is how far along the pointer is. No lane means the total. */
export function linesAt(
  timeline: Timeline,
  lane: Lane | undefined,
  share: number,
  describe: (value: number) => string,
): Line[] {
  const time = timeline.from + share * (timeline.to - timeline.from);
  const cell = Math.min(Math.floor(share * timeline.total.length), timeline.total.length - 1);
  if (lane?.kind === "tasks" || lane?.kind === "frames") {
    const slack = cellNanoseconds(timeline) / 2e9;
    const near = (by: number) =>
      lane.spans.find(([start, end]) => start - by <= time && time <= end + by);
    const span = near(0) ?? near(slack);
    return span ? spanLines(span, lane.kind) : [];
  }
  const { states } = lane ?? timeline;
  if (states) return stateLines(timeline, states, cell, lane?.thread_count === 1);
  const value = (lane?.cells ?? timeline.total)[cell];
  return value ? [{ text: describe(value) }] : [];
}
