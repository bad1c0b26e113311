// Where the page shows what a finding rests on.

import type { Evidence, Overview } from "../api/reading";
import { CHOICE_KEYS, NO_SELECTION, type Route } from "./route";
import { viewpointOf } from "./viewpoints";

function placeOf({ report, function: name, function_id }: Evidence): Partial<Route> {
  const path = `${function_id ?? ""}`;
  const rows = { view: "bottom-up", grouping: "function", path };
  const source = { view: "source", function: name ?? "" };
  const places: Record<string, Partial<Route>> = {
    // A function may stand at many places of that tree, and here they are all in one.
    "top-down": path ? { view: "caller-callee", path } : { view: "top-down" },
    "gprof-cc": { view: "caller-callee", path },
    modules: { view: "bottom-up", grouping: "module" },
    tasks: { view: "summary", viewpoint: "tasks" },
    waits: { ...rows, viewpoint: "threading" },
    source,
    assembly: source,
  };
  return places[report] ?? rows;
}

function viewpointFor({ report, event }: Evidence, overview: Overview): string {
  const weight = overview.events.find(({ name }) => name === event);
  const own = viewpointOf(overview, "").name;
  if (weight?.is_stall) return "threading";
  if (report === "hw-events") return own === "general-exploration" ? own : "hardware-events";
  return own === "threading" ? "hotspots" : own;
}

/** The filters that are set stay, since the finding was made under them. */
export function evidenceRoute(route: Route, evidence: Evidence, overview: Overview): Route {
  const next = {
    ...route,
    ...NO_SELECTION,
    sort: "",
    viewpoint: viewpointFor(evidence, overview),
    event: evidence.event ?? "",
    ...placeOf(evidence),
  };
  for (const filter of evidence.filter ?? []) {
    const key = CHOICE_KEYS.find((name) => filter.startsWith(`${name}=`));
    if (key) next[key] = [filter.slice(key.length + 1)];
    else next.filter = [...new Set([...next.filter, filter])];
  }
  return next;
}
