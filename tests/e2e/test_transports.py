"""android:, tizen: and exec:. The real adb meets the real adbd; sdb and run-as are imitations."""

import random
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import adb as android, machine
from tests.support.checks import check_interrupt_gives_result, check_three_to_one
from tests.support.programs import copy_into

KPTR_RESTRICT = "/proc/sys/kernel/kptr_restrict"
NO_SAMPLES = ["--start-paused", "--finalization-mode=deferred", "--no-summary"]
# What would end an sdb session, and every byte that a terminal or an escape could alter.
AWKWARD_BYTES = b"\n~.\r~.}}n}t~" + random.Random(0).randbytes(200_000)


def put_on_path(sonde, directory):
    sonde.environment["PATH"] = f"{directory}:{sonde.environment['PATH']}"


def write_program(directory, name, script):
    directory.mkdir(exist_ok=True)
    (directory / name).write_text(f"#!/bin/sh\n{script}\n")
    (directory / name).chmod(0o755)


def running_adb(directory):
    server = android.Adb(directory)
    try:
        server.start()
        yield server
    finally:
        server.stop()


@pytest.fixture
def adb(sonde, scratch):
    put_on_path(sonde, scratch / "adb/bin")
    yield from running_adb(scratch / "adb")


@pytest.fixture(scope="module")
def adb_with_board(arm64_board, session_scratch):
    for server in running_adb(session_scratch / "adb"):
        adbd = server.connect_board(arm64_board)
        yield server
        arm64_board.shell(f"kill {adbd}; rm -r /opt/adbd /data")


@pytest.fixture
def phone(sonde, arm64_board, adb_with_board):
    """Android hides the kernel's symbols. Sending them would also keep the board's one CPU busy."""
    put_on_path(sonde, adb_with_board.bin)
    before = arm64_board.shell(f"cat {KPTR_RESTRICT}; echo 2 >{KPTR_RESTRICT}").strip()
    yield ["-t", "android:"]
    arm64_board.shell(f"echo {before} >{KPTR_RESTRICT}")


@pytest.fixture
def tizen(sonde, scratch):
    put_on_path(sonde, copy_into(scratch / "sdk", machine.PROJECT / "tests/support/sdb").parent)
    sonde.environment["SDB_DEVICES"] = "watch=device"
    return ["-t", "tizen:"]


