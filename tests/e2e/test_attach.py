"""Attaching to processes that the tests start. Cgroups and whole systems are in test_system.py."""

import contextlib
import os
import shutil
import signal
import statistics
import subprocess
import uuid
from pathlib import Path

import pytest
from pytest import approx

from tests.support import machine
from tests.support.attaching import await_state, collected, collecting, finished, stopped
from tests.support.machine import is_running, wait_until
from tests.support.programs import copy_into

OWN_TIME = ("--call-stack-mode", "user-only")


@pytest.fixture
def start():
    """Starts a program as the user that the sshd logs in, and ends it after the test."""
    with contextlib.ExitStack() as stack:

        def start(*command, awaits_line=True):
            process = subprocess.Popen(
                [*machine.AS_UNPRIVILEGED, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            assert not awaits_line or process.stdout.readline()
            return process

        yield start


@pytest.fixture
def service(build):
    return build("service.c")


@pytest.fixture
def unique(service, scratch):
    """A copy whose name is longer than the kernel keeps, and that no other process has."""
    return Path(shutil.copy(service, scratch / f"{uuid.uuid4().hex}-service"))


def pid_option(process):
    return f"--target-pid={process.pid}"


def stat_fields(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def kernel_seconds(pid):
    user, system = stat_fields(pid)[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def counted_seconds(result):
    summary = result.summary()
    return summary["cpu_time"] + summary["unsampled_cpu_time"]


def let_work(pid, seconds=0.1):
    goal = kernel_seconds(pid) + seconds
    wait_until(lambda: kernel_seconds(pid) >= goal, "the program has worked")


def tids(pid):
    return [int(path.name) for path in Path(f"/proc/{pid}/task").iterdir()]


def freeze(process):
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)


def profile_server(sonde, target, start, command, seconds):
    """The result of an attach for so much CPU time, and the kernel's own account of that time."""
    # Or its hundred threads would starve whatever else runs, other tests included.
    server = start("nice", "-n", "10", *command, awaits_line=False)
    wait_until(lambda: len(tids(server.pid)) == 106, "the server has its threads")
    # Frozen on both sides, so that the two accounts cover exactly the same time.
    freeze(server)
    with collecting(sonde, *target, pid_option(server)) as process:
        before = kernel_seconds(server.pid)
        server.send_signal(signal.SIGCONT)
        let_work(server.pid, seconds)
        freeze(server)
        result = stopped(sonde, process)
    assert result.summary()["thread_count"] == 106
    assert result.summary()["command"] == f"process {server.pid} ({command[0].name})"
    assert result.whole_stack_share() > 98
    return result, kernel_seconds(server.pid) - before


def test_a_server_of_105_threads_is_sampled_as_the_kernel_counts(sonde, target, service, start):
    two_seconds_on_two_cpus = 4
    command = [service, "pool", "105"]
    result, used = profile_server(sonde, target, start, command, two_seconds_on_two_cpus)
    assert result.summary()["cpu_time"] == approx(used, rel=0.1)
    assert result.shares("function", *OWN_TIME)["serve_requests"] > 90


def test_a_server_that_fights_over_a_lock_has_all_its_time_counted(sonde, target, build, start):
    """Part of each of its many context switches can be counted, but not sampled."""
    command = [build(machine.PROJECT / "bench/workloads/server.c"), "10000000"]
    result, used = profile_server(sonde, target, start, command, 1.5)
    assert counted_seconds(result) == approx(used, rel=0.1)
    assert result.shares("function", *OWN_TIME)["parse_request"] > 30


@pytest.mark.parametrize("events", [None, "cpu-clock,cpu-clock:name=again,task-clock:sa=0"])
def test_threads_born_during_the_attach_count_once(sonde, unique, start, events):
    options = ["--target-process", unique.name, "--wait-for-process"]
    options += ["-k", "sampling-interval=0.25", "-k", "enable-stack-collection=false"]
    options += ["-k", f"event-config={events}"] if events else []
    analysis = "events" if events else "hotspots"
    with collecting(sonde, *options, state="waiting", analysis=analysis) as process:
        program = start(unique, "burst", "120")
        await_state(sonde, process, "running")
        program.stdin.close()
        used = float(program.stdout.readline())
        result = finished(sonde, process)
    samples = [
        row["samples"]
        for row in result.rows("hotspots", "--group-by=thread", "--filter=function=short_job")
    ]
    assert len(samples) == 120
    assert sum(count > 1.6 * statistics.median(samples) for count in samples) < 6
    assert counted_seconds(result) == approx(used, rel=0.1)
    for event in result.summary()["events"]:
        assert event["count"] / 1e9 == approx(used, rel=0.1)


def test_a_thousand_idle_threads_stay_idle_under_a_low_soft_limit(sonde, service, start):
    if int(subprocess.check_output(["sh", "-c", "ulimit -Hn"])) < 2002 * os.cpu_count() + 1000:
        pytest.skip("the hard limit on open files is too low for this many CPUs")
    program = start(service, "idle", "1000")

    def switches():
        statuses = [Path(f"/proc/{tid}/status").read_text() for tid in tids(program.pid)]
        return [text[text.index("voluntary_ctxt"):] for text in statuses if "(sleeping)" in text]

    wait_until(lambda: len(switches()) == 1001, "the threads sleep")
    before = switches()
    sonde.wrapper = ["prlimit", "--nofile=256:"]
    result = collected(sonde, pid_option(program), "-d", "0.3")
    assert switches() == before
    assert len(result.samples_by("thread")) == 1
    assert result.shares("function", *OWN_TIME)["busy"] > 90
    assert result.summary()["thread_count"] == 1002

    sonde.wrapper = ["prlimit", "--nofile=256:256"]
    assert "ulimit -Hn" in sonde.refuses("collect", "hotspots", pid_option(program))


def test_the_run_lasts_until_the_last_child_has_exited(sonde, target, service, start):
    program = start(service, "family")
    with collecting(sonde, *target, pid_option(program)) as process:
        program.stdin.close()
        result = finished(sonde, process)
    shares = result.shares("function", *OWN_TIME)
    for name in "in_main", "in_thread", "in_old_child", "in_new_child":
        assert shares[name] == approx(25, abs=6)
    assert result.summary()["state"] == "complete"


def test_without_children_an_attach_keeps_the_threads(sonde, service, start):
    program = start(service, "family")
    with collecting(sonde, pid_option(program), "--no-follow-child") as process:
        program.stdin.close()
        result = finished(sonde, process)
    assert {name for name in result.shares() if name.startswith("in_")} == {"in_main", "in_thread"}
    assert counted_seconds(result) == approx(0.3, rel=0.25)


def test_without_children_a_launch_keeps_the_threads(sonde, build):
    result = sonde.collect(build("family.c"), options=["--no-follow-child"])
    shares = result.shares("function", *OWN_TIME)
    assert shares["first_thread"] + shares["second_thread"] > 95
    assert counted_seconds(result) == approx(0.5, rel=0.25)
    assert result.summary()["thread_count"] == 3


def test_a_process_whose_main_thread_has_exited(sonde, service, start):
    program = start(service, "headless")
    wait_until(lambda: stat_fields(program.pid)[0] == "Z", "the main thread has exited")
    with collecting(sonde, pid_option(program)) as process:
        let_work(program.pid)
        program.stdin.close()
        assert finished(sonde, process).shares("function", *OWN_TIME)["busy"] > 90


def test_an_attach_starts_paused_resumes_and_detaches(sonde, target, service, start):
    program = start(service, "phases")
    options = [*target, pid_option(program), "--start-paused"]
    with collecting(sonde, *options, state="paused") as process:
        for command in "resume", "pause", "detach":
            program.stdin.write(b"\n")
            assert program.stdout.readline() == b"done\n"
            sonde.run("command", command)
        result = finished(sonde, process)
    assert [name for name in result.shares() if name.endswith("_phase")] == ["second_phase"]
    assert counted_seconds(result) == approx(0.1, rel=0.3)
    program.stdin.close()
    assert program.wait() == 0


def collector_watching(root_pid):
    """The collector among the descendants of a process that the test started."""
    pending = [root_pid]
    while pending:
        pid = pending.pop()
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if Path(f"/proc/{pid}/comm").read_text() == "sonde-collector\n":
                return pid
            for tid in tids(pid):
                pending += map(int, Path(f"/proc/{pid}/task/{tid}/children").read_text().split())
    raise AssertionError("there is no collector")


@pytest.mark.parametrize("victim", ["sonde", "collector"])
def test_the_program_outlives_a_killed_profiler(sonde, target, service, start, victim, request):
    program = start(service)
    with collecting(sonde, *target, pid_option(program)) as process:
        root = request.getfixturevalue("sshd").process if target else process
        collector = collector_watching(root.pid)
        os.kill(process.pid if victim == "sonde" else collector, signal.SIGKILL)
        sonde.finish(process, status=-signal.SIGKILL if victim == "sonde" else 1)
        wait_until(lambda: not is_running(collector), "the collector has gone")
    let_work(program.pid)
    program.stdin.close()
    assert program.wait() == 0


def subject_of(sonde, name):
    return collected(sonde, "--target-process", name, "-d", "0.02").report("summary")


def test_a_long_name_and_a_path_choose_between_look_alikes(sonde, unique, start):
    other = Path(shutil.copy(unique, f"{unique}2"))
    first, second = start(unique, "phases"), start(other, "phases")
    assert f"process {first.pid} " in subject_of(sonde, unique.name)
    assert f"process {second.pid} " in subject_of(sonde, other)
    message = sonde.refuses("collect", "hotspots", "--target-process", unique.name[:15])
    assert f"{first.pid} ({unique.name} phases)" in message
    assert f"{second.pid} ({other.name} phases)" in message
    assert "--target-pid" in message


@pytest.mark.parametrize("interpreter", [[], ["sh", "-e"]], ids=["itself", "interpreter"])
def test_a_script_is_found_by_its_name(sonde, scratch, start, interpreter):
    script = scratch / f"{uuid.uuid4().hex}.sh"
    script.write_text("#!/bin/sh\necho ready\nread line\n")
    script.chmod(0o755)
    start("cat", script, "-")  # has the name among its arguments, as an editor would
    program = start(*interpreter, script)
    assert f"process {program.pid} " in subject_of(sonde, script.name)


def test_sonde_does_not_find_itself(sonde, binary, scratch):
    renamed = copy_into(scratch / "renamed", binary)
    sonde.binary = renamed.rename(renamed.with_name(uuid.uuid4().hex))
    message = sonde.refuses("collect", "hotspots", "--target-process", sonde.binary.name)
    assert "no running process" in message and "--wait-for-process" in message


def test_waiting_catches_the_next_start_and_not_an_earlier_one(sonde, target, unique, start):
    start(unique, "phases")
    options = [*target, "--target-process", unique.name, "--wait-for-process"]
    with collecting(sonde, *options, state="waiting") as process:
        program = start(unique)
        await_state(sonde, process, "running")
        let_work(program.pid)
        program.stdin.close()
        result = finished(sonde, process)
    assert f"process {program.pid} " in result.report("summary")
    assert result.shares("function", *OWN_TIME)["busy"] > 90


def test_a_wait_that_is_stopped_leaves_no_result(sonde, unique):
    options = ["--target-process", unique.name, "--wait-for-process"]
    with collecting(sonde, *options, state="waiting") as process:
        process.send_signal(signal.SIGINT)
        assert unique.name in sonde.finish(process, status=1).stderr
    assert sonde.results() == []


def test_a_cpu_mask_leaves_out_the_other_cpus(sonde, service, start):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("there is only one CPU")
    program = start("taskset", "-c", str(cpus[0]), service, "phases")
    with collecting(sonde, pid_option(program), f"--cpu-mask={cpus[1]}") as process:
        for cpu in cpus[0], cpus[1], cpus[0]:
            os.sched_setaffinity(program.pid, [cpu])
            program.stdin.write(b"\n")
            program.stdout.readline()
        result = stopped(sonde, process)
    assert [name for name in result.shares() if name.endswith("_phase")] == ["second_phase"]
    assert counted_seconds(result) == approx(0.1, rel=0.3)


def test_a_cpu_that_does_not_exist_is_refused(sonde):
    assert "no CPU 4000" in sonde.refuses("collect", "hotspots", "--cpu-mask=0,4000", "--", "true")


def test_a_process_that_is_gone_is_refused(sonde, service, start):
    beyond_any_pid = "--target-pid=2000000000"
    assert "no process 2000000000" in sonde.refuses("collect", "hotspots", beyond_any_pid)
    program = start(service, "phases")
    program.stdin.close()
    wait_until(lambda: not is_running(program.pid), "it is a zombie")
    assert "has exited" in sonde.refuses("collect", "hotspots", pid_option(program))


@pytest.mark.skipif(not machine.IS_ROOT, reason="it takes two users")
def test_another_users_process_is_refused(unprivileged_sonde):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as program:
        message = unprivileged_sonde.refuses("collect", "hotspots", pid_option(program))
    assert "another user" in message and "--sudo" in message
