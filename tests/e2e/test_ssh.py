"""The ssh transport, against a real sshd."""

import fcntl
import os
import pty
import shutil
import signal
import stat
import subprocess
import termios

import pytest

from tests.support.checks import check_three_to_one
from tests.support.machine import (
    IS_ROOT, UNPRIVILEGED_UID, give_to_unprivileged, is_running, wait_until,
)
from tests.support.programs import build_id, copy_into
from tests.support.sshd import USER, make_key

COLLECTOR = f".sonde-collector-{UNPRIVILEGED_UID}"


def says_hello(sonde, *options):
    result = sonde.collect("echo", "hello", options=[*options, "--no-summary"])
    return result.collected.stdout == "hello\n" and result.summary()["state"] == "complete"


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def wrap_ssh(sonde, scratch, template):
    """Makes Sonde's ssh a shell script, in which {ssh} stands for the real one."""
    command = template.format(ssh=sonde.environment["SONDE_SSH"] + ' "$@"')
    script = write_script(scratch / "wrapped-ssh", f"#!/bin/bash\n{command}\n")
    sonde.environment["SONDE_SSH"] = str(script)


def replacer(scratch, old, new, once_there_is=None):
    """A filter that holds nothing back. It may wait for a file to exist before it alters bytes."""
    return write_script(scratch / "replacer", f"""#!/usr/bin/python3
import fcntl
import os
import pty
while data := os.read(0, 1 << 20):
    if os.path.exists({str(once_there_is or "/")!r}):
        data = data.replace({old!r}, {new!r})
    os.write(1, data)
""")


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


def test_a_program_that_is_rebuilt_during_the_run_is_pulled(sonde, build, target, scratch):
    original = build("three_to_one.c")
    program = copy_into(scratch / "bin", original)
    shutil.copy(build("recursive.c"), scratch / "bin/next")
    give_to_unprivileged(scratch / "bin")
    script = f"{program} 0.5; mv {scratch}/bin/next {program}"
    result = sonde.collect("sh", "-c", script, options=target)
    assert result.shares()["heavy"] > 40
    assert (sonde.cache / "by-id" / build_id(original)).read_bytes() == original.read_bytes()


def test_a_login_shell_that_is_not_posix_does_no_harm(sonde, start_sshd, scratch):
    # Stricter than csh or fish: it knows no syntax at all.
    shell = write_script(scratch / "plain-shell", """#!/usr/bin/python3
import os, sys
words = sys.argv[2].split()
assert all(word.isalnum() for word in words), words
os.execvp(words[0], words)
""")
    assert says_hello(sonde, "-t", start_sshd(shell=shell).target)


@pytest.mark.parametrize("shell", ["dash", "bash"])
def test_a_target_with_only_sh_and_cat_works(sonde, start_sshd, scratch, shell):
    tools = scratch / "tools"
    tools.mkdir()
    (tools / "sh").symlink_to(shutil.which(shell))
    (tools / "cat").symlink_to(shutil.which("cat"))
    sshd = start_sshd(environment={"PATH": tools})
    for _ in "installs", "reuses":
        result = sonde.collect("cat", options=["-t", sshd.target, "--no-summary"], stdin=b"hello")
        assert result.collected.stdout == "hello"
        assert sshd.files() == [sshd.tmp / COLLECTOR]


@pytest.mark.parametrize(
    "arch, triplet, emulator",
    [
        ("i686", "i686-linux-gnu", "qemu-i386"),
        ("aarch64", "aarch64-linux-gnu", "qemu-aarch64"),
        ("armv7", "arm-linux-gnueabihf", "qemu-arm"),
        ("riscv64", "riscv64-linux-gnu", "qemu-riscv64"),
    ],
)
def test_the_stand_in_for_chmod_works_on_each_architecture(
    build, build_tree, scratch, arch, triplet, emulator
):
    program = build("three_to_one.c", compiler=f"{triplet}-gcc")
    library = scratch / "library"
    library.write_bytes(subprocess.check_output([build_tree / "tests/chmod_library", arch]))
    command = f"{emulator} -L /usr/{triplet} -E LD_PRELOAD={library} {program} 0 3<{library}"
    subprocess.run(command, shell=True, check=True)
    assert stat.S_IMODE(library.stat().st_mode) == 0o700


def test_a_32_bit_login_gets_the_kernels_collector(sonde, start_sshd):
    sshd = start_sshd(settings=['ForceCommand linux32 sh -c "$SSH_ORIGINAL_COMMAND"'])
    result = sonde.collect("uname", "-m", options=["-t", sshd.target, "--no-summary"])
    assert result.collected.stdout.strip() in ("i686", "armv8l")
    assert result.summary()["target"]["arch"] in ("x86_64", "aarch64")


