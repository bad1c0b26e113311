"""`report assembly` for each instruction set, with objdump and addr2line as the oracles."""

import re
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass

import pytest

from tests.support import objdump
from tests.support.programs import NATIVE_ARCH, SOURCES, copy_into, line_of, strip_into


@dataclass(frozen=True)
class Toolchain:
    triplet: str
    flags: tuple = ()


TOOLCHAINS = {
    "x86_64": Toolchain("x86_64-linux-gnu"),
    "i686": Toolchain("i686-linux-gnu"),
    "aarch64": Toolchain("aarch64-linux-gnu"),
    "arm": Toolchain("arm-linux-gnueabihf", ("-marm",)),
    "thumb": Toolchain("arm-linux-gnueabihf", ("-mthumb",)),
    "riscv64": Toolchain("riscv64-linux-gnu"),
}
IMPORTED = {"getenv", "srand", "getpid"}


class Listed:
    """listed.c, in a result that has 1, 2 or 3 samples at each instruction of some functions."""

    def __init__(self, sonde, build_tree, triplet, program, functions, used):
        self.expected = {name: objdump.instructions(triplet, program, name) for name in functions}
        addresses = [address for lines in self.expected.values()
                     for address, text in lines.items() if not text.startswith(".")]
        self.samples = {address: 1 + index % 3 for index, address in enumerate(addresses)}
        capture = sonde.cwd / "capture.sondecap"
        text = "".join(f"{address:x}\n" * count for address, count in self.samples.items())
        subprocess.run([build_tree / "tests/sample_at", used, capture], input=text, text=True,
                       check=True)
        sonde.run("import", capture, "-r", "listed", "--source-search-dir", SOURCES,
                  "--search-dir", used.parent)
        self.result = sonde.result("listed")
        self.triplet, self.program = triplet, program

    def rows(self, function, *options):
        return objdump.by_address(self.result.rows("assembly", "--function", function, *options))

    def targets(self, function):
        return {row["target"] for row in self.rows(function).values() if row.get("target")}


@pytest.fixture
def listed(sonde, build, build_tree):
    def make(name, functions, *flags, compiler="gcc", prepare=lambda program: program):
        triplet = TOOLCHAINS[name].triplet
        flags = (*TOOLCHAINS[name].flags, *flags)
        if not shutil.which(f"{triplet}-gcc"):
            pytest.skip(f"{triplet}-gcc is not installed")
        if compiler == "clang" or "-fuse-ld=lld" in flags:  # cross gcc does not look for lld
            program = build("listed.c", f"--target={triplet}", *flags, compiler="clang")
        else:
            program = build("listed.c", *flags, compiler=f"{triplet}-gcc")
        return Listed(sonde, build_tree, triplet, program, functions, prepare(program))

    return make


def check_boundaries_and_costs(listing, function, rows):
    expected = listing.expected[function]
    code = {address for address, text in expected.items() if not text.startswith(".")}
    shown = {address for address, row in rows.items() if not row["text"].startswith(".")}
    padding = {address for address in shown - code if rows[address]["text"] == "nop"}
    assert shown - padding == code
    assert Counter({address: row["samples"] for address, row in rows.items()}) == Counter(
        {address: listing.samples[address] for address in code}
    )


def check_lines(listing, rows, *options):
    places = subprocess.check_output(
        [f"{listing.triplet}-addr2line", *options, "-e", listing.program,
         *map(hex, listing.samples)], text=True)
    source = (SOURCES / "listed.c").read_text().splitlines()
    for address, line in zip(listing.samples, re.findall(r"listed\.c:(\d+)", places), strict=True):
        assert rows[address]["source_line"] == int(line)
        assert rows[address]["source_text"] == source[int(line) - 1]


@pytest.mark.parametrize("name, compiler", [
    *((name, "gcc") for name in TOOLCHAINS), ("arm", "clang"), ("thumb", "clang")
])
def test_instructions_costs_and_branches_agree_with_objdump(listed, name, compiler):
    functions = ["calls", "constants", "far_cases"]
    listing = listed(name, functions, "-DFAR_CASES", compiler=compiler)
    for function in functions:
        rows = listing.rows(function)
        check_boundaries_and_costs(listing, function, rows)
        branches = {
            address: match[1] for address, text in listing.expected[function].items()
            if (match := re.match(rf"(?:j|b|c[ab])\S* [^\[@]*<(neighbour|{function}\+\w+)>", text))
        }
        assert branches
        assert {address: rows[address]["target"] for address in branches} == branches
    if name in ("arm", "thumb"):
        texts = list(listing.expected["far_cases"].values())
        assert any(a[0] == "." and b[0] != "." for a, b in zip(texts, texts[1:]))


@pytest.mark.parametrize("name, flags", [
    *((name, f"-fuse-ld={linker}") for name in TOOLCHAINS for linker in ("bfd", "gold", "lld")
      if name != "riscv64" or linker == "bfd"),
    ("x86_64", "-fcf-protection -Wl,-z,ibtplt,-z,now"),
    ("x86_64", "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt"),
    ("i686", "-fno-pie -no-pie"),
    ("i686", "-fcf-protection -Wl,-z,ibtplt,-z,now"),
    ("aarch64", "-no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt"),
    ("thumb", "-Wl,--long-plt"),
])
def test_calls_through_stubs_are_named(listed, name, flags):
    targets = listed(name, ["calls"], *flags.split()).targets("calls")
    assert {target for target in targets if "@plt" in target} == {f"{f}@plt" for f in IMPORTED}


