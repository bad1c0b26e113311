"""From a recording to its first report; and the two inner loops, unwinding and resolving."""

import json
import os
import random
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ..catalog import COMPILERS, SHORT_COMPILER, Workload
from ..estimates import medians_in_turns
from ..goals import Check, at_least, at_most, number
from ..profilers import PERF_LARGE_RINGS, PERF_STACKS, perf_contents, run_perf, run_sonde
from ..rig import CommandFailed, Rig, downloaded, say
from ..tables import Findings, Table

GOALS = {"perf report": at_least(8, "×"), "samply import": at_least(2, "×")}
UNWINDING_GOAL = at_most(30, " ns")
RESOLVING_GOAL = at_most(0.25, " s")
# What a collection pulls from its target: the kernel's symbols and the vDSO. They are part of the
# recording, and all else in a cache is derived.
PULLED_FILES = ("files", "by-id")


@dataclass
class Unfinalized:
    """A result as it was collected, to be finalized any number of times."""

    rig: Rig
    result: Path
    cache: Path

    def copy(self) -> tuple[Path, Path]:
        """The result and the cache, without anything that was worked out while collecting."""
        result, cache = self.rig.fresh("result"), self.rig.fresh("cache")
        (result / "modules").mkdir(parents=True)
        for name in "result.sonde", "capture.sondecap":
            shutil.copy(self.result / name, result)
        for name in PULLED_FILES:
            if (self.cache / "sonde" / name).exists():
                shutil.copytree(self.cache / "sonde" / name, cache / "sonde" / name, symlinks=True)
        return result, cache

    def time_first_report(self) -> float:
        result, cache = self.copy()
        cost = self.rig.time(self.rig.sonde, "report", "hotspots", "-r", result, cache=cache)
        return cost.seconds


def compare(rig: Rig, findings: Findings, workload: Workload, reports: Table,
            unwinding: Table) -> None:
    command, cache = workload.prepare(rig.scratch), rig.fresh("cache")
    ours = Unfinalized(rig, run_sonde(rig, command, cache).recording, cache)
    # Not compressed: samply reads no samples from such a file.
    recording = run_perf(rig, command, *PERF_STACKS, *PERF_LARGE_RINGS).recording
    with recording.open("rb") as file:
        os.fsync(file.fileno())  # Or it is written back while something is timed.
    their_samples = perf_contents(rig, recording).samples
    finalized, cache = ours.copy()
    our_samples = rig.report(finalized, "summary", cache=cache)["samples"]

    peers = {"perf report": lambda: rig.time("perf", "report", "-i", recording, "--stdio",
                                             "--no-children", "--no-inline").seconds}
    with findings.attempt(f"samply on {workload.name}"):
        samply = downloaded("samply", "scripts/fetch-conda-packages bench gets it with micromamba")
        profile = rig.fresh("profile.json")
        convert = (samply, "import", "--save-only", "-o", profile, recording)
        rig.output(*convert)
        if not any(thread["samples"]["length"]
                   for thread in json.loads(profile.read_text())["threads"]):
            raise CommandFailed("it read no samples")
        peers["samply import"] = lambda: rig.time(*convert).seconds
    seconds, *others = medians_in_turns(rig.runs(3), ours.time_first_report, *peers.values())
    recording.unlink()
    for peer, theirs in zip(peers, others):
        speed = theirs / seconds
        reports.add(f"{workload.name}, against `{peer}`", our_samples, seconds, their_samples,
                    theirs, f"{number(speed)}×", check=Check(GOALS[peer], speed))

    timings = [json.loads(rig.output(rig.tool("time_unwinding"), finalized, cache=cache))
               for _ in range(rig.runs(3))]
    pace = median(timing["nanoseconds"] / timing["frames"] for timing in timings)
    unwinding.add(workload.name, timings[0]["frames"], pace, check=Check(UNWINDING_GOAL, pace))


def measure_resolving(rig: Rig, table: Table) -> None:
    package = downloaded("python-dbg", "scripts/fetch-debug-python unpacks it on Debian and Ubuntu")
    binary = next(package.glob("usr/bin/python3.*d"))
    code = re.search(r" \.text +PROGBITS +(\w+) \w+ (\w+)", rig.output("readelf", "-SW", binary))
    assert code
    start, size = int(code[1], 16), int(code[2], 16)
    addresses = sorted(random.Random(1).sample(range(start, start + size), rig.size(20_000, 200)))
    questions, answers = rig.fresh("addresses"), rig.fresh("frames")
    questions.write_text("".join(f"{address:x}\n" for address in addresses))

    def time_once() -> float:
        with questions.open("rb") as stdin, answers.open("wb") as stdout:
            return rig.time(rig.tool("resolve"), binary, cache=rig.fresh("cache"), stdin=stdin,
                            stdout=stdout).seconds

    seconds = median(time_once() for _ in range(rig.runs(5)))
    with_line = len(re.findall(r":[1-9]\d*\n\n", answers.read_text()))
    table.add(f"{binary.name}, {binary.stat().st_size / 1e6:.0f} MB", len(addresses), with_line,
              seconds, check=Check(RESOLVING_GOAL, seconds))


def measure(rig: Rig, findings: Findings) -> None:
    reports = findings.table("Capture to first report", "Sonde's samples", "Sonde, s",
                             "Peer's samples", "Peer, s", "Peer ÷ Sonde")
    unwinding = findings.table("Unwinding", "Frames", "ns a frame")
    for workload in rig.size(COMPILERS, [SHORT_COMPILER]):
        if rig.wants(workload.name):
            say(workload.name)
            with findings.attempt(workload.name):
                compare(rig, findings, workload, reports, unwinding)
    with findings.attempt("resolving"):
        measure_resolving(rig, findings.table("Resolving", "Addresses", "With a line", "Seconds"))