def test_the_login_keeps_its_variables_and_umask(sonde, sshd):
    script = "umask; env | grep -v ^SSH_ | sort"
    ssh = sonde.environment["SONDE_SSH"].split()
    plain = subprocess.check_output([*ssh, sshd.name, "sh"], input=script, text=True)
    result = sonde.collect("sh", "-c", script, options=["-t", sshd.target, "--no-summary"])
    lines = result.collected.stdout.splitlines()
    offers = [line for line in lines if line.startswith(("INTEL_LIBITT", "SONDE_ANNOTATIONS="))]
    assert len(offers) == 2
    assert [line for line in lines if line not in offers] == plain.splitlines()


def test_an_install_directory_with_an_odd_name_is_made(sonde, sshd):
    name = "it's a $dir; *"
    assert says_hello(sonde, "-t", sshd.target, "--target-install-dir", f"~/{name}")
    assert sshd.files() == [sshd.home / name, sshd.home / name / COLLECTOR]


def test_an_unusable_install_directory_is_announced_and_passed_over(sonde, sshd):
    sshd.home.chmod(0o555)
    result = sonde.collect("true", options=["-t", sshd.target, "--target-install-dir", sshd.home])
    assert f"{sshd.home}: not writable" in result.collected.stderr
    assert sshd.files() == [sshd.tmp / COLLECTOR]


@pytest.mark.parametrize("kind", ["link", "foreign"])
def test_a_file_that_is_not_ours_is_neither_run_nor_written(sonde, sshd, kind):
    if kind == "foreign" and not IS_ROOT:
        pytest.skip("only root can make another user's file")
    text = f"#!/bin/sh\ntouch {sshd.home}/ran\n"
    other = write_script(sshd.home / ("other" if kind == "link" else COLLECTOR), text)
    if kind == "link":
        give_to_unprivileged(sshd.home)
        (sshd.home / COLLECTOR).symlink_to(other)
    assert says_hello(sonde, "-t", sshd.target, "--target-install-dir", sshd.home)
    assert other.read_text() == text
    assert not (sshd.home / "ran").exists()
    assert (sshd.tmp / COLLECTOR).is_file()


def test_a_collector_that_others_could_replace_is_not_reused(sonde, sshd):
    sshd.home.chmod(0o777)
    write_script(sshd.home / COLLECTOR, f"#!/bin/sh\ntouch {sshd.home}/ran\n")
    give_to_unprivileged(sshd.home)
    assert says_hello(sonde, "-t", sshd.target, "--target-install-dir", sshd.home)
    assert sshd.files() == [sshd.home / COLLECTOR]


def test_a_transport_that_translates_newlines_is_refused(sonde, sshd, scratch):
    newlines = replacer(scratch, b"\n", b"\r\n")
    wrap_ssh(sonde, scratch, f"{{ssh}} | {newlines}")
    assert "alters bytes" in sonde.refuses("collect", "hotspots", "-t", sshd.target, "true")


def test_a_collector_that_is_altered_on_its_way_is_not_kept(sonde, sshd, scratch):
    # Only its messages have the word, so it still runs.
    wrap_ssh(sonde, scratch, f"{replacer(scratch, b'cannot', b'CANNOT')} | {{ssh}}")
    assert "checksum" in sonde.refuses("collect", "hotspots", "-t", sshd.target, "true")
    assert sshd.files() == []


def check_partial_result(sonde, pid):
    result = sonde.result("r000hs")
    assert result.summary()["state"] == "partial"
    assert result.shares()["work"] > 50
    wait_until(lambda: not is_running(pid), "the program has ended")


def wait_for_stored_samples(sonde, process):
    """Returns until_stopped.c's pid."""
    pid = int(process.stdout.readline())
    wait_until(lambda: "work" in sonde.result("r000hs").shares(), "samples are stored")
    return pid


def test_bytes_altered_during_the_run_give_a_partial_result(sonde, build, sshd, scratch):
    noise = replacer(scratch, b"\x01", b"\x03", once_there_is=scratch / "noise")
    wrap_ssh(sonde, scratch, f"{{ssh}} | {noise}")
    with sonde.start(
        "collect", "hotspots", "-t", sshd.target, build("until_stopped.c"), bufsize=0
    ) as process:
        pid = wait_for_stored_samples(sonde, process)
        (scratch / "noise").touch()
        assert "checksum" in sonde.finish(process, status=1).stderr
    check_partial_result(sonde, pid)


