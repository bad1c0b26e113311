import { useState } from "preact/hooks";
import type { DifferenceRow, Differences, Runs } from "../../api/comparing";
import {
  directionOf,
  groupingsFor,
  nextSort,
  type Scale,
  tableQuery,
} from "../../model/comparison";
import { plural, shareOf } from "../../model/format";
import { useRequest } from "../../state/request";
import { navigate, openComparedFunction, useRoute } from "../../state/route";
import { Awaited, Placeholder } from "../common/Awaited";
import { Select } from "../common/fields";
import { Icon } from "../common/Icon";
import { MoreRows, rowBeside } from "../result/Grid";
import { RouteSearch } from "../result/Trees";
import { Cautions, ChangeMark } from "./figures";

const PAGE = 50;

interface HeadingProps {
  column: string;
  title: string;
  look: "function-column" | "name-column" | "number";
}

function Heading({ column, title, look }: HeadingProps) {
  const { sort } = useRoute();
  const order = sort.startsWith("+") ? "ascending" : "descending";
  const isSorted = sort.slice(1) === column;
  return (
    <th class={look} aria-sort={isSorted ? order : undefined}>
      <button
        type="button"
        class="link sorter"
        onClick={() => navigate({ sort: nextSort(sort, column, look !== "number") })}
      >
        <span class="name">{title}</span>
        {isSorted && <Icon name="chevron" />}
      </button>
    </th>
  );
}

interface RowProps {
  row: DifferenceRow;
  table: Differences;
  scale: Scale;
}

function Row({ row, table, scale }: RowProps) {
  const open = () => typeof row.function === "string" && openComparedFunction(row.function, row);
  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLElement }) => {
    const next = rowBeside(event.currentTarget, event.key);
    if (event.key === "Enter") open();
    else if (next) next.focus();
    else return;
    event.preventDefault();
  };
  return (
    <tr
      class={directionOf(row)}
      aria-level={1}
      tabIndex={row === table.rows[0] ? 0 : -1}
      onKeyDown={onKeyDown}
      onDblClick={open}
    >
      {table.columns.map(({ key }) => (
        <td key={key} title={`${row[key] ?? ""}`}>
          {row[key] ?? "–"}
        </td>
      ))}
      <td class="number">{scale.format(row.baseline)}</td>
      <td class="number">{scale.format(row.candidate)}</td>
      <td class="number difference">{scale.formatSigned(row.difference)}</td>
      <td>
        <i class="balance" style={{ "--share": shareOf(row.difference, table.largest) }} />
      </td>
      <td class="number">
        <ChangeMark change={row} scale={scale} />
      </td>
      <td class="number muted">±{scale.format(row.noise)}</td>
    </tr>
  );
}

/** In characters. */
function widestOf({ rows }: Differences, scale: Scale): number {
  const most = rows.reduce((high, row) => Math.max(high, row.baseline, row.candidate), 0);
  return scale.format(most).length;
}

function Table({ scale }: { scale: Scale }) {
  const route = useRoute();
  const [limit, setLimit] = useState(PAGE);
  const request = useRequest<Differences>("comparison/table", { ...tableQuery(route), limit });
  const emptyText = route.search
    ? `Nothing here has “${route.search}” in its name`
    : route.significant
      ? "No difference is beyond noise"
      : "No sample passes the filters";
  return (
    <Awaited request={request}>
      {(table) => (
        <>
          <Cautions concerns={table.concerns} />
          <div class="scroller">
            <table
              class="grid differences"
              style={{
                "--name-count": table.columns.length,
                "--figure-width": `calc(${widestOf(table, scale)}ch + 28px)`,
              }}
              // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: ARIA builds a tree grid on a table
              role="treegrid"
              aria-label="Differences"
            >
              <thead>
                <tr>
                  {table.columns.map(({ key, title }) => (
                    <Heading
                      key={key}
                      column={key}
                      title={title}
                      look={key === "function" ? "function-column" : "name-column"}
                    />
                  ))}
                  <Heading column="baseline" title="Baseline" look="number" />
                  <Heading column="candidate" title="Candidate" look="number" />
                  <Heading column="difference" title="Difference" look="number" />
                  <th class="balance-column" aria-label="Difference as a bar" />
                  <Heading column="change" title="Change" look="number" />
                  <Heading column="noise" title="Noise" look="number" />
                </tr>
              </thead>
              <tbody>
                {table.rows.map((row, index) => (
                  <Row key={index} row={row} table={table} scale={scale} />
                ))}
                {table.row_count > table.rows.length && (
                  <MoreRows
                    key={table.rows.length}
                    text={`${plural(table.row_count - table.rows.length, "more row")}…`}
                    depth={0}
                    showMore={() => setLimit(limit * 4)}
                  />
                )}
              </tbody>
            </table>
            {!table.rows.length && <Placeholder title={emptyText} />}
          </div>
        </>
      )}
    </Awaited>
  );
}

export function DifferenceTable({ runs, scale }: { runs: Runs; scale: Scale }) {
  const { grouping, significant } = useRoute();
  const chosen = grouping || "function";
  return (
    <div class="pane">
      <div class="toolbar">
        <Select
          label="Grouping"
          value={chosen}
          options={groupingsFor(runs, chosen)}
          onChange={(value) => navigate({ grouping: value, sort: "", search: "" })}
        />
        <RouteSearch label="Find a row" />
        <label class="field">
          <input
            type="checkbox"
            checked={Boolean(significant)}
            onChange={() => navigate({ significant: significant ? "" : "only" })}
          />
          Hide noise
        </label>
        <span class="hint name">
          Grey rows are within noise. Double-click a function for its source
        </span>
      </div>
      <Table key={chosen} scale={scale} />
    </div>
  );
}
