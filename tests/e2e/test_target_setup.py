"""sonde target check, install and authorize."""

import contextlib
import fcntl
import json
import os
import platform
import pty
import resource
import select
import shlex
import stat
import subprocess
import termios

import pytest

from tests.support import machine
from tests.support.sshd import USER, make_key

COLLECTOR = f".sonde-collector-{machine.UNPRIVILEGED_UID}"
OLD_COLLECTOR = "#!/bin/sh\necho 'sonde-collector 0.0.7 (x86_64)'\n"
PASSWORD = "open sesame"
PASSWORD_HASH = "$1$sonde$2OlnqIa3j5dVeHi.ty2V8/"
SYSCTLS = "/proc/sys/kernel"


def check(sonde, *options):
    return json.loads(sonde.run("target", "check", *options, "--format", "json").stdout)


def version_of(sonde):
    return sonde.run("version").stdout.split()[1]


def with_password(sonde, *arguments, status=0):
    """Answers every prompt for a password, and returns all that appeared on the terminal."""
    screen, terminal = pty.openpty()
    with open(screen, "r+b", buffering=0) as user, sonde.start(
        *arguments, stdin=terminal, stdout=terminal, stderr=terminal,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as process:
        os.close(terminal)
        shown, answered = "", 0
        with contextlib.suppress(OSError):  # EIO is a terminal's end of file
            while select.select([user], [], [], machine.TIMEOUT_SECONDS)[0]:
                shown += user.read(65536).decode()
                if shown.count("'s password:") > answered:
                    user.write(f"{PASSWORD}\n".encode())
                    answered += 1
        assert process.wait(machine.TIMEOUT_SECONDS) == status, shown
        assert answered == 1, shown
        return shown


@pytest.fixture
def password_sshd(start_sshd):
    """It takes a password, and the keys in the home. The client's key is not among them."""
    sshd = start_sshd(settings=["PasswordAuthentication yes",
                                "AuthorizedKeysFile .ssh/authorized_keys"])
    passwd = sshd.server / "passwd"
    passwd.write_text(passwd.read_text().replace(f"{USER}:*:", f"{USER}:{PASSWORD_HASH}:"))
    return sshd


def test_check_describes_the_machine(sonde, target):
    found = check(sonde, *target)
    assert (found["arch"], found["kernel"]) == (platform.machine(), platform.release())
    assert found["cpu_count"] == os.sysconf("SC_NPROCESSORS_ONLN")
    assert found["collector_version"] == version_of(sonde)
    assert found["permissions"]["perf_event_paranoid"] == machine.PERF_EVENT_PARANOID
    assert found["permissions"]["uid"] == (machine.UNPRIVILEGED_UID if target else os.geteuid())
    assert found["limits"]["open_files"] == resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    assert found["analyses"]["hotspots"] == {"supported": True, "reason": ""}
    assert found["subjects"]["attach"]["supported"]
    assert sonde.results() == []


@pytest.mark.skipif(not machine.IS_ROOT, reason="env stands in for sudo only for root")
def test_check_with_sudo_asks_roots_own_collector(sonde, scratch):
    found = check(sonde, "--sudo=env", "--target-install-dir", scratch / "root")
    assert found["collector_path"] == str(scratch / "root/.sonde-collector-0")
    assert found["subjects"]["system"]["supported"]


def test_check_asks_the_projects_target_and_prints_text(sonde, sshd):
    sonde.collect("true", options=["-t", sshd.target])
    sonde.run("project", "create")
    lines = [line.split() for line in sonde.run("target", "check").stdout.splitlines()]
    assert ["Collector's", "file", str(sshd.tmp / COLLECTOR)] in lines
    assert ["hotspots", "yes"] in lines


def test_each_no_comes_with_the_setting_that_makes_it_a_yes(sonde, arm64_board):
    def verdicts():
        found = check(sonde, *arm64_board.options("user"))
        return found["subjects"] | found["features"]

    before = arm64_board.shell(f"cat {SYSCTLS}/perf_event_paranoid").strip()
    forbidden = verdicts()
    assert forbidden["launch"]["supported"] and "ptrace" in forbidden["launch"]["reason"]
    levels = {"attach": 2, "counters": 2, "kernel_samples": 1, "kernel_names": 1, "system": 0}
    for name, level in levels.items():
        assert not forbidden[name]["supported"]
        assert f"kernel.perf_event_paranoid={level}" in forbidden[name]["reason"]
    assert "CAP_SYS_PTRACE" in forbidden["other_users"]["reason"]
    try:
        for level in 2, 1, 0:
            arm64_board.shell(f"echo {level} >{SYSCTLS}/perf_event_paranoid")
            allowed = verdicts()
            for name, needed in levels.items():
                assert allowed[name]["supported"] == (level <= needed), (name, level)
    finally:
        arm64_board.shell(f"echo {before} >{SYSCTLS}/perf_event_paranoid")


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ([], "needs a task"),
        (["chek"], "check"),
        (["check", "--format", "csv"], "json"),
        (["install"], "name a target"),
        (["authorize", "-t", "exec:env"], "only an ssh login"),
    ],
)
def test_wrong_usage_is_explained(sonde, arguments, expected):
    assert expected in sonde.refuses("target", *arguments, status=2)


@pytest.mark.parametrize("chosen", [None, "-it's/a $dir"])
def test_later_runs_find_what_was_installed(sonde, sshd, chosen):
    installed = sshd.home / (chosen or ".sonde") / COLLECTOR
    options = [f"--target-install-dir={chosen}"] if chosen else []
    assert str(installed) in sonde.run("target", "install", "-t", sshd.target, *options).stderr
    first = installed.stat()
    sonde.collect("true", options=["-t", sshd.target])
    assert [path for path in sshd.files() if path.is_file()] == [installed]
    assert (installed.stat().st_ino, installed.stat().st_mtime) == (first.st_ino, first.st_mtime)

    installed.write_text(OLD_COLLECTOR)
    found = check(sonde, "-t", sshd.target)
    assert (found["collector_path"], found["collector_replaced"]) == (str(installed), "0.0.7")
    assert installed.stat().st_size == first.st_size