def test_a_lost_connection_gives_a_partial_result(sonde, build, sshd, scratch):
    wrap_ssh(sonde, scratch, f"echo $$ >{scratch}/ssh.pid; exec {{ssh}}")
    with sonde.start(
        "collect", "hotspots", "-t", sshd.target, build("until_stopped.c"), bufsize=0
    ) as process:
        pid = wait_for_stored_samples(sonde, process)
        os.kill(int((scratch / "ssh.pid").read_text()), signal.SIGKILL)
        assert "was lost" in sonde.finish(process, status=1).stderr
    check_partial_result(sonde, pid)


@pytest.mark.parametrize("shown", [0, 255])
def test_the_status_does_not_depend_on_the_transports(sonde, sshd, scratch, shown):
    wrap_ssh(sonde, scratch, f"{{ssh}}; exit {shown}")
    sonde.collect("sh", "-c", "exit 7", options=["-t", sshd.target, "--return-app-exitcode"],
                  status=7)


def test_ctrl_c_while_connecting_leaves_nothing(sonde, scratch):
    stuck = write_script(scratch / "ssh", f"#!/bin/sh\necho $$ >{scratch}/pid; exec sleep 300\n")
    with sonde.start(
        "collect", "hotspots", "-t", "ssh:target", "--ssh-command", stuck, "true"
    ) as process:
        wait_until((scratch / "pid").exists, "ssh has started")
        os.killpg(process.pid, signal.SIGINT)
        assert "interrupted" in sonde.finish(process, status=1).stderr
    assert list(sonde.cwd.iterdir()) == []


def test_a_prompt_can_be_answered_on_a_terminal(sonde, sshd):
    (sshd.client / "known_hosts").write_text("")
    screen, terminal = pty.openpty()
    with open(screen, "r+b", buffering=0) as user, sonde.start(
        "collect", "hotspots", "-t", sshd.target, "--no-summary", "head", "-n1",
        stdin=terminal, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"yes/no" not in shown:
            shown += user.read(4096)
        user.write(b"yes\n")
        wait_until(sshd.login_count, "ssh has logged in")
        user.write(b"typed\n")
        assert sonde.finish(process).stdout == "typed\n"


def test_a_changed_host_key_is_explained(sonde, sshd, scratch):
    (sshd.client / "known_hosts").write_text(f"{sshd.name} {make_key(scratch / 'other_key')}")
    assert "has changed" in sonde.refuses("collect", "hotspots", "-t", sshd.target, "true")


def test_a_jump_hosts_prompt_fails_without_a_terminal(sonde, start_sshd, scratch):
    target = start_sshd("target", client_settings=["ProxyJump jump"])
    (start_sshd("jump").client / "known_hosts").write_text("")
    askpass = write_script(scratch / "askpass", f"#!/bin/sh\ntouch {scratch}/asked; echo no\n")
    sonde.environment |= {"SSH_ASKPASS": str(askpass), "DISPLAY": "none"}
    assert "host key" in sonde.refuses("collect", "hotspots", "-t", target.target, "true")
    assert not (scratch / "asked").exists()


def test_an_uploaded_directory_keeps_its_shape_and_its_libraries_are_found(sonde, build, sshd):
    library = sonde.cwd / "lib/deep/libspin.so"
    library.parent.mkdir(parents=True)
    shutil.copy(build("three_to_one.c", "-shared", "-fPIC", "-Dmain=spin"), library)
    (sonde.cwd / "lib/empty").mkdir()
    source = "int spin(int, char **); int main(int n, char **v) { return spin(n, v); }"
    subprocess.run(["gcc", "-xc", "-", "-Llib/deep", "-lspin", "-o", "app"],
                   input=source, text=True, cwd=sonde.cwd, check=True)
    write_script(sonde.cwd / "run.sh", '#!/bin/sh\ncd "${0%/*}" && find lib | sort && ./app 0.3\n')
    options = ["-t", sshd.target, "--upload", "--upload-also", "lib/", "--upload-also", "app"]
    result = sonde.collect("run.sh", options=[*options, "--no-summary"])
    assert result.collected.stdout.split() == [
        "lib", "lib/deep", "lib/deep/libspin.so", "lib/empty"
    ]
    assert result.shares()["heavy"] > 40
    assert not (sonde.cache / "by-id" / build_id(library)).exists()


@pytest.mark.parametrize(
    "companion, complaint, status",
    [("absent", "absent", 1), ("loop", "contains it", 1), ("pipe", "neither", 1),
     ("true", "one name", 2)],
)
def test_an_impossible_upload_is_refused_before_any_login(
    sonde, sshd, scratch, companion, complaint, status
):
    (scratch / "loop").mkdir()
    (scratch / "loop/again").symlink_to(".")
    os.mkfifo(scratch / "pipe")
    (scratch / "true").touch()
    options = ["-t", sshd.target, "--upload", "--upload-also", scratch / companion]
    assert complaint in sonde.refuses("collect", "hotspots", *options, "true", status=status)
    assert sshd.login_count() == 0
