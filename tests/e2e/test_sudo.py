"""--sudo and --run-as: with the real sudo on a board, and with an imitation on this machine."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import termios

import pytest

from tests.support import board_sudo
from tests.support.board_sudo import GROUP, PASSWORD, UIDS
from tests.support.live import collecting
from tests.support.machine import (
    IS_ROOT, TIMEOUT_SECONDS, UNPRIVILEGED_GID, UNPRIVILEGED_UID, is_running, wait_until,
)

PROMPT = "[sudo] password"
# Spares a board from sending its shell and its kernel's symbols.
NO_SAMPLES = ["--start-paused", "--finalization-mode=deferred"]
WAITS = ["sh", "-c", "echo $$; exec sleep 300"]
# The owners of the collectors. One that has not been reaped yet has no exe.
COLLECTORS = """for p in /proc/[0-9]*; do
    read -r name <$p/comm && [ "$name" = sonde-collector ] && [ -e $p/exe ] && stat -c %u $p
done 2>/dev/null; true"""

needs_root = pytest.mark.skipif(not IS_ROOT, reason="the imitation of sudo cannot give root")


def type_on_terminal(sonde, arguments, answers, status=0):
    """Types each answer once its cue is on the screen, and returns all that appeared there."""
    screen, terminal = pty.openpty()
    with open(screen, "r+b", buffering=0) as user, sonde.start(
        "collect", "hotspots", "-q", "--no-summary", *arguments,
        stdin=terminal, stdout=terminal, stderr=terminal,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as process:
        os.close(terminal)
        shown, left = "", dict(answers)
        with contextlib.suppress(OSError):  # EIO is a terminal's end of file
            while select.select([user], [], [], TIMEOUT_SECONDS)[0]:
                shown += user.read(65536).decode()
                for cue in [cue for cue in left if cue in shown]:
                    user.write(left.pop(cue).encode())
        assert process.wait(TIMEOUT_SECONDS) == status, shown
        return shown


def output_of(sonde, options, *command, **expectations):
    options = [*options, "--no-summary", *NO_SAMPLES]
    return sonde.collect(*command, options=options, **expectations).collected.stdout


@pytest.fixture(scope="session")
def sudo_board(arm64_board, build_tree):
    board_sudo.install(arm64_board)
    # A board's shell takes seconds to write a collector, so only root's is left to Sonde.
    collector = arm64_board.install(build_tree / "collectors/aarch64/sonde-collector")
    arm64_board.shell(f"""rm -f /tmp/.sonde-collector-0
        for uid in {" ".join(map(str, UIDS.values()))}; do
            cp {collector} /tmp/.sonde-collector-$uid && chown $uid /tmp/.sonde-collector-$uid
        done""")
    return arm64_board


@pytest.fixture
def board(arm64_board, sudo_board):
    return sudo_board


def test_root_samples_a_program_that_is_the_logins(sonde, board, build):
    program = build("in_kernel.c", compiler=board.compiler)
    result = sonde.collect(program, options=[*board.options("free"), "--sudo", "--upload"])
    assert result.shares("module")["vmlinux"] > 60
    assert any("read_zeros" in stack for stack in result.stacks())
    left = board.shell("stat -c '%u %a' /tmp/.sonde-collector-0; ls /tmp")
    assert left.startswith("0 700\n") and "sonde-upload" not in left


def test_the_program_has_the_logins_setting_and_not_sudos(sonde, board):
    script = 'id -u; id -G; pwd; umask; echo "$USER,$SUDO_USER,$LC_ALL,${SSH_CLIENT:+ssh}"; cat'
    options = [*board.options("free"), "--sudo"]
    lines = output_of(sonde, options, "sh", "-c", f"({script}) >/proc/self/fd/1", stdin=b"input")
    uid = UIDS["free"]
    assert lines.splitlines() == [
        f"{uid}", f"{uid} {GROUP}", "/home/free", "0022", "free,,,ssh", "input",
    ]


def test_run_as_gives_an_upload_to_that_user_through_doas(sonde, board, scratch):
    script = scratch / "who"
    script.write_text('#!/bin/sh\nexec >/proc/self/fd/1; id -u; id -G; echo ~; pwd; stat -c %u $0')
    script.chmod(0o700)
    options = [*board.options("free"), "--sudo=doas", "--run-as", "service", "--upload"]
    uid = UIDS["service"]
    assert output_of(sonde, options, script).splitlines() == [
        f"{uid}", f"{uid} {GROUP}", "/home/service", "/home/free", f"{uid}",
    ]
    assert "sonde-upload" not in board.shell("ls /tmp")


def test_a_password_is_asked_once_and_kept_nowhere(sonde, board):
    script = "id -u; cat /proc/[0-9]*/cmdline /proc/self/environ 2>/dev/null; ls /tmp"
    arguments = [*board.options("asked"), "--sudo", *NO_SAMPLES, "--", "sh", "-c", script]
    shown = type_on_terminal(sonde, arguments, {PROMPT: PASSWORD + "\n"})
    assert shown.count(PROMPT) == 1 and f"\n{UIDS['asked']}\r" in shown
    assert "pa$$" not in shown and "leak" not in shown
    assert sonde.result("r000hs").summary()["state"] == "complete"
    files = [path for path in sonde.home.parent.rglob("*") if path.is_file()]
    assert not [path for path in files if b"pa$$" in path.read_bytes()]


@pytest.mark.parametrize("user, typed, cause", [
    ("asked", "wrong\n", "password was not accepted"),
    ("outsider", PASSWORD + "\n", "allowed in sudoers"),
], ids=["wrong", "outsider"])
def test_a_refusal_after_the_prompt_is_one_line(sonde, board, user, typed, cause):
    arguments = [*board.options(user), "--sudo", "true"]
    prompt, line = type_on_terminal(sonde, arguments, {PROMPT: typed}, status=1).splitlines()
    assert prompt == f"{PROMPT} for {user} on board: " and cause in line
    assert not list(sonde.cwd.iterdir())


@pytest.mark.parametrize("user, option, remedy", [
    ("asked", "--sudo", "NOPASSWD"),
    ("asked", "--sudo=doas", "nopass"),
    ("ttybound", "--sudo", "!requiretty"),
])
def test_a_refusal_without_a_terminal_names_the_remedy(sonde, board, user, option, remedy):
    assert remedy in sonde.refuses("collect", "hotspots", *board.options(user), option, "true")


@pytest.mark.parametrize("ending", ["stop", "detach", "kill"])
def test_no_root_process_outlasts_the_run(sonde, board, ending):
    options = [*board.options("free"), "--sudo", *NO_SAMPLES]
    with collecting(sonde, *WAITS, options=options) as run:
        assert board.shell(COLLECTORS).split().count("0") == 1
        if ending == "kill":
            os.killpg(run.process.pid, signal.SIGKILL)
        else:
            run.command(ending)
            run.finish()
    if ending == "detach":
        wait_until(lambda: "0" not in board.shell(COLLECTORS).split(), "root has left")
        board.shell(f"kill {run.program}")  # fails if the program has ended
    gone = f"{COLLECTORS}; [ ! -e /proc/{run.program} ] || echo program"
    wait_until(lambda: not board.shell(gone), "the program and the collectors have ended")


@pytest.fixture
def imitation(scratch):
    """Makes a script that, like sudo, drops descriptors, the terminal and the environment."""
    def make(first="", name="sudo"):
        path = scratch / name
        path.write_text(f"""#!/usr/bin/python3
