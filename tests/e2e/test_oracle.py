"""Functions, lines and inline chains, address by address, for each form that DWARF can take."""

import shutil
import subprocess

import pytest

from tests.support.machine import PROJECT
from tests.support.oracle import chains, code_addresses, differences, llvm_chains

SOME_UNITS = [PROJECT / f"src/base/{name}.c" for name in ("text", "hash", "digest")]


@pytest.fixture
def resolve(build_tree, sonde):
    def run(binary, addresses, *search_directories):
        command = [build_tree / "tests/resolve", binary, *search_directories]
        return chains(command, addresses, env=sonde.environment)

    return run


def build_library(directory, compiler, *flags, units=SOME_UNITS):
    """From Sonde's own sources. Objects and .dwo files stay in the directory's obj/."""
    (directory / "obj").mkdir(parents=True)
    common = [compiler, "-O2", "-g", "-fPIC", "-D_GNU_SOURCE", f"-I{PROJECT}/src", *flags]
    objects = [f"obj/{number}.o" for number in range(len(units))]
    for unit, output in zip(units, objects):
        subprocess.run([*common, "-c", unit, "-o", output], cwd=directory, check=True)
    link = ["-shared", "-Wl,--build-id", *objects, "-o", "library.so"]
    subprocess.run([*common, *link], cwd=directory, check=True)
    return directory / "library.so"


def check_against_llvm(resolve, binary):
    addresses = code_addresses(binary)
    ours = resolve(binary, addresses)
    assert differences(addresses, ours, llvm_chains(binary, addresses)) == []
    assert sum(len(chain) > 1 for chain in ours) > len(addresses) / 10
    return addresses, ours


def test_sonde_itself_with_any_number_of_threads(resolve, build_tree, sonde):
    sonde.environment["SONDE_THREADS"] = "5"
    addresses, expected = check_against_llvm(resolve, build_tree / "sonde")
    sonde.environment["SONDE_THREADS"] = "1"
    assert resolve(build_tree / "sonde", addresses) == expected


def test_sondes_symbol_code_built_by_clang(resolve, scratch):
    units = [*sorted(PROJECT.glob("src/symbols/*.c")), *sorted(PROJECT.glob("src/base/*.c"))]
    check_against_llvm(resolve, build_library(scratch, "clang", units=units))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_templates_and_lambdas(resolve, build, compiler):
    check_against_llvm(resolve, build("many_templates.cpp", compiler=compiler))


@pytest.mark.parametrize("flags", ["gcc -flto", "clang -flto -fuse-ld=lld"])
def test_link_time_optimisation(resolve, scratch, flags):
    check_against_llvm(resolve, build_library(scratch, *flags.split()))


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_split_dwarf_reads_as_the_plain_build_does(resolve, scratch, compiler, version):
    plain = build_library(scratch / "plain", compiler, version)
    addresses, expected = check_against_llvm(resolve, plain)
    split = build_library(scratch / "split", compiler, version, "-gsplit-dwarf")
    assert resolve(split, addresses) == expected

    # The names of the two trees' files are the same, but not their order.
    moved = split.parent.rename(scratch / "moved")
    build_library(scratch / "other", compiler, version, "-gsplit-dwarf", units=SOME_UNITS[:0:-1])
    assert resolve(moved / split.name, addresses) == expected
    alone = (moved / split.name).rename(scratch / split.name)
    assert resolve(alone, addresses, scratch / "other", moved) == expected

    # GNU's packer knows only DWARF 4, and LLVM 14's never returns from gcc's DWARF 5.
    if (compiler, version) != ("gcc", "-gdwarf-5"):
        packer = "dwp" if compiler == "gcc" else "llvm-dwp"
        subprocess.run([packer, *moved.glob("obj/*.dwo"), "-o", f"{alone}.dwp"], check=True)
        shutil.rmtree(moved)
        assert resolve(alone, addresses) == expected


def test_what_dwz_and_compression_leave_reads_the_same(resolve, build, scratch):
    original = build("many_templates.cpp", compiler="g++")
    addresses = code_addresses(original)
    expected = resolve(original, addresses)
    program, twin = (shutil.copy(original, scratch / name) for name in ("program", "twin"))
    subprocess.run(["dwz", "-m", scratch / "shared", program, twin], check=True)
    assert resolve(program, addresses) == expected
    for method in "zlib-gnu", "zlib", "zstd":
        for file in program, scratch / "shared":
            subprocess.run(["objcopy", "--decompress-debug-sections", file], check=True)
            subprocess.run(["objcopy", f"--compress-debug-sections={method}", file], check=True)
        assert resolve(program, addresses) == expected, method
