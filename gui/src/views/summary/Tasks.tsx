// The summary of the Tasks viewpoint.

import type { Report, TaskRow } from "../../api/reading";
import { formatCount, formatDuration, formatSeconds, shareOf } from "../../model/format";
import { NO_SELECTION } from "../../model/route";
import { rangeText } from "../../model/time";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { navigate } from "../../state/route";
import { Awaited, Placeholder } from "../common/Awaited";

const LISTED_TASKS = 200;

function TaskLine({ row, most }: { row: TaskRow; most: number }) {
  const showFunctions = () =>
    navigate({ ...NO_SELECTION, task: [row.task], view: "bottom-up", grouping: "function" });
  const longest = { from: row.longest_start, to: row.longest_start + row.longest_time };
  return (
    <tr>
      <td title={row.task}>
        {row.kind === "task" ? (
          <button type="button" class="link" title="Show its functions" onClick={showFunctions}>
            {row.task}
          </button>
        ) : (
          <>
            {row.task}{" "}
            <span class="badge">frames{row.rate ? `, ${row.rate.toFixed(1)} a second` : ""}</span>
          </>
        )}
      </td>
      <td>
        <span class="cost alone" style={{ "--share": shareOf(row.total_time, most) }}>
          {formatDuration(row.total_time)}
        </span>
      </td>
      <td class="number">{formatCount(row.count)}</td>
      <td class="number">{formatDuration(row.mean_time)}</td>
      <td class="number">
        <button
          type="button"
          class="link"
          title="Zoom the timeline to it"
          onClick={() => navigate({ zoom: rangeText(longest) })}
        >
          {formatDuration(row.longest_time)}
        </button>
      </td>
      {[row.cpu_time, row.self_cpu_time].map((time, index) => (
        <td key={index} class="number">
          {typeof time === "number" ? formatSeconds(time) : "–"}
        </td>
      ))}
    </tr>
  );
}

function TaskRows({ rows }: Report<TaskRow>) {
  if (!rows.length) return <Placeholder title="No task passes the filters" />;
  const most = Math.max(...rows.map((row) => row.total_time));
  return (
    <>
      <table class="grid tasks-table" aria-label="Tasks">
        <thead>
          <tr>
            <th>Task</th>
            <th class="cost-column">Total Time</th>
            <th class="number">Count</th>
            <th class="number">Mean</th>
            <th class="number">Longest</th>
            <th class="number">CPU Time</th>
            <th
              class="number"
              title="Outside the tasks that it encloses: what its filter and its group hold"
            >
              Own CPU Time
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, LISTED_TASKS).map((row, index) => (
            <TaskLine key={index} row={row} most={most} />
          ))}
        </tbody>
      </table>
      {rows.length > LISTED_TASKS && (
        <p class="help">Only the longest {LISTED_TASKS} are listed; Export has all.</p>
      )}
    </>
  );
}

export function TaskTable() {
  const query = {
    ...useReading().selection,
    report: "tasks",
    format: "json",
    limit: LISTED_TASKS + 1,
  };
  const request = useRequest<Report<TaskRow>>("export", query);
  return (
    <section class="wide">
      <Awaited request={request}>{({ rows }) => <TaskRows rows={rows} />}</Awaited>
    </section>
  );
}
