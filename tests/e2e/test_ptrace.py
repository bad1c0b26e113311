"""The ptrace sampler: what it measures, and that the program stays as it was."""

import contextlib
import os
import re
import select
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from pytest import approx

from tests.e2e.test_stacks import NARROW_SSH
from tests.support.checks import from_main
from tests.support.live import collecting, wait_for_cpu_time
from tests.support.machine import TIMEOUT_SECONDS, is_running, wait_until
from tests.support.programs import NATIVE_ARCH, copy_into

PTRACE = ["--knob", "sampler=ptrace"]
OFTEN = [*PTRACE, "--knob", "sampling-interval=2"]


def seconds_under(result):
    """The CPU time of each function with its callees, which a stop at a system call cannot move."""
    seconds = Counter()
    for stack, microseconds in result.stacks().items():
        for name in set(stack):
            seconds[name] += microseconds / 1e6
    return seconds


def counted_seconds(result):
    summary = result.summary()
    return summary["cpu_time"] + summary["unsampled_cpu_time"]


def status_field(pid, name):
    return re.search(rf"^{name}:\s+(\w+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def worker_of(process):
    """The last thread that sleepers.c started."""
    return int(os.listdir(f"/proc/{process.pid}/task")[-1])


def check_deep_stack(result):
    """recursive.c's hundred calls, in 20 KB of stack."""
    assert result.summary()["sampler"] == "ptrace"
    stacks = result.stacks()
    stack = max(stacks, key=stacks.get)
    assert from_main(stack)[:102] == ("main", *["descend"] * 100, "bottom")
    assert counted_seconds(result) >= 0.29


@pytest.fixture
def sleepers(build, scratch):
    """Starts sleepers.c under a name that no other process has. Its `disturbances` ends it."""
    with contextlib.ExitStack() as stack:

        def start(count):
            pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            program = copy_into(scratch / "bin", build("sleepers.c")).rename(scratch / scratch.name)
            process = stack.enter_context(subprocess.Popen([program, count], **pipes))
            stack.callback(process.kill)
            assert process.stdout.readline()
            process.disturbances = lambda: int(process.communicate(b"\n", TIMEOUT_SECONDS)[0])
            return process

        yield start


def test_threads_children_and_exec_get_their_own_cpu_time(sonde, build, target):
    result = sonde.collect(build("family.c"), options=[*target, *OFTEN])
    seconds = seconds_under(result)
    for name in "first_thread", "second_thread", "forked_child", "executed_child":
        assert seconds[name] == approx(0.22, abs=0.08)
    assert {"first", "second"} <= {name.split()[0] for name in result.shares("thread")}
    assert counted_seconds(result) == approx(1, abs=0.1)
    assert result.whole_stack_share() >= 95


def test_time_between_sleeps_goes_to_the_work(sonde, build):
    result = sonde.collect(build("bursts.c"), options=OFTEN)
    assert counted_seconds(result) == approx(0.5, abs=0.05)
    assert seconds_under(result)["burst"] > 0.3


def test_the_time_of_short_processes_is_counted(sonde, build):
    script = f"for i in $(seq 40); do {build('three_to_one.c')} 0.002; done"
    assert counted_seconds(sonde.collect("sh", "-c", script, options=PTRACE)) >= 0.08


def test_a_library_that_replaces_another_gets_its_own_time(sonde, build, scratch):
    libraries = [
        copy_into(scratch / name, build("small_library.c", "-shared", "-fPIC", flag)).rename(
            scratch / f"{name}.so"
        )
        for name, flag in (("one", "-O1"), ("two", "-O2"))
    ]
    command = [build("thread_exec.c"), build("swaps_libraries.c"), *libraries]
    result = sonde.collect(*command, options=OFTEN)
    for name in "one.so", "two.so":
        seconds = result.stacks("--filter", f"module={name}").total() / 1e6
        assert 0.05 < seconds < 0.3
    assert result.whole_stack_share() >= 95


def test_the_default_is_about_a_hundred_samples_a_second(sonde, build):
    options = [*PTRACE, "--knob", "enable-stack-collection=false"]
    result = sonde.collect(build("three_to_one.c"), "0.3", options=options)
    summary = result.summary()
    assert 0 < summary["samples"] <= 200 * summary["elapsed_time"]
    assert "heavy" in result.shares()
    assert any("ptrace at about 100 Hz" in warning for warning in summary["warnings"])


def test_signals_and_the_exit_status_are_the_programs_own(sonde, build):
    options = [*OFTEN, "--return-app-exitcode"]
    result = sonde.collect(build("signalled.c"), options=options, status=42)
    assert seconds_under(result)["outlive_main"] > 0.1
    sonde.collect("sh", "-c", "kill -USR2 $$", options=options, status=128 + signal.SIGUSR2)


def test_a_program_that_cannot_start_is_explained(sonde):
    assert "no such program" in sonde.refuses("collect", "hotspots", *PTRACE, "./absent")


def test_ctrl_z_reaches_the_program_at_once(sonde, build):
    # As a shell starts a job. The kernel lets Ctrl-Z stop no group that lacks such a parent.
    job = "import os, subprocess, sys; exit(subprocess.call(sys.argv[1:], preexec_fn=os.setpgrp))"
    sonde.wrapper = [sys.executable, "-c", job]
    with collecting(sonde, build("suspends.c"), options=PTRACE) as run:
        group = os.getpgid(run.program)
        try:
            os.killpg(group, signal.SIGTSTP)
            assert select.select([run.process.stdout], [], [], TIMEOUT_SECONDS)[0]
            assert run.process.stdout.readline() == b"tidy\n"
            wait_until(lambda: status_field(group, "State") == "T", "Sonde has stopped")
            wait_until(lambda: status_field(run.program, "State") == "t", "the program has stopped")

            def continues():
                os.killpg(group, signal.SIGCONT)
                return status_field(run.program, "State") == "R"

            wait_until(continues, "the program runs")
            wait_for_cpu_time(run.program, 0.1)
        finally:
            os.killpg(group, signal.SIGCONT)
            os.killpg(group, signal.SIGINT)
        run.finish()
    assert run.result.summary()["exit_status"] == 128 + signal.SIGINT


def test_only_the_resumed_phase_is_sampled(sonde, build):
    with collecting(sonde, build("phases.c"), options=[*OFTEN, "--start-paused"]) as run:
        for command in "resume", "pause", "stop":
            run.process.stdin.write(b"\n")
            assert run.process.stdout.readline()
            run.command(command)
        run.finish()
    assert {name for name in seconds_under(run.result) if "_phase" in name} == {"middle_phase"}
    assert counted_seconds(run.result) == approx(0.2, abs=0.05)
    assert run.result.summary()["exit_status"] == 128 + signal.SIGTERM


def test_detach_leaves_the_program_running_and_undisturbed(sonde, build):
    with collecting(sonde, build("sleepers.c"), "3", options=OFTEN) as run:
        run.command("detach")
        assert run.process.wait(TIMEOUT_SECONDS) == 0
        for task in Path(f"/proc/{run.program}/task").iterdir():
            wait_until(lambda: status_field(task.name, "TracerPid") == "0", "it is let go")
            assert status_field(task.name, "State") in "RS"
        run.process.stdin.write(b"\n")
        assert run.process.stdout.read().splitlines()[-1] == b"0"


def test_a_stop_amid_births_lets_the_program_get_its_signal(sonde):
    loop = "while :; do /bin/true; done"
    result = sonde.collect("sh", "-c", f"{loop} & {loop}", options=[*OFTEN, "--duration", "0.3"])
    assert result.summary()["exit_status"] == 128 + signal.SIGTERM


def test_a_launched_program_does_not_outlive_a_killed_collector(sonde, build):
    with collecting(sonde, build("sleepers.c"), "3", options=OFTEN) as run:
        os.kill(run.collector, signal.SIGKILL)
        wait_until(lambda: not is_running(run.program), "the program has ended")


@pytest.mark.parametrize("by, count", [("pid", "1000"), ("name", "3")])
def test_an_attach_wakes_no_sleeping_thread(sonde, sleepers, by, count):
    process = sleepers(count)
    name = ["--target-process", process.args[0].name]
    subject = ["--target-pid", str(process.pid)] if by == "pid" else name
    with sonde.start("collect", "hotspots", *OFTEN, *subject, "-r", "run") as collection:
        wait_until(lambda: status_field(process.pid, "TracerPid") != "0", "it is attached")
        worker = worker_of(process)
        wait_for_cpu_time(worker, 0.4)
        collection.send_signal(signal.SIGINT)
        sonde.finish(collection)
    assert seconds_under(sonde.result("run"))["work"] > 0.05
    wait_for_cpu_time(worker, 0.02)
    assert process.disturbances() == 0


def test_an_attached_program_outlives_a_killed_collector(sonde, sleepers):
    process = sleepers("3")
    subject = ["--target-pid", str(process.pid)]
    with sonde.start("collect", "hotspots", *OFTEN, *subject):
        wait_until(lambda: status_field(process.pid, "TracerPid") != "0", "it is attached")
        collector = int(status_field(process.pid, "TracerPid"))
        message = sonde.run("collect", "hotspots", *PTRACE, *subject, "-r", "late", status=1).stderr
        assert f"process {collector} traces it already" in message
        os.kill(collector, signal.SIGKILL)
        worker = worker_of(process)
        wait_for_cpu_time(worker, 0.05)
    assert process.disturbances() == 0


def test_children_can_be_left_out(sonde, build):
    result = sonde.collect(build("family.c"), options=[*OFTEN, "--no-follow-child"])
    assert not {"forked_child", "executed_child"} & set(seconds_under(result))
    assert counted_seconds(result) == approx(0.5, abs=0.08)


@pytest.mark.skipif(NATIVE_ARCH != "x86_64", reason="this program is for x86")
def test_a_32_bit_program_under_either_x86_collector(sonde, build, sshd, scratch):
    program = build("recursive.c", "-static", compiler="i686-linux-gnu-gcc")
    check_deep_stack(sonde.collect(program, options=OFTEN))
    ssh = scratch / "narrow-ssh"
    ssh.write_text(NARROW_SSH)
    ssh.chmod(0o755)
    result = sonde.collect(program, options=[*OFTEN, "-t", sshd.target, "--ssh-command", ssh])
    assert result.summary()["target"]["arch"] == "i686"
    check_deep_stack(result)


def check_on_board(board, sonde, program):
    check_deep_stack(sonde.collect(program, options=[*board.options("user"), "--upload", *PTRACE]))


# test_permissions.py has the same for a 64-bit program.
def test_thumb_on_arm64(arm64_board, sonde, build):
    program = build("recursive.c", "-static", compiler="arm-linux-gnueabihf-gcc")
    check_on_board(arm64_board, sonde, program)


def test_on_armv7(armhf_board, sonde, build):
    check_on_board(armhf_board, sonde, build("recursive.c", compiler=armhf_board.compiler))


def test_on_riscv64(riscv64_board, sonde, build):
    check_on_board(riscv64_board, sonde, build("recursive.c", compiler=riscv64_board.compiler))


def test_a_whole_system_is_refused(arm64_board, sonde):
    options = [*arm64_board.options(), *PTRACE, "--analyze-system", "--duration", "1"]
    assert "cannot watch the whole system" in sonde.refuses("collect", "hotspots", *options)
