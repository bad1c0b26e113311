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

export function openFunction(name: string | null): void {
  if (name) navigate({ ...NO_SELECTION, view: "source", function: name });
}
