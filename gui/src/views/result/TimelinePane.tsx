import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Lane, Timeline } from "../../api/reading";
import { formatCount } from "../../model/format";
import { toggled } from "../../model/route";
import { moved, parseRange, type Range, rangeText } from "../../model/time";
import { surfaceOf } from "../../render/canvas";
import {
  LANE_HEIGHT,
  paintLanes,
  paintTotal,
  RULER_HEIGHT,
  TOTAL_HEIGHT,
} from "../../render/timeline";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { navigate } from "../../state/route";
import { useSize } from "../../state/size";
import { preference, useStore } from "../../state/store";
import { theme } from "../../state/theme";
import { Awaited } from "../common/Awaited";
import { Icon } from "../common/Icon";
import { TimeBrush } from "./TimeBrush";

const LABEL_WIDTH = 230;
const CELL_WIDTH = 3;
/** Lanes are asked for in whole pages, so that most scrolling needs no request. */
const LANE_PAGE = 16;
const lanesHeight = preference("lanes-height", 4 * LANE_HEIGHT);

function LaneLabel({ lane, isOpen, onOpen }: { lane: Lane; isOpen: boolean; onOpen(): void }) {
  const { route, weight } = useReading();
  const isGroup = lane.tid === null;
  return (
    <button
      type="button"
      class={lane.is_member ? "lane member" : "lane"}
      aria-expanded={isGroup ? isOpen : undefined}
      aria-pressed={isGroup ? undefined : route.thread.includes(`${lane.tid}`)}
      title={isGroup ? "Show or hide its threads" : "Add to or take from the thread filter"}
      onClick={isGroup ? onOpen : () => navigate({ thread: toggled(route.thread, `${lane.tid}`) })}
    >
      {isGroup && <Icon name="chevron" />}
      <span class="name">
        {lane.name}{" "}
        <span class="muted">{isGroup ? `× ${formatCount(lane.thread_count)}` : lane.tid}</span>
      </span>
      <span class="muted">{weight.format(lane.weight)}</span>
    </button>
  );
}

function Grip() {
  const resize = (height: number) =>
    lanesHeight.set(Math.min(Math.max(height, 0), innerHeight * 0.55));
  const step = (key: string) =>
    key === "ArrowUp" ? LANE_HEIGHT : key === "ArrowDown" ? -LANE_HEIGHT : 0;
  return (
    <hr
      class="grip"
      tabIndex={0}
      aria-label="Height of the timeline"
      aria-valuenow={useStore(lanesHeight)}
      onKeyDown={(event) => resize(lanesHeight.value + step(event.key))}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) =>
        event.buttons && resize(innerHeight - event.clientY - RULER_HEIGHT - TOTAL_HEIGHT)
      }
    />
  );
}

