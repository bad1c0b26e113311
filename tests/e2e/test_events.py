"""The analyses that choose their events: lists, hardware counters, and what is said without."""

import json
import subprocess

import pytest
from pytest import approx

from tests.support.attaching import finished
from tests.support.boards import sysctl
from tests.support.programs import copy_into
from tests.support.standalone import collectors_of, imported, runner_for


def collect(sonde, analysis, *arguments):
    with sonde.start("collect", analysis, *arguments) as process:
        return finished(sonde, process)


def listing(config):
    return "--knob", f"event-config={config}"


def events_of(result):
    return {event["name"]: event for event in result.summary()["events"]}


def counts_by_function(result, event, *options):
    rows = result.rows("hotspots", "--event", event, *options)
    return {row["function"]: row["events"][event] for row in rows}


def warnings_of(result):
    return "\n".join(result.summary()["warnings"])


def test_page_faults_lead_to_the_function_that_touches_memory(sonde, build, target):
    command = [build("touches_memory.c"), "30000", "0.05"]
    result = collect(sonde, "events", *target, *listing("faults"), "--", *command)
    stat = subprocess.run(["perf", "stat", "-x,", "-e", "page-faults", *command],
                          capture_output=True, text=True, check=True)
    expected = int(stat.stderr.split(",")[0])
    assert list(events_of(result)) == ["page-faults"]
    assert events_of(result)["page-faults"]["count"] == approx(expected, rel=0.02)
    by_function = counts_by_function(result, "page-faults")
    assert sum(by_function.values()) <= events_of(result)["page-faults"]["count"]
    assert by_function["touch_new_memory"] == approx(30000, rel=0.05)


def test_a_standalone_capture_has_periods_groups_and_totals(sonde, build, build_tree):
    collector = runner_for(sonde, collectors_of(build_tree) / "x86_64/sonde-collector")
    config = "{task-clock,minor-faults}:sa=0,faults:u:sa=100,cpu-clock"
    collector.run("record", "--analysis", "events", *listing(config), "-o", "run", "--",
                  build("touches_memory.c"), "5000", "0.1")
    result = imported(sonde, "run")
    events = events_of(result)
    assert result.path.name == "r000ev"
    assert list(events) == ["page-faults:u", "task-clock", "minor-faults", "cpu-clock"]
    assert events["minor-faults"]["samples"] == 0
    assert events["minor-faults"]["count"] == approx(5050, abs=50)
    assert events["task-clock"]["count"] == approx(events["cpu-clock"]["count"], rel=0.05)
    faults = counts_by_function(result, "page-faults:u")["touch_new_memory"]
    assert faults % 100 == 0 and faults == approx(5000, rel=0.1)
    assert counts_by_function(result, "cpu-clock")["compute"] > 0.08e9
    assert "page-faults " in collector.run("record", *listing("?")).stdout


def test_the_list_of_events_makes_no_result_and_names_only_what_opens(sonde, target):
    lines = sonde.run("collect", "events", *target, *listing("?")).stdout.splitlines()
    assert sonde.results() == []
    names = [line.split()[0] for line in lines if "software" in line or "hardware" in line]
    assert "page-faults" in names
    events = events_of(collect(sonde, "events", *target, *listing(",".join(names)), "--", "true"))
    assert all(name in " ".join(events) for name in names)
    assert not [name for name in ("page-faults", "cpu-clock") if events[name]["is_absent"]]


@pytest.mark.parametrize("analysis, options, words", [
    ("events", listing("page-falts"), "did you mean page-faults"),
    ("events", listing("{faults,cs"), "a group is written"),
    ("events", listing("faults,page-faults"), "page-faults is listed twice"),
    ("events", (), "event-config=?"),
    ("hotspots", listing("faults"), "is for the analysis 'events'"),
    ("general-exploration", ("--knob", "sampling-mode=sw"), "drop --knob sampling-mode"),
])
def test_a_bad_list_is_refused_before_the_program_starts(sonde, analysis, options, words):
    assert words in sonde.refuses("collect", analysis, *options, "--", "touch", "ran", status=2)


def test_without_perf_events_each_analysis_does_as_the_check_says(sonde, build):
    sonde.wrapper = [build("forbid_perf.c")]
    verdicts = json.loads(sonde.run("target", "check", "--format", "json").stdout)["analyses"]
    for analysis, options in ("general-exploration", ()), ("events", listing("faults")):
        assert not verdicts[analysis]["supported"]
        assert "seccomp" in sonde.refuses("collect", analysis, *options, "--", "touch", "ran")
    assert verdicts["advanced-hotspots"]["supported"]
    assert "only by timer" in verdicts["advanced-hotspots"]["reason"]
    result = collect(sonde, "advanced-hotspots", "--", build("three_to_one.c"), "0.2")
    assert "fell back to the timer" in warnings_of(result)
    assert result.samples_by("function")["heavy"]


