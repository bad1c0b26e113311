"""The goals that hold on real programs whatever the machine's speed. `make bench` has the rest."""

import pytest

from bench.agreement import largest_difference, under_perf
from bench.catalog import WORKLOADS

pytestmark = pytest.mark.workload
each_workload = pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)


@each_workload
def test_stacks_are_whole_and_samples_small(sonde, scratch, workload):
    result = sonde.collect(*workload.prepare(scratch))
    summary = result.summary()
    assert summary["exit_status"] == 0
    assert summary["samples"] > 100
    assert result.whole_stack_share() >= workload.whole_stacks_goal
    if workload.size_goal:
        capture_bytes = (result.path / "capture.sondecap").stat().st_size
        assert summary["received_bytes"] / summary["samples"] <= workload.size_goal.wire
        assert capture_bytes / summary["samples"] <= workload.size_goal.capture


@pytest.mark.parametrize("name", ["sqlite", "templates"])
def test_the_hottest_functions_agree_with_perf(sonde, scratch, name):
    [workload] = [workload for workload in WORKLOADS if workload.name == name]
    recording = scratch / "perf.data"
    result = sonde.collect(*under_perf(workload.prepare(scratch), recording))
    rows = result.rows("hotspots", "--group-by", "process,function", "--inline-mode", "off")
    difference = largest_difference(recording, rows)
    assert difference.points <= 3, difference.function
