import { expect, test } from "vitest";
import type { Project } from "../src/api/running";
import {
  collectWords,
  configurationFrom,
  leftovers,
  withSuggestion,
} from "../src/model/configuration";
import { knobField } from "../src/model/knobs";
import { formatClock, hotKeyOf, loadsOf, plainOutput } from "../src/model/live";
import { absolutePath } from "../src/model/paths";
import { quoteWords, splitWords } from "../src/model/words";

function projectWith(settings: Partial<Project["settings"]>): Project {
  return {
    directory: "/src/app",
    home: "/home/me",
    is_project: true,
    unapproved: "",
    settings: { project: {}, user: {}, last_run: {}, ...settings },
    analyses: [{ name: "hotspots", alias: null, abbreviation: "hs", summary: "" }],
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
  expect(leftovers(form, stored)).toEqual({});
  expect(leftovers(bare, stored)).toEqual({ env: ["A=1"] });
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

test("a knob's field follows from its help", () => {
  const field = (values: string, summary: string) => knobField({ name: "", values, summary });
  expect(field("auto, perf or ptrace", "How (default auto: perf)")).toMatchObject({
    choices: ["auto", "perf", "ptrace"],
    usual: "auto",
  });
  expect(field("2 or more, or 0", "Wait (default 30)")).toEqual({
    choices: [],
    usual: "30",
    summary: "Wait",
  });
});

test("the graph evens out batches, and a pause does not lower what follows it", () => {
  const loads = loadsOf([
    [0.5, 0, false],
    [1, 2, false],
    [2, 2, true],
    [2.5, 3, false],
  ]);
  expect(loads.map((load) => load.cpus)).toEqual([0, 2, 0, 2]);
});

test("clocks, output, keys and paths", () => {
  expect([59.99, 61.25, 3725].map(formatClock)).toEqual(["0:59.9", "1:01.2", "1:02:05"]);
  expect(plainOutput("\x1b[1;31mred\x1b[0m\r\n10%\r20%\n")).toBe("red\n20%\n");
  const keys = { ctrlKey: false, altKey: false, shiftKey: false, metaKey: false };
  expect(hotKeyOf({ ...keys, code: "KeyP", shiftKey: true })).toBe("");
  expect(hotKeyOf({ ...keys, code: "KeyP", altKey: true })).toBe("Alt+P");
  expect(absolutePath("../x/./y/", projectWith({}))).toBe("/src/x/y");
});
