"""Starting and ending the program: it runs as it would alone, and what goes unseen is said."""

import os
import shutil
import signal
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

from tests.support.machine import IS_ROOT, TIMEOUT_SECONDS, is_running, wait_until
from tests.support.programs import NATIVE_ARCH, copy_into

SILENT = ["-q", "--no-summary"]
CPUS = "/sys/devices/system/cpu"
UNUSED_UID = 65533


def write_program(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    path.chmod(0o755)
    return path


def warnings_about(word, result):
    return [text for text in result.summary()["warnings"] if word in text]


def stat_fields(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def collector_of(pid):
    keeper = stat_fields(pid)[1]
    return int(stat_fields(keeper)[1])


def start_interactive(sonde, *command):
    return sonde.start("collect", "hotspots", "--", *command, stdin=subprocess.PIPE, bufsize=0)


def test_a_program_for_another_cpu_is_not_given_to_the_shell(sonde, scratch):
    content = bytearray(Path(shutil.which("true")).read_bytes())
    content[18:20] = b"\xfe\x7f"  # e_machine: one that no emulator is registered for
    program = write_program(scratch / "foreign", content)
    assert "CPU" in sonde.refuses("collect", "hotspots", "--", program)


def test_a_script_without_an_interpreter_line_runs_in_the_shell(sonde, scratch):
    write_program(scratch / "bin/greet", b'echo "hello $1"\n')
    options = [*SILENT, "--env", f"PATH={scratch}/bin"]
    assert sonde.collect("greet", "a b", options=options).collected.stdout == "hello a b\n"


def test_the_search_passes_over_what_cannot_be_run(sonde, scratch):
    write_program(scratch / "first/tool", b"echo first\n").chmod(0o644)
    (scratch / "second/tool").mkdir(parents=True)
    write_program(scratch / "third/tool", b"#!/bin/sh\necho third\n")
    path = f"PATH={scratch}/absent:{scratch}/first:{scratch}/second"
    assert "chmod" in sonde.refuses("collect", "hotspots", "--env", path, "--", "tool")
    result = sonde.collect("tool", options=[*SILENT, "--env", f"{path}:{scratch}/third"])
    assert result.collected.stdout == "third\n"


def test_a_missing_interpreter_is_told_from_a_missing_program(sonde, scratch):
    write_program(scratch / "bin/tool", b"#!/no/such/interpreter\n")
    message = sonde.refuses("collect", "hotspots", "--env", f"PATH={scratch}/bin", "--", "tool")
    assert "interpreter" in message


@pytest.mark.parametrize(
    "wrapper",
    [
        ["env", "--default-signal"],
        ["env", "--ignore-signal=HUP,QUIT,USR2,INT,PIPE,TERM,CHLD", "--block-signal=USR1,TERM"],
        ["nice", "-n", "3", "prlimit", "--nofile=200:", "--memlock=32768:"],
    ],
    ids=["plain", "signals", "limits"],
)
def test_the_program_inherits_what_it_would_without_sonde(sonde, wrapper):
    # Of the one line of stat, this leaves the niceness.
    script = r"/^(Sig(Blk|Ign)|Umask|Cpus_allowed|Max )/p; s/^.*\) ([^ ]+ ){16}([^ ]+) .*/\2/p"
    command = ["sed", "-En", script, "/proc/self/status", "/proc/self/limits", "/proc/self/stat"]
    alone = subprocess.check_output([*wrapper, *command], text=True)
    sonde.wrapper = wrapper
    assert "SigIgn" in alone
    assert sonde.collect(*command, options=SILENT).collected.stdout == alone


def test_closed_standard_descriptors_do_not_disturb_the_run(sonde):
    sonde.wrapper = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    result = sonde.collect("sh", "-c", "exit 3", options=SILENT)
    sonde.wrapper = []
    assert result.summary()["exit_status"] == 3


def test_ctrl_c_leaves_the_program_time_for_its_own_handler(sonde):
    script = "trap 'sleep 0.1; echo saved; exit 4' INT; echo ready; while :; do :; done"
    sonde.wrapper = ["env", "--default-signal=INT"]
    with start_interactive(sonde, "sh", "-c", script) as process:
        assert process.stdout.readline() == b"ready\n"
        os.killpg(process.pid, signal.SIGINT)
        assert sonde.finish(process).stdout.startswith("saved\n")
    assert sonde.result("r000hs").summary()["exit_status"] == 4


def test_a_stopped_job_goes_on_when_it_is_continued(sonde):
    with start_interactive(sonde, "sh", "-c", "echo $$; read line; exit 5") as process:
        pid = int(process.stdout.readline())
        os.killpg(process.pid, signal.SIGSTOP)
        wait_until(lambda: stat_fields(pid)[0] == "T", "the program has stopped")
        os.killpg(process.pid, signal.SIGCONT)
        sonde.finish(process, stdin=b"\n")
    assert sonde.result("r000hs").summary()["exit_status"] == 5


def test_a_stop_that_overtakes_the_request_is_answered(build_tree):
    [collector] = [path for tree in (build_tree, build_tree.parent)
                   for path in tree.glob(f"collectors/{NATIVE_ARCH}/sonde-collector")]
    stop = bytes([7, 2, 3, 0])
    header = b"\xd3SND" + struct.pack("<4x3I", 0, len(stop), len(stop))
    chunk = header + struct.pack("<I", zlib.crc32(header + stop)) + stop
    served = subprocess.run(
        [collector, "serve"], input=chunk, stdout=subprocess.PIPE, timeout=TIMEOUT_SECONDS
    )
    assert served.returncode == 1
    assert b"stopped before the program started" in served.stdout


@pytest.fixture
def setuid_program(build, scratch):
    if not IS_ROOT or os.statvfs(scratch).f_flag & os.ST_NOSUID:
        pytest.skip("making a setuid program needs root, and a file system that allows it")
    if "NoNewPrivs:\t1" in Path("/proc/self/status").read_text():
        pytest.skip("no program may gain privileges here")
    program = copy_into(scratch / "bin", build("other_user.c"))
    os.chown(program, UNUSED_UID, UNUSED_UID)
    program.chmod(0o4755)
    return program


@pytest.mark.parametrize("starter", ["sonde", "shell", "thread"])
def test_a_setuid_program_is_named_as_unsampled(unprivileged_sonde, setuid_program, build, starter):
    prefixes = {"sonde": [], "shell": ["sh", "-c", '"$0"; :'], "thread": [build("thread_exec.c")]}
    result = unprivileged_sonde.collect(*prefixes[starter], setuid_program)
    [warning] = warnings_about("setuid", result)
    assert "other_user" in warning and "collect as" in warning


def test_a_program_that_cannot_be_ended_does_not_hold_up_the_result(
    unprivileged_sonde, setuid_program
):
    sonde = unprivileged_sonde
    with start_interactive(sonde, setuid_program) as process:
        pid = int(process.stdout.readline())
        os.kill(process.pid, signal.SIGINT)
        process.wait(TIMEOUT_SECONDS)
        sonde.finish(process, stdin=b"\n")
    [warning] = warnings_about("could not be ended", sonde.result("r000hs"))
    assert str(pid) in warning


def test_an_exec_from_a_second_thread_is_followed(sonde, build):
    result = sonde.collect(build("thread_exec.c"), build("three_to_one.c"), "0.3")
    assert result.shares("process")["three_to_one"] > 90
    assert not warnings_about("setuid", result) + warnings_about("running", result)


def test_a_child_that_outlives_the_program_runs_on_and_is_named(sonde):
    result = sonde.collect("sh", "-c", "sleep 100 >&- 2>&- & echo $!", options=SILENT)
    pid = int(result.collected.stdout)
    assert is_running(pid)
    os.kill(pid, signal.SIGKILL)
    assert warnings_about(f"(pid {pid}) running", result)


def test_a_storm_of_short_processes_keeps_its_names(sonde, build):
    script = 'for i in $(seq 500); do /bin/true; done; "$0" 0.2'
    result = sonde.collect("sh", "-c", script, build("three_to_one.c"))
    assert set(result.shares("process")) <= {"sh", "seq", "true", "three_to_one"}
    assert result.shares("function", "--filter", "process=three_to_one")["heavy"] > 50
    assert not warnings_about("setuid", result) + warnings_about("running", result)


@pytest.mark.skipif(
    int(os.uname().release.split(".")[0]) < 6, reason="events count their losses since Linux 6.0"
)
def test_records_that_are_lost_at_the_very_end_are_counted(sonde, build):
    with start_interactive(sonde, build("map_storm.c")) as process:
        pid = int(process.stdout.readline())
        collector = collector_of(pid)
        os.kill(collector, signal.SIGSTOP)
        process.stdin.write(b"\n")
        wait_until(lambda: not is_running(pid), "the program has ended")
        os.kill(collector, signal.SIGCONT)
        sonde.finish(process)
    assert warnings_about("records of new threads", sonde.result("r000hs"))


@pytest.fixture
def pretend_cpus(sonde, scratch):
    """Shows Sonde other lists of CPUs, in a mount namespace of its own."""
    unshare = ["unshare", "--mount"]
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("this needs CPUs 0 and 1")
    if subprocess.run([*unshare, "true"], stderr=subprocess.DEVNULL).returncode:
        pytest.skip("this user cannot make a mount namespace")

    def pretend(**lists):
        for name, cpus in lists.items():
            (scratch / name).write_text(f"{cpus}\n")
        mounts = "".join(f"mount --bind {scratch}/{name} {CPUS}/{name} && " for name in lists)
        sonde.wrapper = [*unshare, "sh", "-c", f'{mounts} exec "$@"', "sh"]

    return pretend


def test_a_cpu_that_was_offline_at_the_start_is_sampled(sonde, build, pretend_cpus):
    pretend_cpus(online="0", present="0-1")
    result = sonde.collect("taskset", "-c", "1", build("three_to_one.c"), "0.3")
    assert result.summary()["cpu_time"] > 0.15


def test_a_cpu_that_is_added_during_the_run_is_announced(sonde, scratch, pretend_cpus):
    pretend_cpus(online="0", present="0")
    result = sonde.collect("sh", "-c", f"echo 0-1 >{scratch}/online")
    assert warnings_about("CPUs were added", result)
