import { useLayoutEffect, useState } from "preact/hooks";
import type { Project } from "../../api/running";
import {
  type Configuration,
  configurationFrom,
  missingTarget,
  targetWords,
} from "../../model/configuration";
import { draft } from "../../state/draft";
import { runJob } from "../../state/jobs";
import { useProject } from "../../state/project";
import { useStore } from "../../state/store";
import { type Task, useTask } from "../../state/task";
import { CheckRow, type TextProps, TextRow } from "../common/form";

export interface Editing {
  project: Project;
  form: Configuration;
  isEdited: boolean;
  change(part: Partial<Configuration>): void;
  setOption(name: string, value: string): void;
}

export function useEditing(): Editing {
  const project = useProject();
  const { directory } = project;
  const current = () =>
    draft.value?.directory === directory ? draft.value.form : configurationFrom(project);
  const change = (part: Partial<Configuration>) =>
    draft.set({ directory, form: { ...current(), ...part } });
  return {
    project,
    isEdited: useStore(draft)?.directory === directory,
    form: current(),
    change,
    setOption: (name, value) => change({ options: { ...current().options, [name]: value } }),
  };
}

export function OptionText({
  name,
  ...props
}: { name: string } & Omit<TextProps, "value" | "onInput">) {
  const { form, setOption } = useEditing();
  return (
    <TextRow
      {...props}
      value={form.options[name] ?? ""}
      onInput={(text) => setOption(name, text)}
    />
  );
}

export function OptionFlag({
  name,
  ...props
}: {
  name: string;
  label: string;
  isSuggested?: boolean;
}) {
  const { form, setOption } = useEditing();
  return (
    <CheckRow
      {...props}
      isOn={Boolean(form.options[name])}
      onChange={(isOn) => setOption(name, isOn ? "true" : "")}
    />
  );
}

export interface Inquiry<Reply> extends Pick<Task, "isBusy" | "error"> {
  reply?: Reply;
  ask(): void;
}

/**
 * The answer of `sonde target TASK` for the form's target. Only this machine, without sudo, is asked
 * unbidden: a half-typed address must not be connected to, and a login may want a password.
 */
export function useInquiry<Reply>(name: "check" | "processes" | "events"): Inquiry<Reply> {
  const { form, project } = useEditing();
  const asked = name !== "processes" ? form : { ...form, options: { ...form.options, sudo: "" } };
  const words = ["target", name, "--format", "json", ...targetWords(asked, project)];
  const key = JSON.stringify(words);
  const [answer, setAnswer] = useState<{ key: string; reply: Reply }>();
  const task = useTask();
  const ask = () => {
    if (missingTarget(form)) return;
    setAnswer(undefined);
    task.run(async (signal) => {
      const { reply } = await runJob<Reply>(words, signal);
      if (!signal.aborted) setAnswer({ key, reply });
    });
  };
  useLayoutEffect(() => {
    if (asked.transport === "local" && !asked.options.sudo) ask();
    else task.reset();
  }, [key]);
  const reply = answer?.key === key ? answer.reply : undefined;
  return { reply, isBusy: task.isBusy, error: task.error, ask };
}
