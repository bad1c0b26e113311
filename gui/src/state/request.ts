import { useLayoutEffect, useState } from "preact/hooks";
import { get, type Query } from "../api/client";
import { Store, useStore } from "./store";

export interface Request<Reply> {
  /** The last reply. It stays on show while the next is on its way. */
  reply?: Reply;
  error?: string;
  isLoading: boolean;
}

const revision = new Store(0);

/** Asks every question again, after something has changed on disk. */
export function refreshAll(): void {
  revision.set(revision.value + 1);
}

/** Asks whenever the query changes, and drops stale replies. A null query asks nothing. */
export function useRequest<Reply>(route: string, query: Query | null): Request<Reply> {
  const key = JSON.stringify([route, query, useStore(revision)]);
  const [answer, setAnswer] = useState<{ key?: string; reply?: Reply; error?: string }>({});
  useLayoutEffect(() => {
    const [asked, parameters] = JSON.parse(key) as [string, Query | null];
    if (!parameters) return;
    const controller = new AbortController();
    const settle = (outcome: typeof answer) =>
      controller.signal.aborted || setAnswer({ key, ...outcome });
    get<Reply>(asked, parameters, controller.signal).then(
      (reply) => settle({ reply }),
      (error: Error) => settle({ error: error.message }),
    );
    return () => controller.abort();
  }, [key]);
  const isCurrent = answer.key === key;
  return {
    reply: answer.reply,
    error: isCurrent ? answer.error : undefined,
    isLoading: query !== null && !isCurrent,
  };
}
