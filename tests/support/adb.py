"""Debian's adb in a network namespace of its own, and Debian's adbd on an emulated board.

adb's server would otherwise take a fixed port of this machine and meet its real devices. adbd asks
for no authentication, so it runs only on the board, behind a private socket that ssh forwards.
"""

import fcntl
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from . import machine

# Where tests/support/adb_network.py answers, inside the namespace.
BOARD_SERIAL = "127.0.0.1:6000"
UNAUTHORIZED_SERIALS = ["127.0.0.1:6001", "127.0.0.1:6002"]

# adbd and the libraries that it loads, apart from the board's own C library.
PACK = """
. "$1/scripts/common.sh"
cd "$3"
apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
    awk '$2 !~ /-/ && !n++ { print "deb", $1, $2, "main"; print "deb", $1, $2 "-backports main" }' \
    >sources.list
mkdir -p debs/partial root/opt/adbd
: >status
options=(-o "APT::Architecture=$2" -o "APT::Architectures=$2" -o "Dir::State::status=$PWD/status"
    -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::Cache::archives=$PWD/debs")
private_apt "$PWD/apt" "${options[@]}" update
private_apt "$PWD/apt" "${options[@]}" install -y --download-only --no-install-recommends \
    -t "$(awk 'END { print $3 }' sources.list)" adbd
rm -f debs/libc6_*
for deb in debs/*.deb; do dpkg-deb -x "$deb" all; done
add() {
    local file name
    file=$(find all -path "*/lib/*/$1" ! -type d -print -quit)
    [ -n "$file" ] && [ ! -e "root/opt/adbd/$1" ] || return 0
    cp -L "$file" "root/opt/adbd/$1"
    for name in $(readelf -d "$file" | sed -n 's/.*(NEEDED).*\\[\\(.*\\)]/\\1/p'); do
        add "$name"
    done
}
add adbd
tar -cf files.tar --owner=0 --group=0 -C root opt/adbd
"""


def adbd_archive(arch):
    path = machine.DOWNLOADS / "boards" / f"adbd-{arch}.tar"
    with open(path.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=path.parent) as work:
                command = ["bash", "-euc", PACK, "bash", machine.PROJECT, arch, work]
                subprocess.run(command, check=True)
                Path(work, "files.tar").rename(path)
    return path


class Adb:
    """Its `bin` directory has an adb that reaches this server alone."""

    def __init__(self, directory):
        self.directory = directory
        self.bin = directory / "bin"
        self.socket = directory / "board"
        self.processes = []
        directory.mkdir(mode=0o700)
        self.bin.mkdir()

    def start(self):
        program = shutil.which("adb")
        if not program:
            pytest.fail("there is no adb: run scripts/install-packages test", pytrace=False)
        unshare = ["unshare", "--net", *machine.AS_NAMESPACE_ROOT]
        if subprocess.run([*unshare, "true"]).returncode:
            pytest.skip("this user cannot make a network namespace")
        script = Path(__file__).with_name("adb_network.py")
        network = self.spawn(*unshare, sys.executable, script, self.socket, stdout=subprocess.PIPE)
        with network.stdout:
            assert network.stdout.readline() == b"listening\n"
        command = [
            "nsenter", f"--target={network.pid}", "--net",
            *([] if machine.IS_ROOT else ["--user", "--preserve-credentials"]),
            "env", "ADB_MDNS=0", "ADB_EMU=0", "ADB_USB=0",
            f"HOME={self.directory}", f"TMPDIR={self.directory}", program,
        ]
        (self.bin / "adb").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (self.bin / "adb").chmod(0o755)
        self.spawn(self.bin / "adb", "nodaemon", "server", stderr=subprocess.DEVNULL)
        sockets = Path(f"/proc/{network.pid}/net/tcp")
        machine.wait_until(lambda: f":{5037:X} " in sockets.read_text(), "adb's server listens")

    def spawn(self, *command, **options):
        self.processes.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, **options))
        return self.processes[-1]

    def run(self, *arguments):
        command = [self.bin / "adb", *arguments]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              timeout=machine.TIMEOUT_SECONDS)
        return done.stdout

    def connect(self, serial, state):
        def has_state():
            self.run("connect", serial)
            return f"{serial}\t{state}" in self.run("devices")

        machine.wait_until(has_state, f"adb lists {serial} as {state}")

    def connect_board(self, board):
        """Returns the pid of adbd on the board."""
        pid = board.shell(
            """tar -x -C / && mkdir -p /data/local/tmp
            LD_LIBRARY_PATH=/opt/adbd setsid /opt/adbd/adbd </dev/null >/run/adbd.log 2>&1 &
            until netstat -ltn | grep -q :5555; do kill -0 $! || exit; sleep 0.1; done; echo $!""",
            adbd_archive(board.model.debian_arch).read_bytes(),
        )
        self.spawn(*board.ssh, "-N", "-L", f"{self.socket}:127.0.0.1:5555", "board")
        machine.wait_until(self.socket.exists, "ssh forwards adbd's port")
        self.connect(BOARD_SERIAL, "device")
        return int(pid)

    def stop(self):
        for process in reversed(self.processes):
            process.kill()
            process.wait()
