"""Stacks of x86-64 and i686 programs on this machine, against the calls that they really make."""

import subprocess
import sys

import pytest

from tests.support import call_chains as chains
from tests.support.programs import NATIVE_ARCH, strip_into
from tests.support.toolchains import TOOLCHAINS

pytestmark = pytest.mark.skipif(NATIVE_ARCH != "x86_64", reason="these programs are for x86")

OPTIONS = [*chains.UNFILTERED, "--knob", "sampling-interval=0.5"]
FRAME_POINTERS = [*chains.NO_TABLES, "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer"]


def own_glibc(toolchain):
    """A 64-bit system need not have a 32-bit C library, but the cross compiler has one."""
    if toolchain.arch == NATIVE_ARCH:
        return []
    loader = toolchain.compiler_file("ld-linux.so.2")
    return [f"-Wl,-I,{loader},-rpath,{loader.parent}"]


BUILDS = {
    "glibc": own_glibc,
    "glibc-no-tables": lambda toolchain: [*own_glibc(toolchain), *chains.NO_TABLES],
    "glibc-static-frame-pointers": lambda toolchain: ["-static", *FRAME_POINTERS],
    "musl": lambda toolchain: toolchain.musl_flags(toolchain.musl_file("libc.so")),
    "musl-static": lambda toolchain: toolchain.musl_flags(),
}


@pytest.mark.parametrize("kind", BUILDS)
@pytest.mark.parametrize("arch", ["x86_64", "i686"])
def test_stacks_are_whole_and_true(sonde, build, refilter, arch, kind):
    toolchain = TOOLCHAINS[arch]
    program = build("call_chains.c", *BUILDS[kind](toolchain), compiler=toolchain.tool("gcc"))
    result = sonde.collect(program, "30", options=OPTIONS)
    scenes = chains.scenes_of(arch, kind.split("-")[0])
    chains.check_all(result, program, scenes, refilter, percent=98)


@pytest.mark.parametrize("arch", ["x86_64", "i686"])
def test_a_storm_of_threads_in_a_stripped_c_library(sonde, build, scratch, arch):
    compiler = TOOLCHAINS[arch].tool("gcc")
    program = strip_into(scratch / "stripped", build("call_chains.c", "-static", compiler=compiler))
    assert sonde.collect(program, "200", "thread_storm").whole_stack_share() >= 97


def test_a_signal_handler_stands_on_its_trampoline(sonde, build):
    stacks = sonde.collect(build("call_chains.c"), "50", "plain_signal").stacks()
    stack = max((stack for stack in stacks if stack[-1] == "leaf"), key=stacks.get)
    assert stack[stack.index("main"):][:4] == ("main", "plain_signal", *chains.SIGNALLED)
    assert stack.index("handler") == stack.index("interrupted") + 2


def test_stripped_musls_trampoline_has_no_neighbours_name(sonde, build):
    program = build("call_chains.c", *BUILDS["musl"](TOOLCHAINS["x86_64"]))
    stacks = sonde.collect(program, "50", "plain_signal").stacks()
    stack = max((stack for stack in stacks if stack[-1] == "leaf"), key=stacks.get)
    assert stack[stack.index("handler") - 1] == "[libc.so]"


def test_a_program_works_however_long_its_process_took_to_start(sonde, build):
    slow_start = "import os, sys, time\nwhile time.thread_time() < 0.2: pass\n"
    slow_start += "os.execv(sys.argv[1], sys.argv[1:])"
    result = sonde.collect(sys.executable, "-c", slow_start, build("three_to_one.c"), "0.1")
    assert result.samples_by("function")["heavy"] > 0


@pytest.mark.parametrize(
    "scene, explanation",
    [
        ("too_deep", "64 KB"),
        ("untouched_page", "never written"),
        ("alternate_stack", "alternate stack"),
    ],
)
def test_the_summary_says_why_stacks_are_cut(sonde, build, scene, explanation):
    result = sonde.collect(build("call_chains.c"), "100", scene)
    assert result.whole_stack_share() < 50
    assert explanation in result.collected.stdout + result.collected.stderr


def test_only_a_separate_debug_frame_reaches_main(sonde, build, scratch):
    program = build("call_chains.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    debug = scratch / "debug"
    debug.mkdir()
    subprocess.run(["objcopy", "--only-keep-debug", program, debug / "x.debug"], check=True)
    stripped = strip_into(scratch / "stripped", program)
    result = sonde.collect(stripped, "100", "realigned", options=["--search-dir", debug])
    chains.check_scenes(result.stacks(), ["realigned"])
    assert "no unwind tables" not in result.collected.stdout + result.collected.stderr


# An ssh whose target answers as a 32-bit x86 kernel would: its machine, then a kernel address.
NARROW_SSH = r"""#!/usr/bin/python3
import os, re, subprocess, sys
ssh = subprocess.Popen([*os.environ["SONDE_SSH"].split(), *sys.argv[1:]], stdout=subprocess.PIPE)
while data := ssh.stdout.read1():
    sys.stdout.buffer.write(re.sub(rb"x86_64\n[0-9a-f]{16}\n", b"i686\n00000000\n", data))
    sys.stdout.buffer.flush()
sys.exit(ssh.wait())
"""


def test_the_i686_collector(sonde, sshd, scratch, build, refilter):
    program = build("call_chains.c", "-static", compiler=TOOLCHAINS["i686"].tool("gcc"))
    ssh = scratch / "narrow-ssh"
    ssh.write_text(NARROW_SSH)
    ssh.chmod(0o755)
    options = [*chains.UNFILTERED, "-t", sshd.target, "--ssh-command", ssh]
    result = sonde.collect(program, "50", options=options)
    assert result.summary()["target"]["arch"] == "i686"
    chains.check_all(result, program, chains.scenes_of("i686", "glibc"), refilter, percent=98)
