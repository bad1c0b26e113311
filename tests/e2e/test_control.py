"""Pausing, marking and ending a run; limits of time and size."""

import json
import os
import signal

import pytest
from pytest import approx

from tests.support import machine
from tests.support.live import collecting, private_kilobytes, wait_for_cpu_time
from tests.support.machine import is_running, wait_until


def run_phase(run):
    run.process.stdin.write(b"\n")
    assert run.process.stdout.readline()


def test_only_the_resumed_phase_is_sampled(sonde, build, target):
    with collecting(sonde, build("phases.c"), options=[*target, "--start-paused"]) as run:
        run_phase(run)
        assert (run.status()["state"], run.status()["samples"]) == ("paused", 0)
        run.command("resume")
        run.command("mark", "the middle")
        run_phase(run)
        assert "paused" in run.command("pause").stdout
        run.command("pause")
        run_phase(run)
        assert "the middle" in run.finish().stdout
    functions = {row["function"] for row in run.result.rows("gprof-cc")}
    assert functions & {"first_phase", "middle_phase", "last_phase"} == {"middle_phase"}
    summary = run.result.summary()
    assert summary["cpu_time"] + summary["unsampled_cpu_time"] == approx(0.2, abs=0.08)
    before, after = summary["pauses"]
    [mark] = summary["marks"]
    assert before["start_time"] == 0 and after["end_time"] == summary["elapsed_time"]
    assert before["end_time"] <= mark["time"] <= after["start_time"]
    active = after["start_time"] - before["end_time"]
    assert summary["elapsed_time"] - summary["paused_time"] == approx(active)
    busy = summary["cpu_time"] + summary["unsampled_cpu_time"]
    assert summary["average_cpus"] == approx(busy / active)


def test_resume_after_skips_the_start_and_duration_ends_the_run(sonde, build, target):
    options = [*target, "--resume-after", "0.4", "--duration", "1"]
    result = sonde.collect(build("three_to_one.c"), "300", options=options)
    summary = result.summary()
    assert (summary["state"], summary["end_reason"]) == ("complete", "duration")
    assert summary["paused_time"] >= 0.4 and summary["elapsed_time"] >= 1
    assert summary["exit_status"] == 128 + signal.SIGTERM
    assert summary["samples"] > 0
    assert result.rows("hotspots", "--time-filter", ":0.4") == []


def test_a_run_that_was_never_resumed_says_so(sonde):
    assert "paused throughout" in sonde.collect("true", options=["--start-paused"]).collected.stdout


def test_a_program_can_control_its_own_run(sonde, build):
    work = build("three_to_one.c")
    script = f'{work} 0.2; {sonde.binary} command resume -q; {build("recursive.c")}'
    result = sonde.collect("sh", "-c", script, options=["--start-paused"])
    assert "heavy" not in result.shares() and "bottom" in result.shares()


def test_stop_ends_a_stubborn_program_and_the_result_is_ready_at_once(sonde, build, target):
    script = f"trap '' TERM; exec {build('until_stopped.c')}"
    with collecting(sonde, "sh", "-c", script, options=target) as run:
        run.command("stop")
        summary = run.result.summary()
        assert "work" in run.finish().stdout
    assert not is_running(run.program)
    assert (summary["state"], summary["end_reason"]) == ("complete", "stopped")
    assert summary["exit_status"] == 128 + signal.SIGKILL
    assert not any("still running" in warning for warning in summary["warnings"])


def test_detach_leaves_the_program_running(sonde, build, target, scratch):
    log = scratch / "log"
    log.touch()
    log.chmod(0o666)
    script = f"echo $$; while echo >&2 more; do echo >>{log}; sleep 0.01; done"
    with collecting(sonde, "sh", "-c", script, options=target) as run:
        try:
            run.command("detach")
            assert run.process.wait(machine.TIMEOUT_SECONDS) == 0
            size = log.stat().st_size
            wait_until(lambda: log.stat().st_size > size + 20, "the program has written more")
        finally:
            os.kill(run.program, signal.SIGKILL)
    summary = run.result.summary()
    assert (summary["state"], summary["end_reason"]) == ("complete", "detached")
    assert summary["exit_status"] is None


def test_cancel_discards_the_result(sonde, build, target):
    with collecting(sonde, build("until_stopped.c"), options=target) as run:
        assert "cancelled" in run.command("cancel").stdout
        assert not run.result.path.exists()
        assert "cancelled by the user" in run.finish(status=1).stderr
    wait_until(lambda: not is_running(run.program), "the program has ended")


