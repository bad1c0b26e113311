"""A run that is cut off keeps what it had, and leaves nothing running."""

import contextlib
import os
import random
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import boards
from tests.support.live import (children_of, collecting, cpu_seconds, parent_of,
                                private_kilobytes, wait_for_cpu_time)
from tests.support.machine import is_running, wait_until

DEFERRED = ["--finalization-mode", "deferred"]


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def check_partial(result, least_cpu_time):
    summary = result.summary()
    assert summary["state"] == "partial"
    assert any("partial" in warning for warning in summary["warnings"])
    assert summary["cpu_time"] >= least_cpu_time
    shares = result.shares("function", "--call-stack-mode", "user-only")
    assert shares.most_common(1)[0][0] == "work"
    assert (result.path / "profile.db").exists()


@pytest.mark.parametrize(
    "transport, victim",
    [("local", "sonde"), ("local", "collector"), ("ssh", "sonde"), ("ssh", "collector"),
     ("ssh", "ssh")],
)
def test_a_killed_run_is_kept_and_nothing_lingers(sonde, build, request, transport, victim):
    options = ["-t", request.getfixturevalue("sshd").target] if transport == "ssh" else []
    with collecting(sonde, build("until_stopped.c"), options=options) as run:
        wait_for_cpu_time(run.program, 1.4)
        [child] = children_of(run.process.pid)
        others = [child, run.collector, parent_of(run.program), run.program]
        worked = cpu_seconds(run.program)
        os.kill({"sonde": run.process.pid, "collector": run.collector, "ssh": child}[victim],
                signal.SIGKILL)
        outcome = run.finish(-signal.SIGKILL if victim == "sonde" else 1)
        wait_until(lambda: not any(map(is_running, others)), "all that the run started has ended")
    assert victim == "sonde" or "broken off" in outcome.stdout
    check_partial(run.result, worked - 1.2)
    assert "partial" in sonde.run("results").stdout


def test_a_board_that_loses_power_is_noticed(sonde, build, scratch):
    board = boards.Board(boards.MODELS["arm64"], scratch / "board")
    board.up()
    try:
        program = board.install(build("until_stopped.c", compiler=board.compiler))
        with collecting(sonde, program, options=[*board.options(), "-k", "link-timeout=5"]) as run:
            wait_until(lambda: run.status()["samples"] > 2000, "samples have arrived")
            received = run.status()["samples"]
            # A board without power does not close its connections.
            with stopped(int((board.directory / "pid").read_text())):
                assert "silent" in run.finish(status=1).stderr
    finally:
        board.down()
    check_partial(run.result, received / 1000)


def test_a_dead_link_ends_the_run_on_both_sides(sonde, build, sshd):
    options = ["-t", sshd.target, "-k", "link-timeout=3"]
    with collecting(sonde, build("until_stopped.c"), options=options) as run:
        wait_until(lambda: run.status()["samples"] > 300, "samples have arrived")
        others = run.program, run.collector
        server = run.collector
        while not Path(f"/proc/{server}/comm").read_text().startswith("sshd"):
            server = parent_of(server)
        with stopped(server):
            assert "silent for 3 s" in run.finish(status=1).stderr
            wait_until(lambda: not any(map(is_running, others)), "the target has cleaned up")
    check_partial(run.result, 0.3)


def test_a_stalled_host_costs_counted_samples_and_bounded_memory(sonde, build, target):
    options = [*target, "-k", "stack-filter=false", "-k", "sampling-interval=0.2"]
    with collecting(sonde, build("churn.c"), options=options) as run:
        with stopped(run.process.pid):
            wait_for_cpu_time(run.program, 1)
            memory = private_kilobytes(run.collector)
            wait_for_cpu_time(run.program, 0.5)
            assert private_kilobytes(run.collector) < min(memory + 500, 16000)
        wait_until(lambda: run.status()["lost_samples"], "the loss is reported")
        run.command("mark")
        samples = run.status()["samples"]
        wait_until(lambda: run.status()["samples"] > samples + 300, "sampling has resumed")
        run.command("stop")
        run.finish()
    summary = run.result.summary()
    assert summary["state"] == "complete" and summary["lost_samples"] > 1000
    assert any("link to the host was too slow" in warning for warning in summary["warnings"])
    stacks = run.result.stacks("--time-filter", f"{summary['marks'][0]['time']:.3f}:")
    assert stacks.most_common(1)[0][0][-2:] == ("main", "churn")
    assert run.result.whole_stack_share() >= 99


