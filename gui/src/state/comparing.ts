// Which results are being compared, for the parts of the page that choose and manage results.

import { SIDES, type Side, suggestedSides } from "../model/comparison";
import { absolutePath } from "../model/paths";
import { dialog } from "./dialogs";
import { project, results } from "./project";
import { navigate, useRoute } from "./route";

function isSame(path: string, other: string): boolean {
  const { reply } = project.value;
  return reply ? absolutePath(path, reply) === absolutePath(other, reply) : path === other;
}

export function useSideOf(): (path: string) => Side | undefined {
  const route = useRoute();
  return (path) => SIDES.find((side) => route[side].some((run) => isSame(run, path)));
}

/** Opens the dialog, with the likeliest runs ticked. */
export function useRunChooser(): (path?: string) => void {
  const { page, result, baseline, candidate } = useRoute();
  return (path) => {
    const rows = results.value.reply?.rows ?? [];
    const open = rows.find((row) => isSame(row.path, result))?.path ?? result;
    const start =
      !path && baseline.length + candidate.length
        ? { baseline, candidate }
        : suggestedSides(
            rows,
            [...new Set([!page && result ? open : "", path ?? ""])].filter(Boolean),
          );
    dialog.set({ kind: "compare", start });
  };
}

/** Follows a run of the open comparison that was renamed or deleted. */
export function useRunReplacer(): (path: string, replacements: string[]) => void {
  const { baseline, candidate } = useRoute();
  return (path, replacements) => {
    const replaced = (runs: string[]) =>
      runs.flatMap((run) => (isSame(run, path) ? replacements : [run]));
    navigate({ baseline: replaced(baseline), candidate: replaced(candidate) }, "replace");
  };
}
