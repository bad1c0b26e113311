import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { formatSeconds } from "../../model/format";
import { type Range, rangeText } from "../../model/time";
import { navigate } from "../../state/route";

interface Props {
  width: number;
  shown: Range;
  filtered: Range | null;
  onZoom(range: Range): void;
  onMove(scale: number, shift: number): void;
  onScroll(pixels: number): void;
  tipAt(pointer: { x: number; y: number }): ComponentChildren;
}

const SHORTEST_DRAG = 3;
const MOVES: Record<string, [scale: number, shift: number]> = {
  "+": [0.5, 0],
  "=": [0.5, 0],
  "-": [2, 0],
  ArrowLeft: [1, -0.25],
  ArrowRight: [1, 0.25],
};

/** Lies over the timeline's graphs: takes a drag, and shades what the time filter leaves out. */
export function TimeBrush({ width, shown, filtered, onZoom, onMove, onScroll, tipAt }: Props) {
  const [pointer, setPointer] = useState<{ x: number; y: number }>();
  const [drag, setDrag] = useState<{ start: number; end: number; isOver: boolean }>();
  const clamp = (x: number) => Math.min(Math.max(x, 0), width);
  const timeAt = (x: number) => shown.from + (x / width) * (shown.to - shown.from);
  const xAt = (time: number) => clamp(((time - shown.from) / (shown.to - shown.from)) * width);
  const [left, right] = drag
    ? [Math.min(drag.start, drag.end), Math.max(drag.start, drag.end)]
    : [0, 0];
  const chosen = { from: timeAt(left), to: timeAt(right) };
  const filterTo = (range: Range) => navigate({ time: rangeText(range) });
  const finish = (act: (range: Range) => void) => () => {
    setDrag(undefined);
    act(chosen);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const move = MOVES[event.key];
    if (move) onMove(...move);
    else if (event.key === "Enter") filterTo(drag ? chosen : shown);
    else if (event.key !== "Escape") return;
    setDrag(undefined);
    event.preventDefault();
  };
  return (
    <div class="brush" style={{ width: Math.max(width, 0) }}>
      {filtered && <i class="shade" style={{ left: 0, width: xAt(filtered.from) }} />}
      {filtered && <i class="shade" style={{ left: xAt(filtered.to), right: 0 }} />}
      {right - left >= SHORTEST_DRAG && <i class="dragged" style={{ left, width: right - left }} />}
      <button
        type="button"
        class="brush-surface"
        aria-label="Time range: plus and minus zoom, arrows pan, Enter filters"
        onKeyDown={onKeyDown}
        onWheel={(event) => {
          setPointer(undefined);
          onScroll(event.deltaY);
        }}
        onPointerLeave={() => setPointer(undefined)}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrag({ start: event.offsetX, end: event.offsetX, isOver: false });
        }}
        onPointerMove={(event) => {
          setPointer({ x: clamp(event.offsetX), y: event.offsetY });
          setDrag((now) => (now && !now.isOver ? { ...now, end: clamp(event.offsetX) } : now));
        }}
        onPointerUp={() =>
          setDrag((now) =>
            now && Math.abs(now.end - now.start) >= SHORTEST_DRAG
              ? { ...now, isOver: true }
              : undefined,
          )
        }
      />
      {pointer && !drag && tipAt(pointer)}
      {drag?.isOver && (
        <div
          class="brush-actions"
          style={{ left: Math.min(Math.max((left + right) / 2, 100), width - 100) }}
        >
          <span class="muted">{formatSeconds(chosen.to - chosen.from)}</span>
          <button type="button" class="primary" onClick={finish(filterTo)}>
            Filter
          </button>
          <button type="button" onClick={finish(onZoom)}>
            Zoom
          </button>
        </div>
      )}
    </div>
  );
}
