import { get, post } from "../api/client";
import type { Project, ResultRow, Settings } from "../api/running";
import type { Request } from "./request";
import { Store, useStore } from "./store";

/** An answer that is asked for again when it may have changed, apart from any open result. */
class Watched<Reply> extends Store<Request<Reply>> {
  private asked = 0;

  constructor(private readonly route: string) {
    super({ isLoading: true });
  }

  async reload(): Promise<void> {
    const number = ++this.asked;
    const outcome = await get<Reply>(this.route, {}).then(
      (reply) => ({ reply }),
      (error: Error) => ({ reply: this.value.reply, error: error.message }),
    );
    if (number === this.asked) this.set({ ...outcome, isLoading: false });
  }
}

export const project = new Watched<Project>("project");
export const results = new Watched<{ rows: ResultRow[] }>("results");

export async function reloadProject(): Promise<void> {
  await Promise.all([project.reload(), results.reload()]);
}

export async function changeProject(change: { settings: Settings } | { approve: string }) {
  await post("project", change);
  await reloadProject();
}

/** For the views that are shown only once it has arrived. */
export function useProject(): Project {
  const { reply } = useStore(project);
  if (!reply) throw new Error("the project has not arrived");
  return reply;
}
