"""The emulated boards: a real kernel, busybox and dropbear under QEMU."""

import fcntl
import platform
import shlex
import subprocess
from dataclasses import dataclass

import pytest

from .machine import DOWNLOADS, PROJECT, TIMEOUT_SECONDS

SCRIPT = PROJECT / "tests/support/board"


@dataclass(frozen=True)
class Model:
    debian_arch: str
    collector_arch: str
    triplet: str


MODELS = {
    "arm64": Model("arm64", "aarch64", "aarch64-linux-gnu"),
    "armhf": Model("armhf", "armv7", "arm-linux-gnueabihf"),
}


class Board:
    def __init__(self, model, directory):
        self.model = model
        self.directory = directory
        self.compiler = f"{model.triplet}-gcc"
        self.strip = f"{model.triplet}-strip"
        self.ssh = ["ssh", "-F", str(directory / "ssh_config")]

    def up(self):
        if platform.freedesktop_os_release()["ID"] != "debian":
            pytest.skip("a board is made from this machine's package sources, and needs Debian's")
        download = DOWNLOADS / "boards" / self.model.debian_arch
        download.mkdir(parents=True, exist_ok=True)
        self.directory.mkdir()
        (self.directory / download.name).symlink_to(download)
        with open(download.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            subprocess.run([SCRIPT, "up", self.model.debian_arch, self.directory], check=True)

    def down(self):
        subprocess.run([SCRIPT, "down", self.directory], check=True)

    def options(self, user="root"):
        """What makes `sonde collect` run here."""
        return ["-t", f"ssh:{user}@board", "--ssh-command", shlex.join(self.ssh)]

    def shell(self, script, stdin=b""):
        output = subprocess.check_output(
            [*self.ssh, "board", script], input=stdin, timeout=TIMEOUT_SECONDS
        )
        return output.decode()

    def install(self, program):
        """Copies a program into a new directory on the board, and returns its path there."""
        return self.shell(
            f'd=$(mktemp -d /run/test.XXXXXX) && chmod 755 "$d" && p=$d/{program.name} && '
            'cat >"$p" && chmod 755 "$p" && echo "$p"',
            program.read_bytes(),
        ).strip()
