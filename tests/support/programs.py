"""Builds tests/programs with any compiler and flags."""

import platform
import re
import shutil
import subprocess

import pytest

from .machine import PROJECT

SOURCES = PROJECT / "tests/programs"
DEFAULT_COMPILERS = {".c": "gcc", ".cpp": "g++", ".rs": "rustc"}
# As an ordinary release build: optimised, dynamically linked, without frame pointers.
C_FLAGS = ["-O2", "-g", "-fomit-frame-pointer", "-pthread", "-Wl,--build-id"]
RUST_FLAGS = ["-O", "-g"]
NATIVE_ARCH = platform.machine()


class Builder:
    """Builds each combination of source, compiler and flags once. Copy a program to change it."""

    def __init__(self, directory):
        self.directory = directory
        self.built = {}

    def __call__(self, source, *flags, compiler=None):
        source = SOURCES / source
        compiler = compiler or DEFAULT_COMPILERS[source.suffix]
        key = (source, compiler, flags)
        if key not in self.built:
            if not shutil.which(compiler):
                pytest.skip(f"{compiler} is not installed")
            output = self.directory / str(len(self.built)) / source.stem
            output.parent.mkdir(parents=True, exist_ok=True)
            defaults = RUST_FLAGS if source.suffix == ".rs" else C_FLAGS
            subprocess.run([compiler, *defaults, source, *flags, "-o", output], check=True)
            self.built[key] = output
        return self.built[key]


def copy_into(directory, program):
    directory.mkdir(exist_ok=True)
    return directory / shutil.copy(program, directory)


def strip_into(directory, program, strip="strip"):
    copy = copy_into(directory, program)
    subprocess.run([strip, copy], check=True)
    return copy


def build_id(program):
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    return re.search(r"Build ID: (\w+)", notes)[1]


def line_of(source, marker):
    """The number of the one line that holds the marker."""
    lines = (SOURCES / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, start=1) if marker in line]
    return number
