"""Imports made-up perf.data files: other machines', other recorders', and damaged ones."""

import os
import random
import struct
import subprocess
from pathlib import Path


import pytest

from tests.support import perf_data as abi
from tests.support.perf_data import CHAIN, IN_KERNEL, USUAL, PerfData
from tests.support.programs import build_id, copy_into
from tests.support.recordings import warnings

KERNEL_START = 0xFFFFFFC000080000


def simple(fields=USUAL, samples=3, **options):
    data = PerfData(fields, **options)
    data.name("app")
    data.map("/opt/app", 0x1000)
    for number in range(samples):
        data.sample(0x1010, 100 + number, [abi.USER_MARK, 0x1010, 0x1020])
    return data


def totals(result):
    [event] = result.summary()["events"]
    return event["name"], event["samples"], event["count"]


@pytest.mark.parametrize("size", [64, 80, 136, 200])
def test_attributes_of_any_size_and_no_period_field(sonde, size):
    data = simple(USUAL & ~abi.PERIOD, attribute_size=size)
    assert totals(data.import_into(sonde)) == ("cpu-clock", 3, 3000)


def test_a_big_endian_machine_in_both_modes(sonde):
    data = simple(USUAL | CHAIN, order=">")
    data.map("/opt/late", 0x1000, time=101)
    data.describe(abi.HOSTNAME, "router")
    data.describe(abi.ARCH, "ppc64")
    result = data.import_into(sonde)
    assert result.summary()["target"]["arch"] == "ppc64"
    for result in result, data.import_into(sonde, data.as_pipe()):
        assert result.stacks() == {("[app]", "[app]"): 2, ("[late]", "[late]"): 1}


def test_records_are_taken_in_order_of_time(sonde):
    data = simple(samples=0)
    for time in range(2000, 1000, -1):
        data.sample(0x1010, time)
    data.name("next", time=1800, is_exec=True)
    data.map("/opt/next", 0x1000, time=1800)
    result = data.import_into(sonde)
    assert result.samples_by("module") == result.samples_by("process") == {"app": 800, "next": 200}


def test_payloads_and_unknown_records_are_skipped_and_mentioned_once(sonde):
    data = simple()
    bait = data.records[-1] * 2
    data.records += [data.record(71, data.pack("Q32x", len(bait))) + bait] * 2
    data.records.append(data.record(66, data.pack("I4x", len(bait))) + bait)
    data.records += [data.record(60, bait)] * 2
    data.sample(0x1010, 200)
    result = data.import_into(sonde)
    assert totals(result) == ("cpu-clock", 4, 4000)
    for part in "AUX data", "tracing data", "2 unknown records (type 60)":
        assert warnings(result).count(part) == 1


def compressed(data, kind):
    """Cuts the frame into pieces that end inside records."""
    frame = subprocess.check_output(["zstd", "-c"], input=b"".join(data.records))
    data.records = []
    for piece in (frame[start:][:37] for start in range(0, len(frame), 37)):
        data.add(kind, piece if kind == 81 else data.pack("Q40s", len(piece), piece))
    return data


@pytest.mark.parametrize("kind", [81, 83])
def test_records_span_compressed_ones(sonde, kind):
    data = compressed(simple(samples=8000), kind)
    assert totals(data.import_into(sonde)) == ("cpu-clock", 8000, 8_000_000)


def test_a_deferred_user_chain_joins_its_sample(sonde):
    data = simple(USUAL | CHAIN, samples=0)
    for time, cookie in (100, 1), (101, 2):
        chain = [abi.KERNEL_MARK, KERNEL_START, 2**64 - 640, cookie]
        data.sample(KERNEL_START, time, chain, IN_KERNEL)
    data.add_timed(22, data.pack("4Q", 1, 2, 0x1010, 0x1020), time=102)
    stacks = data.import_into(sonde).stacks()
    assert stacks == {("[app]", "[app]", "[vmlinux]"): 1, ("[stack cut]", "[vmlinux]"): 1}


@pytest.mark.parametrize("host, name", [(None, "compiled"), ("far away", "[anonymous]")])
def test_a_perf_map_serves_only_on_the_machine_that_recorded(sonde, host, name):
    pid = 2**30 + os.getpid()  # which no real process has
    data = PerfData()
    data.describe(abi.HOSTNAME, host or os.uname().nodename)
    data.map("//anon", 0x1000, pid=pid)
    data.sample(0x1010, 100, pid=pid)
    path = Path(f"/tmp/perf-{pid}.map")
    path.write_text("1000 20 compiled\n")
    try:
        result = data.import_into(sonde)
    finally:
        path.unlink()
    assert result.samples_by("function") == {name: 1}
    assert (str(path) in warnings(result)) == (name == "compiled")