def test_the_one_running_collection_is_found_from_any_directory(sonde, build):
    assert "no collection" in sonde.refuses("command", "status")
    with collecting(sonde, build("phases.c"), name="one") as one:
        here, sonde.cwd = sonde.cwd, sonde.home
        del sonde.environment["XDG_RUNTIME_DIR"], sonde.environment["TMPDIR"]
        status = json.loads(sonde.run("command", "status", "--format", "json").stdout)
        assert (status["result"], status["state"]) == (str(here / "one"), "running")
        with collecting(sonde, build("phases.c"), name="two") as two:
            message = sonde.run("command", "stop", status=1).stderr
            assert str(one.result.path) in message and str(two.result.path) in message
            two.process.kill()
            two.process.wait()
        sonde.run("command", "stop")
        one.finish()
    assert "has ended" in one.command("pause", status=1).stderr


@pytest.mark.skipif(not machine.IS_ROOT, reason="this needs two users")
def test_only_the_same_user_controls_a_run(sonde, unprivileged_sonde, build):
    with collecting(unprivileged_sonde, build("phases.c")) as theirs, \
            collecting(sonde, build("phases.c")) as ours:
        for stranger, run in (sonde, theirs), (unprivileged_sonde, ours):
            assert "only the user" in stranger.refuses("command", "cancel", "-r", run.result.path)
            assert run.status()["state"] == "running"


def test_a_running_result_can_be_read(sonde, build):
    with collecting(sonde, build("until_stopped.c")) as run:
        wait_until(lambda: "work" in run.result.shares(), "samples are stored")
        assert any("still running" in text for text in run.result.summary()["warnings"])
        assert "sonde command stop" in sonde.run("finalize", status=1).stderr


def test_the_data_limit_stops_the_run(sonde, build, target):
    options = [*target, "--data-limit", "0.008"]
    result = sonde.collect(build("three_to_one.c"), "300", options=options)
    summary = result.summary()
    assert (summary["state"], summary["end_reason"]) == ("complete", "data-limit")
    assert 6000 < summary["capture_bytes"] < 24000


def test_a_ring_buffer_stays_flat_and_names_a_library_from_before_its_window(sonde, build, target):
    library = build("late_library.c", "-DIS_LIBRARY", "-shared", "-fPIC")
    options = [*target, "--ring-buffer", "0.3", "-k", "sampling-interval=0.25"]
    with collecting(sonde, build("late_library.c"), library, options=options) as run:
        capture = run.result.path / "capture.sondecap"
        processes = run.process.pid, run.collector
        wait_for_cpu_time(run.program, 1)
        memory = [private_kilobytes(pid) for pid in processes]
        sizes = []
        for _ in range(30):
            wait_for_cpu_time(run.program, 0.1)
            sizes.append(capture.stat().st_size)
        growth = [private_kilobytes(pid) - before for pid, before in zip(processes, memory)]
        total = run.status()["samples"]
        run.command("stop")
        run.finish()
    summary = run.result.summary()
    assert growth[1] < 200
    assert growth[0] < 500 or "sanitize" in os.environ.get("SONDE", "")  # it keeps freed memory
    assert max(sizes) < 0.6 * total * summary["capture_bytes"] / summary["samples"]
    assert summary["state"] == "complete" and summary["start_time"] > 2
    assert 0.3 <= summary["elapsed_time"] < 1.5
    assert summary["unsampled_cpu_time"] < summary["cpu_time"]
    assert run.result.shares()["library_work"] > 80
    assert run.result.whole_stack_share() >= 99


def test_a_paused_ring_buffer_keeps_what_came_before(sonde, build):
    with collecting(sonde, build("until_stopped.c"), options=["--ring-buffer", "0.2"]) as run:
        run.command("pause")
        wait_for_cpu_time(run.program, 1)
        run.command("stop")
    assert run.result.samples_by("function")["work"] > 0


def test_a_longer_run_has_a_coarser_interval_unless_a_knob_says_otherwise(sonde):
    def period(*options):
        return sonde.collect("true", options=options).summary()["events"][0]["period"]

    assert period("--target-duration-type", "long") == 100 * period()
    assert period("-k", "sampling-interval=1", "--target-duration-type", "long") == period()


@pytest.mark.parametrize(
    "command, words",
    [
        ("collect hotspots -d soon true", "soon"),
        ("collect hotspots --data-limit 5MB true", "megabytes"),
        ("collect hotspots -d 1 --resume-after 2 true", "--resume-after"),
        ("collect hotspots --cpu-mask 0xff true", "0,2-5"),
        ("collect hotspots --target-pid 0", "no process id"),
        ("collect hotspots --wait-for-process true", "--target-process"),
        ("command puase", "pause"),
        ("command", "pause"),
    ],
)
def test_wrong_usage_is_explained(sonde, command, words):
    assert words in sonde.refuses(*command.split(), status=2)
