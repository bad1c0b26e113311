"""Prints Sonde's figures beside perf's, workload by workload. Exits with 1 if a goal is missed."""

import argparse
import os
import platform
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .agreement import output_of
from .catalog import DIFFERENCE_GOAL, WORKLOADS, Workload
from .measure import measure_difference, measure_perf, measure_sonde

LAYOUT = "{:<38}{:>9}{:>10}{:>12}  {}"


@dataclass(frozen=True)
class Figure:
    label: str
    sonde: float
    perf: float | None
    decimals: int = 1
    at_most: float | None = None
    at_least: float | None = None

    @property
    def is_missed(self) -> bool:
        return (self.at_most is not None and self.sonde > self.at_most) or (
            self.at_least is not None and self.sonde < self.at_least
        )

    def goal(self) -> str:
        verdict = "MISSED" if self.is_missed else "met"
        if self.at_most is not None:
            return f"at most {self.at_most}: {verdict}"
        if self.at_least is not None:
            return f"at least {self.at_least}: {verdict}"
        return ""

    def both(self) -> str:
        values = (self.sonde, self.perf)
        return " / ".join(f"{value:,.{self.decimals}f}" for value in values if value is not None)

    def __str__(self) -> str:
        return LAYOUT.format(
            f"  {self.label}",
            f"{self.sonde:.{self.decimals}f}",
            "" if self.perf is None else f"{self.perf:.{self.decimals}f}",
            f"{self.sonde / self.perf:.3f}" if self.perf else "",
            self.goal(),
        ).rstrip()


def measure(sonde: Path, workload: Workload, directory: Path) -> list[Figure]:
    command = workload.prepare(directory)
    # An empty cache, so that the first run meets each binary for the first time.
    os.environ["XDG_CACHE_HOME"] = str(directory / "cache")
    first = measure_sonde(sonde, command, directory / "first")
    ours = measure_sonde(sonde, command, directory / "second")
    theirs = measure_perf(command, directory / "perf.data")
    difference = measure_difference(sonde, command, directory / "both")
    sizes = workload.size_goal
    return [
        Figure("bytes a sample, on the wire", ours.wire_bytes_per_sample,
               theirs.wire_bytes_per_sample, at_most=sizes.wire if sizes else None),
        Figure("bytes a sample, in the capture", ours.stored_bytes_per_sample,
               theirs.stored_bytes_per_sample, at_most=sizes.capture if sizes else None),
        Figure("exit to summary, empty cache, s", first.seconds_to_summary,
               theirs.seconds_to_summary, decimals=3),
        Figure("exit to summary, s", ours.seconds_to_summary,
               theirs.seconds_to_summary, decimals=3),
        Figure("whole stacks, %", ours.whole_stacks_percent, theirs.whole_stacks_percent,
               decimals=2, at_least=workload.whole_stacks_goal),
        Figure("lost samples", ours.lost_samples, theirs.lost_samples, decimals=0, at_most=0),
        Figure("largest difference from perf, points", difference.points, None,
               decimals=2, at_most=DIFFERENCE_GOAL),
    ]


def as_markdown(figures: dict[str, list[Figure]]) -> str:
    """The table of docs/performance.md."""
    lines = [f"| Sonde / perf | {' | '.join(figures)} |", "|---|" + "--:|" * len(figures)]
    for row in zip(*figures.values()):
        label = row[0].label.capitalize()
        lines.append(f"| {label} | {' | '.join(figure.both() for figure in row)} |")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--sonde", type=Path, default=Path("build/sonde"))
    parser.add_argument("--workload", action="append", help="repeatable; by default all",
                        choices=[workload.name for workload in WORKLOADS])
    parser.add_argument("--markdown", action="store_true", help="end with the docs' table")
    arguments = parser.parse_args()
    sonde = arguments.sonde.resolve()

    print(f"{output_of(sonde, 'version').splitlines()[0]}; {output_of('perf', 'version').strip()}; "
          f"Linux {platform.release()}, {os.cpu_count()} {platform.machine()} CPUs")
    missed = []
    figures = {}
    for workload in WORKLOADS:
        if arguments.workload and workload.name not in arguments.workload:
            continue
        print()
        print(LAYOUT.format(workload.name, "Sonde", "perf", "Sonde/perf", "goal"), flush=True)
        with tempfile.TemporaryDirectory(prefix="sonde-bench-") as directory:
            figures[workload.name] = measure(sonde, workload, Path(directory))
        for figure in figures[workload.name]:
            print(figure)
            if figure.is_missed:
                missed.append(f"{workload.name}: {figure.label}")
    print("\nMissed:\n  " + "\n  ".join(missed) if missed else "\nEvery goal is met.")
    if arguments.markdown:
        print(f"\n{as_markdown(figures)}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
