import { useState } from "preact/hooks";
import { post } from "../../api/client";
import type { Overview } from "../../api/reading";
import { baseName } from "../../model/format";
import { NO_SELECTION } from "../../model/route";
import { closeDialog } from "../../state/dialogs";
import { runJob } from "../../state/jobs";
import { refreshAll, useRequest } from "../../state/request";
import { navigate, useRoute } from "../../state/route";
import { useTask } from "../../state/task";
import { Problem } from "../common/form";
import { Modal } from "../common/Modal";
import { PLACE_OPTIONS, type Places, PlacesEditor, placesFrom } from "./Places";

type Focus = "binaries" | "sources";

async function resolveAgain(result: string, before: Places, now: Places): Promise<void> {
  const only = (a: Places, b: Places) =>
    placesFrom((key) => a[key].filter((place) => !b[key].includes(place)));
  const removed = only(before, now);
  const added = only(now, before);
  if (Object.values(removed).flat().length) await post("results/forget", { result, ...removed });
  const words = PLACE_OPTIONS.flatMap(([key, option]) =>
    added[key].map((place) => `--${option}=${place}`),
  );
  await runJob(["finalize", "-r", result, ...words]);
}

function Editor({ result, known, focus }: { result: string; known: Places; focus: Focus }) {
  const [places, setPlaces] = useState(known);
  const task = useTask();
  const submit = () =>
    task.run(async (signal) => {
      await resolveAgain(result, known, places);
      if (!signal.aborted) closeDialog();
      navigate(NO_SELECTION, "replace");
      refreshAll();
    });
  return (
    <Modal
      title={`Search directories of ${baseName(result)}`}
      action="Re-resolve"
      doing="Unwinding stacks and finding names…"
      dismissal={task.isBusy ? "Hide" : "Cancel"}
      isWide
      task={task}
      onSubmit={submit}
      onClose={closeDialog}
    >
      <PlacesEditor places={places} focus={focus} onChange={setPlaces} />
      <p class="help">The result remembers these. Re-resolve keeps all that it already knows.</p>
    </Modal>
  );
}

export function SearchDialog({ focus }: { focus: Focus }) {
  const { result } = useRoute();
  const { reply, error } = useRequest<Overview>("overview", { result });
  if (reply) return <Editor result={result} known={reply.search} focus={focus} />;
  return error ? (
    <Modal title="Search directories" dismissal="Close" onClose={closeDialog}>
      <Problem text={error} />
    </Modal>
  ) : null;
}
