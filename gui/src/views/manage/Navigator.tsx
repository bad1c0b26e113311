import type { Job, ResultRow } from "../../api/running";
import { baseName, withTargetName } from "../../model/format";
import { formatClock, hasEnded, statusOf } from "../../model/live";
import { DEFAULT_ROUTE, routeFragment } from "../../model/route";
import { useRunChooser, useSideOf } from "../../state/comparing";
import { dialog } from "../../state/dialogs";
import { useCollection } from "../../state/jobs";
import { showPage } from "../../state/pages";
import { results, useProject } from "../../state/project";
import { useRoute } from "../../state/route";
import { useStore } from "../../state/store";
import { Icon } from "../common/Icon";
import { useIsOpen } from "./ResultDialogs";

const dates = new Intl.DateTimeFormat("en-US", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

export function dateOf({ date }: ResultRow): string {
  const time = Date.parse(date ?? "");
  return Number.isNaN(time) ? "" : dates.format(time);
}

export function resultLink(result: string): string {
  return routeFragment({ ...DEFAULT_ROUTE, result });
}

function Item({ row, isCurrent }: { row: ResultRow; isCurrent: boolean }) {
  const side = useSideOf()(row.path);
  const chooseRuns = useRunChooser();
  const action = (kind: "rename" | "delete", label: string) => (
    <button
      type="button"
      class="quiet"
      title={label}
      aria-label={`${label} ${row.name}`}
      disabled={row.state === "collecting"}
      onClick={() => dialog.set({ kind, result: row })}
    >
      <Icon name={kind} />
    </button>
  );
  return (
    <li>
      <a
        href={resultLink(row.path)}
        title={withTargetName(row.name, row.target)}
        aria-current={isCurrent ? "page" : undefined}
      >
        <span class="title">
          <span class="name">{row.name}</span>
          {row.state !== "complete" && <span class="badge warning">{row.state}</span>}
          {side && <span class="badge side">{side}</span>}
        </span>
        <small class="name">{[row.analysis, dateOf(row)].filter(Boolean).join(" · ")}</small>
      </a>
      <span class="actions">
        <button
          type="button"
          class="quiet"
          title="Compare"
          aria-label={`Compare ${row.name}`}
          disabled={row.state === "collecting"}
          onClick={() => chooseRuns(row.path)}
        >
          <Icon name="compare" />
        </button>
        {action("rename", "Rename")}
        {action("delete", "Delete")}
      </span>
    </li>
  );
}

function Running({ job, isCurrent }: { job: Job; isCurrent: boolean }) {
  return (
    <a
      class="running"
      href={routeFragment({ ...DEFAULT_ROUTE, page: "run" })}
      aria-current={isCurrent ? "page" : undefined}
    >
      <i class={job.progress?.is_paused ? "pulse paused" : "pulse"} />
      <span class="name spacer">{statusOf(job)}</span>
      {formatClock(job.progress?.elapsed_time ?? 0).replace(/\.\d$/, "")}
    </a>
  );
}

export function Navigator() {
  const project = useProject();
  const { page, result } = useRoute();
  const { reply, error } = useStore(results);
  const job = useCollection();
  const isOpen = useIsOpen();
  const chooseRuns = useRunChooser();
  const isRunning = job !== undefined && !hasEnded(job);
  const rows = reply?.rows.filter(({ name }) => !isRunning || name !== baseName(job.result ?? ""));
  const isElsewhere = result && !page && reply && !reply.rows.some((row) => isOpen(row.path));
  return (
    <>
      <div class="navigator-start">
        {isRunning ? (
          <Running job={job} isCurrent={page === "run"} />
        ) : (
          <button
            type="button"
            class={page === "configure" ? "active" : undefined}
            onClick={() => showPage("configure")}
          >
            <Icon name="plus" />
            New analysis
          </button>
        )}
      </div>
      <nav class="results" aria-label="Results">
        <h2 class="name" title={project.directory}>
          Results in {baseName(project.directory) || "/"}
        </h2>
        <ul>
          {rows?.map((row) => (
            <Item key={row.path} row={row} isCurrent={!page && isOpen(row.path)} />
          ))}
        </ul>
        {rows?.length === 0 && <p class="muted">None yet</p>}
        {error && <p class="doubtful">{error}</p>}
        {isElsewhere && (
          <>
            <h2>Elsewhere</h2>
            <a href={resultLink(result)} aria-current="page" title={result}>
              <span class="title name">{baseName(result)}</span>
              <small class="name">{result}</small>
            </a>
          </>
        )}
      </nav>
      <footer>
        {job && !isRunning && (
          <button type="button" class="quiet" onClick={() => showPage("output")}>
            {job.state === "failed" ? <Icon name="warning" /> : <Icon name="program" />}
            {job.state === "failed" ? "The last run failed" : "Last run's output"}
          </button>
        )}
        <button type="button" class="quiet" onClick={() => dialog.set({ kind: "open" })}>
          <Icon name="folder" />
          Open…
        </button>
        <button type="button" class="quiet" onClick={() => dialog.set({ kind: "import" })}>
          <Icon name="download" />
          Import…
        </button>
        <button type="button" class="quiet" onClick={() => chooseRuns()}>
          <Icon name="compare" />
          Compare…
        </button>
        <button type="button" class="quiet" onClick={() => dialog.set({ kind: "options" })}>
          <Icon name="options" />
          Options
        </button>
      </footer>
    </>
  );
}
