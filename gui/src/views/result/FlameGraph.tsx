import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Flame } from "../../api/reading";
import {
  type Box,
  boxAt,
  boxOfPath,
  FLAME_ROW,
  layoutFlame,
  neighbourOf,
  pathOf,
  STATES,
} from "../../model/flame";
import { formatPercent, shareOf } from "../../model/format";
import { surfaceOf } from "../../render/canvas";
import { paintFlame } from "../../render/flame";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { navigate, openFunction } from "../../state/route";
import { useSize } from "../../state/size";
import { useStore } from "../../state/store";
import { theme } from "../../state/theme";
import { Awaited } from "../common/Awaited";
import { Select } from "../common/fields";
import { StateLegend, Swatch } from "../summary/charts";
import { ModuleName, NoSamples } from "./cells";
import { StackPane } from "./StackPane";
import { RouteSearch, select } from "./Trees";

/** Narrower boxes could not be seen on any screen, and are not sent. */
const RESOLUTION = 2000;
const HEAT_STEPS = [0.002, 0.01, 0.05];

function heatOf(box: Box, whole: number): string {
  const self = box.weight - box.children.reduce((sum, child) => sum + child.weight, 0);
  return `var(--heat-${box.isAbove ? 0 : HEAT_STEPS.filter((step) => self >= step * whole).length})`;
}

const rootLabel = (box: Box) => (box.states.length ? "All thread time" : "All samples");

const COLOURINGS = { module: "By module", heat: "By own cost" };

function useColouring() {
  const { route, weight } = useReading();
  const options = weight.event === "wall-time" ? { state: "By state", ...COLOURINGS } : COLOURINGS;
  const names = Object.keys(options);
  return { options, chosen: names.find((name) => name === route.colour) ?? names[0] ?? "" };
}

function stateBands(box: Box): [string, number][] {
  return STATES.map(({ key }, index) => [
    `var(--${key})`,
    shareOf(box.states[index] ?? 0, box.weight),
  ]);
}

function Readout({ flame, box }: { flame: Flame; box: Box | undefined }) {
  const { weight } = useReading();
  const named = box && flame.functions[box.functionId];
  return (
    <div class="readout" aria-live="polite">
      {box && named ? (
        <>
          <strong>{weight.format(box.weight)}</strong>
          <span>{formatPercent(shareOf(box.weight, flame.nodes[0]?.[2] ?? 0))}</span>
          <span class="name" title={named.function ?? ""}>
            {box.depth ? named.label : rootLabel(box)}
          </span>
          <ModuleName name={named.module} />
          <span class="muted spacer">{named.place}</span>
          {STATES.map(({ key, title }, index) =>
            box.states[index] ? (
              <Swatch
                key={key}
                colour={key}
              >{`${title} ${weight.format(box.states[index])}`}</Swatch>
            ) : null,
          )}
        </>
      ) : (
        <span class="muted">
          Click to zoom, double-click for source. Keys: arrows, Space, Enter, Escape
        </span>
      )}
    </div>
  );
}

