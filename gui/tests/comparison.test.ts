import { expect, test } from "vitest";
import type { Change, Comparable, Gate, Runs } from "../src/api/comparing";
import {
  colourOfChange,
  findingOf,
  formatChange,
  groupingsFor,
  nextSort,
  refusalText,
  scaleOf,
  suggestedSides,
  tableQuery,
  withRunOn,
} from "../src/model/comparison";
import { DEFAULT_ROUTE, parseRoute, routeFragment } from "../src/model/route";

function change(baseline: number, candidate: number, significant = true): Change {
  const difference = candidate - baseline;
  const percent = baseline ? (100 * difference) / baseline : null;
  return { baseline, candidate, difference, change: percent, noise: 0, significant };
}

function comparison(total: Change, gate: Partial<Gate> | null): Comparable {
  const passed = { threshold: 10, total_regressed: false, regressed: [], contributors: [] };
  return {
    is_comparable: true,
    event: "cpu-clock",
    unit: "seconds",
    is_cpu_time: true,
    concerns: [],
    total: { ...total, includes_unsampled: false },
    gate: gate && { ...passed, verdict: "pass", ...gate },
  };
}

test("the address holds several runs a side, and the query has them with the filters", () => {
  const route = {
    ...DEFAULT_ROUTE,
    page: "compare",
    baseline: ["a&b", "c"],
    candidate: ["d"],
    thread: ["io"],
    sort: "+change",
  };
  expect(parseRoute(routeFragment(route))).toEqual(route);
  expect(tableQuery(route)).toMatchObject({
    baseline: ["a&b", "c"],
    candidate: ["d"],
    filter: ["thread=io"],
    sort: "change",
    ascending: true,
  });
});

test("a run is on one side at most", () => {
  const sides = { baseline: ["a", "b"], candidate: ["c"] };
  expect(withRunOn(sides, "candidate", "a")).toEqual({ baseline: ["b"], candidate: ["c", "a"] });
  expect(withRunOn(sides, "baseline", "a")).toEqual({ baseline: ["b"], candidate: ["c"] });
});

test("a run is set against the nearest complete one of its analysis, and the older is the baseline", () => {
  const rows = [
    ["z", "hotspots", "complete"],
    ["y", "threading", "complete"],
    ["x", "hotspots", "partial"],
    ["w", "hotspots", "complete"],
  ]
    .map(([path = "", analysis = "", state = ""], day) => ({
      name: path,
      path,
      analysis,
      state,
      target: "local",
      date: `2025-01-0${day + 1}`,
    }))
    .reverse();
  const suggested = (...chosen: string[]) => Object.values(suggestedSides(rows, chosen));
  for (const chosen of [[], ["w"], ["z"], ["w", "z"], ["z", "w"]])
    expect(suggested(...chosen)).toEqual([["z"], ["w"]]);
  expect(suggested("y")).toEqual([[], ["y"]]);
  expect(suggested("/elsewhere")).toEqual([[], ["/elsewhere"]]);
  expect(suggestedSides([], [])).toEqual({ baseline: [], candidate: [] });
});

test("a change has a sign, and a colour only if it is beyond noise", () => {
  const changes = [change(10, 11), change(10, 8), change(0, 1), change(1, 0), change(1, 9, false)];
  expect(changes.map(formatChange)).toEqual(["+10.0%", "−20.0%", "new", "gone", "+800.0%"]);
  expect(changes.map(colourOfChange)).toEqual(
    ["slower-1", "faster-2", "slower-3", "faster-3", "heat-0"].map((name) => `var(--${name})`),
  );
  const timed = comparison(change(1, 2), {});
  expect(scaleOf(timed).formatSigned(-0.25)).toBe("−0.250s");
  expect(scaleOf({ ...timed, unit: "count" }).formatSigned(12000)).toBe("+12,000");
});

test("the verdict is the gate's, and a fall is no improvement without one", () => {
  const title = (total: Change, gate: Partial<Gate> | null) =>
    findingOf(comparison(total, gate), false).title;
  expect(title(change(10, 5), { verdict: "regression" })).toBe("Regression");
  expect(title(change(10, 15, false), { verdict: "inconclusive" })).toBe("Inconclusive");
  expect(title(change(10, 10.5), {})).toBe("No regression");
  expect(title(change(10, 5, false), {})).toBe("No regression");
  expect(title(change(10, 5), {})).toBe("Improvement");
  expect(title(change(10, 5), null)).toBe("No verdict");
});

test("only groupings with data are offered, besides the one in the address", () => {
  const choices = { process: [], thread: [], module: [], task: [] };
  const runs: Runs = {
    events: [],
    lacks: ["threads", "lines", "addresses", "cpus"],
    end_time: 0,
    choices,
  };
  expect(Object.keys(groupingsFor(runs, "function"))).toEqual(["function", "module"]);
  expect(Object.keys(groupingsFor(runs, "module,cpuid"))).toContain("module,cpuid");
  expect(groupingsFor({ ...runs, events: ["wait-time"] }, "function")).toHaveProperty("waker");
});

test("a title sorts one way, the other way, and then not at all", () => {
  const clicks = (isText: boolean) =>
    ["", "-a", "+a", "-b"].map((sort) => nextSort(sort, "a", isText));
  expect(clicks(false)).toEqual(["-a", "+a", "", "-a"]);
  expect(clicks(true)).toEqual(["+a", "", "-a", "+a"]);
});

test("a refusal loses the option that is a button on the page", () => {
  expect(
    refusalText(
      "r1 is partial; collect it again, or look at the difference with --allow-incomplete",
    ),
  ).toBe("r1 is partial; collect it again");
  expect(refusalText("r1 is empty")).toBe("r1 is empty");
});
