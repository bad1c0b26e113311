"""The goals that hold on real programs whatever the machine's speed. `make bench` has the rest."""

from functools import cache

import pytest

from bench.agreement import largest_difference, under_perf
from bench.catalog import DIFFERENCE_GOAL, WORKLOADS

pytestmark = pytest.mark.workload


def each(workloads):
    """A workload's tests run in one process, so that it is built once."""
    cases = [
        pytest.param(workload, id=workload.name, marks=pytest.mark.xdist_group(workload.name))
        for workload in workloads
    ]
    return pytest.mark.parametrize("workload", cases)


@pytest.fixture(scope="session")
def command_of(session_scratch):
    return cache(lambda workload: workload.prepare(session_scratch))


@each(WORKLOADS)
def test_stacks_are_whole_and_samples_small(sonde, command_of, workload):
    result = sonde.collect(*command_of(workload))
    summary = result.summary()
    assert summary["exit_status"] == 0
    assert summary["samples"] > 100
    assert result.whole_stack_share() >= workload.whole_stacks_goal
    if workload.size_goal:
        capture_bytes = (result.path / "capture.sondecap").stat().st_size
        assert summary["received_bytes"] / summary["samples"] <= workload.size_goal.wire
        assert capture_bytes / summary["samples"] <= workload.size_goal.capture


@each(workload for workload in WORKLOADS if workload.name in ("sqlite", "templates"))
def test_the_hottest_functions_agree_with_perf(sonde, scratch, command_of, workload):
    recording = scratch / "perf.data"
    # At these rates 3 points are four standard errors; at the defaults, little over two.
    command = under_perf(command_of(workload), recording, rate_hz=3777)
    result = sonde.collect(*command, options=["--knob", "sampling-interval=0.25"])
    rows = result.rows("hotspots", "--group-by", "process,function", "--inline-mode", "off")
    difference = largest_difference(recording, rows)
    assert difference.points <= DIFFERENCE_GOAL, difference.function
