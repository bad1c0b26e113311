import type { Timeline } from "../../api/timeline";
import { formatValue } from "../../model/format";
import { cellNanoseconds, formatDuration, linesAt } from "../../model/timeline";
import { LANE_HEIGHT, RULER_HEIGHT, TOTAL_HEIGHT } from "../../render/timeline";
import { useReading } from "../../state/reading";

interface Props {
  timeline: Timeline;
  pointer: { x: number; y: number };
  width: number;
  scrollTop: number;
}

export function TimelineTip({ timeline, pointer: { x, y }, width, scrollTop }: Props) {
  const { overview, weight } = useReading();
  const below = y - RULER_HEIGHT - TOTAL_HEIGHT - 1;
  const row = Math.floor((below + scrollTop) / LANE_HEIGHT) - timeline.first;
  const lane = below < 0 ? undefined : timeline.lanes[row];
  if (below >= 0 && !lane) return null;
  const name = lane?.kind === "event" ? lane.name : weight.event;
  const event = overview.events.find((other) => other.name === name);
  const cellTime = cellNanoseconds(timeline);
  const lines = linesAt(timeline, lane, x / width, (value) =>
    event?.is_cpu_time
      ? `${(value / cellTime).toFixed(2)} CPUs`
      : `${formatValue(value, event?.unit ?? "count")} ${name} in ${formatDuration(cellTime / 1e9)}`,
  );
  if (!lines.length) return null;
  const time = timeline.from + (x / width) * (timeline.to - timeline.from);
  const digits = Math.min(Math.max(Math.ceil(9 - Math.log10(cellTime)), 3), 9);
  return (
    <div
      class="tip timeline-tip"
      role="tooltip"
      style={{ top: y - 8, ...(x < width / 2 ? { left: x + 10 } : { right: width - x + 10 }) }}
    >
      <div class="name">
        <strong>{lane?.name ?? "All threads"}</strong>{" "}
        <span class="muted">at {time.toFixed(digits)}s</span>
      </div>
      {lines.map(({ text, state }) => (
        <div key={text} class="name" data-state={state}>
          {text}
        </div>
      ))}
    </div>
  );
}
