"""The page in a browser, on a large result."""

import shutil

from .. import gui
from ..goals import Check, at_most
from ..rig import Rig
from ..tables import Findings, Unavailable


def measure(rig: Rig, findings: Findings) -> None:
    if not shutil.which("chromium"):
        raise Unavailable("chromium is not on PATH")
    samples = rig.size(10_000_000, 20_000)
    table = findings.table(f"{samples:,} samples", "ms")
    for name, time in gui.measure(rig.sonde, str(rig.scratch), samples, []).items():
        limit = gui.FIRST_VIEW_GOAL_MS if name == "first view" else gui.CHANGE_GOAL_MS
        table.add(name.capitalize(), time, check=Check(at_most(limit, " ms"), time))
