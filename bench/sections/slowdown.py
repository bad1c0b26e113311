"""How much longer a program takes under Sonde, and under a perf that takes no stacks."""

from statistics import median

from ..catalog import SHORT_WORKLOADS, Workload
from ..estimates import in_turns, paired_percent
from ..goals import Check, at_most
from ..profilers import run_perf, run_sonde, warm_up
from ..rig import Rig, say
from ..tables import Findings, Table

GOAL = at_most(1, by="points")


def measure_workload(rig: Rig, workload: Workload, rounds: int, table: Table) -> None:
    command = workload.prepare(rig.scratch)
    warm_up(rig, command)
    # The bare run is in the middle, next to both of the runs that it is compared with.
    ours, bare, theirs = in_turns(rounds, lambda: run_sonde(rig, command).workload.seconds,
                                  lambda: rig.time(*command).seconds,
                                  lambda: run_perf(rig, command).workload.seconds)
    excess = paired_percent(ours, theirs, bare)
    table.add(workload.name, median(bare), str(paired_percent(ours, bare, bare)),
              str(paired_percent(theirs, bare, bare)), str(excess),
              check=Check(GOAL, excess.median, excess.interval))


def measure(rig: Rig, findings: Findings) -> None:
    rounds = rig.runs(20, quick=2)
    table = findings.table(f"Slowdown in {rounds} rounds", "Alone, s", "Sonde, %",
                           "perf without stacks, %", "Difference, points")
    for workload in SHORT_WORKLOADS:
        if rig.wants(workload.name):
            say(workload.name)
            with findings.attempt(workload.name):
                measure_workload(rig, workload, rounds, table)
