"""The ssh transport, against a real sshd."""

import pytest

from tests.support.checks import check_three_to_one
from tests.support.machine import UNPRIVILEGED_UID
from tests.support.programs import copy_into
from tests.support.sshd import USER

COLLECTOR = f".sonde-collector-{UNPRIVILEGED_UID}"


def says_hello(sonde, *options):
    result = sonde.collect("echo", "hello", options=[*options, "--no-summary"])
    return result.collected.stdout == "hello\n" and result.summary()["state"] == "complete"


def test_one_login_serves_deployment_upload_and_run(sonde, build, sshd):
    check_three_to_one(
        sonde.collect(build("three_to_one.c"), options=["-t", sshd.target, "--upload"])
    )
    assert sshd.login_count() == 1


def test_a_jump_host_is_logged_into_once(sonde, build, start_sshd):
    target = start_sshd("target", client_settings=["ProxyJump jump"])
    jump = start_sshd("jump", settings=[f"PermitOpen 127.0.0.1:{target.port}"])
    check_three_to_one(sonde.collect(build("three_to_one.c"), options=["-t", target.target]))
    assert (jump.login_count(), target.login_count()) == (1, 1)
    assert jump.files() == []


def test_the_address_can_give_the_user_and_port(sonde, start_sshd):
    decoy = start_sshd("decoy")
    sshd = start_sshd(client_settings=["User stranger", f"Port {decoy.port}"])
    assert says_hello(sonde, "-t", f"ssh:{USER}@{sshd.name}:{sshd.port}")
    assert sshd.login_count() == 1


def test_the_ssh_command_option_wins_over_the_variable(sonde, sshd):
    command, sonde.environment["SONDE_SSH"] = sonde.environment["SONDE_SSH"], "false"
    assert says_hello(sonde, "-t", sshd.target, "--ssh-command", command)


def test_a_banner_and_a_talkative_login_shell_do_no_harm(sonde, start_sshd, scratch):
    (scratch / "banner").write_text("Authorised use only\n")
    chatter = "echo Welcome; echo Low on disk >&2; printf 'no newline'"
    sshd = start_sshd(settings=[
        f"Banner {scratch / 'banner'}",
        f'ForceCommand {chatter}; eval "$SSH_ORIGINAL_COMMAND"',
    ])
    assert says_hello(sonde, "-t", sshd.target)


def test_only_the_collector_stays_on_the_target(sonde, build, sshd):
    sonde.collect(build("three_to_one.c"), "0.1", options=["-t", sshd.target, "--upload"])
    assert sshd.files() == [sshd.tmp / COLLECTOR]


def test_samples_are_not_stored_on_the_target_during_the_run(sonde, build, sshd):
    script = f'{build("three_to_one.c")} 0.3; find "$HOME" "$TMPDIR" -type f'
    result = sonde.collect("sh", "-c", script, options=["-t", sshd.target, "--no-summary"])
    assert result.collected.stdout.split() == [str(sshd.tmp / COLLECTOR)]


def test_the_collector_goes_into_the_install_directory(sonde, sshd):
    assert says_hello(sonde, "-t", sshd.target, "--target-install-dir", sshd.home)
    assert sshd.files() == [sshd.home / COLLECTOR]


def test_a_matching_collector_is_not_sent_again(sonde, sshd):
    def version_on_target():
        assert says_hello(sonde, "-t", sshd.target)
        status = (sshd.tmp / COLLECTOR).stat()
        return status.st_ino, status.st_mtime_ns

    assert version_on_target() == version_on_target()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda original: b"",
        lambda original: original[:len(original) // 2],
        lambda original: original + b"another build",
        lambda original: b"#!/bin/sh\necho sonde-collector 0.0.1\n",
    ],
    ids=["empty", "truncated", "other-build", "old"],
)
def test_a_collector_that_does_not_match_is_replaced(sonde, sshd, spoil):
    assert says_hello(sonde, "-t", sshd.target)
    collector = sshd.tmp / COLLECTOR
    original = collector.read_bytes()
    collector.chmod(0o700)
    collector.write_bytes(spoil(original))
    assert says_hello(sonde, "-t", sshd.target)
    assert collector.read_bytes() == original
    assert sshd.login_count() == 2


def test_upload_runs_a_copy_with_its_companions_beside_it(sonde, sshd):
    script = sonde.cwd / "show.sh"
    script.write_text('#!/bin/sh\necho "$0"\ncat "$(dirname "$0")/data"\n')
    script.chmod(0o755)
    (sonde.cwd / "data").write_text("companion\n")
    options = ["-t", sshd.target, "--upload", "--upload-also", "data", "--no-summary"]
    path, content = sonde.collect("./show.sh", options=options).collected.stdout.splitlines()
    assert path.startswith(str(sshd.tmp.resolve()))
    assert content == "companion"


def test_a_binary_that_the_host_has_is_not_pulled(sonde, build, sshd, scratch):
    program = copy_into(scratch / "bin", build("three_to_one.c"))
    result = sonde.collect(program, "0.2", options=["-t", sshd.target])
    assert result.shares()["heavy"] > 50
    cached = [path.read_bytes() for path in sonde.cache.rglob("*") if path.is_file()]
    assert program.read_bytes() not in cached
