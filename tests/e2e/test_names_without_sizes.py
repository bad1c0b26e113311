"""Symbols without a size, which assembly often has, never lend their name to hidden code."""

import re
import subprocess

import pytest

from tests.support.programs import strip_into
from tests.support.toolchains import TOOLCHAINS

SYMBOL = re.compile(r"^ *\d+: (\w+) +(\w+) FUNC +\w+ +\w+ +(\d+) (\w+)$", re.MULTILINE)
CODE_SECTION = re.compile(r"\[ *(\d+)\] \S+ +PROGBITS +\w+ \w+ (\w+) \w+ +AX")


@pytest.fixture
def sizes_in(build_tree, scratch):
    def read_sizes(path):
        command = [build_tree / "tests/bounds", path, scratch / "tables"]
        rows = map(str.split, subprocess.check_output(command, text=True).splitlines())
        return {name: int(end) - int(start) for start, end, name in rows}

    return read_sizes


def room_in_objects(archive, is_arm):
    """For each function without a size, the bytes from it to the end of its own object's code."""
    room = {}
    for member in subprocess.check_output(["readelf", "-WSs", archive], text=True).split("File: "):
        sections = dict(CODE_SECTION.findall(member))
        for value, size, section, name in SYMBOL.findall(member):
            if size == "0":
                room[name] = int(sections[section], 16) - (int(value, 16) & ~is_arm)
    return room


@pytest.mark.parametrize("arch", ["x86_64", "i686", "aarch64", "armv7"])
def test_musls_assembly_ends_within_its_own_objects(sizes_in, arch):
    sizes = sizes_in(TOOLCHAINS[arch].musl_file("libc.so"))
    room = room_in_objects(TOOLCHAINS[arch].musl_file("libc.a"), arch == "armv7")
    shared = room.keys() & sizes.keys()
    assert {"setjmp", "longjmp", "sigsetjmp"} <= shared
    assert not {name: (sizes[name], room[name]) for name in shared if sizes[name] > room[name]}
    assert sizes["sigsetjmp"] >= room["sigsetjmp"] - 2  # Thumb code is padded to a whole word


HIDDEN = "hidden: nop; nop; ret"
# The text of an exported function, from its first instruction; `end` is where it ends.
X86_SHAPES = {
    "return": f"nop; ret; end: {HIDDEN}",
    "two returns": f"jz 1f; ret; .p2align 4; 1: nop; ret; end: {HIDDEN}",
    "loop tested last": f"jmp 2f; 1: dec %eax; 2: jnz 1b; ret; end: {HIDDEN}",
    "tail call to the next": f"nop; jmp hidden; end: {HIDDEN}",
    "branch over another": f"jz 1f; ret; end: {HIDDEN}; 1: ret",
    "call that returns": f"push %rax; call hidden; pop %rax; ret; end: {HIDDEN}",
    "call that does not": f"push %rax; call *%rdi; end: {HIDDEN}",
    "computed jump": f"jmp *%rdi; end: {HIDDEN}",
}


@pytest.mark.parametrize("shape", X86_SHAPES)
def test_a_function_ends_with_its_own_instructions(sizes_in, scratch, shape):
    toolchain, library = TOOLCHAINS["x86_64"], scratch / "library.so"
    toolchain.compiler_file("libc.so")  # skips without the compiler
    source = f".globl f; .type f, @function; f: {X86_SHAPES[shape]}\n"
    command = [toolchain.tool("gcc"), "-shared", "-nostdlib", "-xassembler", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    labelled = sizes_in(library)
    assert sizes_in(strip_into(scratch / "out", library, toolchain.tool("strip"))) == {
        "f": labelled["f"]
    }
