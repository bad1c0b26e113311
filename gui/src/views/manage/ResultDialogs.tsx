import { useState } from "preact/hooks";
import { post } from "../../api/client";
import type { ResultRow } from "../../api/running";
import { absolutePath, directoryPart, expandHome } from "../../model/paths";
import { useRunReplacer } from "../../state/comparing";
import { closeDialog } from "../../state/dialogs";
import { runJob } from "../../state/jobs";
import { showPage } from "../../state/pages";
import { results, useProject } from "../../state/project";
import { navigate, openResult, useRoute } from "../../state/route";
import { useTask } from "../../state/task";
import { Select } from "../common/fields";
import { Segments, TextRow } from "../common/form";
import { Modal } from "../common/Modal";
import { BrowseButton, PathBrowser } from "./PathBrowser";

export function useIsOpen(): (path: string) => boolean {
  const project = useProject();
  const { result } = useRoute();
  return (path) => result !== "" && absolutePath(result, project) === absolutePath(path, project);
}

export function RenameDialog({ result }: { result: ResultRow }) {
  const [text, setText] = useState(result.name);
  const isOpen = useIsOpen();
  const replaceRun = useRunReplacer();
  const task = useTask();
  const name = text.trim();
  const rename = async () => {
    await post("results/rename", { result: result.path, name });
    if (isOpen(result.path)) navigate({ result: directoryPart(result.path) + name }, "replace");
    replaceRun(result.path, [directoryPart(result.path) + name]);
    await results.reload();
    closeDialog();
  };
  return (
    <Modal
      title={`Rename ${result.name}`}
      action="Rename"
      isDisabled={!name || name === result.name || name.includes("/")}
      task={task}
      onSubmit={() => task.run(rename)}
      onClose={closeDialog}
    >
      <TextRow
        label="New name"
        isFirst
        help={name.includes("/") ? "A name cannot have a slash." : undefined}
        value={text}
        onInput={setText}
      />
    </Modal>
  );
}

export function DeleteDialog({ result }: { result: ResultRow }) {
  const project = useProject();
  const isOpen = useIsOpen();
  const replaceRun = useRunReplacer();
  const task = useTask();
  const remove = async () => {
    await post("results/delete", { result: result.path });
    if (isOpen(result.path)) showPage("");
    replaceRun(result.path, []);
    await results.reload();
    closeDialog();
  };
  return (
    <Modal
      title={`Delete ${result.name}?`}
      action="Delete"
      isDangerous
      task={task}
      onSubmit={() => task.run(remove)}
      onClose={closeDialog}
    >
      <p>
        This removes <code>{absolutePath(result.path, project)}</code> for good. Files in it that
        are not Sonde's stay.
      </p>
    </Modal>
  );
}

export function OpenDialog() {
  const open = (path: string) => {
    closeDialog();
    openResult(path);
  };
  return (
    <PathBrowser
      title="Open a result"
      action="Open"
      kinds={["result"]}
      onChoose={open}
      onClose={closeDialog}
    />
  );
}

const UNITS = {
  "": "Samples",
  s: "Seconds",
  ms: "Milliseconds",
  us: "Microseconds",
  ns: "Nanoseconds",
  bytes: "Bytes",
  count: "Something else",
};

export function ImportDialog() {
  const project = useProject();
  const { project: own, last_run, user } = project.settings;
  const stored = { ...user, ...own, ...last_run };
  const [from, setFrom] = useState<"here" | "ssh">("here");
  const [path, setPath] = useState("");
  const [host, setHost] = useState("");
  const [ssh, setSsh] = useState(stored["ssh-command"]?.at(-1) ?? "");
  const task = useTask();
  const [unit, setUnit] = useState("");
  const isRemote = from === "ssh";
  const bring = async (signal: AbortSignal) => {
    const source = isRemote ? `ssh:${host.trim()}:${path}` : expandHome(path, project);
    const options = isRemote && ssh.trim() ? [`--ssh-command=${ssh}`] : [];
    if (unit) options.push(`--unit=${unit}`);
    const { result } = await runJob(["import", ...options, "--", source], signal);
    if (signal.aborted || !result) return;
    closeDialog();
    openResult(result);
  };
  return (
    <Modal
      title="Import"
      action="Import"
      doing="Importing…"
      isWide
      isDisabled={!path || (isRemote && !host.trim())}
      task={task}
      onSubmit={() => task.run(bring)}
      onClose={closeDialog}
    >
      <Segments
        label="From"
        value={from}
        options={{ here: "This machine", ssh: "SSH" }}
        onChange={(value) => setFrom(value as typeof from)}
      />
      {isRemote && (
        <TextRow label="Host" placeholder="[user@]host[:port]" value={host} onInput={setHost} />
      )}
      <TextRow
        label="File or directory"
        isFirst
        help="Sonde's archive, capture or result; perf.data or simpleperf; pprof; folded stacks; the text of perf script, pmcstat or DTrace; VTune's or Visual Studio's CSV. It may be compressed, and becomes a new result here."
        value={path}
        onInput={setPath}
      >
        {!isRemote && (
          <BrowseButton
            title="Choose what to import"
            kinds={["file", "program", "result"]}
            start={directoryPart(path)}
            onChoose={setPath}
          />
        )}
      </TextRow>
      {isRemote && <TextRow label="SSH command" placeholder="ssh" value={ssh} onInput={setSsh} />}
      <Select
        label="Folded stacks and DTrace count"
        value={unit}
        options={UNITS}
        onChange={setUnit}
      />
    </Modal>
  );
}