def test_losses_are_counted_once(sonde):
    data = simple()
    data.add_timed(2, data.pack("QQ", 0, 5), time=101)
    data.add_timed(13, data.pack("Q", 2), time=102)
    data.add_timed(13, data.pack("Q", 5))  # perf's total at the end
    data.add_timed(5, bytes(24), time=102)
    result = data.import_into(sonde)
    assert result.summary()["lost_samples"] == 7
    assert "throttled sampling 1 time" in warnings(result)
    assert "--knob" not in warnings(result)


def test_switches_across_epochs(sonde):
    data = simple()
    for seconds, out, preempted in (1, 1, 1), (3, 0, 0), (4, 1, 0), (25, 0, 0):
        data.switch(seconds * 10**9, out, preempted)
    result = data.import_into(sonde)
    [row] = result.rows("hotspots", "--group-by", "process", "--event", "wait-time")
    assert (row["wait_time"], row["wait_count"], row["preempted_time"]) == (21, 1, 2)


def test_snapshots_of_an_unknown_architecture_are_announced(sonde):
    data = simple(USUAL | abi.REGISTERS | abi.STACK, samples=0, register_mask=3)
    data.describe(abi.ARCH, "mips64")
    data.sample(0x1010, 100, rest=data.pack("6Q", 2, 1, 1, 8, 0, 8))
    result = data.import_into(sonde)
    assert result.samples_by("module") == {"app": 1}
    assert "no unwinder for mips64" in warnings(result)


def place_of(program, function, tools=""):
    """In these programs, an address of code is its file offset."""
    lines = subprocess.check_output([f"{tools}nm", program], text=True).splitlines()
    [address] = [line.split()[0] for line in lines if line.endswith(f" {function}")]
    return int(address, 16)


@pytest.mark.parametrize(
    "tools, machine, register_count, abi_number, link, sp, pc",
    [
        ("aarch64-linux-gnu-", "aarch64", 33, 2, 30, 31, 32),
        ("arm-linux-gnueabihf-", "aarch64", 33, 1, 14, 13, 32),
        ("arm-linux-gnueabihf-", "armv7l", 16, 1, 14, 13, 15),
        ("riscv64-linux-gnu-", "riscv64", 32, 2, 1, 2, 0),
    ],
)
def test_registers_of_other_machines(
    sonde, build, tools, machine, register_count, abi_number, link, sp, pc
):
    """At a function's first instruction, only the link register tells its caller."""
    program = build("three_to_one.c", "-pie", "-fPIE", compiler=f"{tools}gcc")
    registers = [0] * register_count
    registers[pc] = 0x10000 + (place_of(program, "heavy", tools) & ~1)
    registers[link] = 0x10000 + place_of(program, "run_rounds", tools) + 8
    registers[sp] = 0x7F000000
    data = PerfData(USUAL | abi.REGISTERS | abi.STACK, register_mask=2**register_count - 1)
    data.describe(abi.ARCH, machine)
    data.identify(program, bytes.fromhex(build_id(program)))
    data.map(program, 0x10000, 0x10000)
    state = data.pack(f"Q{register_count}Q3Q", abi_number, *registers, 8, 0, 8)
    data.sample(registers[pc], 100, rest=state)
    [stack] = data.import_into(sonde).stacks("--inline-mode", "off")
    assert stack[-2:] == ("run_rounds", "heavy")


def test_a_file_without_identity_is_taken_only_from_a_given_directory(sonde, build):
    program = copy_into(sonde.cwd / "bin", build("three_to_one.c", "-pie", "-fPIE"))
    data = PerfData()
    data.map(program, 0x10000, 0x10000)
    data.sample(0x10000 + place_of(program, "heavy"), 100)
    result = data.import_into(sonde)
    assert result.samples_by("function") == {"[three_to_one]": 1}
    for _ in "found", "kept":
        sonde.run("finalize", "-r", result.path, "--search-dir", program.parent)
        assert result.samples_by("function") == {"heavy": 1}
        assert "by its name alone" in warnings(result)
        program.unlink(missing_ok=True)


def test_another_kernel_at_this_ones_addresses_gets_no_names(sonde):
    with open("/proc/kallsyms") as symbols:
        start = next(int(line.split()[0], 16) for line in symbols if " _stext" in line)
    data = PerfData()
    data.identify("[kernel.kallsyms]", b"another kernel's id.", IN_KERNEL)
    data.map("[kernel.kallsyms]_stext", start, 1 << 24, start, pid=-1)
    data.sample(start + 0x10000, 100, mode=IN_KERNEL)
    assert data.import_into(sonde).samples_by("function") == {"[vmlinux]": 1}


def test_a_vmlinux_is_placed_by_the_symbol_that_the_recording_names(sonde, build):
    program = build("three_to_one.c", "-Wl,--defsym=_text=light", "-Wl,--defsym=_stext=main")
    data = PerfData()
    data.identify("[kernel.kallsyms]", bytes.fromhex(build_id(program)), IN_KERNEL)
    data.map("[kernel.kallsyms]_text", KERNEL_START, 1 << 24, KERNEL_START, pid=-1)
    data.sample(KERNEL_START + 1, 100, mode=IN_KERNEL)
    result = data.import_into(sonde)
    sonde.run("finalize", "-r", result.path, "--search-dir", program.parent)
    assert result.samples_by("function", "--inline-mode", "off") == {"light": 1}