function Flames({ flame }: { flame: Flame }) {
  const { route, colourOf } = useReading();
  const [scroller, { width, height }] = useSize<HTMLDivElement>();
  const canvas = useRef<HTMLCanvasElement>(null);
  const clicked = useRef<string | null>(null);
  const [scrollTop, setScrollTop] = useState(0);
  const [hovered, setHovered] = useState<Box>();
  const boxes = useMemo(() => layoutFlame(flame, width), [flame, width]);
  const selected = route.path ? boxOfPath(boxes, route.path) : undefined;
  const namedOf = (box: Box | undefined) => box && flame.functions[box.functionId];
  const look = useStore(theme);
  const colouring = useColouring().chosen;

  useLayoutEffect(() => {
    const surface = surfaceOf(canvas.current, width, height);
    const search = route.search.toLowerCase();
    if (!surface) return;
    paintFlame(surface, boxes, {
      scrollTop,
      selected,
      labelOf: (box) => (box.depth ? (namedOf(box)?.label ?? "") : rootLabel(box)),
      bandsOf: (box) => {
        if (colouring === "state") return stateBands(box);
        if (colouring === "module") return [[colourOf(namedOf(box)?.module ?? ""), 1]];
        return [[heatOf(box, boxes[flame.root_depth]?.weight ?? 0), 1]];
      },
      matches: search
        ? (box) =>
            (namedOf(box)?.function ?? namedOf(box)?.label ?? "").toLowerCase().includes(search)
        : null,
    });
  }, [boxes, width, height, scrollTop, selected, route.search, colouring, look]);

  useLayoutEffect(() => {
    const top = (selected?.depth ?? 0) * FLAME_ROW;
    const element = scroller.current;
    if (element && (top < element.scrollTop || top + 3 * FLAME_ROW > element.scrollTop + height))
      element.scrollTop = top - height / 4;
  }, [selected?.depth, height]);

  const under = (event: MouseEvent) => boxAt(boxes, event.offsetX, event.offsetY + scrollTop);
  const zoomTo = (box: Box | undefined) =>
    box && navigate({ root: pathOf(box), path: pathOf(box) });
  // The first click of two has moved the boxes, so the second goes by what the first one hit.
  const onClick = (event: MouseEvent) => {
    if (event.detail > 1) return openFunction(clicked.current);
    clicked.current = namedOf(under(event))?.function ?? null;
    zoomTo(under(event));
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const from = selected ?? boxes[0];
    const next =
      from && event.key.startsWith("Arrow")
        ? (neighbourOf(boxes, from, event.key) ?? from)
        : undefined;
    if (next) select(pathOf(next));
    else if (event.key === " ") zoomTo(selected);
    else if (event.key === "Enter") openFunction(namedOf(selected)?.function ?? null);
    else if (event.key === "Escape") navigate({ root: "" });
    else return;
    setHovered(undefined);
    event.preventDefault();
  };
  const depth = boxes.reduce((deepest, box) => Math.max(deepest, box.depth), 0);
  return (
    <>
      <div
        class="scroller flames"
        ref={scroller}
        onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
      >
        <div style={{ height: Math.max((depth + 1) * FLAME_ROW, height) }}>
          <canvas
            ref={canvas}
            tabIndex={0}
            aria-label="Flame graph"
            class={hovered ? "pointing" : ""}
            onClick={onClick}
            onKeyDown={onKeyDown}
            onPointerMove={(event) => setHovered(under(event))}
            onPointerLeave={() => setHovered(undefined)}
          />
        </div>
      </div>
      <Readout flame={flame} box={hovered && boxes.includes(hovered) ? hovered : selected} />
    </>
  );
}

export function FlameGraph() {
  const { route, selection } = useReading();
  const query = {
    ...selection,
    path: route.root,
    inverted: route.inverted,
    search: route.search,
    resolution: RESOLUTION,
  };
  const request = useRequest<Flame>("flame", query);
  const colouring = useColouring();
  const whole = request.reply?.nodes[0]?.[2] ?? 0;
  return (
    <>
      <div class="pane">
        <div class="toolbar">
          <RouteSearch label="Search functions" />
          {route.search && (
            <output>{formatPercent(shareOf(request.reply?.matched ?? 0, whole))} matched</output>
          )}
          <span class="spacer" />
          {colouring.chosen === "state" && !route.root && !route.search && <StateLegend />}
          {route.root && (
            <button type="button" onClick={() => navigate({ root: "", path: "" })}>
              Reset zoom
            </button>
          )}
          <label class="field">
            <input
              type="checkbox"
              checked={Boolean(route.inverted)}
              onChange={() =>
                navigate({ inverted: route.inverted ? "" : "on", root: "", path: "" })
              }
            />
            Invert
          </label>
          <Select
            label="Colour"
            value={colouring.chosen}
            options={colouring.options}
            onChange={(colour) => navigate({ colour }, "replace")}
          />
        </div>
        <Awaited request={request}>
          {(flame) => (whole ? <Flames flame={flame} /> : <NoSamples />)}
        </Awaited>
      </div>
      <StackPane shape={route.inverted ? "function" : "top-down"} />
    </>
  );
}
