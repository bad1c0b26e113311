"""The vector code of the stack filter, on each instruction set and on CPUs that lack it."""

import shutil
import subprocess

import pytest

from tests.support.machine import PROJECT

SOURCES = [
    "tests/programs/sieve_check.c", "src/base/memory.c", "src/base/vector.c",
    *(f"src/stream/{name}.c" for name in ("address_space", "arch", "filter", "sieve")),
]


def figures_of(*command):
    return [int(figure) for figure in subprocess.check_output(command, text=True).split()]


@pytest.mark.parametrize("triplet, emulator, plain_cpu", [
    ("x86_64-linux-gnu", "qemu-x86_64", "Nehalem"),
    ("i686-linux-gnu", "qemu-i386", "pentium3"),
    ("aarch64-linux-gnu", "qemu-aarch64", None),
    ("arm-linux-gnueabihf", "qemu-arm", "max,neon=off"),
])
def test_the_sieve_changes_no_word(scratch, triplet, emulator, plain_cpu):
    if not (shutil.which(f"{triplet}-gcc") and shutil.which(emulator)):
        pytest.skip(f"there is no cross compiler or emulator for {triplet}")
    program = scratch / "sieve_check"
    subprocess.run([f"{triplet}-gcc", "-std=gnu11", "-D_GNU_SOURCE", "-O2", "-Isrc", "-static",
                    "-ffunction-sections", "-Wl,--gc-sections", *SOURCES, "-o", program],
                   cwd=PROJECT, check=True)
    can_sift, met, suspected, kept = figures_of(emulator, "-cpu", "max", program)
    assert can_sift and kept > 50_000
    # More than a third of the made-up words lie far from the stack and from all code.
    assert 0 < suspected < met * 2 / 3
    if plain_cpu:
        assert figures_of(emulator, "-cpu", plain_cpu, program) == [False, 0, 0, kept]
