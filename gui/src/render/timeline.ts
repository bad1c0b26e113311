import type { Run } from "../api/reading";
import type { Lane, Span, States, Timeline } from "../api/timeline";
import { formatCount } from "../model/format";
import { type Range, ticks } from "../model/time";
import { cellNanoseconds, peakThreads, STATES, type State } from "../model/timeline";
import { fitText, type Surface } from "./canvas";

export const RULER_HEIGHT = 18;
export const TOTAL_HEIGHT = 40;
export const LANE_HEIGHT = 20;

function xOf(surface: Surface, range: Range, time: number): number {
  return ((time - range.from) / (range.to - range.from)) * surface.width;
}

/** One column a cell, as high as its share of `full`. */
export function paintCells(
  surface: Surface,
  cells: number[],
  full: number,
  top: number,
  height: number,
  colour = "var(--busy)",
): void {
  const { context, width } = surface;
  const step = width / cells.length;
  context.fillStyle = surface.colour(colour);
  context.beginPath();
  context.moveTo(0, top + height);
  cells.forEach((value, index) => {
    // Any work at all gets a pixel, and a blocked thread gets none.
    const y = top + height - (value ? Math.max(Math.min(value / full, 1) * height, 1) : 0);
    context.lineTo(index * step, y);
    context.lineTo((index + 1) * step, y);
  });
  context.lineTo(width, top + height);
  context.fill();
}

const STATE_COLOURS: Record<State, string> = {
  running: "var(--busy)",
  preempted: "var(--preempted)",
  waiting: "var(--waiting)",
};

/** Stacked, with running at the bottom. */
function paintStates(
  surface: Surface,
  states: States,
  cellTime: number,
  top: number,
  height: number,
): void {
  const full = peakThreads(states, cellTime) * cellTime;
  for (const state of [...STATES].reverse()) {
    const upTo = STATES.slice(0, STATES.indexOf(state) + 1);
    const cells = states[state].map((own, cell) =>
      own ? upTo.reduce((sum, lower) => sum + (states[lower][cell] ?? 0), 0) : 0,
    );
    paintCells(surface, cells, full, top, height, STATE_COLOURS[state]);
  }
}

const SPAN_COLOURS = 6;

/** A name keeps its colour at every zoom and in every lane. */
function spanColour(name: string | null): string {
  if (name === null) return "var(--module-other)";
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 65521, 0);
  return `var(--module-${hash % SPAN_COLOURS})`;
}

function paintSpans(
  surface: Surface,
  range: Range,
  spans: Span[],
  top: number,
  height: number,
): void {
  const { context, colour } = surface;
  for (const [start, end, name, count] of spans) {
    const x = Math.max(xOf(surface, range, start), 0);
    const width = Math.min(xOf(surface, range, end), surface.width) - x;
    context.fillStyle = colour(spanColour(name));
    context.fillRect(x, top, Math.max(width - 1, 1), height);
    if (width < 24) continue;
    const label = count === 1 ? `${name}` : `${formatCount(count)} × ${name ?? "several kinds"}`;
    context.fillStyle = colour("var(--text)");
    context.fillText(fitText(context, label, width - 5), x + 3, top + height / 2 + 0.5);
  }
}

function paintEvents(
  surface: Surface,
  range: Range,
  run: Run,
  top: number,
  hasLabels: boolean,
): void {
  const { context, height, colour } = surface;
  for (const pause of run.pauses) {
    const x = Math.max(xOf(surface, range, pause.start_time), 0);
    const width = Math.min(xOf(surface, range, pause.end_time), surface.width) - x;
    context.fillStyle = colour("var(--paused)");
    context.fillRect(x, top, Math.max(width, 0), height);
    context.fillStyle = colour("var(--muted)");
    if (hasLabels && width > 50) context.fillText("paused", x + 6, height - 10);
  }
  run.marks.forEach((mark, index) => {
    const x = Math.round(xOf(surface, range, mark.time));
    const room = xOf(surface, range, run.marks[index + 1]?.time ?? range.to) - x - 12;
    context.fillStyle = colour("var(--mark)");
    context.fillRect(x, top, 1.5, height);
    const label = hasLabels ? fitText(context, mark.name || "mark", room) : "";
    if (!label) return;
    context.fillRect(x, top, context.measureText(label).width + 9, 15);
    context.fillStyle = colour("var(--surface)");
    context.fillText(label, x + 5, top + 8);
  });
}

export function paintTotal(surface: Surface, timeline: Timeline, run: Run, full: number): void {
  const { context, colour } = surface;
  for (const { time, label } of ticks(timeline, surface.width / 90)) {
    const x = Math.round(xOf(surface, timeline, time));
    context.fillStyle = colour("var(--line)");
    context.fillRect(x, 3, 1, surface.height);
    context.fillStyle = colour("var(--muted)");
    if (x + 40 < surface.width) context.fillText(label, x + 4, RULER_HEIGHT / 2 + 1);
  }
  const [top, height] = [RULER_HEIGHT + 2, TOTAL_HEIGHT - 2];
  if (timeline.states)
    paintStates(surface, timeline.states, cellNanoseconds(timeline), top, height);
  else paintCells(surface, timeline.total, full, top, height);
  paintEvents(surface, timeline, run, RULER_HEIGHT, true);
}

export function paintLanes(
  surface: Surface,
  timeline: Timeline,
  run: Run,
  fullOf: (lane: Lane) => number,
  isInSight: (index: number) => boolean,
): void {
  const height = LANE_HEIGHT - 5;
  timeline.lanes.forEach((lane, index) => {
    if (!isInSight(timeline.first + index)) return;
    const top = index * LANE_HEIGHT + 3;
    paintSpans(surface, timeline, lane.spans, top - 1, height + 2);
    if (!lane.cells.length) return;
    const start = Math.max(xOf(surface, timeline, lane.start_time), 0);
    const end = Math.min(xOf(surface, timeline, lane.end_time), surface.width);
    surface.context.fillStyle = surface.colour("var(--alive)");
    surface.context.fillRect(start, top, Math.max(end - start, 0), height);
    if (lane.states) paintStates(surface, lane.states, cellNanoseconds(timeline), top, height);
    else paintCells(surface, lane.cells, fullOf(lane), top, height);
  });
  paintEvents(surface, timeline, run, 0, false);
}
