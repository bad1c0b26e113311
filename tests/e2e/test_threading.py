"""The threading analysis: what the collector records of waits, and how they are named."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from pytest import approx

from tests.support import machine, standalone
from tests.support.attaching import await_state
from tests.support.live import Run
from tests.support.programs import copy_into, strip_into
from tests.support.toolchains import TOOLCHAINS

needs_root = pytest.mark.skipif(not machine.IS_ROOT, reason="only root gets a stack at each switch")

KINDS = {
    "take_job": ("mutex", "pool+0x40"),
    "read_index": ("rwlock", "index_lock"),
    "await_work": ("condition", "work_arrived"),
    "take_slot": ("semaphore", "free_slots"),
    "line_up": ("barrier", "start_line"),
    "take_nap": ("sleep", ""),
    "poll_request": ("poll", ""),
}


@pytest.fixture(params=[pytest.param("sonde", marks=needs_root), "unprivileged_sonde"])
def any_user(request):
    return request.getfixturevalue(request.param)


def collect(sonde, *command, options=(), name="run"):
    outcome = sonde.run("collect", "threading", "-r", name, *options, "--", *command)
    result = sonde.result(name)
    result.collected = outcome
    return result


def measured(outcome):
    lines = re.findall(r"^(\w+) ([\d.]+)$", outcome.stdout, re.MULTILINE)
    return {name: float(value) for name, value in lines}


def longest_waits(result):
    """The row of each function's longest wait."""
    rows = result.rows("waits", "--group-by", "function,wait-kind,wait-object")
    return {row["function"]: row for row in sorted(rows, key=lambda row: row["wait_time"])}


def kinds_of(result):
    return {
        name: (row["wait_kind"], row["wait_object"] or "")
        for name, row in longest_waits(result).items()
    }


def check_lock_and_sleep(result, outcome=None):
    waits, own = longest_waits(result), measured(outcome or result.collected)
    for name, planned in ("update_table", 0.3), ("take_nap", 0.2):
        # What the program measures includes any time for which it then lacked a CPU.
        assert 0.9 * min(planned, own[name]) <= waits[name]["wait_time"] <= 1.01 * own[name]
        assert waits[name]["wait_count"] == 1
    assert kinds_of(result)["update_table"] == ("mutex", "table_lock")
    assert kinds_of(result)["take_nap"] == ("sleep", "")


def check_kinds(result, **exceptions):
    kinds = kinds_of(result)
    assert {name: kinds.get(name) for name in KINDS} == KINDS | exceptions
    assert kinds["await_thread"][0] == "join"
    assert kinds["read_request"][0] == "io" and kinds["read_request"][1].startswith("fd ")
    assert result.rows("waits", "--filter", "wait-kind=child")[0]["function"] == "await_child"


def callers_of(result, function):
    stacks = result.stacks("--event", "wait-time")
    stack = next(stack for stack, _ in stacks.most_common() if function in stack)
    return stack[: stack.index(function)]


def warnings_of(result):
    return "\n".join(result.summary()["warnings"])


def test_a_lock_wait_and_a_sleep_are_measured_under_their_functions(any_user, build):
    result = collect(any_user, build("waits.c"), "lock-and-sleep")
    check_lock_and_sleep(result)
    by_default = Counter()
    for row in result.rows("waits"):
        by_default[row["function"]] += row["wait_time"]
    assert by_default["update_table"] >= longest_waits(result)["update_table"]["wait_time"]
    assert callers_of(result, "take_nap")[-2:] == ("main", "lock_and_sleep")
    lacks_rights = bool(any_user.wrapper or not machine.IS_ROOT) and machine.PERF_EVENT_PARANOID > 1
    assert ("without root, only waits of over" in warnings_of(result)) == lacks_rights


def test_over_ssh(sonde, build, sshd):
    check_lock_and_sleep(
        collect(sonde, build("waits.c"), "lock-and-sleep", options=["-t", sshd.target])
    )


def test_standalone(sonde, build, build_tree):
    collector = standalone.collectors_of(build_tree) / os.uname().machine / "sonde-collector"
    outcome = standalone.runner_for(sonde, collector).run(
        "record", "--analysis", "threading", "-o", "run.cap", "--", build("waits.c"),
        "lock-and-sleep",
    )
    check_lock_and_sleep(standalone.imported(sonde, "run.cap"), outcome)


def test_each_kind_of_wait_is_told_apart_and_its_object_named(any_user, build):
    check_kinds(collect(any_user, build("waits.c"), "every-kind"))


