// The configuration page's form, from the settings files and to a command line.

import type { Project, Settings, TargetCheck } from "../api/running";
import { fieldsOf } from "./knobs";
import { expandHome } from "./paths";
import { quoteWords, splitWords } from "./words";

export type Transport = "local" | "ssh" | "android" | "exec";

export interface Configuration {
  transport: Transport;
  /** What follows "ssh:" and the like. Each is kept while another transport is chosen. */
  addresses: Partial<Record<Transport, string>>;
  subject: "launch" | "attach" | "system";
  attachBy: "target-pid" | "target-process" | "target-cgroup";
  program: string;
  arguments: string;
  analysis: string;
  knobs: Record<string, string>;
  /** By the command line's names. A list has a value a line, and a flag that is off is empty. */
  options: Record<string, string>;
}

interface Rule {
  kind: "text" | "list" | "flag" | "limit" | "places";
  applies?(form: Configuration): boolean;
}

const isRemote = (form: Configuration) => form.transport !== "local";
const launches = (form: Configuration) => form.subject === "launch";
const uploads = (form: Configuration) => launches(form) && isRemote(form) && !!form.options.upload;
const attachesBy = (name: string) => (form: Configuration) =>
  form.subject === "attach" && form.attachBy === name;

const TARGET_RULES: Record<string, Rule> = {
  "ssh-command": { kind: "text", applies: (form) => form.transport === "ssh" },
  "target-install-dir": { kind: "text", applies: isRemote },
  sudo: { kind: "flag" },
};

const RULES: Record<string, Rule> = {
  ...TARGET_RULES,
  "target-pid": { kind: "text", applies: attachesBy("target-pid") },
  "target-process": { kind: "text", applies: attachesBy("target-process") },
  "wait-for-process": { kind: "flag", applies: attachesBy("target-process") },
  "target-cgroup": { kind: "text", applies: attachesBy("target-cgroup") },
  upload: { kind: "flag", applies: (form) => launches(form) && isRemote(form) },
  "upload-also": { kind: "list", applies: uploads },
  "app-working-dir": { kind: "text", applies: launches },
  env: { kind: "list", applies: launches },
  "run-as": { kind: "text", applies: launches },
  duration: { kind: "limit" },
  "resume-after": { kind: "limit" },
  "data-limit": { kind: "limit" },
  "ring-buffer": { kind: "limit" },
  "cpu-mask": { kind: "text" },
  "search-dir": { kind: "places" },
  "source-search-dir": { kind: "places" },
};

const SUBJECTS = ["target-pid", "target-process", "target-cgroup"] as const;

function layered(lower: Settings, upper: Settings): Settings {
  const both = (key: string) => [...(lower[key] ?? []), ...(upper[key] ?? [])];
  return { ...lower, ...upper, knob: both("knob"), env: both("env") };
}

/** What applies to any command that does not say otherwise. */
function standing({ settings }: Project): Settings {
  return layered(settings.user, settings.project);
}

function lastOf(settings: Settings, key: string): string {
  const value = settings[key]?.at(-1) ?? "";
  return value === "false" || value === "unlimited" ? "" : value;
}

export function withTarget(form: Configuration, target: string): Configuration {
  const [, scheme, rest] = /^(ssh|android|exec):?(.*)$/s.exec(target) ?? [];
  const transport = (scheme ?? "local") as Transport;
  return { ...form, transport, addresses: { ...form.addresses, [transport]: rest } };
}

export function withCommand(form: Configuration, command: string): Configuration {
  const [program = "", ...rest] = splitWords(command) ?? [command];
  return { ...form, program, arguments: quoteWords(rest) };
}

function withKnob(form: Configuration, setting: string): Configuration {
  const [name = "", ...value] = setting.split("=");
  return { ...form, knobs: { ...form.knobs, [name]: value.join("=") } };
}

export function configurationFrom(project: Project): Configuration {
  const lastRun = project.settings.last_run;
  const stored = layered(standing(project), lastRun);
  const text = (name: string, { kind }: Rule) => {
    if (kind === "places") return (lastRun[name] ?? []).join("\n");
    return kind === "list" ? [...new Set(stored[name])].join("\n") : lastOf(stored, name);
  };
  const program = lastOf(stored, "program");
  const attachBy = SUBJECTS.find((name) => lastOf(stored, name));
  const other = attachBy ? "attach" : lastOf(stored, "analyze-system") ? "system" : "launch";
  const type = lastOf(stored, "analysis").toLowerCase();
  const known = project.analyses.find(({ name, alias }) => name === type || alias === type);
  const form: Configuration = {
    transport: "local",
    addresses: {},
    subject: program ? "launch" : other,
    attachBy: attachBy ?? "target-pid",
    program: "",
    arguments: "",
    analysis: (known ?? project.analyses[0])?.name ?? "",
    knobs: {},
    options: Object.fromEntries(Object.entries(RULES).map(([key, rule]) => [key, text(key, rule)])),
  };
  const aimed = withCommand(withTarget(form, lastOf(stored, "target-system")), program);
  return (stored.knob ?? []).reduce(withKnob, aimed);
}

/** The field that a warning's suggestion is about. Anyone can write an address, so little passes. */
export function suggestedField(suggestion: string, project: Project): string {
  const knob = /^--knob ([\w-]+)(=[\w.]+)?$/.exec(suggestion)?.[1];
  if (suggestion === "--sudo") return "sudo";
  return project.knobs.find(({ name }) => name === knob)?.name ?? "";
}

