import type { Load } from "../model/live";
import type { Surface } from "./canvas";

const MARGIN = { left: 36, right: 14, top: 10, bottom: 20 };
const SHORTEST_SPAN_SECONDS = 10;

/** The first of 1, 2, 5, 10, 20… that is at least that large. */
function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

export function paintLoads(surface: Surface, loads: Load[], marks: number[]): void {
  const { context, colour } = surface;
  const width = surface.width - MARGIN.left - MARGIN.right;
  const height = surface.height - MARGIN.top - MARGIN.bottom;
  const span = Math.max(loads.at(-1)?.end ?? 0, SHORTEST_SPAN_SECONDS);
  const peak = Math.max(1, ...loads.map((load) => load.rate));
  const step = roundStep(peak / 4);
  const top = Math.max(Math.floor(peak / step) * step + step / 4, peak);
  const x = (time: number) => Math.round(MARGIN.left + (time / span) * width);
  const y = (rate: number) => Math.round(MARGIN.top + (1 - rate / top) * height);
  const fill = (name: string, left: number, upper: number, right: number, lower: number) => {
    context.fillStyle = colour(`var(--${name})`);
    context.fillRect(left, upper, right - left, lower - upper);
  };
  const label = (text: string, align: CanvasTextAlign, left: number, middle: number) => {
    context.fillStyle = colour("var(--muted)");
    context.textAlign = align;
    context.fillText(text, left, middle);
  };
  for (let rate = 0; rate <= top; rate += step) {
    fill(rate ? "line" : "edge", x(0), y(rate), x(span), y(rate) + 1);
    label(rate < 1000 ? `${rate}` : `${rate / 1000}k`, "right", x(0) - 8, y(rate));
  }
  for (let time = 0; time <= span; time += roundStep(span / 10)) {
    label(`${time}s`, "center", x(time), y(0) + 12);
  }
  for (const { start, end, rate, isPaused } of loads) {
    fill(isPaused ? "paused" : "busy", x(start), y(isPaused ? top : rate), x(end), y(0));
  }
  for (const time of marks) fill("mark", x(time) - 1, y(top), x(time) + 1, y(0));
}
