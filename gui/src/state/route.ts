import type { Change } from "../api/comparing";
import type { Sides } from "../model/comparison";
import { DEFAULT_ROUTE, NO_SELECTION, parseRoute, type Route, routeFragment } from "../model/route";
import { Store, useStore } from "./store";

const current = new Store(parseRoute(location.hash));
addEventListener("hashchange", () => current.set(parseRoute(location.hash)));

export function useRoute(): Route {
  return useStore(current);
}

/** Small steps, such as moving the selection, replace the history's entry, so Back stays useful. */
export function navigate(change: Partial<Route>, step: "push" | "replace" = "push"): void {
  const route = { ...current.value, ...change };
  if (routeFragment(route) === routeFragment(current.value)) return;
  history[step === "push" ? "pushState" : "replaceState"](null, "", routeFragment(route));
  current.set(route);
}

export function openResult(result: string): void {
  navigate({ ...DEFAULT_ROUTE, result });
}

/** Other runs in an open comparison keep its view and filters. */
export function openComparison(sides: Sides): void {
  const kept =
    current.value.page === "compare" ? { path: "", root: "", incomplete: "" } : DEFAULT_ROUTE;
  navigate({ ...kept, page: "compare", ...sides });
}

/** In the candidate's first run, or the baseline's if the function is gone. */
export function openComparedFunction(name: string | null | undefined, change: Change): void {
  const [result] = current.value[change.candidate ? "candidate" : "baseline"];
  const { event, inline, stacks, time, process, thread, module, task, filter } = current.value;
  const selection = { event, inline, stacks, time, process, thread, module, task, filter };
  if (name && result)
    navigate({ ...DEFAULT_ROUTE, ...selection, result, view: "source", function: name });
}

export function openFunction(name: string | null): void {
  if (name) navigate({ ...NO_SELECTION, view: "source", function: name });
}
