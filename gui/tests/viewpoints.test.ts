import { expect, test } from "vitest";
import type { EventInfo, MetricInfo, Overview } from "../src/api/reading";
import { evidenceRoute } from "../src/model/evidence";
import { measuresFor, metricFigure } from "../src/model/measure";
import { bannerConcerns } from "../src/model/remedy";
import { DEFAULT_ROUTE, selectionQuery } from "../src/model/route";
import { offeredViewpoints, viewpointOf } from "../src/model/viewpoints";

function event(name: string, traits: Partial<EventInfo> = {}): EventInfo {
  const usual = { is_cpu_time: false, is_stall: false, is_absent: false, is_sampled: true };
  return { name, unit: "count", running_share: 1, is_part: false, ...usual, ...traits };
}

const CLOCK = event("cpu-clock", { unit: "nanoseconds", is_cpu_time: true });
const STALLS = ["wait-time", "wall-time"].map((name) => event(name, { is_stall: true }));
const RETIRING = {
  key: "retiring",
  kind: "retiring",
  unit: "percent",
  advice: "Do less.",
} as MetricInfo;

function result(analysis: string, events: EventInfo[], metrics: MetricInfo[] = []): Overview {
  return { run: { analysis }, events, metrics, total: [], tasks: [] } as unknown as Overview;
}

function measures(overview: Overview, name: string, route = {}) {
  return measuresFor(overview, viewpointOf(overview, name), { ...DEFAULT_ROUTE, ...route });
}

test("a result opens in its own viewpoint, and offers those that its data allows", () => {
  const own = (overview: Overview) => viewpointOf(overview, "").name;
  const timed = result("advanced-hotspots", [CLOCK]);
  expect(own(result("advanced-hotspots", [event("cycles"), CLOCK]))).toBe("hardware-events");
  expect(own(timed)).toBe("hotspots");
  expect(own(result("locksandwaits", [CLOCK, ...STALLS]))).toBe("threading");
  expect(own(result("threading", [CLOCK]))).toBe("hotspots");
  expect(viewpointOf(timed, "threading").name).toBe("hotspots");
  expect(
    offeredViewpoints(result("events", [event("slots")], [RETIRING])).map(({ name }) => name),
  ).toEqual(["hotspots", "hardware-events", "general-exploration"]);
});

test("hotspots weighs by CPU time, or else by the first event that has samples", () => {
  const absent = event("cycles", { is_absent: true, is_sampled: false });
  expect(measures(result("events", [event("cycles"), CLOCK]), "hotspots").weight.title).toBe(
    "CPU Time",
  );
  expect(measures(result("events", [absent, event("faults")]), "hotspots").weight.event).toBe(
    "faults",
  );
  const waits = result("threading", [CLOCK, ...STALLS]);
  expect(measures(waits, "").weight.event).toBe("wait-time");
  expect(measures(waits, "", { view: "flame" }).weight.event).toBe("wall-time");
  expect(measures(waits, "", { event: "gone" }).weight.event).toBe("wait-time");
});

test("what was not measured is never a zero, and what is uncertain is marked", () => {
  const events = [
    event("cycles"),
    event("absent", { is_absent: true, is_sampled: false }),
    event("counted", { is_sampled: false }),
    event("shared", { running_share: 0.5 }),
  ];
  const { columns } = measures(result("events", events), "");
  expect(
    columns.map((column) => [column.figureOf({ cost: [1, 9, 0, 0, 0] }).text, column.note]),
  ).toEqual([
    ["absent", ""],
    ["–", "not sampled"],
    ["0", "ran 50.0%"],
    ["1", ""],
  ]);
  const value = { value: 12.34, is_uncertain: false, is_flagged: false };
  expect(metricFigure(RETIRING, null).text).toBe("–");
  expect(metricFigure(RETIRING, { ...value, is_uncertain: true }).text).toBe("~12.3%");
  expect(metricFigure(RETIRING, { ...value, is_flagged: true }).hint).toBe("Do less.");
});

test("a finding's evidence adds its filters to those that are set", () => {
  const overview = result("threading", [CLOCK, ...STALLS]);
  const route = { ...DEFAULT_ROUTE, time: "1:2" };
  const filter = ["thread=7", "wait-object=lock"];
  const waits = evidenceRoute(route, { report: "waits", function_id: 5, filter }, overview);
  expect(waits).toMatchObject({ viewpoint: "threading", view: "bottom-up", path: "5" });
  expect(selectionQuery(waits)).toMatchObject({ filter, "time-filter": "1:2" });
  expect(evidenceRoute(route, { report: "source", function: "f" }, overview)).toMatchObject({
    viewpoint: "hotspots",
    view: "source",
    function: "f",
  });
});

test("the lack of wakers has a banner only where wakers are asked for", () => {
  const concern = (line: string, is_minor = false) => ({ lines: [line], is_minor });
  const [lost, wakers] = [concern("samples were lost"), concern("without root, no waker is known")];
  const all = [lost, concern("a trifle", true), wakers];
  expect(bannerConcerns(all, false)).toEqual([lost]);
  expect(bannerConcerns(all, true)).toEqual([wakers, lost]);
});
