"""The emulated boards: a real kernel, busybox and dropbear under QEMU."""

import contextlib
import fcntl
import os
import platform
import shlex
import shutil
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
    settings: tuple = ()


# Time is counted in instructions, 8 ns each. A busy host then changes no profile, and a sample can
# fall on any instruction, not only after a branch.
COUNTED_TIME = ("BOARD_QEMU", "-icount shift=3")

MODELS = {
    "arm64": Model("arm64", "aarch64", "aarch64-linux-gnu"),
    # Its CPU signs pointers, with an algorithm that is quick to emulate.
    "arm64_signing": Model(
        "arm64",
        "aarch64",
        "aarch64-linux-gnu",
        (COUNTED_TIME, ("BOARD_CPU", "max,pauth-impdef=on,sve=off,sme=off")),
    ),
    "armhf": Model(
        "armhf", "armv7", "arm-linux-gnueabihf", (COUNTED_TIME, ("BOARD_MEMORY", "128"))
    ),
    "riscv64": Model("riscv64", "riscv64", "riscv64-linux-gnu", (COUNTED_TIME,)),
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
            subprocess.run(
                [SCRIPT, "up", self.model.debian_arch, self.directory],
                env=os.environ | dict(self.model.settings),
                check=True,
            )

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


def copy_kernel_symbols(from_cache, to_cache):
    for link in from_cache.glob("by-id/boot-*"):
        copy = to_cache / "by-id" / link.name
        if not link.suffix and not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(link, copy)


@contextlib.contextmanager
def sysctl(board, name, value):
    path = f"/proc/sys/kernel/{name}"
    before = board.shell(f"cat {path}; echo {value} >{path}").strip()
    try:
        yield
    finally:
        board.shell(f"echo {before} >{path}")
