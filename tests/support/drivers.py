"""Builds a kernel driver for a board, against Debian's headers for the board's kernel."""

import fcntl
import getpass
import subprocess
import tempfile
from pathlib import Path

from .machine import DOWNLOADS

# By Debian's name: the kernel's name for the architecture, and what its makefiles would pass.
KERNEL_ARCHITECTURES = {
    "arm64": ("arm64", ["-mgeneral-regs-only", "-mbranch-protection=pac-ret",
                        "-DKASAN_SHADOW_SCALE_SHIFT=3", "-fno-asynchronous-unwind-tables",
                        "-fno-unwind-tables", "-fno-omit-frame-pointer",
                        "-mno-omit-leaf-frame-pointer"]),
    "armhf": ("arm", ["-marm", "-march=armv7-a", "-msoft-float", "-mabi=aapcs-linux",
                      "-D__LINUX_ARM_ARCH__=7", "-funwind-tables"]),
}
FLAGS = ["-O2", "-g", "-std=gnu11", "-nostdinc", "-fno-pie", "-fno-stack-protector",
         "-fno-strict-aliasing", "-fshort-wchar", "-fno-toplevel-reorder", "-D__KERNEL__",
         "-DMODULE"]
# The kernel refuses a driver that does not state the version of each symbol that it uses.
IMPORTS = {"module_layout", "proc_create", "remove_proc_entry", "memchr_inv",
           "__aeabi_unwind_cpp_pr0", "__aeabi_unwind_cpp_pr1"}


def board_files(board):
    return DOWNLOADS / "boards" / board.model.debian_arch


def headers(board, package):
    destination = DOWNLOADS / "kernel-headers" / package
    destination.parent.mkdir(exist_ok=True)
    with open(f"{destination}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not destination.exists():
            download(board, package, destination)
    return destination


def download(board, package, destination):
    """Uses the package lists that the board's own download left, so the versions agree."""
    state = board_files(board) / "apt"
    settings = {
        "APT::Architecture": board.model.debian_arch,
        "APT::Architectures": board.model.debian_arch,
        "APT::Sandbox::User": getpass.getuser(),
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Dir::Etc::SourceList": state / "sources.list",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    with tempfile.TemporaryDirectory(dir=destination.parent) as work:
        subprocess.run(["apt-get", "-qq", *options, "download", package], cwd=work, check=True)
        subprocess.run(["dpkg-deb", "-x", *Path(work).glob("*.deb"), work], check=True)
        Path(work, "usr/src", package).rename(destination)


class DriverBuilder:
    """Compiles by hand, since the headers' own build tools run only on the board's CPU."""

    def __init__(self, board):
        self.board = board
        release = board.shell("uname -r").strip()
        generated = headers(board, f"linux-headers-{release}")
        common = headers(board, f"linux-headers-{release.rpartition('-')[0]}-common")
        arch, arch_flags = KERNEL_ARCHITECTURES[board.model.debian_arch]
        includes = [common / f"arch/{arch}/include", generated / f"arch/{arch}/include/generated",
                    common / "include", generated / "include"]
        exports = map(str.split, (generated / "Module.symvers").read_text().splitlines())
        versions = [f'{{{crc}, "{name}"}}' for crc, name, *_ in exports if name in IMPORTS]
        self.flags = [
            f"-DVERSIONS={','.join(versions)}",
            *FLAGS,
            *arch_flags,
            *(f"-I{path}{part}" for part in ("", "/uapi") for path in includes),
            f"-I{generated}/include/generated/uapi",
            *(f"--include=linux/{name}.h" for name in ("kconfig", "compiler_types")),
        ]
        self.linker_script = generated / f"arch/{arch}/module.lds"

    def __call__(self, source, output, *flags):
        name = output.stem.replace("-", "_")
        unlinked = output.with_suffix(".o")
        output.parent.mkdir(exist_ok=True)
        subprocess.run([self.board.compiler, *self.flags, f'-DKBUILD_MODNAME="{name}"', *flags,
                        "-c", source, "-o", unlinked], check=True)
        subprocess.run([f"{self.board.model.triplet}-ld", "-r", "--build-id", "-T",
                        self.linker_script, unlinked, "-o", output], check=True)
        unlinked.unlink()
        return output
