// The server owns the jobs; the page only looks, so it can be closed at any time.

import { useEffect, useState } from "preact/hooks";
import { get, post } from "../api/client";
import type { Command, Job, JobDetail } from "../api/running";
import { hasEnded } from "../model/live";
import { reloadProject } from "./project";
import { Store, useStore } from "./store";

const POLL_MS = 150;
const RETRY_MS = 2000;
const OUTPUT_LIMIT = 128 << 10;

/** Null until the first answer. */
export const jobs = new Store<Job[] | null>(null);
/** Why the jobs on show may be out of date. */
export const lostContact = new Store("");

let timer = 0;
let asked = 0;

/** Changes when a result appears or is finished. */
function resultsIn(list: Job[] | null): string {
  const makers = list?.filter((job) => job.arguments[0] !== "target");
  return JSON.stringify(makers?.map((job) => [job.id, job.result, hasEnded(job)]));
}

/** Asks now, and again for as long as any job runs. */
export async function watchJobs(): Promise<void> {
  const number = ++asked;
  clearTimeout(timer);
  const reply = await get<{ jobs: Job[] }>("jobs", {}).catch((error: Error) => error);
  if (number !== asked) return;
  const hasFailed = reply instanceof Error;
  lostContact.set(hasFailed ? reply.message : "");
  if (!hasFailed) {
    if (jobs.value && resultsIn(jobs.value) !== resultsIn(reply.jobs)) reloadProject();
    jobs.set(reply.jobs);
  }
  if (jobs.value?.some((job) => !hasEnded(job))) {
    timer = window.setTimeout(watchJobs, hasFailed ? RETRY_MS : POLL_MS);
  }
}

/** Returns once the list has it. */
export async function startJob(words: string[]): Promise<number> {
  const { id } = await post<{ id: number }>("jobs", { arguments: words });
  await until((list) => list.some((job) => job.id >= id));
  return id;
}

function until(isMet: (list: Job[]) => boolean): Promise<void> {
  return new Promise((resolve) => {
    const stop = jobs.subscribe(() => {
      if (!isMet(jobs.value ?? [])) return;
      stop();
      resolve();
    });
    watchJobs();
  });
}

export async function commandJob(id: number, command: Command, text = ""): Promise<void> {
  await post("job/command", { id, command, text }).finally(watchJobs);
}

/** Throws the job's error. The signal cancels it. */
export async function runJob<Reply>(words: string[], signal?: AbortSignal) {
  const id = await startJob(words);
  const cancel = () => commandJob(id, "cancel").catch(watchJobs);
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  await until((list) => list.every((job) => job.id !== id || hasEnded(job)));
  signal?.removeEventListener("abort", cancel);
  const job = await get<JobDetail<Reply>>("job", { id });
  if (job.state !== "done") throw new Error(job.state === "failed" ? `${job.error}` : "Cancelled");
  return job;
}

export function latestCollection(list: Job[] | null): Job | undefined {
  return list?.findLast((job) => job.arguments[0] === "collect");
}

export function useCollection(): Job | undefined {
  return latestCollection(useStore(jobs));
}

/** The job's graph and the end of its output. `output_start` is 0 while nothing has been dropped. */
export function useJobDetail(id: number): JobDetail | undefined {
  const [detail, setDetail] = useState<JobDetail>();
  useEffect(() => {
    let isWanted = true;
    let next = 0;
    const follow = async (known?: JobDetail) => {
      const query = { id, "output-from": known?.output_end };
      const piece = await get<JobDetail>("job", query).catch(() => undefined);
      if (!isWanted) return;
      const all = piece ? joined(known, piece) : known;
      setDetail(all);
      if (all && hasEnded(all)) return;
      next = window.setTimeout(follow, piece ? POLL_MS : RETRY_MS, all);
    };
    follow();
    return () => {
      isWanted = false;
      clearTimeout(next);
    };
  }, [id]);
  return detail;
}

function joined(known: JobDetail | undefined, piece: JobDetail): JobDetail {
  if (known?.output_end !== piece.output_start) return piece;
  const output = known.output + piece.output;
  const excess = Math.max(output.length - OUTPUT_LIMIT, 0);
  return { ...piece, output: output.slice(excess), output_start: known.output_start + excess };
}
