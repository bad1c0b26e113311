"""Profiling an emulated arm64 board, which has busybox and dropbear but no scp or sftp."""

import random
import shlex
import subprocess

import pytest

from tests.support.checks import check_interrupt_gives_result, check_three_to_one, from_main
from tests.support.programs import build_id, copy_into, strip_into

PARANOID = "/proc/sys/kernel/perf_event_paranoid"


@pytest.fixture
def board(arm64_board):
    return arm64_board


@pytest.fixture
def three_to_one(board, build):
    return build("three_to_one.c", compiler=board.compiler)


@pytest.fixture
def users_may_profile(board):
    before = board.shell(f"cat {PARANOID}; echo 2 >{PARANOID}").strip()
    yield
    board.shell(f"echo {before} >{PARANOID}")


def test_a_stripped_binary_is_named_from_the_search_directory(sonde, board, three_to_one, scratch):
    installed = board.install(strip_into(scratch / "stripped", three_to_one, board.strip))
    options = [*board.options(), "--search-dir", three_to_one.parent]
    result = sonde.collect(installed, "3", options=options)
    check_three_to_one(result)
    assert result.whole_stack_share() >= 98
    target = result.summary()["target"]
    assert (target["arch"], target["hostname"]) == (board.model.collector_arch, "board")
    assert target["kernel"] == board.shell("uname -r").strip()
    assert result.module("three_to_one")["build_id"] == build_id(three_to_one)


def test_an_uploaded_program_is_profiled_and_removed(sonde, board, three_to_one):
    check_three_to_one(sonde.collect(three_to_one, "3", options=[*board.options(), "--upload"]))
    left = board.shell("find /tmp /root -type f ! -name authorized_keys").split()
    assert "/tmp/.sonde-collector-0" in left
    assert all(path.startswith("/tmp/.sonde-collector-") for path in left), left


def test_an_unprivileged_user_can_profile(sonde, board, three_to_one, users_may_profile):
    options = [*board.options("user"), "--upload"]
    check_three_to_one(sonde.collect(three_to_one, "3", options=options))


def test_a_refusal_by_the_kernel_names_the_sysctl(sonde, board):
    options = [*board.options("user"), "--knob", "sampler=perf"]
    assert "perf_event_paranoid" in sonde.refuses("collect", "hotspots", *options, "--", "true")


def test_a_binary_is_pulled_once(sonde, board, three_to_one, scratch):
    # Ballast that cannot be compressed makes the transfer stand out in the traffic.
    ballast = scratch / "ballast"
    ballast.write_bytes(random.Random(0).randbytes(1_500_000))
    program = copy_into(scratch / "padded", three_to_one)
    objcopy = f"{board.model.triplet}-objcopy"
    subprocess.run([objcopy, f"--add-section=.ballast={ballast}", program], check=True)
    installed = board.install(program)

    traffic = scratch / "traffic"
    tapped_ssh = scratch / "tapped-ssh"
    tapped_ssh.write_text(f'#!/bin/sh\n{shlex.join(board.ssh)} "$@" | tee -a {traffic}\n')
    tapped_ssh.chmod(0o755)

    def bytes_received():
        traffic.write_bytes(b"")
        options = ["-t", "ssh:board", "--ssh-command", tapped_ssh]
        result = sonde.collect(installed, "0.5", options=options)
        assert result.module("three_to_one")["symbols"] == "debug-info"
        assert result.shares("function", "--call-stack-mode", "user-only")["heavy"] > 40
        return traffic.stat().st_size

    assert bytes_received() > ballast.stat().st_size
    assert bytes_received() < ballast.stat().st_size / 2


@pytest.mark.cold_cache
def test_kernel_functions_are_named_from_the_board(sonde, board, build):
    program = build("in_kernel.c", compiler=board.compiler)
    result = sonde.collect(program, options=[*board.options(), "--upload"])
    assert result.shares("module")["vmlinux"] > 60
    stacks = [stack for stack in result.stacks() if "read_zero" in stack]
    assert any("__arm64_sys_read" in stack for stack in stacks)
    assert {from_main(stack)[:2] for stack in stacks} == {("main", "read_zeros")}


def test_vdso_functions_are_named_from_the_board(sonde, board, build):
    program = build("in_vdso.c", compiler=board.compiler)
    result = sonde.collect(program, options=[*board.options(), "--upload"])
    assert "__kernel_clock_gettime" in result.shares("function", "--filter", "module=[vdso]")


def test_input_and_output_pass_through_dropbear(sonde, board):
    data = random.Random(0).randbytes(300_000)
    result = sonde.collect("cat", options=[*board.options(), "--no-summary"], stdin=data)
    assert result.collected.stdout_bytes == data


def test_ctrl_c_ends_the_program_and_gives_the_result(sonde, arm64_signing_board, build):
    # Its clock counts instructions. The other board misses ticks whenever the host is busy.
    board = arm64_signing_board
    program = build("until_stopped.c", compiler=board.compiler)
    pid = check_interrupt_gives_result(sonde, program, [*board.options(), "--upload"])
    assert str(pid) not in board.shell("ls /proc").split()


@pytest.mark.parametrize("mount_options", ["ro", "noexec", "size=16k"])
def test_a_tmp_that_cannot_hold_the_collector_is_passed_over(sonde, board, mount_options):
    board.shell(f"mount -t tmpfs -o {mount_options} tmpfs /tmp")
    try:
        script = "ls -A /tmp; ls /run/.sonde-*"
        result = sonde.collect("sh", "-c", script, options=[*board.options(), "--no-summary"])
    finally:
        board.shell("umount -l /tmp; rm -f /run/.sonde-collector-0")
    assert result.collected.stdout == "/run/.sonde-collector-0\n"


def test_a_target_without_a_usable_directory_names_each_and_the_option(sonde, board):
    places = "/tmp /home/user"
    board.shell(f"for d in {places}; do mount -o bind $d $d; mount -o remount,bind,noexec $d; done")
    try:
        message = sonde.refuses("collect", "hotspots", *board.options("user"), "true")
    finally:
        board.shell(f"umount -l {places}")
    for part in "/tmp: noexec", "/run: not writable", "/home/user: noexec", "--target-install-dir":
        assert part in message


def test_debug_files_on_the_board_are_pulled_with_what_dwz_shares(sonde, board, build, scratch):
    objcopy = f"{board.model.triplet}-objcopy"
    program = copy_into(scratch / "bin", build("inlined.c", compiler=board.compiler))
    twin = copy_into(scratch / "twin", program)
    shared = scratch / "shared.debug"
    debug = scratch / "inlined.debug"
    subprocess.run(["dwz", "-m", shared, "-M", "shared.debug", program, twin], check=True)
    subprocess.run([objcopy, "--only-keep-debug", program, debug], check=True)
    subprocess.run([objcopy, "--strip-all", f"--add-gnu-debuglink={debug}", program], check=True)
    installed = board.install(program)
    directory = installed.rpartition("/")[0] + "/.debug"
    for file in debug, shared:
        board.shell(f"mkdir -p {directory}; cat >{directory}/{file.name}", file.read_bytes())

    module = sonde.collect(installed, options=board.options()).module("inlined")
    assert module["symbols"] == "debug-info"
    assert any("shared by dwz" in attempt["verdict"] and "matches" in attempt["verdict"]
               for attempt in module["tried"])
