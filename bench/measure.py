"""One run of a workload under each profiler."""

import contextlib
import json
import os
import re
import select
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .agreement import PERF_RECORD, Difference, largest_difference, output_of, under_perf

# The functions of glibc and its loader that lie at the bottom of a whole stack.
STACK_BOTTOM = re.compile(r"\b(_start|__libc_start_\w+|start_thread|_*clone3?|_dl_start\w*)\b")


@dataclass(frozen=True)
class Measurement:
    wire_bytes_per_sample: float
    stored_bytes_per_sample: float
    seconds_to_summary: float
    whole_stacks_percent: float
    lost_samples: int


def find_process(root_pid: int, command: list[str]) -> int | None:
    """The pid of the command, if it now runs among the root's descendants."""
    pids = [root_pid]
    for pid in pids:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1] == command:
                return pid
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                pids.extend(map(int, children.read_text().split()))
    return None


def profile(profiler: list[str | Path], command: list[str]) -> float:
    """Runs the command under the profiler, and returns the moment at which the command exited.

    It watches from outside because a wrapper's exec makes perf lose the bottom of each stack.
    """
    with subprocess.Popen(
        [*profiler, "--", *command], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as process:
        while not (pid := find_process(process.pid, command)):
            if process.poll() is not None:
                raise SystemExit(f"{profiler[0]} did not run {command[0]}")
            time.sleep(0.01)
        with open(os.pidfd_open(pid), "rb", buffering=0) as workload:
            select.select([workload], [], [])
        exit_time = time.monotonic()
    if process.returncode != 0:
        raise SystemExit(f"{profiler[0]} failed")
    return exit_time


def report(sonde: Path, result: Path, *arguments: str) -> Any:
    return json.loads(output_of(sonde, "report", *arguments, "-r", result, "--format", "json"))


def measure_sonde(sonde: Path, command: list[str], result: Path) -> Measurement:
    exit_time = profile([sonde, "collect", "hotspots", "-q", "-r", result], command)
    seconds = time.monotonic() - exit_time
    summary = report(sonde, result, "summary")
    samples = summary["samples"]
    return Measurement(
        wire_bytes_per_sample=summary["received_bytes"] / samples,
        stored_bytes_per_sample=(result / "capture.sondecap").stat().st_size / samples,
        seconds_to_summary=seconds,
        whole_stacks_percent=100 * summary["complete_stacks"] / samples,
        lost_samples=summary["lost_samples"],
    )


def measure_perf(command: list[str], recording: Path) -> Measurement:
    options = ["-F", "999", "-z", "--call-graph", "dwarf,65528"]
    exit_time = profile([*PERF_RECORD, *options, "-o", recording], command)
    output_of("perf", "report", "-i", recording, "--stdio", "--no-children", "--no-inline")
    seconds = time.monotonic() - exit_time

    script = output_of("perf", "script", "-i", recording, "-F", "tid,ip,sym", "--no-inline",
                       "--no-demangle", "--max-stack", "4096", "--show-lost-events")
    stacks = script.strip().split("\n\n")
    whole = sum(1 for stack in stacks if STACK_BOTTOM.search(stack))
    # The compressed recording is also what would have to cross a link.
    bytes_per_sample = recording.stat().st_size / len(stacks)
    return Measurement(
        wire_bytes_per_sample=bytes_per_sample,
        stored_bytes_per_sample=bytes_per_sample,
        seconds_to_summary=seconds,
        whole_stacks_percent=100 * whole / len(stacks),
        lost_samples=sum(map(int, re.findall(r"PERF_RECORD_LOST lost (\d+)", script))),
    )


def measure_difference(sonde: Path, command: list[str], result: Path) -> Difference:
    recording = result.with_suffix(".data")
    output_of(sonde, "collect", "hotspots", "-r", result, "--", *under_perf(command, recording))
    table = report(sonde, result, "hotspots", "--group-by", "process,function", "--inline-mode=off")
    return largest_difference(recording, table["rows"])
