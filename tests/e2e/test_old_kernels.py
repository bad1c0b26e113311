"""Older kernels, simulated: old_kernel.c refuses each attribute that a version did not know."""

import pytest
from pytest import approx

from tests.support.checks import from_main
from tests.support.live import collecting
from tests.support.programs import copy_into

# The last version without each feature, newest first.
LACKING = {
    "5.19": "lost_count",
    "5.11": "build_id",
    "4.0": "use_clockid",
    "3.15": "mmap2",
    "3.11": "dummy",
}


@pytest.fixture
def pretend(sonde, build, scratch):
    """pretend(version) gives a function that returns the features refused so far."""

    def start(version):
        log = scratch / "refused"
        sonde.wrapper = [build("old_kernel.c"), version, log]
        return lambda: set(log.read_text().split())

    return start


@pytest.mark.parametrize("version", LACKING)
def test_the_profile_is_right_without_each_newer_feature(sonde, build, scratch, pretend, version):
    refused = pretend(version)
    library = copy_into(scratch / "lib", build("small_library.c", "-shared", "-fPIC"))
    library = library.rename(scratch / "late.so")
    # Both programs are linked at one address, so a missed exec would mix up their code.
    first, second = build("thread_exec.c", "-no-pie"), build("swaps_libraries.c", "-no-pie")
    script = f"{build('three_to_one.c')} 0.2; exec {first} {second} {library}"
    result = sonde.collect("sh", "-c", script)

    assert refused() == set(list(LACKING.values())[: list(LACKING).index(version) + 1])
    summary = result.summary()
    assert (summary["sampler"], summary["state"]) == ("perf", "complete")
    assert result.whole_stack_share() >= 95
    processes = {name.split()[0]: share for name, share in result.shares("process").items()}
    assert processes["three_to_one"] == approx(50, abs=15)
    assert processes["swaps_libraries"] == approx(50, abs=15)
    assert "renamed" not in processes
    assert {from_main(stack) for stack, _ in result.stacks().most_common(2)} == {
        ("main", "run_rounds", "heavy"),
        ("main", "library_work", "hidden_work"),
    }
    assert result.module("late.so")["symbols"] == "debug-info"


def test_samples_fall_between_the_pauses_without_a_choice_of_clock(sonde, build, pretend):
    refused = pretend("3.7")
    with collecting(sonde, build("phases.c"), options=["--start-paused"]) as run:
        for command in "resume", "pause", "stop":
            run.process.stdin.write(b"\n")
            assert run.process.stdout.readline()
            run.command(command)
        run.finish()
    assert "use_clockid" in refused()
    before, after = run.result.summary()["pauses"]
    window = f"{before['end_time']}:{after['start_time']}"
    assert run.result.samples_by("function", "--time-filter", window)["middle_phase"] > 100
    assert not {"first_phase", "last_phase"} & set(run.result.shares())


def test_children_are_left_out_without_the_kernels_help(sonde, build, pretend):
    refused = pretend("5.12")
    result = sonde.collect(build("family.c"), options=["--no-follow-child"])
    assert "inherit_thread" in refused()
    assert {"first_thread", "second_thread"} <= set(result.shares())
    assert not {"forked_child", "executed_child"} & set(result.shares())


def test_a_kernel_without_stack_dumps_gets_the_ptrace_sampler(sonde, build, pretend):
    refused = pretend("3.6")
    result = sonde.collect(build("recursive.c"))
    assert "stack_dump" in refused()
    summary = result.summary()
    assert summary["sampler"] == "ptrace"
    assert any("Linux 3.7" in warning for warning in summary["warnings"])
    assert any("bottom" in stack and "main" in stack for stack in result.stacks())
