// The flame graph's layout, shared by painting, the pointer and the keyboard.

import type { Flame } from "../api/reading";

export const FLAME_ROW = 20;

/** What a thread can be doing, in the order of a wall-clock node's parts. Each key names a colour. */
export const STATES = [
  { key: "running", title: "Running" },
  { key: "preempted", title: "Preempted" },
  { key: "waiting", title: "Waiting" },
] as const;

export interface Box {
  /** Its node's place in the reply. */
  index: number;
  /** In CSS pixels. */
  x: number;
  width: number;
  depth: number;
  functionId: number;
  weight: number;
  /** The time in each state; empty unless the weight is wall time. */
  states: number[];
  parent: Box | null;
  children: Box[];
  /** It only leads to the zoomed box, so its width is not to scale. */
  isAbove: boolean;
}

export function layoutFlame(flame: Flame, width: number): Box[] {
  const scale = width / Math.max(flame.nodes[flame.root_depth]?.[2] ?? 1, 1);
  const open: Box[] = [];
  return flame.nodes.map(([depth, functionId, weight, ...states], index) => {
    const parent = open[depth - 1] ?? null;
    const before = parent?.children.at(-1);
    const isAbove = depth < flame.root_depth;
    const x = before ? before.x + before.width : (parent?.x ?? 0);
    const box = {
      index,
      x,
      width: isAbove ? width : weight * scale,
      depth,
      functionId,
      weight,
      states,
      parent,
      children: [],
      isAbove,
    };
    parent?.children.push(box);
    open[depth] = box;
    return box;
  });
}

export function boxAt(boxes: Box[], x: number, y: number): Box | undefined {
  const depth = Math.floor(y / FLAME_ROW);
  return boxes.find((box) => box.depth === depth && x >= box.x && x < box.x + box.width);
}

export function pathOf(box: Box): string {
  const ids = [];
  for (let at = box; at.parent; at = at.parent) ids.unshift(at.functionId);
  return ids.join(".");
}

export function boxOfPath(boxes: Box[], path: string): Box | undefined {
  const ids = path ? path.split(".").map(Number) : [];
  return ids.reduce((box, id) => box?.children.find((child) => child.functionId === id), boxes[0]);
}

/** Where an arrow key leads. Down takes the heaviest callee. */
export function neighbourOf(boxes: Box[], box: Box, key: string): Box | undefined {
  if (key === "ArrowUp") return box.parent ?? undefined;
  if (key === "ArrowDown") return box.children.toSorted((a, b) => b.weight - a.weight)[0];
  const row = boxes.filter((other) => other.depth === box.depth);
  return row[row.indexOf(box) + (key === "ArrowLeft" ? -1 : 1)];
}