export function TimelinePane() {
  const { route, selection, overview, weight } = useReading();
  const { run } = overview;
  const [scroller, size] = useSize<HTMLDivElement>();
  const totalCanvas = useRef<HTMLCanvasElement>(null);
  const lanesCanvas = useRef<HTMLCanvasElement>(null);
  const [first, setFirst] = useState(0);
  const [open, setOpen] = useState<string[]>([]);
  const hasOpened = useRef(false);
  const height = useStore(lanesHeight);
  const width = size.width - LABEL_WIDTH;
  const whole = { from: run.start_time, to: run.start_time + Math.max(run.elapsed_time, 1e-3) };
  const shown = parseRange(route.zoom, whole) ?? whole;
  const cells = Math.ceil(width / CELL_WIDTH);
  const count = (Math.ceil(height / LANE_HEIGHT / LANE_PAGE) + 1) * LANE_PAGE;
  const request = useRequest<Timeline>(
    "timeline",
    width > 0
      ? { ...selection, range: shown !== whole && route.zoom, cells, first, count, open }
      : null,
  );
  const timeline = request.reply;
  const look = useStore(theme);

  // A pool of like threads would otherwise show as a single lane.
  useLayoutEffect(() => {
    const heaviest = timeline?.lanes[0];
    if (heaviest?.tid === null && !hasOpened.current) setOpen([heaviest.name]);
    hasOpened.current ||= Boolean(heaviest);
  }, [timeline]);

  // For CPU time a full cell is whole CPUs; for other events it is the busiest cell.
  const cpuCell =
    timeline && weight.isCpuTime
      ? ((timeline.to - timeline.from) * 1e9) / timeline.total.length
      : 0;
  const unitsIn = (values: number[]) =>
    Math.max(
      Math.min(Math.ceil(Math.max(...values) / cpuCell - 0.25), run.target.cpu_count ?? Infinity),
      1,
    );
  const fullOf = (values: number[]) =>
    cpuCell ? unitsIn(values) * cpuCell : Math.max(...values, 1);
  useLayoutEffect(() => {
    if (!timeline) return;
    const total = surfaceOf(totalCanvas.current, width, RULER_HEIGHT + TOTAL_HEIGHT);
    const lanes = surfaceOf(lanesCanvas.current, width, timeline.lanes.length * LANE_HEIGHT);
    if (total) paintTotal(total, timeline, run, timeline.total, fullOf(timeline.total));
    if (lanes)
      paintLanes(lanes, timeline, run, timeline.lanes, (lane) =>
        fullOf(cpuCell ? lane.cells : timeline.total),
      );
  }, [timeline, width, look]);

  const zoomTo = (range: Range) =>
    navigate({
      zoom: range.to - range.from < (whole.to - whole.from) * 0.999 ? rangeText(range) : "",
    });
  return (
    <section class="timeline" aria-label="Timeline" style={{ "--label-width": `${LABEL_WIDTH}px` }}>
      <Grip />
      <div class="timeline-total" style={{ height: RULER_HEIGHT + TOTAL_HEIGHT }}>
        <div>
          <strong>{weight.isCpuTime ? "CPU use" : weight.title}</strong>
          <span class="muted">
            {timeline &&
              cpuCell > 0 &&
              `0 to ${unitsIn(timeline.total)} CPU${unitsIn(timeline.total) > 1 ? "s" : ""}`}
          </span>
          <span class="hint">
            {route.zoom ? (
              <button type="button" class="link" onClick={() => zoomTo(whole)}>
                Reset zoom
              </button>
            ) : (
              "Drag to filter or zoom"
            )}
          </span>
        </div>
        <canvas ref={totalCanvas} />
      </div>
      <div
        class="scroller lanes"
        ref={scroller}
        style={{ height: Math.min(height, (timeline?.lane_count ?? 1) * LANE_HEIGHT) }}
        onScroll={(event) =>
          setFirst(Math.floor(event.currentTarget.scrollTop / LANE_HEIGHT / LANE_PAGE) * LANE_PAGE)
        }
      >
        <Awaited request={request}>
          {({ lanes, lane_count, first: firstLane }) => (
            <div style={{ height: lane_count * LANE_HEIGHT, paddingTop: firstLane * LANE_HEIGHT }}>
              <div>
                {lanes.map((lane) => (
                  <LaneLabel
                    key={`${lane.name} ${lane.tid} ${lane.start_time}`}
                    lane={lane}
                    isOpen={open.includes(lane.name)}
                    onOpen={() => setOpen(toggled(open, lane.name))}
                  />
                ))}
              </div>
              <canvas ref={lanesCanvas} />
            </div>
          )}
        </Awaited>
      </div>
      <TimeBrush
        width={width}
        shown={shown}
        filtered={parseRange(route.time, whole)}
        onZoom={zoomTo}
        onMove={(scale, shift) => zoomTo(moved(shown, whole, scale, shift))}
        onScroll={(pixels) => scroller.current?.scrollBy(0, pixels)}
      />
    </section>
  );
}
