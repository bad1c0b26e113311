import type { Configuration } from "../../model/configuration";
import { directoryPart, shortPath } from "../../model/paths";
import { More, Row, Segments, TextRow } from "../common/form";
import { BrowseButton } from "../manage/PathBrowser";
import { OptionFlag, OptionText, useEditing } from "./editing";
import { ProcessPicker } from "./ProcessPicker";

function Launch() {
  const { form, project, change, setOption } = useEditing();
  const isRemote = form.transport !== "local";
  const uploads = isRemote && Boolean(form.options.upload);
  const isHere = !isRemote || uploads;
  return (
    <>
      <TextRow
        label="Program"
        placeholder={isHere ? "Its path, or a command on PATH" : "Its path on the target"}
        value={form.program}
        onInput={(program) => change({ program })}
      >
        {isHere && (
          <BrowseButton
            title="Choose the program"
            kinds={["program"]}
            start={directoryPart(form.program)}
            onChoose={(path) => change({ program: shortPath(path, project) })}
          />
        )}
      </TextRow>
      {isRemote && <OptionFlag name="upload" label="Upload it from this machine" />}
      {uploads && (
        <OptionText name="upload-also" label="Also upload" isList placeholder="A path a line" />
      )}
      <TextRow
        label="Arguments"
        placeholder="Quoted as for a shell"
        value={form.arguments}
        onInput={(text) => change({ arguments: text })}
      />
      <OptionText
        name="app-working-dir"
        label="Directory"
        placeholder={isRemote ? "A working directory on the target" : project.directory}
      >
        {!isRemote && (
          <BrowseButton
            title="Choose the working directory"
            kinds={["directory"]}
            start={form.options["app-working-dir"]}
            onChoose={(path) => setOption("app-working-dir", path)}
          />
        )}
      </OptionText>
      <OptionText name="env" label="Environment" isList placeholder="NAME=VALUE, one a line" />
      <More label="User" isOpen={Boolean(form.options["run-as"])}>
        <OptionText
          name="run-as"
          label="Run as"
          placeholder="The login's user; another needs root"
        />
      </More>
    </>
  );
}

function Attach() {
  const { form, change } = useEditing();
  const choose = (value: string) => change({ attachBy: value as Configuration["attachBy"] });
  return (
    <>
      <Row label="Attach to">
        {(id) => (
          <select
            id={id}
            value={form.attachBy}
            onChange={(event) => choose(event.currentTarget.value)}
          >
            <option value="target-pid">A running process</option>
            <option value="target-process">A process by its name</option>
            <option value="target-cgroup">A service or container</option>
          </select>
        )}
      </Row>
      {form.attachBy === "target-pid" && (
        <>
          <OptionText name="target-pid" label="Process ID" unit="or pick one below" />
          <ProcessPicker />
        </>
      )}
      {form.attachBy === "target-process" && (
        <>
          <OptionText name="target-process" label="Process name" />
          <OptionFlag name="wait-for-process" label="Wait for its next start" />
        </>
      )}
      {form.attachBy === "target-cgroup" && (
        <OptionText
          name="target-cgroup"
          label="Cgroup"
          placeholder="A path, a systemd unit or a container's id"
        />
      )}
    </>
  );
}

export function SubjectSection() {
  const { form, change } = useEditing();
  return (
    <section>
      <header>
        <h2>What to profile</h2>
        <Segments
          label="What to profile"
          value={form.subject}
          options={{ launch: "Launch", attach: "Attach", system: "Whole system" }}
          onChange={(subject) => change({ subject })}
        />
      </header>
      {form.subject === "launch" && <Launch />}
      {form.subject === "attach" && <Attach />}
      {form.subject === "system" && (
        <p class="muted">
          Every process and the kernel, until you stop the run or its duration ends. On most targets
          this needs root.
        </p>
      )}
    </section>
  );
}
