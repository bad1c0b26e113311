import type { ComponentType } from "preact";
import type { Summary } from "../../api/reading";
import {
  formatBytes,
  formatCount,
  formatPercent,
  formatSeconds,
  plural,
  shareOf,
} from "../../model/format";
import { lacks, lackText } from "../../model/lacks";
import { hasClock, measuredOf, metricFigure } from "../../model/measure";
import { isFiltered } from "../../model/route";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { Awaited } from "../common/Awaited";
import { Icon } from "../common/Icon";
import { ConcernCard, Notice } from "../result/Concerns";
import { CostBar, FunctionCell, ModuleName, NoSamples } from "../result/cells";
import { ColumnHeading, FigureCells, useLeastWidth } from "../result/columns";
import { EventTable, Exploration } from "./Counters";
import { Histogram } from "./charts";
import { Findings } from "./Findings";
import { TaskTable } from "./Tasks";
import { ThreadTime, TopWaits } from "./Waits";

function Figure({ label, value, note }: { label: string; value: string; note?: string }) {
  return (
    <div class="figure">
      <dt>{label}</dt>
      <dd>
        {value}
        {note && <small>{note}</small>}
      </dd>
    </div>
  );
}

function Figures({ summary }: { summary: Summary }) {
  const { route, overview, viewpoint, weight } = useReading();
  const { run } = summary;
  const cpus = run.target.cpu_count;

  const cpi = overview.metrics.find(({ key }) => key === "cpi");
  return (
    <dl class="figures">
      {hasClock(overview.events) ? (
        <Figure
          label="CPU time"
          value={formatSeconds(run.cpu_time ?? 0)}
          note={isFiltered(route) ? `of ${formatSeconds(overview.run.cpu_time ?? 0)}` : undefined}
        />
      ) : (
        weight.event && (
          <Figure
            label={weight.title}
            value={weight.format(weight.of(summary.total))}
            note="sampled"
          />
        )
      )}
      {run.elapsed_time !== null && (
        <Figure
          label="Elapsed"
          value={formatSeconds(run.elapsed_time)}
          note={run.paused_time ? `${formatSeconds(run.paused_time)} paused` : undefined}
        />
      )}
      {cpi && <Figure label="CPI" value={metricFigure(cpi, summary.metrics.cpi).text} />}
      {viewpoint.name === "threading" && (
        <>
          <Figure
            label="Wait time"
            value={formatSeconds(run.wait_time ?? 0)}
            note={`in ${plural(run.wait_count ?? 0, "wait")}`}
          />
          <Figure label="Preempted" value={formatSeconds(run.preempted_time ?? 0)} />
        </>
      )}
      {hasClock(overview.events) && run.average_cpus !== null && (
        <Figure
          label="CPUs busy"
          value={run.average_cpus.toFixed(2)}
          note={cpus ? `of ${cpus}` : undefined}
        />
      )}
      {run.thread_count !== null && (
        <Figure
          label="Threads"
          value={formatCount(run.thread_count)}
          note={
            run.process_count === null
              ? undefined
              : `in ${plural(run.process_count, "process", "processes")}`
          }
        />
      )}
      {run.samples !== null && weight.event !== "samples" && (
        <Figure label="Samples" value={formatCount(run.samples)} />
      )}
    </dl>
  );
}

