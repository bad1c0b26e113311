"""How often --fail-on-regression 10 catches a slower program, and fails an unchanged one."""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

RUNS_A_SIDE = 3
REGRESSION_STATUS = 3


@dataclass(frozen=True)
class Change:
    name: str
    work: tuple[int, int, int]
    function: str | None = None


BASELINE = Change("baseline", (100, 100, 100))
CHANGES = [
    Change("unchanged", (100, 100, 100)),
    Change("all-20%-slower", (120, 120, 120), "sort_items"),
    Change("20%-slower-through-a-small-function", (100, 220, 100), "hash_items"),
    Change("large-function-20%-slower", (120, 100, 100), "sort_items"),
    Change("small-function-20%-slower", (100, 120, 100), "hash_items"),
]


def judge(sonde: Path, change: Change, baselines: list[Path], candidates: list[Path]) -> bool:
    """Whether the gate did right: passed the unchanged, or failed and named the function."""
    sides = [f"--baseline={path}" for path in baselines]
    sides += [f"--candidate={path}" for path in candidates]
    outcome = subprocess.run(
        [str(sonde), "report", "hotspots", "--format=json", "--fail-on-regression=10", *sides],
        capture_output=True,
    )
    if outcome.returncode != REGRESSION_STATUS:
        outcome.check_returncode()
        return change.function is None
    gate = json.loads(outcome.stdout)["gate"]
    return change.function in [row["function"] for row in gate["regressed"] + gate["contributors"]]


def run_trial(sonde: Path, program: Path, changes: list[Change]) -> dict[Change, list[Path]]:
    """The sides take turns, so that a slow spell of the machine falls on both."""
    directory = Path(tempfile.mkdtemp(dir=program.parent))
    results: dict[Change, list[Path]] = {change: [] for change in [BASELINE, *changes]}
    for run in range(RUNS_A_SIDE):
        for change, paths in results.items():
            paths.append(directory / f"{change.name}-{run}")
            command = [str(sonde), "collect", "hotspots", "-r", str(paths[-1]), "--", str(program)]
            subprocess.run([*command, *map(str, change.work)], check=True, capture_output=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sonde", type=Path, default=Path("build/sonde"))
    parser.add_argument("--trials", type=int, default=20, help="every other has the slower runs")
    options = parser.parse_args()
    tried: Counter[tuple[str, int]] = Counter()
    right: Counter[tuple[str, int]] = Counter()
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory) / "three_steps"
        source = Path(__file__).parent / "workloads/three_steps.c"
        subprocess.run(["gcc", "-O2", "-g", source, "-o", program], check=True)
        for trial in range(options.trials):
            results = run_trial(options.sonde, program, CHANGES[:1] if trial % 2 else CHANGES)
            baselines = results.pop(BASELINE)
            for change, candidates in results.items():
                singles = [([old], [new]) for old, new in zip(baselines, candidates)]
                for olds, news in [*singles, (baselines, candidates)]:
                    tried[change.name, len(olds)] += 1
                    right[change.name, len(olds)] += judge(options.sonde, change, olds, news)
    for (name, runs), count in tried.items():
        print(f"{name}, {runs} a side: right in {right[name, runs]} of {count}")


if __name__ == "__main__":
    main()