import os, sys
words = sys.argv[1:]
prompt = words[words.index("-p") + 1] if "-p" in words else None
{first}
os.closerange(3, 1024)
os.setsid()
os.umask(0o77)
os.chdir("/")
kept = {{"PATH": "/usr/bin:/bin", "TMPDIR": os.environ["TMPDIR"], "SUDO_USER": "someone"}}
os.execvpe("sh", words[words.index("sh"):], kept)
""")
        path.chmod(0o755)
        return f"--sudo={path}"

    return make


@needs_root
def test_annotations_reach_roots_collector(sonde, imitation, build):
    result = sonde.collect(build("ring_writer.c"), options=[imitation(), "--no-summary"])
    assert [row["task"] for row in result.rows("tasks")] == ["old", "old"]


@needs_root
def test_a_local_program_keeps_its_terminal_and_setting(sonde, imitation):
    script = 'echo ready; read -r word </dev/tty; test -t 0 && echo "$word,$SUDO_USER,$PWD,`umask`"'
    shown = type_on_terminal(sonde, [imitation(), "sh", "-c", script], {"ready": "typed\n"})
    assert f"typed,,{sonde.cwd},0022" in shown and PROMPT not in shown


@needs_root
def test_ctrl_c_reaches_a_local_program(sonde, imitation):
    script = 'trap "echo caught; exit" INT; echo ready; while :; do :; done'
    assert "caught" in type_on_terminal(sonde, [imitation(), "sh", "-c", script], {"ready": "\3"})
    assert sonde.result("r000hs").summary()["state"] == "complete"


@needs_root
def test_a_password_that_sudo_does_not_read_is_not_run(sonde, imitation, scratch):
    sudo = imitation("import select; os.write(2, prompt.encode()); select.select([0], [], [])")
    typed = f"touch {scratch}/ran\n"
    assert "done" in type_on_terminal(sonde, [sudo, "echo", "done"], {PROMPT: typed})
    assert not (scratch / "ran").exists()


def test_ctrl_c_at_the_prompt_leaves_no_result(sonde, imitation):
    sudo = imitation("os.write(2, prompt.encode()); sys.exit(sys.stdin.read())")
    assert "no password was given" in type_on_terminal(sonde, [sudo, "true"], {PROMPT: "\3"}, 1)
    assert not list(sonde.cwd.iterdir())


@needs_root
@pytest.mark.parametrize("uses_sudo", [False, True])
def test_run_as_keeps_the_local_descriptors_and_limits(sonde, imitation, uses_sudo):
    lower = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (99, 500))"
    sonde.wrapper = ["prlimit", "--nofile=321:500"]
    options = ["--run-as", str(UNPRIVILEGED_UID), *[imitation(lower)] * uses_sudo]
    script = "id -u; id -G; pwd; umask; ulimit -n; ls /proc/$$/fd; cat"
    assert output_of(sonde, options, "sh", "-c", script, stdin=b"input").split() == [
        str(UNPRIVILEGED_UID), str(UNPRIVILEGED_GID), str(sonde.cwd), "0022", "321",
        "0", "1", "2", "input",
    ]


@needs_root
@pytest.mark.parametrize("victim", ["sonde", "collector"])
def test_a_killed_local_run_ends_the_program(sonde, imitation, victim):
    sudo = imitation("open('pid', 'w').write(str(os.getpid()))")
    with collecting(sonde, *WAITS, options=[sudo]) as run:
        collector = int((sonde.cwd / "pid").read_text())
        os.kill(collector if victim == "collector" else run.process.pid, signal.SIGKILL)
        wait_until(lambda: not is_running(run.program) and not is_running(collector), "both end")


@needs_root
@pytest.mark.parametrize("flaw", ["owner", "parent's owner", "group", "link", "file", None])
def test_root_uses_no_place_that_another_user_could_change(sonde, imitation, scratch, flaw):
    place = scratch / "parent/place"
    place.parent.mkdir()
    if flaw:
        place.mkdir()
    if flaw in ("owner", "parent's owner", "link"):
        os.chown(place.parent if flaw == "parent's owner" else place, UNPRIVILEGED_UID, 0)
    if flaw:
        place.chmod(0o775 if flaw == "group" else 0o1777)
    collector = place / ".sonde-collector-0"
    if flaw == "file":
        collector.write_text("")
        collector.chmod(0o777)
    if flaw == "link":
        (scratch / "link").symlink_to(place)
        place = scratch / "link"
    options = [imitation(), "--target-install-dir", place, "--no-summary"]
    warning = sonde.collect("true", options=options).collected.stderr
    assert ("--target-install-dir cannot be used" in warning) == bool(flaw)
    assert (collector.exists() and collector.stat().st_size > 0) == (not flaw)


def test_a_command_that_gives_no_root_is_refused(unprivileged_sonde, imitation):
    def refusal(option):
        return unprivileged_sonde.refuses("collect", "hotspots", option, "true")

    assert "not installed" in refusal("--sudo=no-such-sudo")
    assert "becomes root" in refusal(imitation())
    assert "(out of order)" in refusal(imitation("sys.exit('out of order')"))


def test_run_as_without_root_names_sudo(unprivileged_sonde):
    assert "--sudo" in unprivileged_sonde.refuses("collect", "hotspots", "--run-as=root", "true")


@needs_root
def test_run_as_refuses_an_unknown_user(sonde):
    assert "no user '-x'" in sonde.refuses("collect", "hotspots", "--run-as=-x", "true")


def test_settings_take_a_boolean_or_a_command(unprivileged_sonde, imitation, scratch):
    sonde = unprivileged_sonde
    imitation("sys.exit('the usual')")
    imitation("sys.exit(words[0])", name="other")
    sonde.environment["PATH"] = f"{scratch}:{sonde.environment['PATH']}"
    config = sonde.home / ".config/sonde/config.ini"
    config.parent.mkdir(parents=True)
    for value, said in ("true", "the usual"), ("other --flag", "--flag"):
        config.write_text(f"[collect]\nsudo = {value}\n")
        assert f"({said})" in sonde.refuses("collect", "hotspots", "true")
    assert output_of(sonde, ["--no-sudo"], "echo", "plain") == "plain\n"
    config.write_text("[collect]\nsudo = false\n")
    assert output_of(sonde, [], "echo", "plain") == "plain\n"
    for wrong in "--sudo=", "--no-sudo=doas":
        sonde.refuses("collect", "hotspots", wrong, "true", status=2)