export function withSuggestion(form: Configuration, suggestion: string, project: Project) {
  const field = suggestedField(suggestion, project);
  if (field === "sudo") {
    return { ...form, options: { ...form.options, sudo: form.options.sudo || "true" } };
  }
  return field && suggestion.includes("=") ? withKnob(form, suggestion.split(" ")[1] ?? "") : form;
}

export function targetOf({ transport, addresses }: Configuration): string {
  return transport === "local" ? "local" : `${transport}:${addresses[transport]?.trim() ?? ""}`;
}

function valuesOf(form: Configuration, name: string): string[] {
  if (RULES[name]?.applies?.(form) === false) return [];
  const lines = (form.options[name] ?? "").split("\n");
  return lines.map((line) => line.trim()).filter(Boolean);
}

function optionWords(form: Configuration, project: Project, rules: Record<string, Rule>) {
  return Object.entries(rules).flatMap(([name, { kind }]) => {
    const values = valuesOf(form, name);
    const overrides = !values.length && lastOf(standing(project), name);
    const isHostPath =
      kind === "places" ||
      name === "upload-also" ||
      (name === "app-working-dir" && !isRemote(form));
    if (kind === "limit" && overrides) return [`--${name}`, "unlimited"];
    if (kind === "flag" && overrides) return [`--no-${name}`];
    return values.flatMap((value) => {
      if (kind === "flag") return value === "true" ? `--${name}` : `--${name}=${value}`;
      return [`--${name}`, isHostPath ? expandHome(value, project) : value];
    });
  });
}

/** For `sonde target`. The target is always named, so that no settings file can choose another. */
export function targetWords(form: Configuration, project: Project): string[] {
  return ["-t", targetOf(form), ...optionWords(form, project, TARGET_RULES)];
}

/** The others keep their values, for when their analysis is chosen again. */
function knobSettings(form: Configuration, project: Project): string[] {
  return fieldsOf(project, form.analysis).flatMap(({ name }) => {
    const value = form.knobs[name]?.trim();
    return value ? `${name}=${value}` : [];
  });
}

export function collectWords(form: Configuration, project: Project, isPaused: boolean): string[] {
  const stored = standing(project);
  const isOnHost = !isRemote(form) || uploads(form);
  const program = isOnHost ? expandHome(form.program.trim(), project) : form.program.trim();
  const usualStart = lastOf(stored, "start-paused") ? ["--no-start-paused"] : [];
  return [
    "collect",
    form.analysis,
    ...(isRemote(form) || lastOf(stored, "target-system") ? ["-t", targetOf(form)] : []),
    ...optionWords(form, project, RULES),
    ...knobSettings(form, project).flatMap((setting) => ["--knob", setting]),
    ...(isPaused ? ["--start-paused"] : usualStart),
    ...(form.subject === "system" ? ["--analyze-system"] : []),
    ...(launches(form) && program ? ["--", program, ...(splitWords(form.arguments) ?? [])] : []),
  ];
}

/** A file's values that the form has lost, but that no option can switch off. */
export function leftovers(form: Configuration, project: Project, file: Settings): Settings {
  const nameOf = (setting: string) => setting.split("=")[0];
  const missing = (name: string, given: string[]) =>
    file[name]?.filter((value) => !given.some((other) => nameOf(other) === nameOf(value)));
  const found: Settings = { knob: missing("knob", knobSettings(form, project)) };
  for (const [name, { kind, applies }] of Object.entries(RULES)) {
    const given = valuesOf(form, name);
    const isReached = name === "upload-also" ? launches(form) : applies?.(form) !== false;
    if (!isReached || SUBJECTS.some((subject) => subject === name)) continue;
    if (name === "env") found[name] = missing(name, given);
    else if ((kind === "text" || kind === "list") && !given.length) found[name] = file[name];
  }
  return Object.fromEntries(Object.entries(found).filter(([, values]) => values?.length));
}

export function missingTarget(form: Configuration): string {
  if (form.addresses[form.transport]?.trim()) return "";
  const advice: Partial<Record<Transport, string>> = {
    ssh: "Name the host to connect to.",
    exec: "Give the command that reaches the target.",
  };
  return advice[form.transport] ?? "";
}

function missingSubject(form: Configuration): string {
  if (launches(form) && !form.program.trim()) return "Name the program to launch.";
  if (launches(form) && !splitWords(form.arguments))
    return "A quote in the arguments is not closed.";
  if (form.subject !== "attach" || valuesOf(form, form.attachBy).length) return "";
  return `Choose the ${form.attachBy === "target-cgroup" ? "cgroup" : "process"} to attach to.`;
}

function missingEvents(form: Configuration, project: Project): string {
  const field = fieldsOf(project, form.analysis).find(({ kind }) => kind === "events");
  return field && /^\s*\??\s*$/.test(form.knobs[field.name] ?? "")
    ? "Choose at least one event."
    : "";
}

/** Why the run cannot start; empty if it can. A target that is not checked gets its chance. */
export function obstacle(form: Configuration, project: Project, check?: TargetCheck): string {
  const subject = check?.subjects[form.subject];
  const analysis = check?.analyses[form.analysis];
  const deed = { launch: "launch a program", attach: "attach", system: "profile the whole system" };
  if (missingTarget(form)) return missingTarget(form);
  if (analysis?.supported === false) {
    return `${check?.hostname} cannot run ${form.analysis}: ${analysis.reason}`;
  }
  if (subject?.supported === false) {
    return `Sonde cannot ${deed[form.subject]} on ${check?.hostname}: ${subject.reason}`;
  }
  return missingSubject(form) || missingEvents(form, project);
}
