import { expect, test } from "vitest";
import type { Analysis, CpuPoint, KnobField, Project } from "../src/api/running";
import {
  collectWords,
  configurationFrom,
  leftovers,
  obstacle,
  withSuggestion,
} from "../src/model/configuration";
import { hasEvent, withEventToggled } from "../src/model/knobs";
import { formatClock, hotKeyOf, loadsOf, plainOutput } from "../src/model/live";
import { absolutePath } from "../src/model/paths";
import { quoteWords, splitWords } from "../src/model/words";

function analysis(name: string, knob: string, kind: KnobField["kind"]): Analysis {
  const fields = [{ name: knob, kind, choices: [], default: "" }];
  return { name, alias: null, abbreviation: "", summary: "", same_as: null, fields };
}

function projectWith(settings: Partial<Project["settings"]>): Project {
  return {
    directory: "/src/app",
    home: "/home/me",
    is_project: true,
    unapproved: "",
    settings: { project: {}, user: {}, last_run: {}, ...settings },
    analyses: [
      analysis("hotspots", "stack-filter", "flag"),
      analysis("events", "event-config", "events"),
    ],
    knobs: [{ name: "stack-filter", values: "true or false", summary: "" }],
  };
}

test("words survive quoting, and an open quote is refused", () => {
  const words = ["a b", "", "it's", '"$HOME"', "back\\slash", "two\nlines", "*"];
  expect(splitWords(quoteWords(words))).toEqual(words);
  expect(splitWords(String.raw` a\ b"c\"\n"'d'  e`)).toEqual(['a bc"\\nd', "e"]);
  expect(splitWords("a 'b")).toBeNull();
});

test("the form overrides what a settings file would add, or names it", () => {
  const stored = {
    "target-system": ["ssh:board"],
    program: ["~/app 'a b'"],
    upload: ["true"],
    sudo: ["doas"],
    duration: ["5"],
    env: ["A=1", "B=2"],
  };
  const project = projectWith({ project: stored });
  const form = configurationFrom(project);
  expect(quoteWords(collectWords(form, project, true))).toBe(
    "collect hotspots -t ssh:board --sudo=doas --upload --env A=1 --env B=2 --duration 5 " +
      "--start-paused -- /home/me/app 'a b'",
  );
  const bare = { ...form, transport: "local" as const, options: { env: "B=3" } };
  expect(quoteWords(collectWords(bare, project, false))).toBe(
    "collect hotspots -t local --no-sudo --no-upload --env B=3 --duration unlimited " +
      "-- /home/me/app 'a b'",
  );
  expect(leftovers(form, project, stored)).toEqual({});
  expect(leftovers(bare, project, stored)).toEqual({ env: ["A=1"] });
});

test("an address can suggest only a known knob or plain sudo", () => {
  const project = projectWith({});
  const form = configurationFrom(project);
  const words = (text: string) =>
    collectWords(withSuggestion(form, text, project), project, false).slice(2);
  expect(words("--sudo")).toEqual(["--sudo"]);
  expect(words("--knob stack-filter=false")).toEqual(["--knob", "stack-filter=false"]);
  for (const text of ["--sudo=evil", "--knob other=1", "--knob stack-filter=1 -t exec:x"]) {
    expect(words(text)).toEqual([]);
  }
});

test("only the chosen analysis's knobs are passed, and a list of events may not be empty", () => {
  const project = projectWith({ last_run: { program: ["app"], knob: ["event-config=cycles"] } });
  const form = configurationFrom(project);
  const events = { ...form, analysis: "events" };
  expect(collectWords(form, project, false)).not.toContain("--knob");
  expect(collectWords(events, project, false)).toContain("event-config=cycles");
  expect(obstacle(events, project)).toBe("");
  expect(obstacle({ ...events, knobs: {} }, project)).toMatch("event");
});

test("picking an event leaves the rest of the list as it was typed", () => {
  const config = "cpu/event=1,umask=2/,{a,b},cycles:u:sa=9";
  expect(["cycles", "cycle", "umask=2/"].map((name) => hasEvent(config, name))).toEqual([
    true,
    false,
    false,
  ]);
  expect(withEventToggled(config, "cycles")).toBe("cpu/event=1,umask=2/,{a,b}");
  expect(withEventToggled(config, "faults")).toBe(`${config},faults`);
  expect(withEventToggled("", "sched:sched_switch")).toBe("sched:sched_switch");
});

test("the graph evens out batches, and a pause does not lower what follows it", () => {
  const points: CpuPoint[] = [
    [0.5, 0, false, 0],
    [1, 2, false, 100],
    [2, 2, true, 100],
    [2.5, 3, false, 400],
  ];
  expect(loadsOf(points, true).map((load) => load.rate)).toEqual([0, 2, 0, 2]);
  expect(loadsOf(points, false).map((load) => load.rate)).toEqual([0, 100, 0, 600]);
});

test("clocks, output, keys and paths", () => {
  expect([59.99, 61.25, 3725].map(formatClock)).toEqual(["0:59.9", "1:01.2", "1:02:05"]);
  expect(plainOutput("\x1b[1;31mred\x1b[0m\r\n10%\r20%\n")).toBe("red\n20%\n");
  const keys = { ctrlKey: false, altKey: false, shiftKey: false, metaKey: false };
  expect(hotKeyOf({ ...keys, code: "KeyP", shiftKey: true })).toBe("");
  expect(hotKeyOf({ ...keys, code: "KeyP", altKey: true })).toBe("Alt+P");
  expect(absolutePath("../x/./y/", projectWith({}))).toBe("/src/x/y");
});
