import { useState } from "preact/hooks";
import type { Command, Project, Settings } from "../../api/running";
import { hotKeyOf } from "../../model/live";
import { directoryPart, shortPath } from "../../model/paths";
import { closeDialog } from "../../state/dialogs";
import { changeProject, useProject } from "../../state/project";
import { COMMAND_LABELS, COMMANDS, hotKeys, USUAL_HOT_KEYS } from "../../state/steering";
import { useTask } from "../../state/task";
import { TextRow } from "../common/form";
import { Modal } from "../common/Modal";
import { Approval } from "./Approval";
import { BrowseButton } from "./PathBrowser";
import { PLACE_OPTIONS, PlacesEditor, placesFrom } from "./Places";

const USUAL_TEMPLATE = "r@@@{at}";

type Keys = Record<Command, string>;

function HotKeys({ keys, onChange }: { keys: Keys; onChange(keys: Keys): void }) {
  const take = (command: Command, event: KeyboardEvent) => {
    const key = hotKeyOf(event);
    if (!key && event.key !== "Backspace" && event.key !== "Delete") return;
    event.preventDefault();
    const others = COMMANDS.map((other) => [other, keys[other] === key ? "" : keys[other]]);
    onChange({ ...Object.fromEntries(others), [command]: key });
  };
  return (
    <section class="places">
      <header>
        <div>
          <h2>Hot keys</h2>
          <p class="help">Press a function key, or a key with Ctrl or Alt. Backspace clears.</p>
        </div>
        <button type="button" onClick={() => onChange(USUAL_HOT_KEYS)}>
          Reset
        </button>
      </header>
      <div class="hot-keys">
        {COMMANDS.map((command) => (
          <label key={command}>
            {COMMAND_LABELS[command]}
            <input
              type="text"
              readOnly
              placeholder="None"
              value={keys[command]}
              onKeyDown={(event) => take(command, event)}
            />
          </label>
        ))}
      </div>
    </section>
  );
}

function formOf({ is_project, settings }: Project) {
  const own = is_project ? settings.project : settings.last_run;
  const stored = (settings.project["result-dir"] ?? settings.user["result-dir"])?.at(-1) ?? "";
  const location = directoryPart(stored);
  return {
    template: stored.slice(location.length),
    location: location.replace(/(.)\/$/, "$1"),
    places: placesFrom((_, option) => own[option] ?? []),
  };
}

export function OptionsDialog() {
  const project = useProject();
  return <Options key={project.unapproved} project={project} />;
}

function Options({ project }: { project: Project }) {
  const [before] = useState(formOf(project));
  const [form, setForm] = useState(before);
  const [keys, setKeys] = useState(hotKeys.value);
  const task = useTask();
  const template = form.template.trim() || USUAL_TEMPLATE;
  const example = template
    .replace(/@+/, (signs) => "0".repeat(signs.length))
    .replaceAll("{at}", project.analyses[0]?.abbreviation ?? "");
  const isNumbered = template.includes("@");
  const save = async () => {
    const location = form.location.trim().replace(/([^/])$/, "$1/");
    const settings: Settings = { "result-dir": [location + template] };
    for (const [key, option] of PLACE_OPTIONS) settings[option] = form.places[key];
    if (JSON.stringify(form) !== JSON.stringify(before)) await changeProject({ settings });
    hotKeys.set(keys);
    closeDialog();
  };
  return (
    <Modal
      title="Options"
      action="Save"
      isWide
      isDisabled={!isNumbered && form.template !== before.template}
      task={task}
      onSubmit={() => task.run(save)}
      onClose={closeDialog}
    >
      <Approval />
      <TextRow
        label="Result name"
        isFirst
        placeholder={USUAL_TEMPLATE}
        help={
          isNumbered
            ? `@@@ is a running number and {at} the analysis type, as in ${example}.`
            : "Add @@@ for a running number: Sonde never overwrites a result."
        }
        value={form.template}
        onInput={(value) => setForm({ ...form, template: value })}
      />
      <TextRow
        label="Result location"
        placeholder={project.directory}
        value={form.location}
        onInput={(location) => setForm({ ...form, location })}
      >
        <BrowseButton
          title="Choose where results go"
          kinds={["directory"]}
          start={form.location}
          onChoose={(path) => setForm({ ...form, location: shortPath(path, project) })}
        />
      </TextRow>
      <PlacesEditor places={form.places} onChange={(places) => setForm({ ...form, places })} />
      <HotKeys keys={keys} onChange={setKeys} />
      <p class="help">
        This browser keeps the hot keys. The rest is for new results, and goes into{" "}
        {project.is_project ? "this directory's" : "a new"} sonde.ini.
      </p>
    </Modal>
  );
}
