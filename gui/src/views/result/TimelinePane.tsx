import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Timeline } from "../../api/timeline";
import { plural } from "../../model/format";
import { toggled } from "../../model/route";
import { moved, parseRange, type Range, rangeText } from "../../model/time";
import { cellNanoseconds, peakThreads, STATES } from "../../model/timeline";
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
import { TimeBrush } from "./TimeBrush";
import { TimelineLabel } from "./TimelineLabel";
import { TimelineTip } from "./TimelineTip";

const LABEL_WIDTH = 230;
const CELL_WIDTH = 3;
/** Lanes are asked for in whole pages, so that most scrolling needs no request. */
const LANE_PAGE = 16;
/** Painted beyond those in sight, so that scrolling shows no gap. Painting all would slow each filter. */
const SPARE_LANES = 3;
const EVENTS_GROUP = "[events]";
/** Negative until the user has dragged the grip. */
const lanesHeight = preference("lanes-height", -1);

function Grip({ height }: { height: number }) {
  const resize = (wanted: number) =>
    lanesHeight.set(Math.min(Math.max(wanted, 0), innerHeight * 0.55));
  const step = (key: string) =>
    key === "ArrowUp" ? LANE_HEIGHT : key === "ArrowDown" ? -LANE_HEIGHT : 0;
  return (
    <hr
      class="grip"
      tabIndex={0}
      aria-label="Height of the timeline"
      aria-valuenow={height}
      onKeyDown={(event) => resize(height + step(event.key))}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={(event) =>
        event.buttons && resize(innerHeight - event.clientY - RULER_HEIGHT - TOTAL_HEIGHT)
      }
    />
  );
}

export function TimelinePane() {
  const { route, selection, overview, viewpoint, weight } = useReading();
  const { run } = overview;
  const [scroller, size] = useSize<HTMLDivElement>();
  const totalCanvas = useRef<HTMLCanvasElement>(null);
  const lanesCanvas = useRef<HTMLCanvasElement>(null);
  const [topLane, setTopLane] = useState(0);
  const first = Math.floor(topLane / LANE_PAGE) * LANE_PAGE;
  const [flipped, setFlipped] = useState<string[]>([]);
  const open = viewpoint.report === "hw-events" ? toggled(flipped, EVENTS_GROUP) : flipped;
  const hasOpened = useRef(false);
  const chosenHeight = useStore(lanesHeight);
  const usualLanes = viewpoint.name === "hotspots" ? 4 : 7;
  const height = chosenHeight < 0 ? usualLanes * LANE_HEIGHT : chosenHeight;
  const width = size.width - LABEL_WIDTH;
  const whole = {
    from: run.start_time,
    to: run.start_time + Math.max(run.elapsed_time ?? 0, 1e-3),
  };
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
    const heaviest = timeline?.lanes.find(({ kind }) => kind === "threads");
    if (heaviest?.tid === null && !hasOpened.current) setFlipped(toggled(flipped, heaviest.name));
    hasOpened.current ||= Boolean(heaviest);
  }, [timeline]);

  // For CPU time a full cell is whole CPUs; for other events it is the busiest cell.
  const cpuCell = timeline && weight.isCpuTime ? cellNanoseconds(timeline) : 0;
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
    if (total) paintTotal(total, timeline, run, fullOf(timeline.total));
    if (lanes)
      paintLanes(
        lanes,
        timeline,
        run,
        (lane) =>
          lane.kind === "event"
            ? Math.max(...lane.cells, 1)
            : fullOf(cpuCell ? lane.cells : timeline.total),
        (index) =>
          index >= topLane - SPARE_LANES && index <= topLane + height / LANE_HEIGHT + SPARE_LANES,
      );
  }, [timeline, width, look, topLane, height]);

  const zoomTo = (range: Range) =>
    navigate({
      zoom: range.to - range.from < (whole.to - whole.from) * 0.999 ? rangeText(range) : "",
    });
  return (
    <section class="timeline" aria-label="Timeline" style={{ "--label-width": `${LABEL_WIDTH}px` }}>
      <Grip height={height} />
      <div class="timeline-total" style={{ height: RULER_HEIGHT + TOTAL_HEIGHT }}>
        <div>
          <strong>
            {timeline?.states ? "Threads" : weight.isCpuTime ? "CPU use" : weight.title}
          </strong>
          <span class="muted">
            {timeline?.states
              ? `0 to ${peakThreads(timeline.states, cellNanoseconds(timeline))}`
              : timeline && cpuCell > 0 && `0 to ${plural(unitsIn(timeline.total), "CPU")}`}
          </span>
          {timeline?.states && (
            <span class="timeline-legend">
              {STATES.map((state) => (
                <span key={state} data-state={state}>
                  {state}
                </span>
              ))}
            </span>
          )}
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
        onScroll={(event) => setTopLane(Math.floor(event.currentTarget.scrollTop / LANE_HEIGHT))}
      >
        <Awaited request={request}>
          {({ lanes, lane_count, first: firstLane }) => (
            <div style={{ height: lane_count * LANE_HEIGHT, paddingTop: firstLane * LANE_HEIGHT }}>
              <div>
                {lanes.map((lane) => (
                  <TimelineLabel
                    key={`${lane.kind} ${lane.depth} ${lane.name} ${lane.tid} ${lane.start_time}`}
                    lane={lane}
                    isOpen={open.includes(lane.name)}
                    onOpen={() => setFlipped(toggled(flipped, lane.name))}
                  />
                ))}
              </div>
              <canvas ref={lanesCanvas} />
            </div>
          )}
        </Awaited>
      </div>
      {timeline?.hides_deeper_tasks && (
        <p class="hint note">
          Tasks nested deeper than these are left out; the Tasks viewpoint has them all.
        </p>
      )}
      <TimeBrush
        width={width}
        shown={shown}
        filtered={parseRange(route.time, whole)}
        onZoom={zoomTo}
        onMove={(scale, shift) => zoomTo(moved(shown, whole, scale, shift))}
        onScroll={(pixels) => scroller.current?.scrollBy(0, pixels)}
        tipAt={(pointer) =>
          timeline && (
            <TimelineTip
              timeline={timeline}
              pointer={pointer}
              width={width}
              scrollTop={scroller.current?.scrollTop ?? 0}
            />
          )
        }
      />
    </section>
  );
}
