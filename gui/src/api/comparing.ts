// What the server says about a comparison. docs/http.md specifies the routes.

import type { Concern, Flame, Lack } from "./reading";

/** Each side is the mean of its runs. Times are seconds. */
export interface Change {
  baseline: number;
  candidate: number;
  difference: number;
  /** In percent of the baseline; null for a cost that is new. */
  change: number | null;
  /** How far the sides may differ by chance. */
  noise: number;
  significant: boolean;
}

export type FunctionChange = Change & { function: string };

export interface Gate {
  threshold: number;
  /** "inconclusive": the total is over the threshold, but within noise. */
  verdict: "regression" | "inconclusive" | "pass";
  total_regressed: boolean;
  regressed: FunctionChange[];
  contributors: FunctionChange[];
}

export interface Comparable {
  is_comparable: true;
  event: string;
  unit: "seconds" | "count" | "bytes";
  is_cpu_time: boolean;
  total: Change & { includes_unsampled: boolean };
  /** Null where a verdict could take a crash or a new name for a speed-up. */
  gate: Gate | null;
  concerns: Concern[];
}

export interface Runs {
  /** Those that every run has. */
  events: string[];
  /** What any of the runs lacks. */
  lacks: Lack[];
  end_time: number;
  choices: Record<"process" | "thread" | "module" | "task", string[]>;
}

export interface Incomparable {
  is_comparable: false;
  reason: string;
  /** The user may overrule the refusal of an incomplete run. */
  kind: "incomparable" | "incomplete";
}

export type Comparison = Runs & (Comparable | Incomparable);

/** As the command line's JSON has it: with the fields of the grouping. */
export type DifferenceRow = Change & Record<string, string | number | boolean | null>;

export interface Differences {
  rows: DifferenceRow[];
  row_count: number;
  columns: { key: string; title: string }[];
  /** The largest difference of any row, up or down. */
  largest: number;
  /** Those of this grouping alone. */
  concerns: Concern[];
}

export interface DifferenceFlame extends Flame {
  /** For each node: with its callees, and unless the graph is inverted, without. */
  changes: { total: Change; self?: Change }[];
  /** The other side's cost, under the zoomed node, in stacks that this one does not have. */
  hidden: number;
}
