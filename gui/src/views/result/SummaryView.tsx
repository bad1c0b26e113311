import type { Run, Summary } from "../../api/reading";
import {
  formatBytes,
  formatCount,
  formatPercent,
  formatSeconds,
  plural,
  shareOf,
} from "../../model/format";
import { isFiltered } from "../../model/route";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { openFunction } from "../../state/route";
import { Awaited } from "../common/Awaited";
import { Icon } from "../common/Icon";
import { ConcernCard } from "./Concerns";
import { CostBar, ModuleName, NoSamples } from "./cells";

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

function Figures({ run }: { run: Run }) {
  const { route, overview } = useReading();
  const cpus = run.target.cpu_count;
  return (
    <dl class="figures">
      <Figure
        label="CPU time"
        value={formatSeconds(run.cpu_time)}
        note={isFiltered(route) ? `of ${formatSeconds(overview.run.cpu_time)}` : undefined}
      />
      <Figure
        label="Elapsed"
        value={formatSeconds(run.elapsed_time)}
        note={run.paused_time ? `${formatSeconds(run.paused_time)} paused` : undefined}
      />
      <Figure
        label="CPUs busy"
        value={run.average_cpus.toFixed(2)}
        note={cpus ? `of ${cpus}` : undefined}
      />
      <Figure
        label="Threads"
        value={formatCount(run.thread_count)}
        note={`in ${plural(run.process_count, "process", "processes")}`}
      />
      <Figure label="Samples" value={formatCount(run.samples)} />
    </dl>
  );
}

function Hotspots({ rows }: { rows: Summary["hotspots"] }) {
  const { weight } = useReading();
  if (!rows.length) return <NoSamples />;
  return (
    <table class="grid" aria-label="Top hotspots">
      <thead>
        <tr>
          <th>Function</th>
          <th class="cost-column">{weight.title}</th>
          <th class="module-column">Module</th>
          <th class="place-column">Hottest line</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>
            <td title={row.function}>
              <button type="button" class="link" onClick={() => openFunction(row.function)}>
                {row.function}
              </button>
            </td>
            <td>
              <CostBar value={row.events[weight.event] ?? row.samples} share={row.percent / 100} />
            </td>
            <td>
              <ModuleName name={row.module} />
            </td>
            <td class="muted">{row.source_line && `${row.source_file}:${row.source_line}`}</td>
          </tr>
        ))}
      </tbody>
    </table>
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

function Trust() {
  const { run, concerns } = useReading().overview;
  // Rounded down, so that only all of them is 100%.
  const whole = Math.floor(1000 * shareOf(run.complete_stacks, run.samples)) / 1000;
  const unsampled = shareOf(run.unsampled_cpu_time, run.cpu_time + run.unsampled_cpu_time);
  return (
    <section class="wide">
      <h2>How far to trust this</h2>
      <ul class="checks">
        {run.samples > 0 && (
          <Check isGood={whole >= 0.95}>{`${formatPercent(whole)} of stacks are whole`}</Check>
        )}
        <Check isGood={!run.lost_samples}>
          {run.lost_samples ? `${plural(run.lost_samples, "sample")} lost` : "No sample lost"}
        </Check>
        <Check
          isGood={unsampled < 0.1}
        >{`${formatPercent(unsampled)} of CPU time unsampled`}</Check>
      </ul>
      {concerns
        .toSorted((a, b) => Number(a.is_minor) - Number(b.is_minor))
        .map((concern) => (
          <ConcernCard key={concern.lines[0]} concern={concern} />
        ))}
    </section>
  );
}

const HISTOGRAM_BARS = 32;

function BusyCpus({ seconds, cpuCount }: { seconds: number[]; cpuCount: number }) {
  const most = Math.max(cpuCount, seconds.length - 1);
  const step = Math.ceil(most / HISTOGRAM_BARS) || 1;
  const bars = Array.from({ length: Math.ceil(most / step) + 1 }, (_, bar) =>
    seconds
      .slice(bar ? (bar - 1) * step + 1 : 0, bar * step + 1)
      .reduce((sum, time) => sum + time, 0),
  );
  return (
    <section>
      <h2>How many CPUs were busy</h2>
      <div class="histogram">
        {bars.map((time, bar) => (
          <div
            key={bar}
            class={bar ? "" : "idle"}
            title={`${formatSeconds(time)} with ${bar * step} busy`}
            style={{ "--share": shareOf(time, Math.max(...bars)) }}
          >
            <span>{bars.length <= 10 && time > 0 && formatSeconds(time)}</span>
            <i />
            <b>{bar ? (bars.length <= 17 || bar % 4 === 0) && bar * step : "Idle"}</b>
          </div>
        ))}
      </div>
    </section>
  );
}

function Details() {
  const { run, created, target, path } = useReading().overview;
  const period = run.events[0]?.period ?? 0;
  const details = {
    Command: run.command,
    Analysis: `${run.analysis}, by ${run.sampler}${period ? `, every ${period / 1e6} ms of ${run.events[0]?.name}` : ""}`,
    Ended:
      run.end_reason === "exited" && run.exit_status !== null
        ? `exit status ${run.exit_status}`
        : run.end_reason,
    Date: new Date(created * 1000).toLocaleString(),
    Target: [run.target.hostname, target].filter(Boolean).join(", "),
    Platform: `${run.target.arch}, kernel ${run.target.kernel}`,
    CPU: `${run.target.cpu_count ?? "?"} × ${run.target.cpu_model || "unknown"}`,
    Result: `${path} (${formatBytes(run.capture_bytes)} of samples)`,
  };
  return (
    <section>
      <h2>Collection and platform</h2>
      <dl class="details">
        {Object.entries(details).map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

export function SummaryView() {
  const request = useRequest<Summary>("summary", useReading().selection);
  return (
    <div class="pane">
      <Awaited request={request}>
        {(summary) => (
          <div class="summary">
            <Figures run={summary.run} />
            <section class="wide">
              <Hotspots rows={summary.hotspots} />
            </section>
            <Trust />
            <BusyCpus seconds={summary.busy_cpus} cpuCount={summary.run.target.cpu_count ?? 1} />
            <Details />
          </div>
        )}
      </Awaited>
    </div>
  );
}
