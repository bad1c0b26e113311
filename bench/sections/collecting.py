"""What it costs to collect each workload, and whether the answer is right."""

import shutil
from dataclasses import dataclass
from statistics import geometric_mean, median

from ..agreement import largest_difference, under_perf
from ..catalog import DIFFERENCE_GOAL, SHORT_WORKLOADS, WORKLOADS, Workload, parallel_build
from ..estimates import in_turns, medians_in_turns
from ..goals import Check, at_least, at_most, number
from ..profilers import (PERF_COMPRESSED_STACKS, Contents, Run, perf_contents,
                         perf_whole_stacks_percent, run_perf, run_sonde, warm_up)
from ..rig import MB, Rig, say
from ..tables import Findings

BUILD_UNITS = 400
SMALLER_GOAL, MEAN_SMALLER_GOAL = at_least(10, "×"), at_least(25, "×")
CPU_GOAL = at_most(0.25)
MEMORY_GOAL = at_most(4, " MB")
NO_LOSS = at_most(0, by="samples")


@dataclass(frozen=True)
class Side:
    """One profiler's runs of a workload."""

    runs: list[Run]
    contents: list[Contents]

    def stored_bytes_a_sample(self) -> float:
        return median(held.stored_bytes / held.samples for held in self.contents)

    def collector_ms(self) -> float:
        return 1000 * median(run.collector_cpu for run in self.runs)

    def collector_mb(self) -> float:
        return median(run.collector_bytes for run in self.runs) / MB

    def lost_samples(self) -> int:
        return sum(held.lost_samples for held in self.contents)


class Comparison:
    def __init__(self, rig: Rig, findings: Findings) -> None:
        self.rig = rig
        self.size_ratios: list[float] = []
        self.stored = findings.table("Capture, bytes a sample", "Sonde", "perf", "perf ÷ Sonde")
        self.wire = findings.table("On the wire, bytes a sample", "Sonde", "perf", "perf ÷ Sonde")
        self.cpu = findings.table("Collector CPU, ms", "Sonde", "Its host", "perf", "Sonde ÷ perf",
                                  "Start-up apart")
        self.memory = findings.table("Collector memory, MB", "Sonde", "Its rings", "perf",
                                     "Its rings")
        self.lost = findings.table("Lost samples, all runs", "Sonde", "perf")
        self.whole = findings.table("Whole stacks, %", "Sonde", "perf")
        self.agreement = findings.table("Largest difference from perf", "Points")
        self.our_start_ms, self.their_start_ms = medians_in_turns(
            rig.runs(5), lambda: 1000 * run_sonde(rig, ["true"]).collector_cpu,
            lambda: 1000 * run_perf(rig, ["true"], *PERF_COMPRESSED_STACKS).collector_cpu)
        self.cpu.add("Start-up alone", self.our_start_ms, "", self.their_start_ms,
                     self.our_start_ms / self.their_start_ms, "")

    def measure(self, workload: Workload, command: list[str]) -> None:
        rig, name = self.rig, workload.name
        our_runs, their_runs = in_turns(rig.runs(3), lambda: run_sonde(rig, command),
                                        lambda: run_perf(rig, command, *PERF_COMPRESSED_STACKS))
        summaries = [rig.report(run.recording, "summary") for run in our_runs]
        ours = Side(our_runs, [Contents(summary["samples"], summary["lost_samples"],
                                        summary["capture_bytes"]) for summary in summaries])
        theirs = Side(their_runs, [perf_contents(rig, run.recording) for run in their_runs])
        wire = median(summary["received_bytes"] / summary["samples"] for summary in summaries)
        self.add_sizes(workload, ours.stored_bytes_a_sample(), wire, theirs.stored_bytes_a_sample())
        self.add_costs(name, ours, theirs)

        whole = median(100 * summary["complete_stacks"] / summary["samples"]
                       for summary in summaries)
        self.whole.add(name, f"{whole:.2f}",
                       f"{perf_whole_stacks_percent(rig, their_runs[0].recording):.2f}",
                       check=Check(at_least(workload.whole_stacks_goal, by="points"), whole))
        for our_run, their_run in zip(our_runs, their_runs):
            shutil.rmtree(our_run.recording)
            their_run.recording.unlink()

    def add_sizes(self, workload: Workload, stored: float, wire: float, perf: float) -> None:
        self.size_ratios.append(perf / stored)
        self.stored.add(workload.name, stored, perf, f"{number(perf / stored)}×",
                        check=Check(SMALLER_GOAL, perf / stored))
        goal = workload.size_goal
        self.wire.add(workload.name, wire, perf, f"{number(perf / wire)}×",
                      check=Check(at_most(goal.wire, " bytes"), wire) if goal else None)

    def add_costs(self, name: str, ours: Side, theirs: Side) -> None:
        share = ours.collector_ms() / theirs.collector_ms()
        our_rest = ours.collector_ms() - self.our_start_ms
        their_rest = theirs.collector_ms() - self.their_start_ms
        self.cpu.add(name, ours.collector_ms(), 1000 * median(run.host_cpu for run in ours.runs),
                     theirs.collector_ms(), share,
                     our_rest / their_rest if min(our_rest, their_rest) > 0 else "",
                     check=Check(CPU_GOAL, share))
        has_105_threads = name.startswith("server")
        self.memory.add(name, ours.collector_mb(), ours.runs[0].ring_bytes / MB,
                        theirs.collector_mb(), theirs.runs[0].ring_bytes / MB,
                        check=Check(MEMORY_GOAL, ours.collector_mb()) if has_105_threads else None)
        self.lost.add(name, ours.lost_samples(), theirs.lost_samples(),
                      check=Check(NO_LOSS, ours.lost_samples()))

    def measure_agreement(self, name: str, command: list[str]) -> None:
        rig = self.rig
        result, recording = rig.fresh("result"), rig.fresh("perf.data")
        rig.output(rig.sonde, "collect", "hotspots", "-r", result, "--",
                   *under_perf(command, recording))
        table = rig.report(result, "hotspots", "--group-by=process,function", "--inline-mode=off")
        points = largest_difference(recording, table["rows"]).points
        self.agreement.add(name, f"{points:.2f}",
                           check=Check(at_most(DIFFERENCE_GOAL, by="points"), points))

    def add_mean(self, workload_count: int) -> None:
        """The goal is for all workloads, so the mean of some gets no verdict."""
        if self.size_ratios:
            mean, count = geometric_mean(self.size_ratios), len(self.size_ratios)
            check = Check(MEAN_SMALLER_GOAL, mean) if count == workload_count else None
            self.stored.add(f"Geometric mean of {count}", "", "", f"{number(mean)}×", check=check)


def measure(rig: Rig, findings: Findings) -> None:
    workloads = [*rig.size(WORKLOADS, SHORT_WORKLOADS), parallel_build(rig.size(BUILD_UNITS, 10))]
    warm_up(rig, parallel_build(10).prepare(rig.scratch))
    comparison = Comparison(rig, findings)
    for workload in workloads:
        if rig.wants(workload.name):
            say(workload.name)
            with findings.attempt(workload.name):
                command = workload.prepare(rig.scratch)
                comparison.measure(workload, command)
                comparison.measure_agreement(workload.name, command)
    comparison.add_mean(len(workloads))
