// The columns that a viewpoint adds to a table.

import type { Column, Figure, Measured } from "../../model/measure";
import { useReading } from "../../state/reading";
import { navigate } from "../../state/route";
import { Icon } from "../common/Icon";

const CHARACTER_WIDTH = 7.6;
const TITLE_CHARACTERS = 56;

/** In pixels, with room for the mark of sorting. */
export function widthOf({ width, title, note }: Column): number {
  const heading = Math.max(Math.min(title.length, TITLE_CHARACTERS) + 1, note.length);
  return Math.ceil(Math.max(width, 0.9 * heading) * CHARACTER_WIDTH) + 18;
}

/** The cost column also holds a percentage. */
export function costWidthOf(column: Column): number {
  return Math.max(widthOf(column) + 60, 150);
}

export function FigureText({ figure }: { figure: Figure }) {
  return (
    <span class={figure.look} title={figure.hint}>
      {figure.text}
    </span>
  );
}

export function FigureCells({ measured }: { measured: Measured }) {
  return (
    <>
      {useReading().columns.map((column) => {
        const figure = column.figureOf(measured);
        const style = {
          "--share": figure.share ?? 0,
          "--colour": `var(--${column.key}, var(--edge))`,
        };
        return figure.share === undefined ? (
          <td key={column.key} class="number">
            <FigureText figure={figure} />
          </td>
        ) : (
          <td key={column.key} class="number gauge" style={style}>
            <FigureText figure={figure} />
          </td>
        );
      })}
    </>
  );
}

interface HeadingProps {
  column: Column;
  isWeight?: boolean;
  isSortable?: boolean;
}

/** The weight is what rows are sorted by while the address names nothing else. */
export function ColumnHeading({ column, isWeight, isSortable }: HeadingProps) {
  const { sort } = useReading();
  const isSorted = isSortable && (sort ? sort.key === column.key : isWeight);
  const isAscending = isSorted && sort?.isAscending;
  const next = isSorted && !isAscending ? `+${column.key}` : isWeight ? "" : `-${column.key}`;
  const text = (
    <span class="name">
      {column.title}
      {column.note && <small>{column.note}</small>}
    </span>
  );
  return (
    <th
      class={isWeight ? "cost-column" : "number"}
      style={{ width: isWeight ? costWidthOf(column) : widthOf(column) }}
      title={column.hint}
      aria-sort={isSorted ? (isAscending ? "ascending" : "descending") : undefined}
    >
      {isSortable ? (
        <button type="button" class="link sorter" onClick={() => navigate({ sort: next })}>
          {text}
          {isSorted && <Icon name="chevron" />}
        </button>
      ) : (
        text
      )}
    </th>
  );
}

/** Below this a table scrolls sideways, so that names keep their room. */
export function useLeastWidth(): number | undefined {
  const { columns, weightColumn } = useReading();
  const widths = columns.reduce((sum, column) => sum + widthOf(column), costWidthOf(weightColumn));
  return columns.length ? widths + 310 : undefined;
}
