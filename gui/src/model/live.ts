// What the page makes of a running collection.

import type { CpuPoint, Job } from "../api/running";

export interface Load {
  start: number;
  end: number;
  /** Busy CPUs, or samples a second. */
  rate: number;
  isPaused: boolean;
}

/** Samples arrive in batches, so a shorter stretch would show the link's rhythm, not the program's. */
const SMOOTHING_SECONDS = 0.7;

export function loadsOf(points: CpuPoint[], hasClock: boolean): Load[] {
  const all: CpuPoint[] = [[0, 0, points[0]?.[2] ?? false, 0], ...points];
  const amountAt = (index: number) => all[index]?.[hasClock ? 1 : 3] ?? 0;
  let from = 0;
  return points.map(([end, , isPaused], index) => {
    const [start = 0, , wasPaused] = all[index] ?? [];
    if (wasPaused !== isPaused) from = index;
    while (from < index && end - (all[from + 1]?.[0] ?? 0) >= SMOOTHING_SECONDS) from++;
    const rate = (amountAt(index + 1) - amountAt(from)) / (end - (all[from]?.[0] ?? 0));
    return { start, end, isPaused, rate: isPaused ? 0 : rate };
  });
}

export function formatClock(seconds: number): string {
  const tenths = Math.floor(seconds * 10);
  const minutes = Math.floor(tenths / 600);
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${`${minutes % 60}`.padStart(2, "0")}:${rest.slice(0, 2)}`;
}

export function hasEnded({ state }: Job): boolean {
  return state === "done" || state === "failed" || state === "cancelled";
}

export function statusOf(job: Job): string {
  const states = { done: "Finished", failed: "Failed", cancelled: "Cancelled" };
  const phases = {
    connecting: "Connecting",
    uploading: "Uploading",
    starting: "Starting",
    waiting: "Waiting for the process",
    sampling: job.progress?.is_paused ? "Paused" : "Collecting",
    fetching: "Fetching binaries",
    finalizing: "Finalizing",
  };
  if (job.state === "cancelling") return "Cancelling";
  if (job.state === "stopping" && job.phase === "sampling") return "Stopping";
  if (job.state === "running" || job.state === "stopping") return phases[job.phase ?? "starting"];
  return states[job.state];
}

/** As a terminal would leave it, but without colours: a carriage return starts its line again. */
export function plainOutput(output: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
  const text = output.replace(/\x1b\[[0-9;?]*[ -/]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f]/g, "");
  const lastPart = (line: string) => line.split("\r").findLast(Boolean) ?? "";
  return text.split("\n").map(lastPart).join("\n");
}

type Keystroke = Pick<KeyboardEvent, "code" | "ctrlKey" | "altKey" | "shiftKey" | "metaKey">;

/** Such as "Alt+P". Empty for a key that types, moves the focus or is only a modifier. */
export function hotKeyOf({ code, ctrlKey, altKey, shiftKey, metaKey }: Keystroke): string {
  if (/^(Control|Alt|Shift|Meta|Tab|Escape|$)/.test(code)) return "";
  if (!(ctrlKey || altKey || metaKey || /^(F\d+|Pause)$/.test(code))) return "";
  const modifiers = [ctrlKey && "Ctrl", altKey && "Alt", shiftKey && "Shift", metaKey && "Meta"];
  return [...modifiers.filter(Boolean), code.replace(/^(Key|Digit)/, "")].join("+");
}
