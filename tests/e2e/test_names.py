"""Functions, lines and inline frames; demangling; the kernel and the vDSO."""

import re
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from tests.support.checks import from_main
from tests.support.machine import IS_ROOT, PERF_EVENT_PARANOID
from tests.support.programs import line_of, strip_into
from tests.support.recordings import check_inlined


def kernel_symbols():
    lines = Path("/proc/kallsyms").read_text().splitlines()
    return {name for address, _, name, *_ in map(str.split, lines) if int(address, 16)}


@pytest.fixture
def in_kernel(profile_of):
    if not (IS_ROOT or PERF_EVENT_PARANOID < 2) or not kernel_symbols():
        pytest.skip("this user may not see into the kernel; the board's tests cover it")
    return profile_of("in_kernel.c")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_inlined_functions_are_frames_unless_turned_off(sonde, build, compiler):
    result = sonde.collect(build("inlined.c", compiler=compiler))
    [(stack, _)] = result.stacks().most_common(1)
    assert from_main(stack) == ("main", "outer", "middle", "inner")
    hottest = result.rows("hotspots", "--group-by", "source-line")[0]
    assert hottest["source_line"] == line_of("inlined.c", "inner's hot line")
    assert result.shares()["inner"] > 85
    assert result.shares("function", "--inline-mode", "off")["outer"] > 85


def test_cpp_names_are_whole_and_demangled(profile_of):
    shares = profile_of("mangled.cpp").shares()
    assert shares["geometry::Mesh::refine(int, char const*) const"] == approx(50, abs=10)
    [template] = [name for name in shares if "geometry::traverse<std::map<" in name]
    assert template.endswith(" const&)") and len(template) > 300
    assert not any(name.startswith("_Z") for name in shares)


@pytest.mark.parametrize(
    "flags, pattern",
    [
        ([], r"mangled::geometry::Mesh::refine|<mangled::geometry::Mesh>::refine"),
        (["-Csymbol-mangling-version=v0"], r"<mangled::geometry::Mesh>::refine"),
    ],
    ids=["default", "v0"],
)
def test_rust_names_are_demangled_without_their_hash(sonde, build, flags, pattern):
    result = sonde.collect(build("mangled.rs", *flags))
    [(name, share)] = result.shares("function", "--inline-mode", "off").most_common(1)
    assert re.fullmatch(pattern, name)
    assert share > 80


def test_kernel_frames_are_named_and_hang_under_their_callers(in_kernel):
    assert in_kernel.shares("module")["vmlinux"] > 80
    [(stack, _)] = in_kernel.stacks().most_common(1)
    assert from_main(stack)[:2] == ("main", "read_zeros")
    assert stack[-1] in kernel_symbols()
    assert any(name.endswith("sys_read") or name == "vfs_read" for name in stack)


def test_user_only_stacks_charge_the_kernels_time_to_the_program(in_kernel):
    stacks = in_kernel.stacks("--call-stack-mode", "user-only")
    assert stacks.total() == approx(in_kernel.stacks().total(), rel=0.05)
    [(stack, _)] = stacks.most_common(1)
    assert "read_zeros" in stack
    assert not any(name.endswith("sys_read") or name == "vfs_read" for name in stack)


def test_vdso_functions_are_named_and_unwound(profile_of):
    result = profile_of("in_vdso.c")
    in_vdso = ("--filter", "module=[vdso]")
    assert any("time" in name for name in result.shares("function", *in_vdso))
    [(stack, _)] = result.stacks(*in_vdso).most_common(1)
    assert from_main(stack)[:2] == ("main", "ask_the_time")


def test_a_function_has_its_public_name_in_its_cold_part_too(sonde, build):
    result = sonde.collect(build("cold_part.c"))
    assert result.shares("function", "--inline-mode", "off")["work"] > 85


@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-static"])
def test_every_way_of_linking_gives_the_same_functions_and_stacks(sonde, build, linker, kind):
    result = sonde.collect(build("inlined.c", f"-fuse-ld={linker}", kind))
    check_inlined(result)
    assert result.whole_stack_share() >= 99


def test_a_stripped_librarys_static_function_never_gets_its_neighbours_name(sonde, build, scratch):
    unstripped = build("small_library.c", "-shared", "-fPIC", "-fno-toplevel-reorder")
    symbols = subprocess.check_output(["nm", "-n", unstripped], text=True)
    start = re.search(r"T exported_neighbour\n0*(\w+) t hidden_work", symbols)[1]
    result = sonde.collect(build("calls_library.c", strip_into(scratch / "lib", unstripped)))
    shares = result.shares("function", "--filter", "module=small_library")
    assert shares[f"func@0x{start}"] > 95 and "exported_neighbour" not in shares
    [(stack, _)] = result.stacks().most_common(1)
    assert from_main(stack) == ("main", "library_work", f"func@0x{start}")


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_calls_into_a_library_pass_through_a_named_stub(sonde, build, linker):
    library = build("small_library.c", "-shared", "-fPIC", "-fno-toplevel-reorder")
    program = build("calls_library.c", library, f"-fuse-ld={linker}")
    result = sonde.collect(program, "calls", options=["--knob", "sampling-interval=0.25"])
    [stack] = [stack for stack in result.stacks() if stack[-1] == "exported_neighbour@plt"]
    assert from_main(stack) == ("main", "exported_neighbour@plt")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_lambdas_and_template_instances_are_told_apart(sonde, build, compiler):
    shares = sonde.collect(build("lambdas.cpp", compiler=compiler)).shares()
    names = sorted(name for name, share in shares.items() if share > 15)
    assert len(names) == 4
    assert all(re.match(r"main::.*operator\(\)", name) for name in names[:2]), names
    assert names[2:] == ["void instance<1>()", "void instance<2>()"]