def test_a_thread_that_calls_exec_lives_only_once(sonde, build):
    script = f"sleep 0.1; exec {build('waits.c')} lock-and-sleep"
    summary = collect(sonde, "sh", "-c", script).summary()
    running = sum(count * seconds for count, seconds in enumerate(summary["concurrency"]))
    assert running - summary["preempted_time"] < 0.2


def test_a_32_bit_static_program(any_user, build):
    program = build("waits.c", "-static", compiler=TOOLCHAINS["i686"].tool("gcc"))
    check_kinds(collect(any_user, program, "every-kind"))


def test_musl(any_user, build):
    program = build("waits.c", *TOOLCHAINS[os.uname().machine].musl_flags())
    # Its condition and its barrier sleep on the waiter's stack.
    check_kinds(
        collect(any_user, program, "every-kind"),
        await_work=("condition", ""),
        line_up=("barrier", ""),
    )


@pytest.mark.parametrize("library, specific", [("glibc", "join"), ("musl", "condition")])
def test_a_stripped_static_program_gets_only_the_kinds_that_its_calls_prove(
    unprivileged_sonde, build, scratch, library, specific
):
    flags = TOOLCHAINS[os.uname().machine].musl_flags() if library == "musl" else ["-static"]
    program = strip_into(scratch / "stripped", build("waits.c", *flags))
    rows = collect(unprivileged_sonde, program, "every-kind").rows("waits", "--group-by=wait-kind")
    kinds = {row["wait_kind"] for row in rows if row["wait_time"] > 0.1} - {"unknown"}
    assert kinds == {"mutex", "futex", "sleep", "io", "poll", "child", specific}


def test_callers_are_found_without_the_frame_register(unprivileged_sonde, build):
    result = collect(unprivileged_sonde, build("waits.c", "-O0", "-fno-omit-frame-pointer"),
                     "lock-and-sleep")
    check_lock_and_sleep(result)
    assert callers_of(result, "take_nap")[-2:] == ("main", "lock_and_sleep")
    if machine.PERF_EVENT_PARANOID > 1:
        assert "found by searching the stack" in warnings_of(result)


def test_a_library_s_lock_keeps_its_name_without_the_binaries(sonde, build, scratch):
    library = copy_into(scratch / "app", build("holds_lock.c", "-shared", "-fPIC"))
    program = copy_into(scratch / "app", build("waits.c", "-Wl,--no-as-needed", library))
    result = collect(sonde, program, "library")
    assert kinds_of(result)["use_library"] == ("mutex", "cache_lock")
    before = result.rows("waits")
    shutil.rmtree(scratch / "app")
    shutil.rmtree(sonde.cache)
    sonde.run("finalize", "-r", result.path)
    assert result.rows("waits") == before


