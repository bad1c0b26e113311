"""The kernel's and a driver's functions, lines, source and assembly, on the boards."""

import gzip
import lzma
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest

from tests.support import objdump
from tests.support.drivers import DriverBuilder, board_files
from tests.support.programs import SOURCES, build_id, copy_into, line_of
from tests.support.runner import Sonde

DRIVER = "spin_driver.ko"  # as the kernel spells it
HOT_FUNCTIONS = ("churn", "stir", "aside")
LINKED_TEXT_START = 0xFFFF800008010000  # where arm64 kernels have _stext without KASLR
# Emulated interrupts are slow: on a busy machine, one each millisecond leaves no time for work.
SPARSE = "--knob=sampling-interval=4"
PARANOID = "/proc/sys/kernel/perf_event_paranoid"


@pytest.fixture(scope="module")
def recorded(arm64_board, binary, build, session_scratch):
    """A run in a loaded driver, finalized with nothing but the board's own list of symbols."""
    board = arm64_board
    directory = session_scratch / "kernel"
    sonde = Sonde(binary, directory / "user")
    source = copy_into(directory / "source", SOURCES / "spin_driver.c")
    build_driver = DriverBuilder(board)
    driver = build_driver(source, directory / "driver/spin-driver.ko")
    board.shell(f"insmod {board.install(driver)}")
    program = board.install(build("in_driver.c", compiler=board.compiler))
    yield SimpleNamespace(board=board, driver=driver, source=source, build_driver=build_driver,
                          program=program, symbols=kernel_symbols(board),
                          result=sonde.collect(program, options=[*board.options(), SPARSE]))
    board.shell("rmmod spin_driver")


@pytest.fixture
def result(recorded, sonde):
    """A copy of that result on another machine, whose cache is empty."""
    shutil.copytree(recorded.result.path, sonde.cwd / "copy")
    return sonde.result("copy")


def finalize(result, *directories):
    options = [f"--search-dir={directory}" for directory in directories]
    result.sonde.run("finalize", "-r", result.path, *options)


def driver_samples(result):
    return result.samples_by("function", "--filter", f"module={DRIVER}")


def check_driver_lines(result):
    assert result.module(DRIVER)["symbols"] == "debug-info"
    rows = result.rows("hotspots", "--group-by=function,source-line", f"--filter=module={DRIVER}")
    assert {(row["function"], row["source_file"], row["source_line"]) for row in rows[:3]} == {
        (name, "spin_driver.c", line_of("spin_driver.c", f"{name}'s hot line"))
        for name in HOT_FUNCTIONS
    }


def check_driver_assembly(result, triplet, driver):
    for function in "churn", "spin_read":
        rows = objdump.by_address(result.rows("assembly", "--function", function))
        assert rows.keys() == objdump.instructions(triplet, driver, function).keys()
    calls = [row["text"] for row in rows.values() if row["text"].startswith("bl ")]
    assert [re.sub("#0x[0-9a-f]+ ", "", call) for call in calls] == [
        "bl <churn>", "bl <aside>", "bl <memchr_inv>"
    ]
    assert calls[1:] == ["bl <aside>", "bl <memchr_inv>"]  # their bytes hold no address


def kernel_symbols(board):
    """The addresses of _stext, of memchr_inv, and of the symbol after each."""
    lines = board.shell("grep -F -A1 -e ' _stext' -e ' memchr_inv' /proc/kallsyms").splitlines()
    return {fields[2]: int(fields[0], 16) for fields in map(str.split, lines) if fields != ["--"]}


def test_the_board_moves_its_kernel(recorded):
    assert "KASLR enabled" in recorded.board.shell("dmesg")
    assert recorded.symbols["_stext"] != LINKED_TEXT_START


def test_without_files_the_board_names_the_functions(recorded):
    result = recorded.result
    assert {name for name, _ in driver_samples(result).most_common(2)} == {"churn", "aside"}
    assert result.samples_by("function", "--filter", "module=vmlinux")["memchr_inv"] > 2
    module = result.module(DRIVER)
    assert (module["symbols"], module["build_id"]) == ("symbol-table", build_id(recorded.driver))
    refusal = result.sonde.run("report", "assembly", "--function", "churn", status=1).stderr
    assert DRIVER in refusal and "--search-dir" in refusal


