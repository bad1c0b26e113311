import { useEffect, useRef, useState } from "preact/hooks";

export interface Task {
  isBusy: boolean;
  error: string;
  /** Replaces the work that is under way, whose signal is then aborted. */
  run(work: (signal: AbortSignal) => Promise<unknown>): void;
  reset(): void;
}

/** The busy and failed looks of something that a button starts. */
export function useTask(): Task {
  const [state, setState] = useState({ isBusy: false, error: "" });
  const current = useRef<AbortController>();
  useEffect(() => () => current.current?.abort(), []);
  const reset = (isBusy = false) => {
    current.current?.abort();
    setState({ isBusy, error: "" });
  };
  const run: Task["run"] = (work) => {
    reset(true);
    current.current = new AbortController();
    const { signal } = current.current;
    const settle = (error: string) => signal.aborted || setState({ isBusy: false, error });
    work(signal).then(
      () => settle(""),
      (error: Error) => settle(error.message),
    );
  };
  return { ...state, run, reset };
}
