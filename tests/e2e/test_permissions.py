"""What is left when limits, sysctls and seccomp filters take things away, and what is said."""

import os

import pytest

from tests.support.boards import sysctl
from tests.support.programs import copy_into


def check_sampled(result, sampler, *parts):
    """recursive.c was sampled that way, and one warning has all the parts."""
    summary = result.summary()
    assert (summary["sampler"], summary["exit_status"]) == (sampler, 0)
    assert any(stack[-2:] == ("descend", "bottom") for stack in result.stacks())
    assert any(all(part in text for part in parts) for text in summary["warnings"]), summary
    assert parts[0] in " ".join(result.collected.stdout.split())


def test_a_seccomp_filter_brings_the_fallback(sonde, build):
    sonde.wrapper = [build("forbid_perf.c")]
    result = sonde.collect(build("recursive.c"))
    check_sampled(result, "ptrace", "ptrace", "seccomp", "--cap-add PERFMON")


def test_the_fallback_needs_no_optional_system_call(sonde, build):
    sonde.wrapper = [build("refuse_calls.c"), "perf_event_open,process_vm_readv,signalfd"]
    result = sonde.collect(build("recursive.c"))
    check_sampled(result, "ptrace", "ptrace", "perf_event_open")
    assert result.whole_stack_share() >= 90


def test_with_neither_sampler_both_remedies_are_named(sonde, build):
    sonde.wrapper = [build("refuse_calls.c"), "perf_event_open,ptrace"]
    message = sonde.refuses("collect", "hotspots", "--", "touch", "ran")
    assert "perf_event_open" in message and "ptrace is forbidden" in message


def test_an_attach_never_falls_back_by_itself(sonde, build):
    sonde.wrapper = [build("forbid_perf.c")]
    message = sonde.refuses("collect", "hotspots", "--target-pid", str(os.getpid()), "-d", "1")
    for part in "seccomp", "--sudo", "--knob sampler=ptrace":
        assert part in message


@pytest.fixture
def as_user(arm64_board, sonde, build):
    """Profiles recursive.c as the board's ordinary user."""
    program = build("recursive.c", compiler=arm64_board.compiler)
    options = [*arm64_board.options("user"), "--upload"]
    return lambda *more: sonde.collect(program, options=[*options, *more])


def test_paranoia_2_gives_user_code_and_says_so(arm64_board, as_user):
    with sysctl(arm64_board, "perf_event_paranoid", 2):
        result = as_user()
    check_sampled(result, "perf", "only user code", "perf_event_paranoid")
    assert "vmlinux" not in result.shares("module")


def test_paranoia_3_brings_the_fallback_even_under_yama(arm64_board, as_user):
    with sysctl(arm64_board, "perf_event_paranoid", 3), sysctl(arm64_board, "yama/ptrace_scope", 1):
        result = as_user()
    remedy = "sysctl kernel.perf_event_paranoid=2"
    check_sampled(result, "ptrace", "ptrace", "perf_event_paranoid is 3", remedy)
    assert any(stack[-102:] == ("main", *["descend"] * 100, "bottom") for stack in result.stacks())


def test_an_attach_at_paranoia_3_names_each_obstacle_in_turn(arm64_board, sonde, build):
    board = arm64_board
    program = board.install(build("three_to_one.c", compiler=board.compiler))
    pid = board.shell(f"su user -c '{program} 300 </dev/null >/dev/null 2>&1 & echo $!'").strip()
    attach = ["collect", "hotspots", *board.options("user"), "--target-pid", pid, "--duration", "1"]
    try:
        message = sonde.refuses(*attach)
        for part in "perf_event_paranoid is 3", "--sudo", "--knob sampler=ptrace":
            assert part in message
        attach += ["--knob", "sampler=ptrace"]
        with sysctl(board, "yama/ptrace_scope", 1):
            assert "sysctl kernel.yama.ptrace_scope=0" in sonde.refuses(*attach)
        with sysctl(board, "yama/ptrace_scope", 0):
            assert "heavy" in sonde.run(*attach).stdout
    finally:
        board.shell(f"kill {pid}")


def test_a_setuid_program_under_ptrace_is_announced(arm64_board, sonde, build, scratch):
    program = copy_into(scratch / "bin", build("three_to_one.c", compiler=arm64_board.compiler))
    installed = arm64_board.install(program)
    arm64_board.shell(f"chmod u+s {installed}")
    result = sonde.collect(installed, "0.1", options=arm64_board.options("user"))
    assert any("without its privileges" in text for text in result.summary()["warnings"])


def test_little_locked_memory_gives_smaller_buffers_and_a_note(arm64_board, as_user, scratch):
    # On the board, since all of a user's runs share one allowance.
    ssh = scratch / "limited-ssh"
    ssh.write_text(
        '#!/bin/bash\nexec %s "${@:1:$#-1}" "ulimit -l 64; ${!#}"\n' % " ".join(arm64_board.ssh)
    )
    ssh.chmod(0o755)
    with sysctl(arm64_board, "perf_event_paranoid", 2):
        result = as_user("--ssh-command", ssh)
    check_sampled(result, "perf", "stack snapshots were reduced", "ulimit -l")
