"""One run of a workload under Sonde or perf, and what its recording holds."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .agreement import PERF_RECORD
from .memory import descendants, measure_memory
from .rig import Command, CommandFailed, Cost, Rig, read_line

AT_999_HZ = ("--knob", "sampling-interval=1.001")
PERF_STACKS = ("--call-graph", "dwarf,65528")
PERF_COMPRESSED_STACKS = ("-z", *PERF_STACKS)
# As large as Sonde's. Others than root may not lock that much.
PERF_LARGE_RINGS = ("-m", "8M") if os.geteuid() == 0 else ()
# The functions of glibc and its loader that lie at the bottom of a whole stack.
STACK_BOTTOM = re.compile(r"\b(_start|__libc_start_\w+|start_thread|_*clone3?|_dl_start\w*)\b")


@dataclass(frozen=True)
class Run:
    """The collector is what would run on a target: sonde-collector with its keeper, or perf."""

    recording: Path
    workload: Cost
    collector_cpu: float
    host_cpu: float
    collector_bytes: int
    ring_bytes: int


def watch(rig: Rig, profiler: Command, command: Command, recording: Path, has_host: bool,
          cache: Path | None = None) -> Run:
    """One stopwatch runs the profiler, and the profiler runs another, which runs the command."""
    outer, inner = rig.fresh("cost"), rig.fresh("cost")
    line = [rig.stopwatch, outer, *profiler, "--", rig.stopwatch, "--linger", inner, *command]
    with rig.started(line, cache, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        if inner_pid := read_line(process.stdout):
            pids = [pid for pid in descendants(process.pid) if pid != int(inner_pid)]
            memory = measure_memory(pids[1:] if has_host else pids)
    if not inner_pid:
        raise CommandFailed(f"{profiler[0]} did not run {command[0]}")
    whole, workload = Cost.read(outer), Cost.read(inner)
    return Run(recording, workload, *split_cpu(whole, workload, has_host), *memory)


def split_cpu(whole: Cost, workload: Cost, has_host: bool) -> tuple[float, float]:
    """The collector's CPU time and the host's. What is nobody else's is the collector's."""
    host = whole.own_cpu if has_host else 0
    collector = whole.tree_cpu - host - workload.tree_cpu - workload.stopwatch_cpu
    if collector <= 0:
        raise CommandFailed("a process was not waited for, and its CPU time is lost")
    return collector, host


def run_sonde(rig: Rig, command: Command, cache: Path | None = None) -> Run:
    result = rig.fresh("result")
    collect: Command = [rig.sonde, "collect", "hotspots", "-q", "--finalization-mode=deferred",
                        "--return-app-exitcode", *AT_999_HZ, "-r", result]
    return watch(rig, collect, command, result, has_host=True, cache=cache)


def run_perf(rig: Rig, command: Command, *options: str) -> Run:
    recording = rig.fresh("perf.data")
    record: Command = [*PERF_RECORD, "-F", "999", *options, "-o", recording]
    return watch(rig, record, command, recording, has_host=False)


def warm_up(rig: Rig, command: Command) -> None:
    """Brings the command's files into the page cache, and the kernel's symbols into Sonde's."""
    run_sonde(rig, command)


@dataclass(frozen=True)
class Contents:
    samples: int
    lost_samples: int
    stored_bytes: int


def perf_contents(rig: Rig, recording: Path) -> Contents:
    script = rig.output("perf", "script", "-i", recording, "-F", "tid", "--show-lost-events")
    return Contents(len(re.findall(r"^ *\d+ *$", script, re.MULTILINE)),
                    sum(map(int, re.findall(r"PERF_RECORD_LOST lost (\d+)", script))),
                    recording.stat().st_size)


def perf_whole_stacks_percent(rig: Rig, recording: Path) -> float:
    script = rig.output("perf", "script", "-i", recording, "-F", "tid,ip,sym", "--no-inline",
                        "--no-demangle", "--max-stack", "4096")
    stacks = script.strip().split("\n\n")
    return 100 * sum(1 for stack in stacks if STACK_BOTTOM.search(stack)) / len(stacks)
