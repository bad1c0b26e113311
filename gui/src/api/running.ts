// What the server says about its directory and its jobs. docs/http.md specifies the routes.

/** The keys of a settings file's [collect], each with its values. */
export type Settings = Record<string, string[] | undefined>;

export interface Knob {
  name: string;
  values: string;
  summary: string;
}

/** A knob as one analysis takes it. */
export interface KnobField {
  name: string;
  kind: "text" | "flag" | "choice" | "events";
  choices: string[];
  default: string;
}

export interface Analysis {
  name: string;
  alias: string | null;
  abbreviation: string;
  summary: string;
  same_as: string | null;
  fields: KnobField[];
}

export interface Project {
  directory: string;
  home: string;
  is_project: boolean;
  /** The entries of sonde.ini that are ignored until they are approved, a line each. */
  unapproved: string;
  settings: { project: Settings; user: Settings; last_run: Settings };
  analyses: Analysis[];
  knobs: Knob[];
}

export interface ResultRow {
  name: string;
  path: string;
  analysis: string;
  date?: string | null;
  target: string;
  state: string;
}

export type EntryKind = "directory" | "result" | "program" | "file";

export interface Directory {
  path: string;
  kind: EntryKind;
  is_readable: boolean;
  entries: { name: string; kind: EntryKind }[];
  omitted: number;
}

export type Phase =
  "connecting" | "uploading" | "starting" | "waiting" | "sampling" | "fetching" | "finalizing";

export interface Prompt {
  id: number;
  kind: "secret" | "question" | "notice";
  text: string;
}

export interface Job {
  id: number;
  arguments: string[];
  state: "running" | "stopping" | "cancelling" | "done" | "failed" | "cancelled";
  phase: Phase | null;
  result: string | null;
  error: string | null;
  prompt: Prompt | null;
  progress: {
    is_paused: boolean;
    elapsed_time: number;
    cpu_time: number;
    /** False once it is known that no event is a clock. */
    has_cpu_time: boolean;
    samples: number;
    lost_samples: number;
    received_bytes: number;
    file: string;
    file_bytes: number;
  } | null;
}

/** Elapsed time, CPU time until then, whether the run was paused, and the samples until then. */
export type CpuPoint = [number, number, boolean, number];

export interface JobDetail<Reply = unknown> extends Job {
  cpu: CpuPoint[];
  marks: number[];
  output: string;
  output_start: number;
  output_end: number;
  reply: Reply;
}

export type Command = "pause" | "resume" | "mark" | "stop" | "cancel";

export type Support = Record<string, { supported: boolean; reason: string } | undefined>;

export interface TargetCheck {
  hostname: string;
  arch: string;
  kernel: string;
  cpu_count: number | null;
  subjects: Support;
  analyses: Support;
}

export interface ProcessRow {
  pid: number;
  name: string;
  user: string;
  threads: number;
  cpu_time: number;
  command: string;
}

export interface EventRow {
  name: string;
  kind: string;
}