function Hotspots({ summary: { hotspots: rows } }: { summary: Summary }) {
  const { overview, weight, weightColumn, columns } = useReading();
  const minWidth = useLeastWidth();
  return (
    <section class="wide sideways">
      {rows.length ? (
        <table
          class={columns.length ? "grid counts" : "grid"}
          style={{ minWidth }}
          aria-label="Top hotspots"
        >
          <thead>
            <tr>
              <th>Function</th>
              {columns.length ? (
                <ColumnHeading column={weightColumn} isWeight />
              ) : (
                <th class="cost-column">{weight.title}</th>
              )}
              {columns.map((column) => (
                <ColumnHeading key={column.key} column={column} />
              ))}
              <th class="module-column">Module</th>
              {!columns.length && <th class="place-column">Hottest line</th>}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr key={index}>
                <FunctionCell name={row.function} />
                <td>
                  <CostBar
                    value={row.events[weight.event] ?? row.samples}
                    share={row.percent / 100}
                  />
                </td>
                <FigureCells measured={measuredOf(row, overview.events)} />
                <td>
                  <ModuleName name={row.module} />
                </td>
                {!columns.length && (
                  <td class="muted">
                    {row.source_line && `${row.source_file}:${row.source_line}`}
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      ) : (
        <NoSamples />
      )}
    </section>
  );
}

function Check({ isGood, children }: { isGood: boolean; children: string }) {
  return (
    <li class={isGood ? "good" : "doubtful"}>
      <Icon name={isGood ? "check" : "warning"} />
      {children}
    </li>
  );
}

function Checks() {
  const { run, events } = useReading().overview;
  if (run.complete_stacks === null)
    return (
      <p class="muted">The file does not say whether stacks are whole or samples were lost.</p>
    );
  // Rounded down, so that only all of them is 100%.
  const whole = Math.floor(1000 * shareOf(run.complete_stacks, run.samples ?? 0)) / 1000;
  const hasNoStacks =
    lacks(run, "stacks") ||
    (!run.complete_stacks && run.incomplete_stacks.every(({ cause }) => cause === "not-collected"));
  const unsampledTime = run.unsampled_cpu_time ?? 0;
  const unsampled = shareOf(unsampledTime, (run.cpu_time ?? 0) + unsampledTime);
  return (
    <ul class="checks">
      {Boolean(run.samples) && (
        <Check isGood={whole >= 0.95}>
          {hasNoStacks
            ? "No call stacks were taken"
            : `${formatPercent(whole)} of stacks are whole`}
        </Check>
      )}
      <Check isGood={!run.lost_samples}>
        {run.lost_samples ? `${plural(run.lost_samples, "sample")} lost` : "No sample lost"}
      </Check>
      {hasClock(events) && !run.imported_format && (
        <Check
          isGood={unsampled < 0.1}
        >{`${formatPercent(unsampled)} of CPU time unsampled`}</Check>
      )}
    </ul>
  );
}

function Trust() {
  const { run, concerns } = useReading().overview;
  return (
    <section class="wide">
      <h2>How far to trust this</h2>
      <Checks />
      {run.lacks.length > 0 && <Notice>{lackText(run)}</Notice>}
      {concerns
        .toSorted((a, b) => Number(a.is_minor) - Number(b.is_minor))
        .map((concern) => (
          <ConcernCard key={concern.lines[0]} concern={concern} />
        ))}
    </section>
  );
}

function Occupancy({ summary: { run, busy_cpus } }: { summary: Summary }) {
  const { overview, viewpoint } = useReading();
  const cpuCount = run.target.cpu_count ?? 1;
  if (viewpoint.name === "threading" && run.concurrency) {
    return (
      <Histogram
        title="How many threads were running or ready to"
        state="running or ready"
        seconds={run.concurrency}
        cpuCount={cpuCount}
      />
    );
  }
  return hasClock(overview.events) && !lacks(run, "time") ? (
    <Histogram
      title="How many CPUs were busy"
      state="busy"
      seconds={busy_cpus}
      cpuCount={Math.max(cpuCount, busy_cpus.length - 1)}
    />
  ) : null;
}

function Details() {
  const { run, created, target, path, events } = useReading().overview;
  const clock = events.find((event) => event.is_cpu_time && event.is_sampled);
  const period = run.events.find(({ name }) => name === clock?.name)?.period;
  const { arch, kernel, hostname, cpu_count, cpu_model } = run.target;
  const every = period && `every ${period / 1e6} ms of ${clock?.name}`;
  const joined = (...parts: unknown[]) => parts.filter(Boolean).join(", ");
  const hasExited = run.end_reason === "exited" && run.exit_status !== null;
  const origin = run.imported_format
    ? { Imported: joined(`from ${run.imported_format} data`, every) }
    : {
        Analysis: joined(run.analysis, `by ${run.sampler}`, every),
        Ended: hasExited ? `exit status ${run.exit_status}` : run.end_reason,
      };
  const details = {
    Command: run.command,
    ...origin,
    Date: new Date(created * 1000).toLocaleString(),
    Target: joined(hostname, target),
    Platform: joined(arch, kernel && `kernel ${kernel}`),
    CPU: (cpu_count || cpu_model) && `${cpu_count ?? "?"} × ${cpu_model || "unknown"}`,
    Result: run.capture_bytes ? `${path} (${formatBytes(run.capture_bytes)} of samples)` : path,
  };
  return (
    <section>
      <h2>Collection and platform</h2>
      <dl class="details">
        {Object.entries(details)
          .filter(([, value]) => value)
          .map(([label, value]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
    </section>
  );
}

const SECTIONS: Record<string, ComponentType<{ summary: Summary }>[]> = {
  "hardware-events": [Hotspots, EventTable],
  "general-exploration": [Exploration, Hotspots],
  threading: [ThreadTime, TopWaits],
  tasks: [TaskTable],
};

export function SummaryView() {
  const { selection, viewpoint } = useReading();
  const request = useRequest<Summary>("summary", selection);
  return (
    <div class="pane">
      <Awaited request={request}>
        {(summary) => (
          <div class="summary">
            <Findings findings={summary.run.findings ?? []} />
            <Figures summary={summary} />
            {(SECTIONS[viewpoint.name] ?? [Hotspots]).map((Section, index) => (
              <Section key={index} summary={summary} />
            ))}
            <Trust />
            <Occupancy summary={summary} />
            <Details />
          </div>
        )}
      </Awaited>
    </div>
  );
}
