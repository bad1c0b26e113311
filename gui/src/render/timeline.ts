import type { Lane, Run } from "../api/reading";
import { type Range, ticks } from "../model/time";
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
): void {
  const { context, width } = surface;
  const step = width / cells.length;
  context.fillStyle = surface.colour("var(--busy)");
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

export function paintTotal(
  surface: Surface,
  range: Range,
  run: Run,
  cells: number[],
  full: number,
): void {
  const { context, colour } = surface;
  for (const { time, label } of ticks(range, surface.width / 90)) {
    const x = Math.round(xOf(surface, range, time));
    context.fillStyle = colour("var(--line)");
    context.fillRect(x, 3, 1, surface.height);
    context.fillStyle = colour("var(--muted)");
    if (x + 40 < surface.width) context.fillText(label, x + 4, RULER_HEIGHT / 2 + 1);
  }
  paintCells(surface, cells, full, RULER_HEIGHT + 2, TOTAL_HEIGHT - 2);
  paintEvents(surface, range, run, RULER_HEIGHT, true);
}

export function paintLanes(
  surface: Surface,
  range: Range,
  run: Run,
  lanes: Lane[],
  fullOf: (lane: Lane) => number,
): void {
  lanes.forEach((lane, index) => {
    const top = index * LANE_HEIGHT + 3;
    const start = Math.max(xOf(surface, range, lane.start_time), 0);
    const end = Math.min(xOf(surface, range, lane.end_time), surface.width);
    surface.context.fillStyle = surface.colour("var(--alive)");
    surface.context.fillRect(start, top, Math.max(end - start, 0), LANE_HEIGHT - 5);
    paintCells(surface, lane.cells, fullOf(lane), top, LANE_HEIGHT - 5);
  });
  paintEvents(surface, range, run, 0, false);
}
