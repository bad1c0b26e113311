"""Other people's perf.data files, which a checkout may have beside it in ../shared/recordings."""

import csv
import os
from pathlib import Path

import pytest

from tests.support.machine import PROJECT
from tests.support.perf_data import imported

RECORDINGS = Path(os.environ.get("SONDE_RECORDINGS", PROJECT.parent / "shared/recordings"))

pytestmark = pytest.mark.skipif(
    not RECORDINGS.is_dir(), reason=f"there are no public recordings in {RECORDINGS}"
)


def expected_totals():
    totals = {}
    if RECORDINGS.is_dir():
        with (RECORDINGS / "expected.tsv").open() as table:
            for row in csv.DictReader(table, delimiter="\t"):
                figures = int(row["samples"]), int(row["period_sum"])
                totals.setdefault(row["file"], []).append(figures)
    return totals


TOTALS = expected_totals()


@pytest.mark.parametrize("name", TOTALS)
def test_totals_are_perfs(sonde, name):
    summary = imported(sonde, RECORDINGS / name).summary()
    found = [(event["samples"], event["count"]) for event in summary["events"]]
    assert sorted(found) == sorted(TOTALS[name])
    assert summary["state"] == "complete"


def test_a_child_keeps_what_its_parent_maps_over(sonde):
    modules = imported(sonde, RECORDINGS / "quipper/perf.data.remmap-3.2").samples_by("module")
    assert modules["libfoo.so"] > 100 and "libbar.so" not in modules


def test_an_apps_java_and_native_names_survive_finalizing(sonde):
    result = imported(sonde, RECORDINGS / "simpleperf/perf_display_bitmaps.data")
    stacks = result.stacks()
    names = {name for stack in stacks for name in stack}
    assert {"__start_thread", "android.os.Looper.loop", "try_to_wake_up"} <= names
    (result.path / "profile.db").unlink()
    sonde.run("finalize", "-r", result.path)
    assert result.stacks() == stacks