def test_a_driver_gives_lines_source_and_assembly_that_outlive_it(recorded, result, scratch):
    driver = copy_into(scratch / "modules", recorded.driver)
    finalize(result, driver.parent)
    check_driver_lines(result)
    check_driver_assembly(result, recorded.board.model.triplet, driver)
    before, after = driver_samples(recorded.result), driver_samples(result)
    assert (after["churn"] + after["stir"], after["aside"]) == (before["churn"], before["aside"])
    [stack] = [stack for stack in result.stacks() if stack[-1] == "stir"]
    assert stack[-3:] == ("spin_read", "churn", "stir")
    assert {"main", "read_driver", "vfs_read"} < set(stack)
    hottest = max(result.rows("source", "--function", "stir"), key=lambda row: row["samples"])
    assert "stir's hot line" in hottest["text"]

    def listings():
        return [result.report(kind, "--function", "spin_read") for kind in ("source", "assembly")]

    with_files = listings()
    driver.unlink()
    shutil.rmtree(result.sonde.cache)
    finalize(result)
    check_driver_lines(result)
    assert listings() == with_files


def zstd_compress(data):
    return subprocess.check_output(["zstd", "-q"], input=data)


PACKINGS = {"xz": lzma.compress, "gz": gzip.compress, "zst": zstd_compress}


@pytest.mark.parametrize("suffix", PACKINGS)
def test_a_compressed_driver_is_used_and_a_cut_one_named(recorded, result, scratch, suffix):
    packed = PACKINGS[suffix](recorded.driver.read_bytes())
    for directory, data in ("cut", packed[:-100]), ("whole", packed):
        (scratch / directory).mkdir()
        (scratch / directory / f"spin-driver.ko.{suffix}").write_bytes(data)
    finalize(result, scratch / "cut")
    assert any("damaged" in attempt["verdict"] for attempt in result.module(DRIVER)["tried"])
    assert driver_samples(result) == driver_samples(recorded.result)
    finalize(result, scratch / "whole")
    check_driver_lines(result)
    check_driver_assembly(result, recorded.board.model.triplet, recorded.driver)


@pytest.mark.parametrize("strip", ["--strip-debug", "--strip-unneeded"])
def test_a_stripped_driver_is_joined_by_its_debug_file(recorded, result, scratch, strip):
    triplet = recorded.board.model.triplet
    driver = copy_into(scratch / "modules", recorded.driver)
    debug = scratch / "debug/spin-driver.ko.debug"
    debug.parent.mkdir()
    objcopy = [f"{triplet}-objcopy", driver]
    subprocess.run([*objcopy, debug, "--only-keep-debug", "--compress-debug-sections"], check=True)
    subprocess.run([*objcopy, strip], check=True)
    finalize(result, driver.parent)
    assert driver_samples(result) == driver_samples(recorded.result)
    finalize(result, debug.parent)
    check_driver_lines(result)
    check_driver_assembly(result, triplet, recorded.driver)


def test_a_driver_of_another_build_is_never_used(recorded, result, scratch):
    other = recorded.build_driver(recorded.source, scratch / "other/spin-driver.ko", "-DROUNDS=77")
    finalize(result, other.parent)
    module = result.module(DRIVER)
    assert module["symbols"] == "symbol-table"
    [verdict] = [attempt["verdict"] for attempt in module["tried"] if attempt["path"] == str(other)]
    assert "another build" in verdict and build_id(other) in verdict
    assert driver_samples(result) == driver_samples(recorded.result)


def test_a_user_who_cannot_see_the_sections_gets_a_drivers_lines(recorded, sonde):
    board = recorded.board
    before = board.shell(f"cat {PARANOID}; echo 1 >{PARANOID}").strip()
    try:
        options = [*board.options("user"), SPARSE, "--search-dir", recorded.driver.parent]
        check_driver_lines(sonde.collect(recorded.program, options=options))
    finally:
        board.shell(f"echo {before} >{PARANOID}")


