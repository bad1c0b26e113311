import { draft } from "../../state/draft";
import { changeProject, useProject } from "../../state/project";
import { useTask } from "../../state/task";
import { Problem } from "../common/form";
import { Icon } from "../common/Icon";

/** What a stranger's sonde.ini would run. None of it is used until the user has seen it here. */
export function Approval() {
  const { unapproved } = useProject();
  const task = useTask();
  if (!unapproved) return null;
  const approve = async () => {
    draft.set(null);
    await changeProject({ approve: unapproved });
  };
  return (
    <div class="concern warning approval">
      <Icon name="warning" />
      <div>
        <p>This directory's sonde.ini was not written for you, so these entries are ignored.</p>
        <pre>{unapproved}</pre>
        <Problem text={task.error} />
      </div>
      <button type="button" disabled={task.isBusy} onClick={() => task.run(approve)}>
        Approve them
      </button>
    </div>
  );
}
