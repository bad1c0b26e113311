"""Collecting from a launched program, locally and over ssh."""

import json
import platform
import stat

import pytest
from pytest import approx

from tests.support.checks import check_interrupt_gives_result, check_three_to_one, from_main
from tests.support.machine import PERF_EVENT_PARANOID, is_running, wait_until
from tests.support.programs import line_of


def test_known_shares_lines_and_call_chains_are_found(sonde, build, target):
    result = sonde.collect(build("three_to_one.c"), options=target)
    check_three_to_one(result)
    assert result.whole_stack_share() >= 99


def test_an_unprivileged_user_can_profile(unprivileged_sonde, build):
    check_three_to_one(unprivileged_sonde.collect(build("three_to_one.c")))


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("clang", []),
        ("clang", ["-fuse-ld=lld"]),
        ("gcc", ["-no-pie", "-gdwarf-4"]),
        ("gcc", ["-static"]),
    ],
    ids=["clang", "clang-lld", "no-pie-dwarf4", "static"],
)
def test_other_builds_give_the_same_profile(sonde, build, compiler, flags):
    check_three_to_one(sonde.collect(build("three_to_one.c", *flags, compiler=compiler)))


def test_unfiltered_snapshots_give_the_same_profile(sonde, build):
    check_three_to_one(sonde.collect(build("three_to_one.c"), options=["-k", "stack-filter=false"]))


def test_the_summary_describes_the_run(profile_of):
    summary = profile_of("three_to_one.c").summary()
    assert summary["analysis"] == "hotspots"
    assert summary["target"]["arch"] == platform.machine()
    assert summary["target"]["kernel"] == platform.release()
    assert summary["target"]["hostname"] == platform.node()
    assert summary["cpu_time"] == approx(1, rel=0.2)
    assert summary["samples"] == approx(1000 * summary["cpu_time"], rel=0.02)
    assert summary["elapsed_time"] >= 0.9
    assert summary["unsampled_cpu_time"] < 0.2
    assert summary["paused_time"] == 0
    assert summary["thread_count"] == 1
    assert summary["lost_samples"] == 0
    assert summary["received_bytes"] > summary["samples"]
    [event] = summary["events"]
    assert event["samples"] == summary["samples"]
    assert event["name"] and event["count"] > 0
    assert isinstance(summary["warnings"], list)


def test_collect_ends_with_findings_then_hot_lines_then_trust_then_the_next_command(profile_of):
    findings, _, printed = profile_of("three_to_one.c").collected.stdout.lower().partition("share")
    assert "1. " in findings and "`heavy`" in findings
    hot_line = line_of("three_to_one.c", "heavy's hot line")
    parts = ["heavy", f"three_to_one.c:{hot_line}", "light", "whole", "sonde report"]
    places = [printed.index(part) for part in parts]
    assert places == sorted(places)
    assert "lost" in printed and "unsampled" in printed


def test_a_result_is_a_private_directory_of_known_files(profile_of):
    path = profile_of("three_to_one.c").path
    assert stat.S_IMODE(path.stat().st_mode) == 0o700
    names = {entry.name for entry in path.iterdir()}
    assert names >= {"result.sonde", "capture.sondecap", "modules", "profile.db"}
    assert "hotspots" in json.loads((path / "result.sonde").read_text()).values()


def test_every_thread_and_child_is_sampled(sonde, build, target):
    result = sonde.collect(build("family.c"), options=target)
    rows = result.rows("hotspots", "--group-by", "function,process,thread")[:4]
    places = {row["function"]: row for row in rows}
    assert set(places) == {"first_thread", "second_thread", "forked_child", "executed_child"}
    for row in rows:
        assert row["percent"] == approx(25, abs=5)
        assert row["process"] == "family"
    assert places["first_thread"]["thread"] == "first"
    assert places["second_thread"]["thread"] == "second"
    assert places["first_thread"]["pid"] == places["second_thread"]["pid"]
    assert len({row["pid"] for row in rows}) == 3
    assert len({row["tid"] for row in rows}) == 4
    assert result.whole_stack_share() >= 98


def test_a_deep_stack_is_whole(profile_of):
    [(stack, _)] = profile_of("recursive.c").stacks().most_common(1)
    assert from_main(stack) == ("main", *["descend"] * 100, "bottom")


def test_a_stack_deeper_than_the_snapshot_is_marked_as_cut(sonde, build):
    result = sonde.collect(build("recursive.c"), options=["-k", "stack-size=4096"])
    [(stack, _)] = result.stacks().most_common(1)
    assert stack[0] == "[stack cut]"
    assert set(stack[1:-1]) == {"descend"}
    assert result.whole_stack_share() < 10


def test_the_sampling_interval_changes_samples_but_not_time(sonde, build):
    result = sonde.collect(build("three_to_one.c"), "0.5", options=["-k", "sampling-interval=5"])
    summary = result.summary()
    assert summary["samples"] == approx(100, rel=0.25)
    assert summary["cpu_time"] == approx(0.5, rel=0.25)


@pytest.mark.skipif(PERF_EVENT_PARANOID != 2, reason="kernel time is not hidden here")
def test_kernel_time_that_a_user_may_not_sample_is_counted(unprivileged_sonde, build):
    summary = unprivileged_sonde.collect(build("in_kernel.c")).summary()
    assert summary["unsampled_cpu_time"] > 0.3
    assert summary["cpu_time"] < 0.2


def test_ctrl_c_ends_the_program_and_gives_the_result(sonde, build, target):
    pid = check_interrupt_gives_result(sonde, build("until_stopped.c"), target)
    wait_until(lambda: not is_running(pid), "the program has ended")


def test_a_program_too_short_for_a_sample_still_has_reports(sonde):
    result = sonde.collect("true", options=["-k", "sampling-interval=1000"])
    assert (result.summary()["state"], result.summary()["samples"]) == ("complete", 0)
    for kind in "hotspots", "top-down", "callstacks", "gprof-cc":
        assert result.rows(kind) == []
        result.report(kind)