def sized(body):
    return struct.pack("<I", len(body)) + body


def field(number, value):
    """Of protobuf, with a value or a length under 128."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value


def android(feature=132):
    library, dex = "/data/base.apk!/lib/libgame.so", "/data/base.vdex"
    data = PerfData(USUAL | CHAIN)
    data.features[129] = b"app_package_name\0org.example.game\0"
    files = (library, 2, 0x40, 0x50, b"_Z4drawv", 0x20), (dex, 3, 0, 0x10, b"Game.run", 0)
    data.features[feature] = b"".join(
        sized(
            field(1, path.encode()) + field(2, kind) + field(3, first)
            + field(4, field(1, address) + field(2, 8) + field(3, name))
            + field(6, field(1, offset))
            if feature == 132
            else path.encode() + struct.pack("<xIQIQI", kind, first, 1, address, 8) + name
            + struct.pack("<xQ", offset)
        )
        for path, kind, first, address, name, offset in files
    )  # fmt: skip
    names = [(0, "T _stext"), (0x100, "T sys_read"), (0x200, "T sys_write")]
    text = "".join(f"{KERNEL_START + offset:x} {name}\n" for offset, name in names)
    body = sized(b"0000000000000000 A padding\n" * 3000 + text.encode())
    whole = struct.pack("<IHH", 32769, *divmod(len(body) + 8, 1 << 16)) + body
    data.add(32772, whole[:60000])
    data.add(32772, whole[60000:])
    data.add(32773)
    data.map("[kernel.kallsyms]", 0, 2**64 - 1, pid=-1)
    data.map(library, 0x1000, offset=0x20)
    data.map(dex, 0x3000)
    # simpleperf's callers are no return addresses: this one is its method's first byte.
    chain = [abi.KERNEL_MARK, KERNEL_START + 0x110, abi.USER_MARK, 0x1010, 0x3010]
    data.sample(chain[1], 100, chain, IN_KERNEL)
    return data


@pytest.mark.parametrize("feature", [128, 132])
def test_simpleperfs_symbols_are_kept_in_the_capture(sonde, feature):
    result = android(feature).import_into(sonde)
    assert result.summary()["command"] == "org.example.game"
    assert result.module("base.apk!/lib/libgame.so")
    for result in result, abi.imported(sonde, result.path / "capture.sondecap"):
        assert list(result.stacks()) == [("Game.run", "draw()", "sys_read")]


def test_compiled_methods_that_reuse_an_address_keep_their_names(sonde):
    data = PerfData()
    data.features[132] = b""
    for time, name in (100, b"Game.first"), (200, b"Game.second"):
        path = f"/data/perf.data_jit_app_cache:{time}-{time + 99}"
        symbol = field(1, 0x40) + field(2, 0x20) + field(3, name)
        message = field(1, path.encode()) + field(2, 2) + field(3, 0x40) + field(4, symbol)
        data.features[132] += sized(message + field(6, field(1, time // 100)))
        data.map(path, 0x40, 0x20, offset=time // 100, time=time)
        data.sample(0x48, time + 1)
    result = data.import_into(sonde)
    assert result.samples_by("function") == {"Game.first": 1, "Game.second": 1}
    assert result.samples_by("module") == {"[JIT cache]": 2}


def test_a_truncated_file_keeps_its_whole_records(sonde):
    data = simple()
    for contents in data.as_file(), data.as_pipe():
        result = data.import_into(sonde, contents[:-5])
        assert totals(result) == ("cpu-clock", 2, 2000)
        assert result.summary()["state"] == "partial"


@pytest.mark.parametrize(
    "contents, reason",
    [
        (simple(samples=0).as_file(), "without samples: record for longer"),
        (simple(samples=0).as_pipe(), "without samples: record for longer"),
        (simple().as_file()[:150], "cut off within its header"),
        (b"PERFILE2", "cut off within its header"),
    ],
    ids=["file", "pipe", "attributes", "magic"],
)
def test_no_samples_is_an_error(sonde, contents, reason):
    (sonde.cwd / "perf.data").write_bytes(contents)
    assert reason in sonde.refuses("import", "perf.data")


def test_damage_never_crashes(sonde):
    chance = random.Random(1)
    for data in android(), simple(USUAL | CHAIN), compressed(simple(), 83):
        for _ in range(15):
            contents = bytearray(data.as_file())
            for _ in range(4):
                contents[chance.randrange(-400, 300) % len(contents)] = chance.choice([0, 1, 255])
            (sonde.cwd / "damaged").write_bytes(contents)
            with sonde.start("import", "damaged") as process:
                _, errors = process.communicate()
                assert process.returncode in (0, 1), errors