def test_threads_that_never_run_wait_for_all_of_an_attach_but_its_pause(any_user, build):
    command = [*any_user.wrapper, build("waits.c"), "deadlock"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
        try:
            pid = program.stdout.readline().strip()
            with any_user.start("collect", "threading", "-r", "run", "--target-pid", pid) as run:
                await_state(any_user, run, "running")
                for word in "pause", "resume", "stop":
                    time.sleep(0.15)
                    any_user.run("command", word)
                any_user.finish(run)
        finally:
            program.kill()
    result = any_user.result("run")
    summary, waits = result.summary(), longest_waits(result)
    assert summary["paused_time"] >= 0.15
    for name in "update_table", "deadlock":
        assert waits[name]["wait_time"] == approx(
            summary["elapsed_time"] - summary["paused_time"], rel=0.1
        )
    assert kinds_of(result)["update_table"] == ("mutex", "table_lock")


def test_a_ring_buffer_keeps_the_stack_of_a_wait_that_began_before_it(sonde, build):
    options = ["--ring-buffer", "0.4", "--duration", "1.5"]
    result = collect(sonde, build("waits.c"), "deadlock", options=options)
    wait = longest_waits(result)["update_table"]
    assert (wait["wait_object"], wait["wait_count"]) == ("table_lock", 1)
    assert wait["wait_time"] == approx(result.summary()["elapsed_time"], rel=0.1)


def test_a_storm_of_switches_keeps_its_totals_and_hides_no_long_wait(any_user, build):
    result = collect(any_user, build("waits.c"), "ping-pong")
    summary, warnings = result.summary(), warnings_of(result)
    if "switch records were lost" in warnings:
        pytest.skip("this machine kept the collector from its buffers")
    check_lock_and_sleep(result)
    [server] = [row for row in result.rows("waits", "--group-by", "thread")
                if row["thread"].startswith("server")]
    assert server["wait_count"] == approx(measured(result.collected)["blocked"], abs=3)
    assert summary["received_bytes"] < 1e6 * (1 + summary["elapsed_time"])
    if "too frequent for a stack at each" in warnings:
        assert longest_waits(result)["serve_ball"]["wait_count"] > 0.9 * server["wait_count"]
    else:
        assert "without root" in warnings or server["wait_count"] < 5000


def test_lost_switch_records_are_announced_and_make_no_wait(unprivileged_sonde, build):
    sonde = unprivileged_sonde
    # Not 0: the kernel's own allowance is shared with whatever else this user is profiling.
    sonde.wrapper = ["prlimit", "--memlock=262144", *sonde.wrapper]
    arguments = ["collect", "threading", "-r", "run", "--", build("waits.c"), "noisy-service"]
    with sonde.start(*arguments, bufsize=0, stdin=subprocess.PIPE) as process:
        run = Run(sonde, process, "run")
        collector = run.collector
        os.kill(collector, signal.SIGSTOP)
        try:
            time.sleep(0.3)
            began = time.monotonic()
            for _ in range(3):
                process.stdin.write(b"x")
                process.stdout.readline()
            unseen = time.monotonic() - began
        finally:
            os.kill(collector, signal.SIGCONT)
        time.sleep(0.2)
        run.finish()
    assert "switch records were lost" in warnings_of(run.result)
    # Its work lies between two waits, and no record told of it.
    waited = longest_waits(run.result)["serve_input"]["wait_time"]
    assert 0 < waited < run.result.summary()["elapsed_time"] - unseen


def test_what_cannot_see_switches_is_refused(sonde, build, scratch):
    program = build("waits.c")
    assert "ptrace sampler sees no waits" in sonde.refuses(
        "collect", "threading", "--knob", "sampler=ptrace", "--", program
    )
    sonde.wrapper = [build("old_kernel.c"), "4.2", scratch / "refused"]
    assert "Linux 4.3" in sonde.refuses("collect", "threading", "--", program)


def test_a_kernel_that_does_not_mark_preemptions_is_announced(sonde, build):
    sonde.wrapper = ["setarch", "--uname-2.6"]
    assert "before Linux 4.17" in warnings_of(collect(sonde, build("waits.c")))


def test_root_learns_the_wakers_and_leaves_no_mount(sonde, build):
    is_in_first_namespace = os.readlink("/proc/self/ns/pid") == "pid:[4026531836]"
    if os.geteuid() or not is_in_first_namespace or not os.path.isdir("/sys/kernel/tracing"):
        pytest.skip("wakings take root outside a container, and a kernel with tracepoints")
    mounted = Path("/proc/mounts").read_text().count("tracefs")
    rows = collect(sonde, build("waits.c"), "lock-and-sleep").rows("waits")
    assert "release_table" in {row["function"]: row["waker"] for row in rows}["update_table"]
    assert Path("/proc/mounts").read_text().count("tracefs") == mounted


def test_wakers_and_a_whole_system_on_a_board(sonde, build, arm64_board):
    """One test, so that the kernel's symbols travel once."""
    program = arm64_board.install(build("waits.c", "-static", compiler=arm64_board.compiler))
    result = collect(sonde, program, "lock-and-sleep", options=arm64_board.options())
    check_lock_and_sleep(result)
    rows = result.rows("waits", "--group-by", "function,waker")
    wakers = {row["function"]: row["waker"] for row in reversed(rows)}
    assert "release_table" in wakers["update_table"]
    assert "lock_and_sleep" not in (wakers["take_nap"] or "")
    assert "no waker" not in warnings_of(result)

    # These threads never run while the system is watched.
    pid = arm64_board.shell(
        f"{program} deadlock >{program}.out 2>&1 & "
        f"until [ -s {program}.out ]; do sleep 0.1; done; echo $!"
    )
    try:
        sonde.run("collect", "threading", "-r", "all", *arm64_board.options(), "-d", "1")
    finally:
        arm64_board.shell(f"kill {pid}")
    result = sonde.result("all")
    wait = longest_waits(result)["update_table"]
    assert wait["wait_object"] == "table_lock"
    assert wait["wait_time"] == approx(result.summary()["elapsed_time"], rel=0.1)