@contextlib.contextmanager
def small_disk(sonde, size, script='"$@"'):
    """Each command finds a new disk of that size at `small`. The script runs the command."""
    if subprocess.run(["unshare", "--mount", "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("this user cannot make a mount namespace")
    (sonde.cwd / "small").mkdir(exist_ok=True)
    script = f"mount -t tmpfs -o size={size} none small && {script}"
    sonde.wrapper = ["unshare", "--mount", "sh", "-c", script, "sh"]
    yield
    sonde.wrapper = []


def full_disk(sonde, result=None, has_cache=False):
    """It may hold a copy of the result, as `small/run`."""
    copy = f"cp -r {result.path} small/run" if result else "true"
    cache = "XDG_CACHE_HOME=$PWD/small" if has_cache else ""
    return small_disk(sonde, "1m", f'{copy} && ! cp /dev/zero small 2>/dev/null && {cache} "$@"')


def test_a_full_disk_gives_an_error_and_what_was_written_opens(sonde, build):
    options = ["-r", "small/run", "-k", "sampling-interval=0.25"]
    with small_disk(sonde, "24k", '"$@"; s=$?; cp -r small/run .; exit $s'):
        outcome = sonde.run("collect", "hotspots", *options, build("until_stopped.c"), status=1)
    assert "No space left" in outcome.stderr and "-r" in outcome.stderr
    assert "work" in outcome.stdout
    check_partial(sonde.result("run"), 0.1)


@pytest.fixture
def deferred(sonde, build):
    return sonde.collect(build("three_to_one.c"), "0.3", options=DEFERRED)


def calls_in_main(result):
    """Those that are named. No sample falls in strtod's stub, so only the tables know it."""
    return re.findall(r"call.*<(.*)>", result.report("assembly", "--function", "main"))


def test_a_full_cache_does_not_hinder_a_finalization(sonde, deferred):
    with full_disk(sonde, has_cache=True):
        sonde.run("finalize", "-r", deferred.path)
    shutil.rmtree(sonde.cache)
    assert deferred.rows("hotspots")[0]["function"] == "heavy"
    assert calls_in_main(deferred) == ["strtod@plt", "run_rounds"]


def test_a_result_on_a_full_disk_is_shown_though_the_cache_is_full_too(sonde, deferred):
    with full_disk(sonde, deferred, has_cache=True):
        outcome = sonde.run("report", "hotspots", "-r", "small/run")
    assert "heavy" in outcome.stdout
    assert "this profile was not saved" in outcome.stderr and "No space left" in outcome.stderr


def test_a_profile_that_cannot_be_saved_names_what_its_code_calls(sonde, deferred):
    with full_disk(sonde, deferred):
        assert calls_in_main(sonde.result("small/run")) == ["strtod@plt", "run_rounds"]


def test_an_import_tells_which_disk_is_full_and_what_to_do(sonde, deferred):
    with full_disk(sonde, has_cache=True):
        refusal = sonde.refuses("import", deferred.path)
    assert "No space left on device; make room, or set XDG_CACHE_HOME" in refusal
    with full_disk(sonde):
        refusal = sonde.refuses("import", deferred.path, "-r", "small/run")
    assert "No space left on device; make room, or name a place on another disk" in refusal


def test_a_killed_finalization_damages_nothing(sonde, deferred):
    shutil.copytree(deferred.path, sonde.cwd / "untouched")
    began = time.monotonic()
    expected = sonde.result("untouched").rows("top-down")
    for eighths in range(1, 9):
        with sonde.start("finalize", "-r", deferred.path) as process:
            time.sleep(min(time.monotonic() - began, 0.1) * eighths / 8)
            process.kill()
        assert deferred.rows("top-down") == expected
    sonde.run("finalize", "-r", deferred.path)
    assert sorted(os.listdir(deferred.path)) == sorted(os.listdir(sonde.cwd / "untouched"))


def test_commands_that_share_a_result_agree(sonde, deferred):
    commands = [["finalize", "--no-summary"], ["report", "top-down"]] * 3
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(sonde.start(*command)) for command in commands]
        outputs = [sonde.finish(process).stdout for process in processes]
    assert outputs == ["", deferred.report("top-down")] * 3


def test_runs_that_start_together_get_a_result_each(sonde):
    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(sonde.start("collect", "hotspots", "sh", "-c", f"exit {status}"))
            for status in range(6)
        ]
        for process in processes:
            sonde.finish(process)
    statuses = [sonde.result(name).summary()["exit_status"] for name in sonde.results()]
    assert sorted(statuses) == list(range(6))


def test_a_cut_or_flipped_capture_gives_its_intact_chunks(sonde, build):
    result = sonde.collect(build("three_to_one.c"), "1.2", options=DEFERRED)
    data = (result.path / "capture.sondecap").read_bytes()
    total = result.summary()["samples"]
    second_chunk = data.index(b"\xd3SND", 1)
    for index, at in enumerate(random.Random(1).sample(range(second_chunk, len(data)), 8)):
        flipped = data[:at] + bytes([data[at] ^ 16]) + data[at + 1:]
        (sonde.cwd / "spoilt").write_bytes(flipped if index % 2 else data[:at])
        sonde.run("import", "spoilt", "-r", f"try{index}")
        summary = sonde.result(f"try{index}").summary()
        assert 0 < summary["samples"] <= total
        assert summary["warnings"]
        assert summary["state"] == "partial" or summary["samples"] == total


def test_a_capture_that_is_cut_after_finalization_costs_nothing(sonde, build):
    result = sonde.collect(build("three_to_one.c"), "0.7")
    expected = result.rows("hotspots")
    capture = result.path / "capture.sondecap"
    os.truncate(capture, capture.stat().st_size // 2)
    assert result.rows("hotspots") == expected
    assert "shorter" in sonde.refuses("finalize")
    assert result.rows("hotspots") == expected