def test_without_counters_hotspots_fall_back_and_exploration_refuses(sonde, build):
    check = json.loads(sonde.run("target", "check", "--format", "json").stdout)
    if check["features"]["counters"]["supported"]:
        pytest.skip("this machine has hardware counters")
    reason = check["features"]["counters"]["reason"]
    assert check["analyses"]["general-exploration"] == {"supported": False, "reason": reason}
    assert reason in sonde.refuses("collect", "general-exploration", "--", "touch", "ran")
    for analysis in ["lightweight-hotspots"], ["hotspots", "--knob", "sampling-mode=hw"]:
        result = collect(sonde, *analysis, "--", build("three_to_one.c"), "0.1")
        assert list(events_of(result)) == ["cpu-clock"]
        assert "fell back to the timer" in warnings_of(result) and reason in warnings_of(result)
        assert bool(result.summary()["complete_stacks"]) == (analysis[0] == "hotspots")


def test_an_event_in_the_kernel_is_absent_for_a_user_not_zero(unprivileged_sonde, build, scratch):
    sonde = unprivileged_sonde
    check = json.loads(sonde.run("target", "check", "--format", "json").stdout)
    if check["features"]["kernel_samples"]["supported"]:
        pytest.skip("this user may sample the kernel")
    assert "perf_event_paranoid" in sonde.refuses("collect", "events", *listing("cs"), "--", "true")
    program = copy_into(scratch / "bin", build("touches_memory.c"))
    result = collect(sonde, "events", *listing("cs,faults"), "--", program, "1000")
    faults, switches = result.summary()["events"]
    assert faults["count"] > 1000 and switches["count"] is None and switches["is_absent"]
    assert "context-switches cannot be counted" in warnings_of(result)


def test_cycles_split_three_to_one_at_the_emulators_cpi(arm64_signing_board, sonde, build):
    board = arm64_signing_board
    program = board.install(build("three_to_one.c", compiler=board.compiler))
    with sysctl(board, "perf_event_paranoid", 2):
        result = collect(sonde, "advanced-hotspots", *board.options("user"),
                         "--knob", "sampling-interval=4", "--", program, "1")
    events = events_of(result)
    assert list(events) == ["cycles", "instructions", "cpu-clock"]
    # QEMU's cycle is 1 ns, and on this board an instruction takes 8.
    assert events["cycles"]["count"] / events["instructions"]["count"] == approx(8, rel=0.001)
    assert {event["running_share"] for event in events.values()} == {1}
    assert not events["cycles"]["is_precise"]
    assert "kernel hides its addresses" not in warnings_of(result)
    cycles = counts_by_function(result, "cycles")
    assert cycles["heavy"] / (cycles["heavy"] + cycles["light"]) == approx(0.75, abs=0.04)
    assert any(stack[-3:] == ("main", "run_rounds", "heavy") for stack in result.stacks())


def test_a_group_too_large_is_split_and_its_counts_are_scaled(arm64_signing_board, sonde, build):
    board = arm64_signing_board
    program = board.install(build("three_to_one.c", compiler=board.compiler))
    group = ",".join(f"cpu/event=0x11,name=c{number}/" for number in range(9))
    config = f"{{{group}}}:sa=0,cpu-clock:sa=0,LLC-loads"
    result = collect(sonde, "events", *board.options(), *listing(config), "--", program, "1")
    events = events_of(result)
    assert "the group of c0 was split before c7" in warnings_of(result)
    assert events["LLC-loads"]["is_absent"]
    for name in "c0", "c6", "c8":
        assert events[name]["running_share"] == approx(0.5, abs=0.1)
        assert events[name]["count"] == approx(events["cpu-clock"]["count"], rel=0.05)


def test_tracepoints_are_sampled_with_stacks_by_root_alone(arm64_board, sonde, build):
    board = arm64_board
    board.shell("cd /sys/kernel; test -d tracing/events || mount -t tracefs none tracing")
    program = board.install(build("touches_memory.c", "-static", compiler=board.compiler))
    name = "syscalls:sys_enter_munmap"
    arguments = [*listing(f"{name}:sa=1"), "--", program, "2000"]
    result = collect(sonde, "events", *board.options(), *arguments)
    assert events_of(result)[name]["count"] == 20
    assert sum(count for stack, count in result.stacks().items()
               if "touch_new_memory" in stack) == 20
    with sysctl(board, "perf_event_paranoid", 2):
        assert "--sudo" in sonde.refuses("collect", "events", *board.options("user"), *arguments)


def test_a_clock_of_user_code_is_cpu_time_and_says_what_it_leaves_out(sonde, build):
    program = build("in_kernel.c")
    summary = collect(sonde, "events", *listing("cpu-clock:u"), "--", program).summary()
    assert summary["unsampled_cpu_time"] > summary["cpu_time"]
    assert any("cpu-clock:u samples only user code" in text for text in summary["warnings"])
