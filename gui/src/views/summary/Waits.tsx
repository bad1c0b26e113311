// The summary of the Threading viewpoint.

import type { Report, Summary, WaitRow } from "../../api/reading";
import { STATES } from "../../model/flame";
import { formatCount, formatPercent, formatSeconds, shareOf } from "../../model/format";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { Awaited, Placeholder } from "../common/Awaited";
import { FunctionCell } from "../result/cells";
import { StackedBar, StateLegend } from "./charts";

const LISTED_WAITS = 10;

export function ThreadTime({ summary: { run } }: { summary: Summary }) {
  const seconds = { running: run.cpu_time, preempted: run.preempted_time, waiting: run.wait_time };
  const whole = STATES.reduce((sum, { key }) => sum + (seconds[key] ?? 0), 0);
  const parts = STATES.map(({ key, title }) => {
    const amount = seconds[key] ?? 0;
    return { key, title, amount, text: formatPercent(shareOf(amount, whole)) };
  });
  return whole ? (
    <section class="wide">
      <div class="titled">
        <h2>Where the threads' time went</h2>
        <StateLegend />
      </div>
      <StackedBar label="Thread time" parts={parts} />
    </section>
  ) : null;
}

function WaitRows({ rows, whole }: { rows: WaitRow[]; whole: number }) {
  if (!rows.length) return <Placeholder title="No thread waited here" />;
  const hasWakers = rows.some((row) => row.waker);
  return (
    <table class="grid counts" aria-label="Top waits">
      <thead>
        <tr>
          <th>Waiting function</th>
          <th class="cost-column">Wait Time</th>
          <th class="number">Waits</th>
          <th class="kind-column">Kind</th>
          <th class="module-column">Object</th>
          {hasWakers && <th class="module-column">Woken by</th>}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>
            <FunctionCell name={row.function} />
            <td>
              <span class="cost" style={{ "--share": shareOf(row.wait_time, whole) }}>
                <span>{formatSeconds(row.wait_time)}</span>
                <span class="muted">{formatPercent(shareOf(row.wait_time, whole))}</span>
              </span>
            </td>
            <td class="number">{formatCount(row.wait_count)}</td>
            <td>{row.wait_kind}</td>
            <td title={row.wait_object ?? ""}>{row.wait_object}</td>
            {hasWakers && (
              <td class="muted" title={row.waker ?? ""}>
                {row.waker}
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function TopWaits({ summary }: { summary: Summary }) {
  const query = {
    ...useReading().selection,
    report: "waits",
    format: "json",
    "group-by": "function,wait-kind,wait-object",
    limit: LISTED_WAITS,
  };
  const request = useRequest<Report<WaitRow>>("export", query);
  return (
    <section class="wide">
      <Awaited request={request}>
        {({ rows }) => <WaitRows rows={rows} whole={summary.run.wait_time ?? 0} />}
      </Awaited>
    </section>
  );
}
