// A flame graph that scrolls, zooms and follows the keys. Its owner gives the colours and the words.

import type { ComponentChildren } from "preact";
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
} from "../../model/flame";
import { NO_FILTERS, routeFragment } from "../../model/route";
import { surfaceOf } from "../../render/canvas";
import { type FlameLook, paintFlame } from "../../render/flame";
import { navigate, useRoute } from "../../state/route";
import { useSize } from "../../state/size";
import { useStore } from "../../state/store";
import { theme } from "../../state/theme";

/** Narrower boxes could not be seen on any screen, and are not sent. */
export const FLAME_RESOLUTION = 2000;

interface Props extends Pick<FlameLook, "labelOf" | "bandsOf" | "noteOf" | "isFlat"> {
  flame: Flame;
  /** The line under the graph, for the box that is pointed at or selected. */
  readoutOf(box: Box): ComponentChildren;
  tipOf?(box: Box): ComponentChildren;
  openerOf(box: Box): () => void;
}

function Tip({ x, y, children }: { x: number; y: number; children: ComponentChildren }) {
  const style = {
    ...(x < innerWidth / 2 ? { left: x + 14 } : { right: innerWidth - x + 14 }),
    ...(y < innerHeight * 0.7 ? { top: y + 14 } : { bottom: innerHeight - y + 14 }),
  };
  return (
    <div class="tip flame-tip" role="tooltip" style={style}>
      {children}
    </div>
  );
}

export function FlameCanvas({ flame, readoutOf, tipOf, openerOf, ...look }: Props) {
  const route = useRoute();
  const [scroller, { width, height }] = useSize<HTMLDivElement>();
  const canvas = useRef<HTMLCanvasElement>(null);
  const openClicked = useRef<() => void>();
  const [scrollTop, setScrollTop] = useState(0);
  const [pointer, setPointer] = useState<{ box?: Box; x: number; y: number }>();
  const boxes = useMemo(() => layoutFlame(flame, width), [flame, width]);
  const selected = route.path ? boxOfPath(boxes, route.path) : undefined;
  const hovered =
    pointer?.box && boxes[pointer.box.index] === pointer.box ? pointer.box : undefined;
  const currentTheme = useStore(theme);
  // A filter changes nothing until its boxes arrive, and painting the old ones would delay asking for them.
  const manner = routeFragment({ ...route, ...NO_FILTERS, zoom: "" });

  useLayoutEffect(() => {
    const surface = surfaceOf(canvas.current, width, height);
    const search = route.search.toLowerCase();
    const matches = (box: Box) => {
      const named = flame.functions[box.functionId];
      return (named?.function ?? named?.label ?? "").toLowerCase().includes(search);
    };
    if (surface)
      paintFlame(surface, boxes, {
        ...look,
        scrollTop,
        selected,
        matches: search ? matches : null,
      });
  }, [boxes, width, height, scrollTop, manner, currentTheme]);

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
    if (event.detail > 1) return openClicked.current?.();
    const box = under(event);
    openClicked.current = box && openerOf(box);
    zoomTo(box);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const from = selected ?? boxes[0];
    const next =
      from && event.key.startsWith("Arrow")
        ? (neighbourOf(boxes, from, event.key) ?? from)
        : undefined;
    if (next) navigate({ path: pathOf(next) }, "replace");
    else if (event.key === " ") zoomTo(selected);
    else if (event.key === "Enter") selected && openerOf(selected)();
    else if (event.key === "Escape") navigate({ root: "" });
    else return;
    setPointer(undefined);
    event.preventDefault();
  };
  const depth = boxes.reduce((deepest, box) => Math.max(deepest, box.depth), 0);
  const read = hovered ?? selected;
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
            onPointerMove={(event) =>
              setPointer({ box: under(event), x: event.clientX, y: event.clientY })
            }
            onPointerLeave={() => setPointer(undefined)}
          />
        </div>
      </div>
      {tipOf && pointer && hovered && (
        <Tip x={pointer.x} y={pointer.y}>
          {tipOf(hovered)}
        </Tip>
      )}
      <div class="readout" aria-live="polite">
        {read ? (
          readoutOf(read)
        ) : (
          <span class="muted">
            Click to zoom, double-click for source. Keys: arrows, Space, Enter, Escape
          </span>
        )}
      </div>
    </>
  );
}

export function ZoomControls() {
  const { root, inverted } = useRoute();
  return (
    <>
      {root && (
        <button type="button" onClick={() => navigate({ root: "", path: "" })}>
          Reset zoom
        </button>
      )}
      <label class="field">
        <input
          type="checkbox"
          checked={Boolean(inverted)}
          onChange={() => navigate({ inverted: inverted ? "" : "on", root: "", path: "" })}
        />
        Invert
      </label>
    </>
  );
}
