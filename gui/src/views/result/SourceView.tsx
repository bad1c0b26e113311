import { useLayoutEffect, useState } from "preact/hooks";
import type { Listing, ListingRow, Listings } from "../../api/reading";
import { plural } from "../../model/format";
import { lacks, lackText } from "../../model/lacks";
import { type Column, measuredOf } from "../../model/measure";
import { tokenize } from "../../model/syntax";
import { useReading } from "../../state/reading";
import { useRequest } from "../../state/request";
import { useSize } from "../../state/size";
import { Awaited, Placeholder } from "../common/Awaited";
import { ConcernCard } from "./Concerns";
import { FigureText, widthOf } from "./columns";

const ROW_HEIGHT = 20;
const SPARE_ROWS = 10;

/** What links a line with its instructions. */
function lineOf(row: ListingRow | undefined): string {
  return row?.source_line ? `${row.source_file}:${row.source_line}` : "";
}

/** By its own cost, and among lines that only call, by the cost of the calls. */
function hottest(rows: ListingRow[]): ListingRow | undefined {
  return rows.reduce<ListingRow | undefined>(
    (best, row) =>
      !best || (row.percent - best.percent || row.total_percent - best.total_percent) > 0
        ? row
        : best,
    undefined,
  );
}

/** The rows, with a heading before each file or function and a gap between ranges. */
function withHeadings(rows: ListingRow[], isAssembly: boolean): (ListingRow | string)[] {
  const partOf = (row: ListingRow | undefined) =>
    isAssembly ? row?.function : (row?.source_path ?? "No source file");
  return rows.flatMap((row, index) => {
    const before = rows[index - 1];
    if (!before || partOf(before) !== partOf(row)) return [partOf(row) ?? "", row];
    return !isAssembly && row.source_line !== (before.source_line ?? 0) + 1 ? ["", row] : [row];
  });
}

/** Waits have no column here: they are charged to calls, which the totals show. */
function useListedColumns(): { columns: Column[]; costWidth: number } {
  const { columns, weightColumn, viewpoint } = useReading();
  const listed = viewpoint.showsMetric ? columns.filter(({ key }) => key !== "samples") : [];
  return {
    columns: listed,
    costWidth: Math.max(widthOf({ ...weightColumn, title: "", note: "" }) - 6, 60),
  };
}

interface PaneProps {
  listing: Listing;
  isAssembly: boolean;
  chosen: ListingRow | undefined;
  onChoose(row: ListingRow): void;
}

function Line({
  row,
  isAssembly,
  most,
  chosen,
  onChoose,
}: Omit<PaneProps, "listing"> & { row: ListingRow; most: number }) {
  const { weight, overview } = useReading();
  const { columns } = useListedColumns();
  const measured = measuredOf(row, overview.events);
  const hasCost = measured.cost.some(Boolean);
  const [self, total] = [row.events[weight.event], row.total_events[weight.event]];
  const isLinked = row === chosen || (lineOf(row) !== "" && lineOf(row) === lineOf(chosen));
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the list takes the keys
    <div
      class="line"
      role="option"
      aria-selected={isLinked}
      tabIndex={-1}
      onClick={() => onChoose(row)}
      style={{ "--share": row.percent / most }}
    >
      <span class="number muted">{total && total !== self ? weight.format(total) : ""}</span>
      <span class={self ? "number self" : "number"}>{self ? weight.format(self) : ""}</span>
      <span class={isAssembly ? "address" : "line-number"}>
        {isAssembly ? row.address : row.source_line}
      </span>
      <code>
        {tokenize(row.text ?? "", isAssembly).map((token, at) => (
          <span key={at} class={token.kind}>
            {token.text}
          </span>
        ))}
      </code>
      {columns.length > 0 && (
        <span class="line-figures">
          {columns.map((column) => (
            <span key={column.key} style={{ width: widthOf(column) }}>
              {hasCost && <FigureText figure={column.figureOf(measured)} />}
            </span>
          ))}
        </span>
      )}
    </div>
  );
}

function Titles({ isAssembly }: { isAssembly: boolean }) {
  const { columns } = useListedColumns();
  return (
    <div class="line pane-title" aria-hidden>
      <span class="number">Total</span>
      <span class="number">Self</span>
      <span class={isAssembly ? "address" : "line-number"}>{isAssembly ? "Address" : "Line"}</span>
      <span class="code-title">{isAssembly ? "Assembly" : "Source"}</span>
      <span class="line-figures">
        {columns.map((column) => (
          <span
            key={column.key}
            class="name"
            title={column.hint}
            style={{ width: widthOf(column) }}
          >
            {column.title}
          </span>
        ))}
      </span>
    </div>
  );
}

