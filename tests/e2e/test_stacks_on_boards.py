"""Stacks on emulated Arm and RISC-V boards, against the calls that the program really makes."""

import re
import subprocess

import pytest

from tests.support import call_chains as chains
from tests.support.programs import strip_into
from tests.support.toolchains import TOOLCHAINS

ARM = TOOLCHAINS["armv7"]
EXIDX = ["-g0", "-funwind-tables", "-static-libgcc"]
SIGNING = ["-mbranch-protection=standard"]
MILLISECONDS = "30"
THROUGH_LIBC = ["callback", "allocate", "stubs", "short_calls"]


def flags_for(kind, toolchain, board):
    if kind == "musl":
        return toolchain.musl_flags(board.install(toolchain.musl_file("libc.so")))
    return {
        "glibc": [],
        "glibc-static": ["-static"],
        "glibc-exidx": EXIDX,
        "glibc-no-tables": chains.NO_TABLES,
    }[kind]


@pytest.fixture
def check(sonde, build, refilter):
    def check_build(board, arch, kind, *flags):
        toolchain = TOOLCHAINS[arch]
        flags = [*flags_for(kind, toolchain, board), *flags]
        program = build("call_chains.c", *flags, compiler=toolchain.tool("gcc"))
        options = [*board.options(), "--upload", *chains.UNFILTERED]
        result = sonde.collect(program, MILLISECONDS, options=options)
        scenes = chains.scenes_of(arch, kind.split("-")[0])
        chains.check_all(result, program, scenes, refilter, percent=97)

    return check_build


@pytest.fixture(scope="session")
def arm64_with_armhf_libc(arm64_signing_board):
    for name in "ld-linux-armhf.so.3", "libc.so.6":
        contents = ARM.compiler_file(name).read_bytes()
        arm64_signing_board.shell(f"cat >/lib/{name} && chmod 755 /lib/{name}", contents)
    return arm64_signing_board


@pytest.mark.parametrize("kind", ["glibc", "glibc-no-tables", "musl"])
def test_arm64_with_signed_return_addresses(check, arm64_signing_board, kind):
    assert "paca" in arm64_signing_board.shell("cat /proc/cpuinfo").split()
    check(arm64_signing_board, "aarch64", kind, *SIGNING)


def test_a_32_bit_program_on_arm64(check, arm64_with_armhf_libc):
    check(arm64_with_armhf_libc, "armv7", "glibc-static")


@pytest.mark.parametrize("kind", ["glibc-exidx", "glibc-no-tables", "musl"])
def test_armv7(check, armhf_board, kind):
    check(armhf_board, "armv7", kind)


@pytest.mark.parametrize("kind", ["glibc", "glibc-no-tables"])
def test_riscv64(check, riscv64_board, kind):
    check(riscv64_board, "riscv64", kind)


def warnings_of(result):
    outcome = result.sonde.run("report", "summary", "-r", result.path)
    return " ".join((outcome.stdout + outcome.stderr).split())


def check_thumb_through_libc(result):
    assert result.whole_stack_share() >= 99, chains.describe(result.stacks())
    chains.check_none_is_wrong(result.stacks())
    chains.check_scenes(result.stacks(), THROUGH_LIBC)
    assert "code of call_chains that has no unwind tables" not in warnings_of(result)


def check_stripped_thumb(board, sonde, build, scratch):
    def collect_stripped(program, name):
        installed = board.install(strip_into(scratch / name, program, ARM.tool("strip")))
        return sonde.collect(installed, "150", *THROUGH_LIBC, options=board.options())

    program = build("call_chains.c", *EXIDX, compiler=ARM.tool("gcc"))
    result = collect_stripped(program, "exidx")
    assert result.whole_stack_share() >= 99, chains.describe(result.stacks())
    sonde.run("finalize", "-r", result.path, "--search-dir", program.parent)
    check_thumb_through_libc(result)

    program = build("call_chains.c", compiler=ARM.tool("gcc"))
    result = collect_stripped(program, "neither")
    assert re.search(r"call_chains that has no unwind tables.*-funwind-tables", warnings_of(result))

    debug = scratch / "debug"
    debug.mkdir()
    subprocess.run([ARM.tool("objcopy"), "--only-keep-debug", program, debug / "x"], check=True)
    sonde.run("finalize", "-r", result.path, "--search-dir", debug)
    check_thumb_through_libc(result)


def test_stripped_thumb_on_armv7(armhf_board, sonde, build, scratch):
    check_stripped_thumb(armhf_board, sonde, build, scratch)


def test_stripped_thumb_on_arm64(arm64_with_armhf_libc, sonde, build, scratch):
    check_stripped_thumb(arm64_with_armhf_libc, sonde, build, scratch)


def test_arm_code_with_a_computed_jump_and_no_table(arm64_with_armhf_libc, sonde, build):
    program = build("short_copies.c", compiler=ARM.tool("gcc"))
    result = sonde.collect(program, options=[*arm64_with_armhf_libc.options(), "--upload"])
    assert result.shares("module")["libc.so.6"] > 30
    assert result.whole_stack_share() >= 97, chains.describe(result.stacks())
