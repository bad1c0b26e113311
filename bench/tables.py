"""What a section found, as text for a terminal and as Markdown for docs/performance.md."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from .goals import Check, number

Cell = str | float


@dataclass(frozen=True)
class Row:
    label: str
    cells: tuple[Cell, ...]
    check: Check | None


@dataclass
class Table:
    title: str
    headings: tuple[str, ...]
    rows: list[Row] = field(default_factory=list)

    def add(self, label: str, *cells: Cell, check: Check | None = None) -> None:
        if len(cells) != len(self.headings):
            raise ValueError(f"{len(cells)} cells under {self.headings}")
        self.rows.append(Row(label, cells, check))

    def grid(self) -> list[list[str]]:
        lines = [[self.title, *self.headings, "Goal", "Verdict"]]
        for row in self.rows:
            cells = [cell if isinstance(cell, str) else number(cell) for cell in row.cells]
            judgement = [str(row.check.goal), str(row.check)] if row.check else ["", ""]
            lines.append([row.label, *cells, *judgement])
        return lines if any(row.check for row in self.rows) else [line[:-2] for line in lines]

    def is_figure(self, column: int) -> bool:
        return 1 <= column <= len(self.headings)

    def as_text(self) -> str:
        grid = self.grid()
        widths = [max(map(len, column)) for column in zip(*grid)]
        return "\n".join(
            "  ".join(cell.rjust(width) if self.is_figure(column) else cell.ljust(width)
                      for column, (cell, width) in enumerate(zip(line, widths))).rstrip()
            for line in grid)

    def as_markdown(self) -> str:
        head, *body = self.grid()
        rule = "".join("--:|" if self.is_figure(column) else "---|" for column in range(len(head)))
        first, *rest = (f"| {' | '.join(line)} |" for line in [head, *body])
        return "\n".join([first, f"|{rule}", *rest])


class Unavailable(Exception):
    """Something that this machine lacks. The message says what, and how to get it."""


@dataclass
class Findings:
    """A section fills these in as it goes, so that a failure loses nothing measured before it."""

    title: str
    tables: list[Table] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)

    def table(self, title: str, *headings: str) -> Table:
        self.tables.append(Table(title, headings))
        return self.tables[-1]

    @contextlib.contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        try:
            yield
        except Unavailable as reason:
            self.skipped.append(f"{what}: {reason}")
        except Exception as error:
            self.failed.append(f"{what}: {type(error).__name__}: {error}")

    def checks(self) -> list[tuple[str, Check]]:
        return [(f"{table.title}: {row.label}", row.check)
                for table in self.tables for row in table.rows if row.check]

    def render(self, as_markdown: bool) -> str:
        parts = [f"### {self.title}" if as_markdown else f"== {self.title}"]
        parts += [table.as_markdown() if as_markdown else table.as_text()
                  for table in self.tables if table.rows]
        parts += [f"Skipped {what}" for what in self.skipped]
        parts += [f"FAILED {what}" for what in self.failed]
        return "\n\n".join(parts)
