// All that the page shows, as one value that the address's fragment holds.

import type { Query } from "../api/client";

export const DEFAULT_ROUTE = {
  page: "",
  /** An option for the configuration page to take up, such as "--knob stack-filter=false". */
  suggestion: "",
  result: "",
  /** The runs of the page "compare". */
  baseline: [] as string[],
  candidate: [] as string[],
  view: "summary",
  /** While these are empty, the analysis chooses the viewpoint, and that chooses the rest. */
  viewpoint: "",
  event: "",
  grouping: "",
  /** A column's key, after "-" for the largest first or "+" for the smallest. */
  sort: "",
  /** The selected node, as ids between dots. */
  path: "",
  function: "",
  search: "",
  /** The flame graph's zoomed node. */
  root: "",
  inverted: "",
  colour: "",
  /** A comparison's: the side that gives the flame graph its widths, whether the table leaves out
   * noise, the percentage that counts as a regression, and whether broken runs will do. */
  widths: "",
  significant: "",
  threshold: "10",
  incomplete: "",
  /** Both are FROM:TO in seconds. */
  time: "",
  zoom: "",
  process: [] as string[],
  thread: [] as string[],
  module: [] as string[],
  task: [] as string[],
  /** Any other, as KEY=VALUE. */
  filter: [] as string[],
  inline: "on",
  stacks: "all",
};

export type Route = typeof DEFAULT_ROUTE;

export const CHOICE_KEYS = ["process", "thread", "module", "task"] as const;

export const NO_FILTERS = {
  time: "",
  process: [],
  thread: [],
  module: [],
  task: [],
  filter: [],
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

function filtersOf(route: Route): string[] {
  const chosen = CHOICE_KEYS.flatMap((key) => route[key].map((value) => `${key}=${value}`));
  return [...chosen, ...route.filter];
}

export function isFiltered(route: Route): boolean {
  return Boolean(route.time || filtersOf(route).length);
}

/** The parameters that choose the samples, named as the command line's options are. */
export function selectionQuery(route: Route): Query {
  return {
    result: route.result,
    filter: filtersOf(route),
    "time-filter": route.time,
    "inline-mode": route.inline !== DEFAULT_ROUTE.inline && route.inline,
    "call-stack-mode": route.stacks !== DEFAULT_ROUTE.stacks && route.stacks,
    event: route.event,
  };
}

export function toggled(values: string[], value: string): string[] {
  return values.includes(value) ? values.filter((other) => other !== value) : [...values, value];
}
