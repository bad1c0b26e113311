import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Overview } from "../../api/reading";
import type { Settings, TargetCheck } from "../../api/running";
import {
  collectWords,
  leftovers,
  obstacle,
  suggestedField,
  targetOf,
  withCommand,
  withSuggestion,
  withTarget,
} from "../../model/configuration";
import { baseName } from "../../model/format";
import { hasEnded } from "../../model/live";
import { quoteWords, splitWords } from "../../model/words";
import { draft } from "../../state/draft";
import { startJob, useCollection } from "../../state/jobs";
import { showPage } from "../../state/pages";
import { changeProject } from "../../state/project";
import { useRequest } from "../../state/request";
import { navigate, useRoute } from "../../state/route";
import { steeringError } from "../../state/steering";
import { useTask } from "../../state/task";
import { Problem } from "../common/form";
import { Icon } from "../common/Icon";
import { Approval } from "../manage/Approval";
import { AnalysisSection, LimitsSection } from "./AnalysisSection";
import { useEditing, useInquiry } from "./editing";
import { SubjectSection } from "./SubjectSection";
import { TargetSection } from "./TargetSection";

/** A result may be a stranger's, so its command enters the form only at the user's word. */
function Suggestion({ field }: { field: string }) {
  const { form, project, change } = useEditing();
  const { result, suggestion } = useRoute();
  const { reply } = useRequest<Overview>("overview", result ? { result } : null);
  useLayoutEffect(() => {
    if (!field) return;
    change(withSuggestion(form, suggestion, project));
    document.querySelector(".suggested")?.scrollIntoView({ block: "nearest" });
  }, [suggestion, project.unapproved]);
  if (!result && !field) return null;
  const command = reply?.run.command ?? "";
  const [program, ...rest] = splitWords(command) ?? [];
  const isSame =
    form.subject === "launch" &&
    targetOf(form) === reply?.target &&
    baseName(program ?? "") === baseName(form.program) &&
    quoteWords(rest) === quoteWords(splitWords(form.arguments) ?? []);
  const adopt = () =>
    change({ ...withCommand(withTarget(form, reply?.target ?? ""), command), subject: "launch" });
  return (
    <div class="concern suggestion">
      <Icon name="info" />
      <div>
        <p>
          Collecting {result ? baseName(result) : ""} again
          {field && (field === "sudo" || suggestion.includes("=") ? ", now with " : "; change ")}
          {field && <code>{suggestion}</code>}
          {field ? ", which is marked below." : "."}
        </p>
        {command && !isSame && (
          <p class="muted">
            It profiled <code>{command}</code>
            {reply?.target && (
              <>
                {" "}
                on <code>{reply.target}</code>
              </>
            )}
            .
          </p>
        )}
      </div>
      {command && !isSame && (
        <button type="button" onClick={adopt}>
          Launch that again
        </button>
      )}
    </div>
  );
}

function Leftovers({ file, name }: { file: Settings; name: "sonde.ini" | "config.ini" }) {
  const { form, project } = useEditing();
  const entries = Object.entries(leftovers(form, project, file));
  const task = useTask();
  if (!entries.length) return null;
  const words = entries.flatMap(([key, values]) => values?.flatMap((v) => [`--${key}`, v]) ?? []);
  const kept = entries.map(([key, values]) => [
    key,
    file[key]?.filter((v) => !values?.includes(v)),
  ]);
  return (
    <div class="controls">
      <span class="doubtful name">{task.error || `${name} still adds ${quoteWords(words)}`}</span>
      {name === "sonde.ini" && (
        <button
          type="button"
          onClick={() => task.run(() => changeProject({ settings: Object.fromEntries(kept) }))}
        >
          Remove from sonde.ini
        </button>
      )}
    </div>
  );
}

function CommandLine({ text }: { text: string }) {
  const [copied, setCopied] = useState("");
  const task = useTask();
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <div class="command-line">
      <code>{text}</code>
      <button type="button" class="quiet" title={task.error} onClick={() => task.run(copy)}>
        {copied === text ? <Icon name="check" /> : <Icon name="copy" />}
        {task.error ? "Not allowed" : copied === text ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

function StartBar({ check }: { check?: TargetCheck }) {
  const { form, project, change } = useEditing();
  const job = useCollection();
  const task = useTask();
  const reason =
    job && !hasEnded(job) ? "An analysis is running already." : obstacle(form, project, check);
  const start = (isPaused: boolean) =>
    task.run(async () => {
      change({});
      steeringError.set("");
      await startJob(collectWords(form, project, isPaused));
      showPage("run");
    });
  const button = { disabled: Boolean(reason) || task.isBusy, "aria-describedby": "obstacle" };
  return (
    <footer class="start-bar">
      <Problem text={task.error} />
      <Leftovers name="sonde.ini" file={project.settings.project} />
      <Leftovers name="config.ini" file={project.settings.user} />
      <CommandLine text={`sonde ${quoteWords(collectWords(form, project, false))}`} />
      <div class="controls">
        <p id="obstacle" class="spacer doubtful" aria-live="polite">
          {!task.isBusy && reason}
        </p>
        <button type="button" {...button} onClick={() => start(true)}>
          <Icon name="pause" />
          Start Paused
        </button>
        <button type="button" class="primary" {...button} onClick={() => start(false)}>
          <Icon name="resume" />
          Start
        </button>
      </div>
    </footer>
  );
}

export function ConfigurePage() {
  const { project, isEdited } = useEditing();
  const check = useInquiry<TargetCheck>("check");
  const suggested = suggestedField(useRoute().suggestion, project);
  const hasLastRun = Object.keys(project.settings.last_run).length > 0;
  const origin = project.is_project ? "sonde.ini" : hasLastRun ? "the last run" : "";
  const reset = () => {
    navigate({ suggestion: "" }, "replace");
    draft.set(null);
  };
  useEffect(() => {
    document.title = "New analysis – Sonde";
    return () => {
      document.title = "Sonde";
    };
  }, []);
  return (
    <>
      <header class="page-header">
        <h1>New analysis</h1>
        <span class="subject">{!isEdited && origin && `Filled in from ${origin}`}</span>
        {isEdited && (
          <button type="button" class="quiet" onClick={reset}>
            {origin ? `Reset to ${origin}` : "Reset"}
          </button>
        )}
      </header>
      <div class="configuration">
        <Approval />
        <Suggestion field={suggested} />
        <div>
          <TargetSection check={check} suggested={suggested} />
          <SubjectSection />
          <LimitsSection />
        </div>
        <div>
          <AnalysisSection check={check.reply} suggested={suggested} />
        </div>
      </div>
      <StartBar check={check.reply} />
    </>
  );
}
