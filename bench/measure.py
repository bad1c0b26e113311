"""One run of a workload under each profiler."""

import json
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .agreement import PERF_RECORD, Difference, largest_difference, output_of, under_perf

# The functions of glibc and its loader that lie at the bottom of a whole stack.
STACK_BOTTOM = re.compile(r"\b(_start|__libc_start_main\w*|start_thread|_*clone3?|_dl_start\w*)\b")


@dataclass(frozen=True)
class Measurement:
    wire_bytes_per_sample: float
    stored_bytes_per_sample: float
    seconds_to_summary: float
    whole_stacks_percent: float
    lost_samples: int


def run(*command: str | Path) -> None:
    finished = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if finished.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{finished.stderr}")


class ExitClock:
    """Times from the moment that a workload exits, which only its parent sees."""

    def __init__(self, directory: Path) -> None:
        self.stamp = directory / "exit-time"

    def wrap(self, command: list[str]) -> list[str]:
        script = '"$@" >/dev/null && echo "$EPOCHREALTIME" >"$0"'
        self.stamp.unlink(missing_ok=True)
        return ["bash", "-c", script, str(self.stamp), *command]

    def seconds_since_exit(self) -> float:
        return time.time() - float(self.stamp.read_text().replace(",", "."))


def report(sonde: Path, result: Path, *arguments: str) -> Any:
    return json.loads(output_of(sonde, "report", *arguments, "-r", result, "--format", "json"))


def measure_sonde(sonde: Path, command: list[str], result: Path) -> Measurement:
    clock = ExitClock(result.parent)
    run(sonde, "collect", "hotspots", "-r", result, "--", *clock.wrap(command))
    seconds = clock.seconds_since_exit()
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
    clock = ExitClock(recording.parent)
    options = ["-F", "999", "-z", "--call-graph", "dwarf,65528"]
    run(*PERF_RECORD, *options, "-o", recording, "--", *clock.wrap(command))
    run("perf", "report", "-i", recording, "--stdio", "--no-children", "--no-inline")
    seconds = clock.seconds_since_exit()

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
    run(sonde, "collect", "hotspots", "-r", result, "--", *under_perf(command, recording))
    table = report(sonde, result, "hotspots", "--group-by", "process,function", "--inline-mode=off")
    return largest_difference(recording, table["rows"])
