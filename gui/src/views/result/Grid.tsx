// A table of costs whose rows open into more. Each open row asks for its own children.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Outline, OutlineRow } from "../../api/reading";
import { formatCount, shareOf } from "../../model/format";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { openFunction } from "../../state/route";
import { Awaited, Placeholder } from "../common/Awaited";
import { Icon } from "../common/Icon";
import { CostBar, ModuleName, NoSamples } from "./cells";
import { ColumnHeading, FigureCells, useLeastWidth, widthOf } from "./columns";

export interface GridProps {
  title: string;
  shape: string;
  /** The node whose children are the top rows. */
  root?: string;
  search?: string;
  selected?: string;
  showsSelf?: boolean;
  isCompact?: boolean;
  opensHotPath?: boolean;
  /** The rows stand for other nodes, so only a click or the space bar chooses one. */
  isIndex?: boolean;
  emptyText?: string;
  onSelect(path: string): void;
}

const PAGE = 30;
const NESTED_PAGE = 10;
const HOT_PATH_SHARE = 0.3;
const HOT_PATH_DEPTH = 24;
const DEEPEST_INDENT = 30;

function useRows(grid: GridProps, path: string, isTop: boolean) {
  const [limit, setLimit] = useState(isTop ? PAGE : NESTED_PAGE);
  const { selection, sort, columns } = useReading();
  const query = {
    ...selection,
    sort: sort?.key,
    ascending: sort?.isAscending,
    "any-event": columns.length > 0,
    shape: grid.shape,
    path,
    limit,
    search: isTop && grid.search,
  };
  return { request: useRequest<Outline>("outline", query), showMore: () => setLimit(limit * 4) };
}

interface RowsProps {
  grid: GridProps;
  path: string;
  depth: number;
}

/** At the top level, scrolling to it is enough. Deeper, that would push the rows below away for ever. */
export function MoreRows({
  text,
  depth,
  showMore,
}: {
  text: string;
  depth: number;
  showMore(): void;
}) {
  const row = useRef<HTMLTableRowElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver(([entry]) => entry?.isIntersecting && showMore());
    if (row.current && !depth) observer.observe(row.current);
    return () => observer.disconnect();
  }, [depth]);
  return (
    <tr ref={row}>
      <td style={{ "--depth": Math.min(depth, DEEPEST_INDENT) }} class="tree-cell more">
        <button type="button" class="link" onClick={showMore}>
          {text}
        </button>
      </td>
    </tr>
  );
}

function Rows({ outline, showMore, ...place }: RowsProps & { outline: Outline; showMore(): void }) {
  const whole = useReading().weight.of(outline.total);
  const hidden = outline.row_count - outline.rows.length;
  return (
    <>
      {outline.rows.map((row, index) => (
        <Row
          key={row.id}
          {...place}
          path={place.path ? `${place.path}.${row.id}` : `${row.id}`}
          row={row}
          whole={whole}
          isFirst={index === 0}
        />
      ))}
      {hidden > 0 && (
        <MoreRows
          key={outline.rows.length}
          text={`${formatCount(hidden)} lighter rows…`}
          depth={place.depth}
          showMore={showMore}
        />
      )}
    </>
  );
}

function Children(place: RowsProps) {
  const { request, showMore } = useRows(place.grid, place.path, false);
  if (request.error)
    return (
      <tr>
        <td>{request.error}</td>
      </tr>
    );
  return (
    <>
      {request.reply && <Rows {...place} outline={request.reply} showMore={showMore} />}
      {request.isLoading && <tr class="loading" />}
    </>
  );
}

export function rowBeside(row: HTMLElement, key: string): HTMLElement | undefined {
  const rows = [...(row.parentElement?.querySelectorAll<HTMLElement>("tr[aria-level]") ?? [])];
  const index = rows.indexOf(row);
  if (key === "ArrowLeft")
    return rows
      .slice(0, index)
      .findLast((other) => Number(other.ariaLevel) < Number(row.ariaLevel));
  const steps: Record<string, number> = {
    ArrowUp: -1,
    ArrowDown: 1,
    ArrowRight: 1,
    PageUp: -15,
    PageDown: 15,
    Home: -Infinity,
    End: Infinity,
  };
  const step = steps[key];
  return step ? rows[Math.min(Math.max(index + step, 0), rows.length - 1)] : undefined;
}

