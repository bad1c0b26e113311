// What the server says about time. docs/http.md specifies the route.

/** Nanoseconds of thread time in each cell. */
export interface States {
  running: number[];
  preempted: number[];
  waiting: number[];
  /** The longest wait in each cell, as an index into the timeline's `waits`. */
  waits: (number | null)[];
}

/** A task or a frame, or `count` of them that are too brief to tell apart. */
export type Span = [start: number, end: number, name: string | null, count: number];

export interface Lane {
  kind: "threads" | "tasks" | "frames" | "events" | "event";
  name: string;
  tid: number | null;
  thread_count: number;
  is_member: boolean;
  weight: number;
  start_time: number;
  end_time: number;
  cells: number[];
  states: States | null;
  spans: Span[];
  depth: number;
}

export interface Timeline {
  from: number;
  to: number;
  total: number[];
  states: States | null;
  lane_count: number;
  first: number;
  lanes: Lane[];
  waits: { text: string; waker: string | null }[];
  hides_deeper_tasks: boolean;
}