def test_nothing_is_installed_where_others_could_replace_it(sonde, sshd):
    sshd.home.chmod(0o777)
    options = ["-t", sshd.target, "--target-install-dir", sshd.home]
    assert "open to other users" in sonde.refuses("target", "install", *options)
    assert sshd.files() == []


def test_a_collector_that_cannot_be_replaced_is_named_with_both_versions(sonde, sshd):
    sonde.run("target", "install", "-t", sshd.target)
    installed = sshd.home / ".sonde" / COLLECTOR
    installed.write_text(OLD_COLLECTOR)
    installed.parent.chmod(0o500)
    notice = sonde.collect("true", options=["-t", sshd.target]).collected.stderr
    installed.parent.chmod(0o700)
    for part in "version 0.0.7", version_of(sonde), "not writable", "sonde target install":
        assert part in notice


def test_with_no_writable_directory_only_the_expected_packaged_collector_runs(
    sonde, arm64_board, build_tree
):
    packaged, places = "/usr/bin/sonde-collector", "/tmp /home/user"
    options = arm64_board.options("user")
    arm64_board.shell(
        f"for d in {places}; do mount -t tmpfs -o ro,mode=755 tmpfs $d; done; "
        "mount -o remount,rw /home/user; cp -r /root/.ssh /home/user; chown -R user /home/user; "
        f"mount -o remount,ro /home/user; cat >{packaged}; chmod 755 {packaged}",
        OLD_COLLECTOR.encode(),
    )
    try:
        message = sonde.refuses("target", "check", *options)
        for part in f"{packaged} is version 0.0.7", version_of(sonde), "--target-install-dir":
            assert part in message
        collector = build_tree / "collectors/aarch64/sonde-collector"
        arm64_board.shell(f"cat >{packaged}", collector.read_bytes())
        assert check(sonde, *options)["collector_path"] == packaged
        arm64_board.shell(f"chmod o+w {packaged}")
        assert "no directory" in sonde.refuses("target", "check", *options)
    finally:
        arm64_board.shell(f"umount -l {places}; rm {packaged}")


def test_a_password_is_asked_for_once(sonde, password_sshd, build):
    options = ["-t", password_sshd.target, "--upload"]
    assert "heavy" in with_password(
        sonde, "collect", "hotspots", *options, build("three_to_one.c"), "0.1"
    )


def test_authorize_adds_one_line_and_keeps_the_others(sonde, password_sshd, scratch):
    sshd = password_sshd
    own = (sshd.client / "key.pub").read_text()
    others = f"# {own}" + make_key(scratch / "colleague").rstrip("\n")
    keys = sshd.home / ".ssh/authorized_keys"
    keys.parent.mkdir()
    keys.write_text(others)
    keys.chmod(0o664)
    machine.give_to_unprivileged(sshd.home)
    assert "sonde target authorize" in sonde.refuses("target", "check", "-t", sshd.target)

    assert "was added" in with_password(sonde, "target", "authorize", "-t", sshd.target)
    assert stat.S_IMODE(keys.stat().st_mode) == 0o644
    assert "nothing was changed" in sonde.run("target", "authorize", "-t", sshd.target).stderr
    assert keys.read_text() == f"{others}\n{own}"


def test_authorize_leaves_a_restricted_key_restricted(sonde, password_sshd):
    sshd = password_sshd
    restricted = 'from="192.0.2.1" ' + (sshd.client / "key.pub").read_text()
    keys = sshd.home / ".ssh/authorized_keys"
    keys.parent.mkdir()
    keys.write_text(restricted)
    machine.give_to_unprivileged(sshd.home)
    assert "still fails" in with_password(sonde, "target", "authorize", "-t", sshd.target, status=1)
    assert keys.read_text() == restricted


def test_authorize_makes_a_key_that_dropbear_accepts(sonde, arm64_board, scratch):
    # The board's own dropbear takes no passwords, so a second one listens behind it.
    pid = arm64_board.shell(f"""
        echo 'guest:{PASSWORD_HASH}:3000:3000::/run/guest:/bin/sh' >>/etc/passwd
        mkdir -m 755 /run/guest && chown 3000:3000 /run/guest
        dropbear -R -F -p 127.0.0.1:2222 </dev/null >/dev/null 2>&1 &
        until netstat -ltn | grep -q :2222; do kill -0 $! || exit; sleep 0.1; done; echo $!""")
    config = scratch / "config"
    config.write_text(f"""
        ProxyCommand {shlex.join(arm64_board.ssh)} -W 127.0.0.1:2222 board
        IdentityFile {scratch}/keys/id_ed25519
        IdentitiesOnly yes
        StrictHostKeyChecking accept-new
        UserKnownHostsFile {scratch}/known_hosts
    """)
    options = ["-t", "ssh:guest@behind", "--ssh-command", f"ssh -F {config}"]
    try:
        shown = with_password(sonde, "target", "authorize", *options)
        assert "ssh had no key" in shown and "now needs no password" in shown
        login = ["ssh", "-F", config, "-o", "BatchMode=yes", "guest@behind", "cat .ssh/*"]
        assert subprocess.check_output(login) == (scratch / "keys/id_ed25519.pub").read_bytes()
    finally:
        arm64_board.shell(f"kill {int(pid)}; sed -i /^guest:/d /etc/passwd; rm -r /run/guest")