function Row({
  grid,
  path,
  depth,
  row,
  whole,
  isFirst,
}: RowsProps & { row: OutlineRow; whole: number; isFirst: boolean }) {
  const { weight, columns } = useReading();
  const share = shareOf(weight.of(row.total), whole);
  const leadsToSelection = grid.selected?.startsWith(`${path}.`) ?? false;
  const isHot =
    Boolean(grid.opensHotPath) && isFirst && share >= HOT_PATH_SHARE && depth < HOT_PATH_DEPTH;
  const [isOpen, setOpen] = useState(leadsToSelection || isHot);
  useEffect(() => {
    if (leadsToSelection) setOpen(true);
  }, [leadsToSelection]);
  const isSelected = path === grid.selected;

  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLElement }) => {
    const toggles = row.has_children && event.key === (isOpen ? "ArrowLeft" : "ArrowRight");
    const next = rowBeside(event.currentTarget, event.key);
    if (event.key === "Enter" && row.function) openFunction(row.function);
    else if (toggles || (event.key === "Enter" && row.has_children)) setOpen(!isOpen);
    else if (event.key === " ") grid.onSelect(path);
    else if (next) {
      next.focus();
      if (!grid.isIndex) grid.onSelect(next.dataset.path ?? "");
    } else return;
    event.preventDefault();
  };
  return (
    <>
      <tr
        data-path={path}
        aria-level={depth + 1}
        aria-selected={isSelected}
        aria-expanded={row.has_children ? isOpen : undefined}
        tabIndex={isSelected || (isFirst && !depth) ? 0 : -1}
        onKeyDown={onKeyDown}
        onClick={() => grid.onSelect(path)}
        onDblClick={() => (row.function ? openFunction(row.function) : setOpen(!isOpen))}
      >
        <td
          class="tree-cell"
          style={{ "--depth": Math.min(depth, DEEPEST_INDENT) }}
          title={row.function ?? row.label}
        >
          {row.has_children && (
            <button
              type="button"
              class="twisty"
              tabIndex={-1}
              aria-label={isOpen ? "Collapse" : "Expand"}
              onClick={() => setOpen(!isOpen)}
              onDblClick={(event) => event.stopPropagation()}
            >
              <Icon name="chevron" />
            </button>
          )}
          {row.label}
        </td>
        <td>
          <CostBar value={weight.of(row.total)} share={share} />
        </td>
        {grid.showsSelf && (
          <td class={weight.of(row.self) ? "number" : "number zero"}>
            {weight.format(weight.of(row.self))}
          </td>
        )}
        <FigureCells measured={{ cost: row.total, metrics: row.metrics }} />
        {!grid.isCompact && (
          <td>
            <ModuleName name={row.module} />
          </td>
        )}
        {!grid.isCompact && !columns.length && (
          <td class="muted place-column" title={row.place}>
            {row.place}
          </td>
        )}
      </tr>
      {isOpen && row.has_children && <Children grid={grid} path={path} depth={depth + 1} />}
    </>
  );
}

export function Grid(grid: GridProps) {
  const { weightColumn, columns } = useReading();
  const leastWidth = useLeastWidth();
  const selfWidth = grid.showsSelf
    ? Math.max(widthOf({ ...weightColumn, title: "", note: "" }), 76)
    : 0;
  const title = grid.showsSelf ? `Total ${weightColumn.title}` : weightColumn.title;
  const { request, showMore } = useRows(grid, grid.root ?? "", true);
  const emptyText = grid.search ? `Nothing here has “${grid.search}” in its name` : grid.emptyText;
  return (
    <div class="pane">
      <Awaited request={request}>
        {(outline) => (
          <div class="scroller">
            <table
              class={columns.length ? "grid counts" : "grid"}
              style={{ minWidth: leastWidth && leastWidth + selfWidth }}
              // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: ARIA builds a tree grid on a table
              role="treegrid"
              aria-label={grid.title}
            >
              <thead>
                <tr>
                  <th>{grid.title}</th>
                  <ColumnHeading column={{ ...weightColumn, title }} isWeight isSortable />
                  {grid.showsSelf && (
                    <th class="number" style={{ width: selfWidth }}>
                      Self
                    </th>
                  )}
                  {columns.map((column) => (
                    <ColumnHeading key={column.key} column={column} isSortable />
                  ))}
                  {!grid.isCompact && <th class="module-column">Module</th>}
                  {!grid.isCompact && !columns.length && <th class="place-column">Source</th>}
                </tr>
              </thead>
              <tbody>
                <Rows grid={grid} path="" depth={0} outline={outline} showMore={showMore} />
              </tbody>
            </table>
            {!outline.rows.length &&
              (emptyText && outline.total[0] ? <Placeholder title={emptyText} /> : <NoSamples />)}
          </div>
        )}
      </Awaited>
    </div>
  );
}
