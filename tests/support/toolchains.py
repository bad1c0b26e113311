"""Builds a program for any architecture, with glibc or musl, linked dynamically or statically."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from .machine import DOWNLOADS, PROJECT


@dataclass(frozen=True)
class Toolchain:
    """A row of cmake/architectures.txt."""

    arch: str
    triplet: str
    debian_arch: str
    musl_triplet: str

    def tool(self, name):
        return f"{self.triplet}-{name}"

    def compiler_file(self, name):
        command = [self.tool("gcc"), f"-print-file-name={name}"]
        try:
            return Path(subprocess.check_output(command, text=True).strip()).resolve()
        except FileNotFoundError:
            pytest.skip(f"{command[0]} is not installed")

    def musl_file(self, name):
        sysroot = DOWNLOADS / "musl" / self.debian_arch
        for directory in "lib", "usr/lib":
            if (path := sysroot / directory / self.musl_triplet / name).exists():
                return path
        pytest.skip(f"scripts/fetch-musl has unpacked no {name} for {self.arch}")

    def musl_flags(self, loader=None):
        """Static, unless `loader` is the path that musl's libc.so has where the program runs."""
        headers = DOWNLOADS / "musl" / self.debian_arch / "usr/include" / self.musl_triplet
        flags = ["-nostdinc", "-isystem", headers, "-isystem", self.compiler_file("include")]
        flags += ["-nostdlib", self.musl_file("Scrt1.o" if loader else "crt1.o")]
        flags += [self.musl_file("crti.o"), "-Wl,--start-group", "-lgcc"]
        if loader:
            flags += [f"-L{self.musl_file('libc.so').parent}", "-lc", f"-Wl,-I,{loader}"]
        else:
            flags += [self.musl_file("libc.a"), "-lgcc_eh", "-static", "-no-pie"]
        return [*flags, "-Wl,--end-group", self.musl_file("crtn.o")]


TOOLCHAINS = {
    row.split()[0]: Toolchain(*row.split()[:4])
    for row in (PROJECT / "cmake/architectures.txt").read_text().splitlines()
    if row[:1].isalpha()
}