@pytest.fixture
def container(scratch):
    """Options for new mount and pid namespaces, in which `scratch/inside` alone has files."""
    unshare = ["unshare", *machine.AS_NAMESPACE_ROOT, "--mount", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this user cannot make namespaces")
    inside = scratch / "inside"
    inside.mkdir()
    enter = f'mount -t tmpfs -o mode=700 tmpfs {inside} && TMPDIR={inside} "$@"'
    return ["-t", "exec:" + shlex.join([*unshare, "sh", "-c", enter, "enter"])]


def check_hotspots(sonde, options, program, seconds):
    """The one test that every way in must pass."""
    result = sonde.collect(program, seconds, options=[*options, "--upload"])
    check_three_to_one(result)
    assert result.whole_stack_share() >= 98
    return result


def check_bytes_and_companions(sonde, options, scratch):
    write_program(scratch / "app", "run", 'cat "${0%/*}/data" -; printf %s "$1" >&2; exit 7')
    (scratch / "data").write_bytes(AWKWARD_BYTES)
    argument = "it's \"$HOME\"\n~. *"
    result = sonde.collect(
        scratch / "app/run", argument, stdin=AWKWARD_BYTES, status=7,
        options=[*options, *NO_SAMPLES, "-q", "--upload", "--upload-also", scratch / "data",
                 "--return-app-exitcode"],
    )
    assert result.collected.stdout_bytes == 2 * AWKWARD_BYTES
    assert result.collected.stderr == argument


@pytest.mark.cold_cache
def test_hotspots_over_adb(sonde, arm64_board, phone, build):
    program = build("three_to_one.c", compiler=arm64_board.compiler)
    assert check_hotspots(sonde, phone, program, "3").summary()["target"]["hostname"] == "board"
    assert arm64_board.shell("ls -A /data/local/tmp").split() == [".sonde-collector-0"]


def test_adb_passes_every_byte_and_obeys_its_variable(sonde, arm64_board, phone, scratch):
    sonde.environment["ANDROID_SERIAL"] = "another"
    message = sonde.refuses("target", "check", *phone)
    assert "another: no device has that serial" in message and android.BOARD_SERIAL in message
    check_bytes_and_companions(sonde, ["-t", f"android:{android.BOARD_SERIAL}"], scratch)


def test_hotspots_in_other_namespaces(sonde, container, build, scratch):
    check_hotspots(sonde, container, build("three_to_one.c"), "1")
    assert not list((scratch / "inside").iterdir())


def test_a_program_that_only_the_container_has_is_fetched(sonde, container, build, scratch):
    script = 'cat >"$TMPDIR/app" && chmod +x "$TMPDIR/app" && echo $$ && exec "$TMPDIR/app" 0.3'
    program = build("three_to_one.c").read_bytes()
    result = sonde.collect("sh", "-c", script, options=[*container, "--no-summary"], stdin=program)
    assert int(result.collected.stdout) < 1000
    assert result.shares()["heavy"] > 40


def test_hotspots_over_sdb(sonde, tizen, build):
    check_hotspots(sonde, tizen, build("three_to_one.c"), "1")


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_sdbs_terminal_passes_every_byte(sonde, tizen, scratch, shell):
    (scratch / "sdk/sh").symlink_to(shutil.which(shell))
    check_bytes_and_companions(sonde, tizen, scratch)


def test_ctrl_c_over_sdb_ends_the_program(sonde, tizen, build):
    pid = check_interrupt_gives_result(sonde, build("until_stopped.c"), tizen)
    assert not machine.is_running(pid)


def test_adbs_refusals_each_have_their_own_message(sonde, adb):
    first, second = android.UNAUTHORIZED_SERIALS
    attach = ["collect", "hotspots", "-t", "android:", "--target-process", "com.example.app"]
    assert "no device is connected" in sonde.refuses(*attach)
    adb.connect(first, "unauthorized")
    assert "Allow USB debugging" in sonde.refuses("target", "check", "-t", "android")
    adb.connect(second, "unauthorized")
    message = sonde.refuses("target", "check", "-t", "android:")
    for part in "several devices", first, second, "android:SERIAL":
        assert part in message
    sonde.environment["ANDROID_SERIAL"] = second
    assert f"{second}: it has not authorized" in sonde.refuses("target", "check", "-t", "android:")


@pytest.mark.parametrize(
    "devices, address, expected",
    [
        ("", "tizen:", "no such device is connected"),
        ("tv=device", "tizen:watch", "no such device is connected (sdb lists tv)"),
        ("tv=device watch=device", "tizen:", "several devices are connected (sdb lists tv, watch)"),
        ("tv=device watch=locked", "tizen:watch", "unlock its screen"),
        ("tv=offline", "tizen:", "it is offline"),
    ],
)
def test_sdbs_refusals_each_have_their_own_message(sonde, tizen, devices, address, expected):
    sonde.environment["SDB_DEVICES"] = devices
    assert expected in sonde.refuses("target", "check", "-t", address)


@pytest.mark.parametrize(
    "address, status, expected",
    [
        ("android:", 1, "cannot run adb"),
        ("tizen:", 1, "cannot run sdb"),
        ("android:-d", 2, "starts with '-'"),
        ("tizen:--help", 2, "starts with '-'"),
        ("exec:", 2, "it is empty"),
        ("exec:docker 'exec", 2, "never closed"),
        ("exec:docker exec web", 1, "cannot run docker"),
        ("exec:/bin/true", 1, "only with -i"),
        ("exec:/bin/sh -c 'echo No such container >&2'", 1, "(No such container)"),
    ],
)
def test_a_way_in_that_cannot_work_is_explained(sonde, address, status, expected):
    sonde.environment["PATH"] = str(sonde.home)
    assert expected in sonde.refuses("collect", "hotspots", "-t", address, "true", status=status)


def test_no_shell_reads_a_serial_or_a_prefix(sonde, tizen):
    text = "$(touch${IFS}made);>made"
    sonde.environment["SDB_DEVICES"] = f"{text}=device"
    sonde.run("target", "check", "-t", f"tizen:{text}")
    options = ["-t", f"exec:env WORD={text}", *NO_SAMPLES]
    assert sonde.collect("printenv", "WORD", options=options).collected.stdout == text + "\n"
    assert not (sonde.cwd / "made").exists()


@pytest.fixture
def app_device(unprivileged_sonde, scratch):
    """This machine with Android's shell and tools, and with two apps. Gives the first's home."""
    tools, home = scratch / "system", scratch / "app"
    write_program(tools, "run-as", f"""case $1 in
        com.example.debug) shift; cd {home} && exec "$@";;
        com.example.release) echo "run-as: package not debuggable: $1" >&2;;
        *) echo "run-as: unknown package: $1" >&2; esac; exit 1""")
    (tools / "sh").symlink_to(shutil.which("mksh"))
    for name in "printf", "ls", "chmod", "mv", "rm", "mkdir", "uname", "echo":
        (tools / name).symlink_to(shutil.which("toybox"))
    write_program(scratch / "sdk", "adb", f"PATH={tools} exec sh")
    put_on_path(unprivileged_sonde, scratch / "sdk")
    home.mkdir(mode=0o700)
    machine.give_to_unprivileged(home)
    return home


@pytest.fixture
def start_as(build):
    """Starts a busy program that has this name, as an app's process has its package's."""
    processes = []

    def start(name):
        command = ["bash", "-c", 'exec -a "$0" "$1" 300', name, build("three_to_one.c")]
        processes.append(subprocess.Popen([*machine.AS_UNPRIVILEGED, *command]))
        with_name = Path(f"/proc/{processes[-1].pid}/cmdline")
        machine.wait_until(lambda: with_name.read_text().startswith(name), "it has its name")
        return processes[-1].pid

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    "package, by_pid, is_app",
    [("com.example.debug", False, True), ("com.example.debug", True, True),
     ("vendor.audio.service", False, False)],
)
def test_an_app_is_attached_to_through_run_as(
    unprivileged_sonde, app_device, start_as, scratch, package, by_pid, is_app
):
    name = f"{package}:{scratch.name}"
    pid = start_as(name)
    subject = ["--target-pid", str(pid)] if by_pid else ["--target-process", name]
    result = unprivileged_sonde.collect(options=["-t", "android:", *subject, "-d", "0.3"])
    assert result.shares()["heavy"] > 40
    assert bool(list(app_device.glob(".sonde-collector-*"))) == is_app


def test_an_app_that_is_not_debuggable_is_explained(unprivileged_sonde, app_device):
    options = ["-t", "android:", "--target-process", "com.example.release"]
    message = unprivileged_sonde.refuses("collect", "hotspots", *options)
    assert 'android:debuggable="true"' in message