function Lines(props: PaneProps) {
  const { listing, isAssembly, chosen, onChoose } = props;
  const [scroller, { height }] = useSize<HTMLDivElement>();
  const [scrollTop, setScrollTop] = useState(0);
  const items = withHeadings(listing.rows, isAssembly);
  const own =
    chosen && listing.rows.includes(chosen)
      ? chosen
      : hottest(listing.rows.filter((row) => lineOf(row) === lineOf(chosen)));
  const ownTop = own ? items.indexOf(own) * ROW_HEIGHT : -1;
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || ownTop < 0 || !height) return;
    if (ownTop < element.scrollTop || ownTop + 3 * ROW_HEIGHT > element.scrollTop + height)
      element.scrollTop = ownTop - height / 2;
    setScrollTop(element.scrollTop);
  }, [ownTop, height]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    const index = own ? listing.rows.indexOf(own) : -1;
    const onward =
      event.key === "ArrowDown"
        ? listing.rows.slice(index + 1)
        : listing.rows.slice(0, Math.max(index, 0)).reverse();
    const next = onward.find((row) => !event.shiftKey || row.total_percent > 0);
    if (next) onChoose(next);
    scroller.current?.focus();
    event.preventDefault();
  };
  const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
  const most = hottest(listing.rows)?.percent || 1;
  return (
    <div
      class="scroller lines"
      role="listbox"
      aria-multiselectable
      aria-label={isAssembly ? "Assembly" : "Source"}
      tabIndex={0}
      ref={scroller}
      onKeyDown={onKeyDown}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
    >
      <Titles isAssembly={isAssembly} />
      <div style={{ height: items.length * ROW_HEIGHT, paddingTop: first * ROW_HEIGHT }}>
        {items
          .slice(first, first + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS)
          .map((item, at) =>
            typeof item === "string" ? (
              <div key={first + at} class={item ? "line part" : "line gap"}>
                {item || "⋯"}
              </div>
            ) : (
              <Line key={first + at} {...props} row={item} most={most} />
            ),
          )}
      </div>
    </div>
  );
}

function ListingPane(props: PaneProps) {
  const { rows, concerns } = props.listing;
  const { columns, costWidth } = useListedColumns();
  const title = props.isAssembly ? "Assembly" : "Source";
  return (
    <section
      class={props.isAssembly ? "pane listing" : "pane listing wider"}
      aria-label={`${title} pane`}
      data-has-columns={columns.length > 0 || undefined}
      style={{ "--cost-width": `${costWidth}px` }}
    >
      {!rows.length && <Titles isAssembly={props.isAssembly} />}
      {concerns.slice(0, 1).map((concern) => (
        <ConcernCard key={concern.lines[0]} concern={concern} />
      ))}
      {concerns.length > 1 && (
        <p
          class="muted note"
          title={concerns
            .slice(1)
            .map((concern) => concern.lines[0])
            .join("\n")}
        >
          and {plural(concerns.length - 1, "more warning")}
        </p>
      )}
      {rows.length > 0 && <Lines {...props} />}
    </section>
  );
}

function Panes({ listings }: { listings: Listings }) {
  const [choice, setChoice] = useState<{ row: ListingRow; of: Listings }>();
  const opening = hottest(listings.source.rows.filter(lineOf)) ?? hottest(listings.assembly.rows);
  const shared = {
    chosen: choice?.of === listings ? choice.row : opening,
    onChoose: (row: ListingRow) => setChoice({ row, of: listings }),
  };
  // Side by side, further columns would leave no room for the code.
  const isStacked = useListedColumns().columns.length > 1;
  return (
    <div class={isStacked ? "pane stacked" : "view"}>
      <ListingPane listing={listings.source} isAssembly={false} {...shared} />
      <ListingPane listing={listings.assembly} isAssembly {...shared} />
    </div>
  );
}

export function SourceView() {
  const {
    route,
    selection,
    overview: { run },
  } = useReading();
  const hasNothing = lacks(run, "lines") && lacks(run, "code");
  const request = useRequest<Listings>(
    "listing",
    hasNothing ? null : { ...selection, function: route.function },
  );
  if (hasNothing) {
    return (
      <Placeholder title="There is no source to show">
        <p>
          {lackText(run, ["lines", "code"])}. A run with Sonde, or perf's own perf.data, has both.
        </p>
      </Placeholder>
    );
  }
  return (
    <div class="pane">
      <div class="toolbar">
        <strong class="name" title={route.function}>
          {request.reply?.function || route.function}
        </strong>
        <span class="hint">Shift+↑↓ steps through the lines that have cost</span>
      </div>
      <Awaited request={request}>{(listings) => <Panes listings={listings} />}</Awaited>
    </div>
  );
}
