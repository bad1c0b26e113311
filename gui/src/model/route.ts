// All that the page shows, as one value that the address's fragment holds.

import type { Query } from "../api/client";

export const DEFAULT_ROUTE = {
  page: "",
  /** An option for the configuration page to take up, such as "--knob stack-filter=false". */
  suggestion: "",
  result: "",
  view: "summary",
  viewpoint: "hotspots",
  event: "",
  grouping: "function",
  /** The selected node, as ids between dots. */
  path: "",
  function: "",
  search: "",
  /** The flame graph's zoomed node. */
  root: "",
  inverted: "",
  colour: "module",
  /** Both are FROM:TO in seconds. */
  time: "",
  zoom: "",
  process: [] as string[],
  thread: [] as string[],
  module: [] as string[],
  inline: "on",
  stacks: "all",
};

export type Route = typeof DEFAULT_ROUTE;

export const NO_FILTERS = {
  time: "",
  process: [],
  thread: [],
  module: [],
} satisfies Partial<Route>;
/** Ids mean nothing in another tree. */
export const NO_SELECTION = { path: "", root: "", search: "" } satisfies Partial<Route>;

export function parseRoute(fragment: string): Route {
  const parameters = new URLSearchParams(fragment.replace(/^#/, ""));
  const entries = Object.entries(DEFAULT_ROUTE).map(([key, usual]) => [
    key,
    Array.isArray(usual) ? parameters.getAll(key) : (parameters.get(key) ?? usual),
  ]);
  return Object.fromEntries(entries);
}

export function routeFragment(route: Route): string {
  const parameters = new URLSearchParams();
  for (const [key, value] of Object.entries(route)) {
    if (value === DEFAULT_ROUTE[key as keyof Route]) continue;
    for (const item of [value].flat()) parameters.append(key, item);
  }
  return `#${parameters}`;
}

export function isFiltered(route: Route): boolean {
  return Boolean(route.time || route.process.length || route.thread.length || route.module.length);
}

/** The parameters that choose the samples, named as the command line's options are. */
export function selectionQuery(route: Route): Query {
  const keys = ["process", "thread", "module"] as const;
  return {
    result: route.result,
    filter: keys.flatMap((key) => route[key].map((value) => `${key}=${value}`)),
    "time-filter": route.time,
    "inline-mode": route.inline !== DEFAULT_ROUTE.inline && route.inline,
    "call-stack-mode": route.stacks !== DEFAULT_ROUTE.stacks && route.stacks,
    event: route.event,
  };
}

export function toggled(values: string[], value: string): string[] {
  return values.includes(value) ? values.filter((other) => other !== value) : [...values, value];
}
