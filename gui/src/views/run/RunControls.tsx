import { useEffect } from "preact/hooks";
import type { Command, Job } from "../../api/running";
import { plural } from "../../model/format";
import { closeDialog } from "../../state/dialogs";
import { useCollection } from "../../state/jobs";
import {
  COMMAND_LABELS,
  hotKeys,
  markName,
  sendCommand,
  steer,
  takesCommand,
} from "../../state/steering";
import { useStore } from "../../state/store";
import { Icon } from "../common/Icon";
import { Modal } from "../common/Modal";

function CommandButton({ job, command }: { job: Job; command: Command }) {
  const key = useStore(hotKeys)[command];
  return (
    <button
      type="button"
      class={command === "stop" ? "primary" : undefined}
      aria-label={COMMAND_LABELS[command]}
      aria-keyshortcuts={key.replace("Ctrl", "Control")}
      disabled={!takesCommand(job, command)}
      onClick={() => steer(job, command)}
    >
      <Icon name={command} />
      {COMMAND_LABELS[command]}
      {key && <kbd>{key}</kbd>}
    </button>
  );
}

export function RunControls({ job }: { job: Job }) {
  const name = useStore(markName);
  return (
    <footer class="run-bar">
      <CommandButton job={job} command={job.progress?.is_paused ? "resume" : "pause"} />
      <CommandButton job={job} command="mark" />
      <input
        type="text"
        aria-label="Name of the next mark"
        placeholder="Name of the next mark"
        maxLength={200}
        disabled={!takesCommand(job, "mark")}
        value={name}
        onInput={(event) => markName.set(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && steer(job, "mark")}
      />
      <span class="spacer" />
      <CommandButton job={job} command="cancel" />
      <CommandButton job={job} command="stop" />
    </footer>
  );
}

export function CancelDialog() {
  const job = useCollection();
  const isPossible = job !== undefined && takesCommand(job, "cancel");
  useEffect(() => {
    if (!isPossible) closeDialog();
  }, [isPossible]);
  if (!isPossible) return null;
  const discard = () => {
    sendCommand(job, "cancel");
    closeDialog();
  };
  return (
    <Modal
      title="Cancel this run?"
      action="Discard"
      dismissal="Keep running"
      isDangerous
      onSubmit={discard}
      onClose={closeDialog}
    >
      <p>This discards {plural(job.progress?.samples ?? 0, "sample")}. Stop would keep them.</p>
    </Modal>
  );
}
