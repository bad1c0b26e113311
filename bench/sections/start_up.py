"""The price of profiling a program that does nothing."""

from pathlib import Path

from ..estimates import medians_in_turns
from ..goals import Check, at_most
from ..rig import Rig
from ..tables import Findings

GOAL = at_most(0.25)


def measure(rig: Rig, findings: Findings) -> None:
    def sonde_ms(cache: Path | None = None) -> float:
        return 1000 * rig.time(rig.sonde, "collect", "hotspots", "-r", rig.fresh("result"), "--",
                               "true", cache=cache).seconds

    def perf_ms() -> float:
        return 1000 * rig.time("perf", "record", "--no-bpf-event", "-B", "-N",
                               "-o", rig.fresh("perf.data"), "true").seconds

    rounds = rig.runs(15, quick=2)
    table = findings.table("Profiling `true`, ms", "Sonde", "perf", "Sonde ÷ perf")
    usual, theirs, first = medians_in_turns(rounds, sonde_ms, perf_ms,
                                            lambda: sonde_ms(rig.fresh("cache")))
    for label, ours in ("To the printed summary", usual), ("The same, with an empty cache", first):
        table.add(label, ours, theirs, ours / theirs, check=Check(GOAL, ours / theirs))
