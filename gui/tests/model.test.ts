import { expect, test } from "vitest";
import { boxAt, boxOfPath, FLAME_ROW, layoutFlame, neighbourOf, pathOf } from "../src/model/flame";
import { formatBytes, formatPercent, formatSeconds, withTargetName } from "../src/model/format";
import { remedyOf } from "../src/model/remedy";
import { DEFAULT_ROUTE, parseRoute, routeFragment, selectionQuery } from "../src/model/route";
import { tokenize } from "../src/model/syntax";
import { moved, parseRange, rangeText, ticks } from "../src/model/time";

const nodes = [
  [0, 0, 100],
  [1, 7, 80],
  [2, 3, 20],
  [2, 4, 50],
  [1, 9, 20],
];

test("callees lie side by side under their caller", () => {
  const boxes = layoutFlame({ nodes, root_depth: 0 }, 1000);
  expect(boxes.map(({ x, width }) => [x, width])).toEqual([
    [0, 1000],
    [0, 800],
    [0, 200],
    [200, 500],
    [800, 200],
  ]);
  expect(pathOf(boxAt(boxes, 300, 2.5 * FLAME_ROW))).toBe("7.4");
  expect(boxAt(boxes, 750, 2.5 * FLAME_ROW)).toBeUndefined();
  expect(neighbourOf(boxes, boxOfPath(boxes, "7"), "ArrowDown").functionId).toBe(4);
  expect(boxOfPath(boxes, "9.4")).toBeUndefined();
});

test("a zoomed box and its callers fill the width", () => {
  const boxes = layoutFlame({ nodes: nodes.slice(0, 4), root_depth: 1 }, 800);
  expect(boxes.map(({ width }) => width)).toEqual([800, 800, 200, 500]);
});

test("a route survives the address, which leaves defaults out", () => {
  const route = { ...DEFAULT_ROUTE, result: "a b&c#d", thread: ["1", "2"], function: "f<a+b>" };
  expect(parseRoute(routeFragment(route))).toEqual(route);
  expect(routeFragment(DEFAULT_ROUTE)).toBe("#");
  expect(selectionQuery(route).filter).toEqual(["thread=1", "thread=2"]);
});

test("figures are never in exponent form, and something is never zero", () => {
  expect([0.4895, 4895, 1e-7].map(formatSeconds)).toEqual(["0.489s", "4895.000s", "<0.001s"]);
  expect([1, 1e-6, 0].map(formatPercent)).toEqual(["100.0%", "<0.1%", "0.0%"]);
  expect([512, 3 << 20].map(formatBytes)).toEqual(["0.5 KB", "3.0 MB"]);
});

test("ranges keep the digits that they need, and stay inside the run", () => {
  const whole = { from: 0, to: 100 };
  expect(rangeText({ from: 0, to: 100 })).toBe("0:100");
  expect(rangeText({ from: 1.23456789, to: 1.23476789 })).toBe("1.2345679:1.2347679");
  expect(parseRange("5:", whole)).toEqual({ from: 5, to: 100 });
  expect(["2:1", "x", ".:."].map((text) => parseRange(text, whole))).toEqual([null, null, null]);
  expect(moved({ from: 80, to: 100 }, whole, 2, 0)).toEqual({ from: 60, to: 100 });
  expect(ticks({ from: 0.05, to: 0.65 }, 3).map(({ label }) => label)).toEqual([
    "0.2s",
    "0.4s",
    "0.6s",
  ]);
});

test("highlighting changes no character", () => {
  const line = '\tif (c == \'"\') return "a // b" + 0x1f; // done';
  const tokens = tokenize(line, false);
  expect(tokens.map(({ text }) => text).join("")).toBe(line);
  expect(
    tokens
      .filter(({ kind }) => kind !== "plain")
      .map(({ kind }) => kind)
      .join(" "),
  ).toBe("keyword string keyword string number comment");
});

test("a warning's button follows the option that it names", () => {
  expect(remedyOf(["no names", "sonde finalize --search-dir DIR"]).kind).toBe("binaries");
  expect(remedyOf(["sonde finalize --source-search-dir DIR"]).kind).toBe("sources");
  expect(remedyOf(["Collect with --knob stack-filter=false"]).suggestion).toBe(
    "--knob stack-filter=false",
  );
  expect(remedyOf(["no unwind tables", "V8's built-ins have only frame pointers"]).kind).toBe(
    "none",
  );
});

test("a result is said to be on a target only if it has one", () => {
  expect(["local", "ssh:board", ""].map((target) => withTargetName("hotspots", target))).toEqual([
    "hotspots on this machine",
    "hotspots on ssh:board",
    "hotspots",
  ]);
});
