"""The rules that Sonde reads from call frame information are those that libdw reads."""

import subprocess

import pytest

from tests.support.programs import SOURCES
from tests.support.toolchains import TOOLCHAINS


@pytest.fixture
def equal_rules_in(build_tree):
    def count_rules(path, stride):
        done = subprocess.run([build_tree / "tests/check_cfi", str(stride), path],
                              capture_output=True, text=True, check=True)
        rules, differences = map(int, done.stdout.split())
        assert differences == 0, done.stderr
        return rules

    return count_rules


@pytest.mark.parametrize("arch", ["x86_64", "i686", "aarch64", "riscv64"])
def test_the_c_library(arch, equal_rules_in):
    assert equal_rules_in(TOOLCHAINS[arch].compiler_file("libc.so.6"), 101) > 500


@pytest.mark.parametrize("arch", TOOLCHAINS)
def test_debug_frame(arch, equal_rules_in, build):
    program = build("call_chains.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-O0",
                    compiler=TOOLCHAINS[arch].tool("gcc"))
    assert ".debug_frame" in subprocess.check_output(["readelf", "-SW", program], text=True)
    assert equal_rules_in(program, 2) > 1000


@pytest.mark.parametrize("flags", [["-Wl,--eh-frame-hdr"], ["-Wl,--no-eh-frame-hdr"],
                                   ["-Wa,--gdwarf-cie-version=3"], ["-Wa,--gdwarf-cie-version=4"]])
def test_rare_instructions(flags, equal_rules_in, scratch):
    toolchain = TOOLCHAINS["x86_64"]
    toolchain.compiler_file("libc.so.6")  # skips the test without that compiler
    subprocess.run([toolchain.tool("gcc"), "-shared", "-nostdlib", *flags, "-o", scratch / "rare",
                    SOURCES / "frame_instructions.s"], check=True)
    assert equal_rules_in(scratch / "rare", 1) == 411
