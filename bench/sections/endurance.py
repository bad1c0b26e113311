"""The collector on a busy machine, and in a longer run."""

import contextlib
import subprocess
from collections.abc import Iterator

from ..catalog import cpu_count, parallel_build, server
from ..goals import Check, at_most
from ..profilers import (PERF_COMPRESSED_STACKS, PERF_LARGE_RINGS, perf_contents, run_perf,
                         run_sonde, warm_up)
from ..rig import MB, Rig
from ..tables import Findings
from .collecting import BUILD_UNITS, NO_LOSS

# No growth at all, but for what two equal runs differ by.
GROWTH_GOAL = at_most(1.1)


@contextlib.contextmanager
def busy_loops(count: int) -> Iterator[None]:
    with contextlib.ExitStack() as loops:
        for _ in range(count):
            loop = loops.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            loops.callback(loop.kill)
        yield


def measure_losses(rig: Rig, findings: Findings) -> None:
    command = server("server", rig.size(1500, 100)).prepare(rig.scratch)
    table = findings.table("Lost samples, 105 threads", "CPUs it used", "Samples", "Sonde lost",
                           "perf lost")
    for label, loops in ("Alone", 0), ("Beside a busy loop for each CPU", cpu_count()):
        with busy_loops(loops):
            ours = run_sonde(rig, command)
            theirs = run_perf(rig, command, *PERF_COMPRESSED_STACKS, *PERF_LARGE_RINGS)
        summary = rig.report(ours.recording, "summary")
        table.add(label, ours.workload.tree_cpu / ours.workload.seconds, summary["samples"],
                  summary["lost_samples"], perf_contents(rig, theirs.recording).lost_samples,
                  check=Check(NO_LOSS, summary["lost_samples"]))


def measure_growth(rig: Rig, findings: Findings) -> None:
    table = findings.table("Collector memory, MB", "Short run", "Ten times as long", "Ratio")
    requests, units = rig.size(500, 30), rig.size(BUILD_UNITS, 3)
    for pair in ([server("server", requests * times) for times in (1, 10)],
                 [parallel_build(units * times) for times in (1, 10)]):
        short, long = (run_sonde(rig, workload.prepare(rig.scratch)).collector_bytes / MB
                       for workload in pair)
        table.add(pair[0].name, short, long, long / short, check=Check(GROWTH_GOAL, long / short))


def measure(rig: Rig, findings: Findings) -> None:
    warm_up(rig, parallel_build(10).prepare(rig.scratch))
    with findings.attempt("lost samples"):
        measure_losses(rig, findings)
    measure_growth(rig, findings)
