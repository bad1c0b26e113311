import type { Command, Job } from "../api/running";
import { hasEnded, hotKeyOf } from "../model/live";
import { dialog } from "./dialogs";
import { commandJob, jobs, latestCollection } from "./jobs";
import { preference, Store } from "./store";

export const COMMAND_LABELS: Record<Command, string> = {
  pause: "Pause",
  resume: "Resume",
  mark: "Mark",
  stop: "Stop",
  cancel: "Cancel",
};
export const COMMANDS = Object.keys(COMMAND_LABELS) as Command[];

export const USUAL_HOT_KEYS: Record<Command, string> = {
  pause: "Alt+P",
  resume: "Alt+R",
  mark: "Alt+M",
  stop: "Alt+S",
  cancel: "Alt+X",
};
export const hotKeys = preference("hot-keys", USUAL_HOT_KEYS);

export const markName = new Store("");
export const steeringError = new Store("");

export function takesCommand(job: Job, command: Command): boolean {
  if (hasEnded(job) || job.state === "cancelling" || job.phase === "finalizing") return false;
  if (command === "cancel") return true;
  if (job.state !== "running" || job.phase !== "sampling") return false;
  if (command === "pause" || command === "resume") {
    return job.progress?.is_paused === (command === "resume");
  }
  return true;
}

export function sendCommand(job: Job, command: Command): void {
  steeringError.set("");
  commandJob(job.id, command, command === "mark" ? markName.value : "").catch((error: Error) =>
    steeringError.set(error.message),
  );
}

/** Samples are discarded only after a question. */
export function steer(job: Job, command: Command): void {
  if (!takesCommand(job, command)) return;
  if (command === "cancel" && job.progress?.samples) dialog.set({ kind: "cancel" });
  else sendCommand(job, command);
}

/** Hot keys work on every page, since a run goes on while another result is read. */
export function steerByKey(event: KeyboardEvent): void {
  const job = latestCollection(jobs.value);
  const key = hotKeyOf(event);
  const command = COMMANDS.find((name) => key && hotKeys.value[name] === key);
  if (!job || hasEnded(job) || !command || event.defaultPrevented) return;
  event.preventDefault();
  if (!event.repeat) steer(job, command);
}