@pytest.mark.parametrize("name, flags", [
    ("x86_64", ""), ("x86_64", "-fuse-ld=lld"), ("i686", ""), ("i686", "-Wl,-z,now"),
    ("i686", "-fno-pie -no-pie"), ("aarch64", ""),
])
def test_calls_through_the_global_offset_table_are_named(listed, name, flags):
    rows = listed(name, ["calls"], "-fno-plt", *flags.split()).rows("calls").values()
    assert {row["target"] for row in rows if "@" in (row.get("target") or "")} >= {
        f"{function}@got" for function in IMPORTED
    }
    calls = [row["target"] for row in rows if re.match("call|blr? ", row["text"])]
    assert "getpid@got" in calls


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_interleaved_source_outlives_the_binary(listed, sonde, scratch, name):
    listing = listed(name, ["calls"], "-fno-plt",
                     prepare=lambda program: copy_into(scratch / "bin", program))
    rows = listing.rows("calls", "--interleave")
    check_lines(listing, rows)
    text = listing.result.report("assembly", "--function", "calls", "--interleave")
    assert f"listed.c:{line_of('listed.c', 'the call to getenv')}  if (getenv(name))" in text

    shutil.rmtree(scratch / "bin")
    shutil.rmtree(sonde.cache)
    assert listing.rows("calls", "--interleave") == rows
    sonde.run("finalize", "-r", "listed")
    assert listing.rows("calls", "--interleave") == rows


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_a_drivers_calls_and_lines_are_relocated(listed, name):
    flags = "-DDRIVER", "-fno-pie", "-fno-toplevel-reorder", "-r", "-nostdlib"
    listing = listed(name, ["calls"], *flags)
    rows = listing.rows("calls", "--interleave")
    check_boundaries_and_costs(listing, "calls", rows)
    check_lines(listing, rows, "-j", ".text")
    calls = [row["target"] for row in rows.values() if re.match("call|bl |jalr", row["text"])]
    assert sorted(calls) == sorted(["neighbour", *IMPORTED])


@pytest.mark.parametrize("name", ["arm", "thumb"])
def test_constants_are_told_from_code_without_mapping_symbols(listed, scratch, name):
    def strip(program):
        return strip_into(scratch / "bin", program, "arm-linux-gnueabihf-strip")

    listing = listed(name, ["far_cases"], "-DFAR_CASES", "-rdynamic", prepare=strip)
    check_boundaries_and_costs(listing, "far_cases", listing.rows("far_cases"))


@pytest.mark.parametrize("name", TOOLCHAINS)
def test_new_instructions_are_shown_rightly_or_as_bytes(listed, sonde, scratch, name):
    listing = listed(name, ["novelties"])
    expected = listing.expected["novelties"]
    rows = listing.rows("novelties")
    check_boundaries_and_costs(listing, "novelties", rows)
    for address, text in expected.items():
        assert rows[address]["text"].split()[0] == text.split()[0].removesuffix(".n")

    sonde.environment["PATH"] = str(scratch / "nothing")
    bare = listing.rows("novelties")
    assert bare.keys() == rows.keys()
    as_bytes = {address for address in rows if bare[address] != rows[address]}
    assert as_bytes
    for address in as_bytes:
        assert bare[address]["text"].startswith((".byte", ".short", ".word"))
        assert bare[address]["samples"] == rows[address]["samples"]
    warning = sonde.run("report", "assembly", "-r", "listed", "--function", "novelties").stderr
    assert f"{len(as_bytes)} instructions" in warning
    assert f"{TOOLCHAINS[name].triplet}-objdump" in warning


def test_a_stub_that_thumb_code_enters_changes_instruction_set(sonde, build, build_tree):
    triplet = TOOLCHAINS["thumb"].triplet
    program = build("listed.c", "-mthumb", compiler=f"{triplet}-gcc")
    [jump] = objdump.instructions(triplet, program, "tail_call").values()
    stub = int(jump.split()[1], 16)
    subprocess.run([build_tree / "tests/sample_at", program, sonde.cwd / "capture"],
                   input=f"{stub + 4:x}\n", text=True, check=True)
    sonde.run("import", "capture", "-r", "stub")
    rows = sonde.result("stub").rows("assembly", "--function", "getppid@plt")
    mnemonics = [row["text"].split()[0] for row in rows]
    assert (mnemonics[0], mnemonics[2:]) == ("bx", ["add", "add", "ldr"])
    assert [row["samples"] for row in rows] == [0, 0, 1, 0, 0]


@pytest.mark.skipif(NATIVE_ARCH != "x86_64", reason="runs x86 programs")
@pytest.mark.parametrize("name", ["x86_64", "i686"])
def test_a_live_run_charges_the_instructions_of_the_hot_loop(sonde, build, name):
    triplet = TOOLCHAINS[name].triplet
    program = build("three_to_one.c", "-static", compiler=f"{triplet}-gcc")
    result = sonde.collect(program, "0.3")
    rows = objdump.by_address(result.rows("assembly", "--function", "heavy"))
    expected = objdump.instructions(triplet, program, "heavy")
    assert rows.keys() == expected.keys()
    [(end, start)] = [(address, int(match[1], 16)) for address, text in expected.items()
                      if (match := re.match(r"jne (\w+)", text)) and int(match[1], 16) < address]
    in_loop = sum(row["samples"] for address, row in rows.items() if start <= address <= end)
    assert in_loop >= 0.9 * result.samples_by("function")["heavy"] > 0
