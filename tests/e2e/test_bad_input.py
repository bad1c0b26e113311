"""Bad input gets one clear line and a non-zero status, and leaves no result behind."""

import os
import platform
import shutil
import socket

import pytest

from tests.support.sshd import make_key

WRONG_USAGE = 2


def refusal(sonde, *options, program="true"):
    return sonde.refuses("collect", "hotspots", *options, "--", program)


@pytest.mark.parametrize("program", ["no-such-program", "/no/such/program"])
def test_a_missing_program_is_named(sonde, target, program):
    assert program in refusal(sonde, *target, program=program)


def test_a_program_that_may_not_be_run_is_named(sonde, target, scratch):
    (scratch / "notes").write_text("no program\n")
    assert "notes" in refusal(sonde, *target, program=scratch / "notes")


def test_a_missing_upload_is_named(sonde, sshd):
    assert "absent" in refusal(sonde, "-t", sshd.target, "--upload", program="./absent")


def test_an_unreachable_host_is_named_with_the_cause(sonde):
    # Bound but not listening, the port refuses connections and cannot become anyone else's.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"ssh:127.0.0.1:{closed.getsockname()[1]}"
        message = refusal(sonde, "-t", address, "--ssh-command", "ssh -F /dev/null")
    assert "127.0.0.1" in message and "refused" in message.lower()


def test_a_refused_key_is_explained(sonde, sshd, scratch):
    (sshd.server / "authorized_keys").write_text(make_key(scratch / "other_key"))
    message = refusal(sonde, "-t", sshd.target)
    assert sshd.name in message and "key" in message


def test_a_password_prompt_without_a_terminal_fails_with_its_remedy(sonde, start_sshd):
    sshd = start_sshd(settings=["PasswordAuthentication yes", "PubkeyAuthentication no"])
    message = refusal(sonde, "-t", sshd.target)
    assert "ssh-copy-id" in message or "authorize" in message
    assert "Failed password" not in sshd.log.read_text()


def test_a_host_key_prompt_without_a_terminal_fails_with_its_remedy(sonde, sshd):
    (sshd.client / "known_hosts").write_text("")
    message = refusal(sonde, "-t", sshd.target)
    assert "host key" in message.lower() and "ssh " in message
    assert sshd.login_count() == 0


def test_a_missing_ssh_is_named(sonde):
    assert "no-such-ssh" in refusal(sonde, "-t", "ssh:127.0.0.1", "--ssh-command", "no-such-ssh")


def test_an_unknown_architecture_is_named(sonde, start_sshd, scratch):
    uname = scratch / "bin/uname"
    uname.parent.mkdir()
    uname.write_text(
        f'#!/bin/sh\n{shutil.which("uname")} "$@" | sed s/{platform.machine()}/m68k/g\n'
    )
    uname.chmod(0o755)
    sshd = start_sshd(environment={"PATH": f"{uname.parent}:{os.defpath}"})
    assert "m68k" in refusal(sonde, "-t", sshd.target)
    assert sshd.files() == []


def test_a_forbidden_perf_event_open_is_explained_before_the_program_runs(sonde, build):
    sonde.wrapper = [build("forbid_perf.c")]
    message = sonde.refuses("collect", "hotspots", "--knob", "sampler=perf", "--", "touch", "ran")
    assert "perf_event_open" in message and "seccomp" in message


@pytest.mark.parametrize(
    "command, nearest",
    [
        ("collect hotspots --serach-dir . true", "--search-dir"),
        ("collect hotspots --knob sampling-intervall=2 true", "sampling-interval"),
        ("collect hotsptos true", "hotspots"),
        ("colect hotspots true", "collect"),
        ("report hotspots --gruop-by module", "--group-by"),
        ("report hotspots --group-by modul", "module"),
        ("report hotspots --format jsno", "json"),
        ("report top-dwon", "top-down"),
        ("export --format fodled -o -", "folded"),
    ],
)
def test_a_misspelling_suggests_the_nearest_name(profile_of, command, nearest):
    sonde = profile_of("three_to_one.c").sonde
    assert nearest in sonde.refuses(*command.split(), status=WRONG_USAGE)


@pytest.mark.parametrize(
    "command, culprit",
    [
        ("collect hotspots", "program"),
        ("collect hotspots --knob sampling-interval=soon true", "soon"),
        ("collect hotspots -t telnet:board true", "telnet"),
        ("collect hotspots --search-dir", "--search-dir"),
        ("report hotspots --limit many", "many"),
        ("report hotspots --filter heavy", "heavy"),
        ("report hotspots --time-filter early", "early"),
    ],
)
def test_wrong_usage_names_the_culprit(profile_of, command, culprit):
    sonde = profile_of("three_to_one.c").sonde
    assert culprit in sonde.refuses(*command.split(), status=WRONG_USAGE).lower()


@pytest.mark.parametrize(
    "action", ["report summary", "finalize", "export --format folded -o folded.txt"]
)
def test_a_directory_that_is_no_result_is_named(sonde, action):
    (sonde.cwd / "holiday-photos").mkdir()
    assert "holiday-photos" in sonde.refuses(*action.split(), "-r", "holiday-photos")


def test_a_damaged_manifest_is_named(sonde):
    (sonde.cwd / "damaged").mkdir()
    (sonde.cwd / "damaged/result.sonde").write_text('{"format')
    assert "damaged" in sonde.refuses("report", "summary", "-r", "damaged")


def test_a_report_without_any_result_says_how_to_get_one(sonde):
    assert "collect" in sonde.refuses("report", "summary")


def test_a_result_is_never_overwritten(sonde):
    result = sonde.collect("sh", "-c", "exit 5", options=["-r", "kept"])
    assert "kept" in refusal(sonde, "-r", "kept")
    assert result.summary()["exit_status"] == 5