def link_vmlinux(recorded, identity, output):
    """A real vmlinux is 300 MB. This has one function of it: the board's own bytes, at the
    address that they were linked for, with a line for each instruction."""
    board, symbols = recorded.board, recorded.symbols
    text_start, start = symbols["_stext"], symbols["memchr_inv"]
    end = min(address for address in symbols.values() if address > start)
    head_size = LINKED_TEXT_START & 0xFFFFF  # the image's header, before _stext
    offset = start - text_start
    code = (board_files(board) / "vmlinuz").read_bytes()[head_size + offset:][:end - start]
    words = [int.from_bytes(code[at:at + 4], "little") for at in range(0, len(code), 4)]
    output.parent.mkdir()
    source = output.with_name("string.s")
    source.write_text("".join(f".inst {word:#x}\n" for word in words))
    (output.parent / "marks.s").write_text(
        f".type memchr_inv, %function; .size memchr_inv, {len(code)}; memchr_inv:\n"
        f'.include "{source}"\n')
    subprocess.run([board.compiler, "-g", "-nostdlib", "-static", output.parent / "marks.s",
                    f"-Wl,-Ttext={LINKED_TEXT_START + offset:#x},-e0,--build-id=0x{identity}",
                    f"-Wl,--defsym=_stext={LINKED_TEXT_START:#x}", "-o", output], check=True)
    return output


def test_only_a_matching_vmlinux_gives_lines_and_assembly(recorded, result, scratch):
    board = recorded.board
    in_kernel = ("--filter", "module=vmlinux")
    before = result.samples_by("function", *in_kernel)
    other = link_vmlinux(recorded, "12" * 20, scratch / "other/vmlinux")
    finalize(result, other.parent)
    assert result.module("vmlinux")["symbols"] == "symbol-table"
    assert result.samples_by("function", *in_kernel) == before

    identity = result.module("vmlinux")["build_id"]
    assert bytes.fromhex(identity) in (board_files(board) / "vmlinuz").read_bytes()
    vmlinux = link_vmlinux(recorded, identity, scratch / "boot/vmlinux-6.1")
    finalize(result, vmlinux.parent)
    assert result.samples_by("function", *in_kernel) == before
    rows = objdump.by_address(result.rows("assembly", "--function", "memchr_inv"))
    assert rows.keys() == objdump.instructions(board.model.triplet, vmlinux, "memchr_inv").keys()
    assert sum(row["samples"] for row in rows.values()) == before["memchr_inv"]
    assert [(row["source_file"], row["source_line"]) for row in rows.values()] == [
        ("string.s", 1 + index) for index in range(len(rows))
    ]
    # QEMU takes interrupts only between basic blocks, so a wrong offset would show.
    branches = [address for address, row in rows.items() if row.get("target")]
    block_starts = {int(rows[address]["text"].split()[-2][1:], 16) for address in branches}
    block_starts.update(address + 4 for address in branches)
    assert max(rows, key=lambda address: rows[address]["samples"]) in block_starts


@pytest.mark.cold_cache
def test_another_kernel_has_its_own_names_or_none(recorded, sonde):
    original = recorded.result
    original.sonde.run("archive", "-r", original.path, "-o", sonde.cwd / "packed")
    sonde.run("import", "packed", "-r", "whole")
    sonde.run("finalize", "-r", "whole")
    assert sonde.result("whole").stacks() == original.stacks()

    # The cache now holds this machine's own list of symbols, if this user may see it.
    sonde.collect("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1000")
    sonde.run("import", original.path / "capture.sondecap", "-r", "bare")
    bare = sonde.result("bare")
    for module in "vmlinux", DRIVER:
        assert bare.samples_by("function", "--filter", f"module={module}") == {
            f"[{module}]": original.samples_by("module")[module]
        }
    finalize(bare, recorded.driver.parent)
    check_driver_lines(bare)


@pytest.mark.cold_cache
def test_a_driver_on_a_32_bit_kernel(sonde, armhf_board, build, scratch):
    board = armhf_board
    driver = DriverBuilder(board)(SOURCES / "spin_driver.c", scratch / "driver/spin-driver.ko")
    board.shell(f"insmod {board.install(driver)}")
    try:
        options = [*board.options(), SPARSE, "--upload", "--search-dir", driver.parent]
        result = sonde.collect(build("in_driver.c", compiler=board.compiler), options=options)
    finally:
        board.shell("rmmod spin_driver")
    check_driver_lines(result)
    check_driver_assembly(result, board.model.triplet, driver)
    assert result.samples_by("function", "--filter", "module=vmlinux")["memchr_inv"] > 2
    [stack] = [stack for stack in result.stacks() if stack[-1] == "stir"]
    assert "ret_fast_syscall" in stack and not any("_text_" in name for name in stack)
