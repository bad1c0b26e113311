// What the server says about a result. docs/http.md specifies the routes.

/** Samples, then each event's value. */
export type Cost = number[];

export interface EventInfo {
  name: string;
  unit: "count" | "nanoseconds" | "bytes";
  is_cpu_time: boolean;
  /** It measures waits or preemptions. */
  is_stall: boolean;
  is_absent: boolean;
  /** Rows have values for it. */
  is_sampled: boolean;
  /** It is of one kind of core, and another event has the sum. */
  is_part: boolean;
  running_share: number;
}

export interface MetricInfo {
  key: string;
  /** The key without a PMU's name. */
  kind: string;
  pmu: string | null;
  title: string;
  heading: string;
  unit: "ratio" | "percent" | "per-thousand-instructions";
  threshold: number | null;
  advice: string | null;
}

export interface MetricValue {
  value: number | null;
  is_uncertain: boolean;
  is_flagged: boolean;
}

export type Metrics = Record<string, MetricValue | null | undefined>;

export interface Evidence {
  report: string;
  function?: string;
  function_id?: number;
  event?: string;
  filter?: string[];
}

export interface Finding {
  text: string;
  command: string;
  evidence: Evidence;
}

export interface Concern {
  lines: string[];
  is_minor: boolean;
}

export interface Choice {
  name: string;
  number: number | null;
  cost: Cost;
}

export type Lack =
  | "time"
  | "threads"
  | "stacks"
  | "lines"
  | "modules"
  | "addresses"
  | "cpus"
  | "sample-counts"
  | "code";

/** A figure that an imported format did not carry is null. */
export interface Run {
  lacks: Lack[];
  imported_format?: string | null;
  state: "complete" | "partial";
  analysis: string;
  command: string;
  sampler: string;
  target: {
    arch: string;
    kernel: string;
    hostname: string;
    cpu_model: string;
    cpu_count: number | null;
  };
  exit_status: number | null;
  end_reason: string;
  start_time: number;
  elapsed_time: number | null;
  paused_time: number;
  cpu_time?: number | null;
  unsampled_cpu_time: number | null;
  average_cpus: number | null;
  pauses: { start_time: number; end_time: number }[];
  marks: { time: number; name: string }[];
  process_count: number | null;
  thread_count: number | null;
  samples: number | null;
  lost_samples: number | null;
  complete_stacks: number | null;
  incomplete_stacks: { cause: string; samples: number }[];
  capture_bytes: number;
  events: {
    name: string;
    samples: number;
    count: number | null;
    period: number | null;
    running_share: number | null;
    is_absent: boolean;
  }[];
  wait_time?: number;
  wait_count?: number;
  preempted_time?: number;
  concurrency?: number[];
  findings?: Finding[];
}

export interface Overview {
  path: string;
  target: string;
  created: number;
  run: Run;
  events: EventInfo[];
  /** The event that ranks rows unless another is named. */
  weight: string | null;
  metrics: MetricInfo[];
  total: Cost;
  concerns: Concern[];
  export_formats: { name: string; summary: string; extension: string }[];
  processes: Choice[];
  threads: Choice[];
  modules: Choice[];
  tasks: Choice[];
  has_frames: boolean;
  search: { binary_directories: string[]; source_directories: string[]; source_maps: string[] };
}

/** A row as the command line's JSON has it. */
export interface ReportRow {
  samples: number;
  percent: number;
  events: Record<string, number | null>;
  metrics?: Metrics;
  source_file: string | null;
  source_line: number | null;
}

export interface Summary {
  run: Run;
  hotspots: (ReportRow & { function: string; module: string })[];
  busy_cpus: number[];
  total: Cost;
  metrics: Metrics;
}

export interface Report<Row> {
  rows: Row[];
}

export interface TaskRow {
  task: string;
  kind: "task" | "frame";
  count: number;
  total_time: number;
  mean_time: number;
  longest_time: number;
  longest_start: number;
  cpu_time?: number | null;
  self_cpu_time?: number | null;
  rate?: number | null;
}

export interface WaitRow {
  function: string;
  wait_time: number;
  wait_count: number;
  wait_kind: string;
  wait_object: string | null;
  waker: string | null;
}

export interface Named {
  id: number;
  label: string;
  /** The whole name, if this is a function that can be listed. */
  function: string | null;
  module: string;
  place: string;
}

export interface OutlineRow extends Named {
  self: Cost;
  total: Cost;
  /** Of the total. */
  metrics?: Metrics;
  has_children: boolean;
}

export interface Outline {
  rows: OutlineRow[];
  row_count: number;
  total: Cost;
}

export interface Stacks {
  stacks: { cost: Cost; frames: number[] }[];
  stack_count: number;
  total: Cost;
  functions: Record<number, Named>;
}

export interface Flame {
  /** Each before its callees. The first `root_depth` lead down to the zoomed one. */
  nodes: [depth: number, functionId: number, weight: number, ...states: number[]][];
  root_depth: number;
  functions: Record<number, Named>;
  matched: number;
}

export interface ListingRow extends ReportRow {
  text: string | null;
  total_percent: number;
  total_events: Record<string, number>;
  source_path?: string | null;
  address?: string;
  function?: string;
}

export interface Listing {
  rows: ListingRow[];
  concerns: Concern[];
}

export interface Listings {
  /** Shortened; empty if there is no such function. */
  function: string;
  source: Listing;
  assembly: Listing;
}
