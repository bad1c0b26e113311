import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Job, JobDetail } from "../../api/running";
import { baseName, formatBytes, formatCount, formatSeconds, plural } from "../../model/format";
import { formatClock, hasEnded, loadsOf, plainOutput, statusOf } from "../../model/live";
import { DEFAULT_ROUTE } from "../../model/route";
import { quoteWords } from "../../model/words";
import { surfaceOf } from "../../render/canvas";
import { paintLoads } from "../../render/live";
import { jobs, latestCollection, lostContact, useJobDetail } from "../../state/jobs";
import { showPage } from "../../state/pages";
import { navigate, openResult, useRoute } from "../../state/route";
import { useSize } from "../../state/size";
import { steeringError } from "../../state/steering";
import { useStore } from "../../state/store";
import { theme } from "../../state/theme";
import { Placeholder } from "../common/Awaited";
import { Problem } from "../common/form";
import { Icon } from "../common/Icon";
import { RunControls } from "./RunControls";

const hasClock = (job: Job) => job.progress?.has_cpu_time !== false;

function LoadGraph({ job, detail }: { job: Job; detail?: JobDetail }) {
  const title = hasClock(job) ? "Busy CPUs" : "Samples a second";
  const [frame, { width, height }] = useSize<HTMLDivElement>();
  const canvas = useRef<HTMLCanvasElement>(null);
  useStore(theme);
  useLayoutEffect(() => {
    const surface = surfaceOf(canvas.current, width, height);
    if (surface)
      paintLoads(surface, loadsOf(detail?.cpu ?? [], hasClock(job)), detail?.marks ?? []);
  });
  return (
    <>
      <h2>{title}</h2>
      <div ref={frame} class="cpu-graph">
        <canvas ref={canvas} role="img" aria-label={`${title} over time`} />
      </div>
    </>
  );
}

function Output({ detail }: { detail?: JobDetail }) {
  const element = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  const text = useMemo(() => plainOutput(detail?.output ?? ""), [detail?.output]);
  useLayoutEffect(() => {
    if (follows.current) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [text]);
  return (
    <section class="pane" aria-label="Output">
      <h2 class="pane-title">Output{detail?.output_start ? " (only its end is kept)" : ""}</h2>
      <pre
        ref={element}
        class={text ? "output" : "output muted"}
        onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
          follows.current = scrollTop + clientHeight > scrollHeight - 24;
        }}
      >
        {text || (detail && hasEnded(detail) ? "Nothing was printed." : "Nothing yet.")}
      </pre>
    </section>
  );
}

function Figures({ job, detail }: { job: Job; detail?: JobDetail }) {
  const { progress } = job;
  const marks = detail?.marks.length;
  const figures = {
    "Elapsed time": [formatClock(progress?.elapsed_time ?? 0), marks && plural(marks, "mark")],
    ...(hasClock(job) && { "CPU time": [formatSeconds(progress?.cpu_time ?? 0)] }),
    Samples: [
      formatCount(progress?.samples ?? 0),
      progress?.lost_samples && `${formatCount(progress.lost_samples)} lost`,
    ],
    Received: [formatBytes(progress?.received_bytes ?? 0)],
  };
  return (
    <dl class="figures">
      {Object.entries(figures).map(([title, [value, note]]) => (
        <div key={title} class="figure">
          <dt>{title}</dt>
          <dd>
            {value}
            {note ? <small>{note}</small> : null}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Where the run is, from the connection to the result. */
function Steps({ job }: { job: Job }) {
  const { progress, phase } = job;
  const steps = ["Start", "Collect", "Fetch binaries", "Finalize"];
  const now = ["sampling", "fetching", "finalizing"].indexOf(phase ?? "") + 1;
  const transit =
    progress?.file && `${baseName(progress.file)}, ${formatBytes(progress.file_bytes)}`;
  const doing =
    phase === "finalizing"
      ? `Unwinding ${plural(progress?.samples ?? 0, "sample")} and finding names`
      : transit;
  return (
    <ol class="steps" aria-label="Progress">
      {steps.map((step, index) => (
        <li
          key={step}
          class={index < now ? "good" : undefined}
          aria-current={index === now ? "step" : undefined}
        >
          {index < now ? <Icon name="check" /> : <i class="pulse" />}
          {step}
        </li>
      ))}
      <li class="name spacer">{doing}</li>
    </ol>
  );
}

function Ending({ job }: { job: Job }) {
  const { result, state } = job;
  return (
    <footer class="run-bar">
      <span class="spacer muted">
        {state === "cancelled" && "The run was cancelled, and its data discarded."}
      </span>
      <button
        type="button"
        class={result ? undefined : "primary"}
        onClick={() => showPage("configure")}
      >
        Back to the configuration
      </button>
      {result && (
        <button type="button" class="primary" onClick={() => openResult(result)}>
          {state === "done" ? "Open the result" : "Open what was collected"}
        </button>
      )}
    </footer>
  );
}

function Run({ job }: { job: Job }) {
  const { page } = useRoute();
  const detail = useJobDetail(job.id);
  const problems = [useStore(lostContact), useStore(steeringError)];
  const status = statusOf(job);
  const command = `sonde ${quoteWords(job.arguments)}`;
  const opens = page === "run" && job.state === "done" && job.result;
  const isOver = hasEnded(job);
  useLayoutEffect(() => {
    if (opens) navigate({ ...DEFAULT_ROUTE, result: opens }, "replace");
  }, [opens]);
  useEffect(() => {
    document.title = `${status} – Sonde`;
    return () => {
      document.title = "Sonde";
    };
  }, [status]);
  return (
    <>
      {!isOver && status !== "Collecting" && status !== "Paused" && (
        <div class="loading" role="progressbar" aria-label={status} />
      )}
      <header class="page-header">
        <h1 aria-live="polite">{status}</h1>
        {job.result && <span class="badge">{baseName(job.result)}</span>}
        <code class="subject" title={command}>
          {command}
        </code>
      </header>
      <div class="run-state">
        <Problem text={job.state === "failed" ? `${job.error}` : problems.find(Boolean)} />
        {!isOver && <Steps job={job} />}
        {(!isOver || Boolean(job.progress?.elapsed_time)) && (
          <>
            <Figures job={job} detail={detail} />
            <LoadGraph job={job} detail={detail} />
          </>
        )}
      </div>
      <Output detail={detail} />
      {isOver ? <Ending job={job} /> : <RunControls job={job} />}
    </>
  );
}

export function RunPage() {
  const list = useStore(jobs);
  const job = latestCollection(list);
  if (job) return <Run key={job.id} job={job} />;
  return list ? (
    <Placeholder title="No analysis is running">
      <button type="button" onClick={() => showPage("configure")}>
        Configure one
      </button>
    </Placeholder>
  ) : null;
}
