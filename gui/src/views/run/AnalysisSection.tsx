import { useId } from "preact/hooks";
import type { Analysis, KnobField, TargetCheck } from "../../api/running";

import { fieldsOf, isTrue } from "../../model/knobs";
import { More } from "../common/form";
import { EventPicker } from "./EventPicker";
import { OptionText, useEditing } from "./editing";

function KnobRow({ knob, isSuggested }: { knob: KnobField; isSuggested: boolean }) {
  const { form, project, change } = useEditing();
  const id = useId();
  const { choices, default: usual } = knob;
  const help = project.knobs.find(({ name }) => name === knob.name);
  const value = form.knobs[knob.name] ?? "";
  const set = (text: string) => change({ knobs: { ...form.knobs, [knob.name]: text } });
  // The default is spelled out only where a file would otherwise set something else.
  const stored = [project.settings.project, project.settings.user].flatMap(
    ({ knob }) => knob ?? [],
  );
  const isStored = stored.some((setting) => setting.startsWith(`${knob.name}=`));
  const choose = (text: string) => set(text === usual && !isStored ? "" : text);
  if (knob.kind === "events") return <EventPicker name={knob.name} value={value} onChange={set} />;
  const field = () => {
    if (knob.kind === "flag") {
      return (
        <input
          id={id}
          type="checkbox"
          checked={isTrue(value || usual)}
          onChange={(event) => choose(`${event.currentTarget.checked}`)}
        />
      );
    }
    return choices.length ? (
      <select
        id={id}
        value={value || usual}
        onChange={(event) => choose(event.currentTarget.value)}
      >
        {!usual && <option value="">default</option>}
        {choices.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    ) : (
      <input
        id={id}
        type="text"
        title={`Takes ${help?.values}`}
        placeholder={usual}
        spellcheck={false}
        value={value}
        onInput={(event) => set(event.currentTarget.value)}
      />
    );
  };
  return (
    <div class={isSuggested ? "knob suggested" : "knob"}>
      <div>
        <label for={id}>{knob.name}</label>
        <p class="help">{help?.summary.replace(/ \(default [\w.-]+\)/, "")}</p>
      </div>
      {field()}
    </div>
  );
}

function AnalysisChoice({
  analysis,
  group,
  check,
}: {
  analysis: Analysis;
  group: string;
  check?: TargetCheck;
}) {
  const { form, change } = useEditing();
  const { name, summary } = analysis;
  const support = check?.analyses[name];
  const isChosen = name === form.analysis;
  return (
    <label class="analysis" title={support?.reason || summary}>
      <input
        type="radio"
        name={group}
        value={name}
        checked={isChosen}
        onChange={() => change({ analysis: name })}
      />
      <strong>{name}</strong>
      <span class="muted name spacer">{summary}</span>
      {support?.supported === false && <span class="badge warning">not on this target</span>}
      {isChosen && support?.reason && (
        <p class="help">
          {support.supported ? "Available" : "Not available"}: {support.reason}
        </p>
      )}
    </label>
  );
}

export function AnalysisSection({ check, suggested }: { check?: TargetCheck; suggested: string }) {
  const { form, project } = useEditing();
  const group = useId();
  const offered = project.analyses.filter(
    ({ name, same_as }) => !same_as || name === form.analysis,
  );
  // The events are what such an analysis is about, so they come first.
  const fields = fieldsOf(project, form.analysis).toSorted(
    (a, b) => Number(b.kind === "events") - Number(a.kind === "events"),
  );
  return (
    <section>
      <header>
        <h2>Analysis type</h2>
      </header>
      <div role="radiogroup" aria-label="Analysis type">
        {offered.map((analysis) => (
          <AnalysisChoice key={analysis.name} analysis={analysis} group={group} check={check} />
        ))}
      </div>
      {fields.map((knob) => (
        <KnobRow key={knob.name} knob={knob} isSuggested={knob.name === suggested} />
      ))}
    </section>
  );
}

const FURTHER = ["resume-after", "ring-buffer", "cpu-mask", "search-dir", "source-search-dir"];

export function LimitsSection() {
  const { options } = useEditing().form;
  const directories = { isList: true, placeholder: "A directory a line, beside those in Options" };
  return (
    <section>
      <header>
        <h2>Limits</h2>
      </header>
      <OptionText name="duration" label="Duration" placeholder="None" unit="seconds" />
      <OptionText name="data-limit" label="Data limit" placeholder="None" unit="MB" />
      <More label="More" isOpen={FURTHER.some((name) => options[name])}>
        <OptionText name="resume-after" label="Skip the first" placeholder="0" unit="seconds" />
        <OptionText name="ring-buffer" label="Keep the last" placeholder="All" unit="seconds" />
        <OptionText name="cpu-mask" label="CPUs" placeholder="All" unit="such as 0,2-5" />
        <OptionText name="search-dir" label="Binaries" {...directories} />
        <OptionText name="source-search-dir" label="Sources" {...directories} />
      </More>
    </section>
  );
}
