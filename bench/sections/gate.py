"""How often --fail-on-regression 10 catches a slower program, and fails an unchanged one."""

import json
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..catalog import SOURCES
from ..rig import Rig
from ..tables import Findings

RUNS_A_SIDE = 3
REGRESSION_STATUS = 3


@dataclass(frozen=True)
class Change:
    name: str
    work: tuple[int, int, int]
    function: str | None = None


BASELINE = Change("baseline", (100, 100, 100))
CHANGES = [
    Change("None: passed", (100, 100, 100)),
    Change("Every function 20% slower: caught", (120, 120, 120), "sort_items"),
    Change("The program 20% slower, through one small function", (100, 220, 100), "hash_items"),
    Change("The large function 20% slower", (120, 100, 100), "sort_items"),
    Change("A small function 20% slower", (100, 120, 100), "hash_items"),
]


def judge(rig: Rig, change: Change, baselines: list[Path], candidates: list[Path]) -> bool:
    """Whether the gate did right: passed the unchanged, or failed and named the function."""
    sides = [f"--baseline={path}" for path in baselines]
    sides += [f"--candidate={path}" for path in candidates]
    outcome = subprocess.run(
        [str(rig.sonde), "report", "hotspots", "--format=json", "--fail-on-regression=10", *sides],
        capture_output=True, cwd=rig.scratch, env=rig.environment(None),
    )
    if outcome.returncode != REGRESSION_STATUS:
        outcome.check_returncode()
        return change.function is None
    gate = json.loads(outcome.stdout)["gate"]
    return change.function in [row["function"] for row in gate["regressed"] + gate["contributors"]]


def run_trial(rig: Rig, program: Path, changes: list[Change]) -> dict[Change, list[Path]]:
    """The sides take turns, so that a slow spell of the machine falls on both."""
    results: dict[Change, list[Path]] = {change: [] for change in [BASELINE, *changes]}
    for _ in range(RUNS_A_SIDE):
        for change, paths in results.items():
            paths.append(rig.fresh("result"))
            work = [str(percent // rig.size(1, 10)) for percent in change.work]
            rig.output(rig.sonde, "collect", "hotspots", "-r", paths[-1], "--", program, *work)
    return results


def measure(rig: Rig, findings: Findings) -> None:
    """Every other trial has only the unchanged program."""
    tried: Counter[tuple[Change, int]] = Counter()
    right: Counter[tuple[Change, int]] = Counter()
    program = rig.scratch / "three_steps"
    rig.output("gcc", "-O2", "-g", SOURCES / "three_steps.c", "-o", program)
    for trial in range(rig.runs(2)):
        results = run_trial(rig, program, CHANGES[:1] if trial % 2 else CHANGES)
        baselines = results.pop(BASELINE)
        for change, candidates in results.items():
            singles = [([old], [new]) for old, new in zip(baselines, candidates)]
            for olds, news in [*singles, (baselines, candidates)]:
                tried[change, len(olds)] += 1
                right[change, len(olds)] += judge(rig, change, olds, news)
    table = findings.table("Change", "One run a side", "Three")
    for change in CHANGES:
        table.add(change.name, *(f"{right[change, runs]} of {tried[change, runs]}"
                                 for runs in (1, RUNS_A_SIDE)))
