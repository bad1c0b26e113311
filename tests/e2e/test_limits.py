"""Small files that claim or expand to far more, each under a cap on memory and CPU time."""

import gzip
import lzma
import os
import shutil
import sqlite3
import struct
import subprocess

import pytest

from tests.support.machine import PROJECT
from tests.support.perf_data import CHAIN, USUAL, PerfData
from tests.support.protobuf import field
from tests.support.standalone import FILES, SAMPLES, START, Chunk, blob, chunks_of, varint

STORED = PROJECT / "tests/fixtures/version-1"
ARCHIVE_HEADER, ENTRY, DATA, END = 65, 67, 69, 71
PROPERTY, NOTICE, CODE_FILE = 2, 24, 30
MIB = 1 << 20


@pytest.fixture
def capped(sonde):
    sonde.wrapper = ["prlimit", f"--data={400 * MIB}", "--cpu=10", f"--fsize={64 * MIB}"]
    sonde.environment["SONDE_THREADS"] = "2"  # each thread's stack counts as data
    return sonde


def refusal(sonde, data):
    (sonde.cwd / "input").write_bytes(data)
    return sonde.refuses("import", "input")


def imported(sonde, data):
    (sonde.cwd / "input").write_bytes(data)
    sonde.run("import", "input", "-r", "result")
    return sonde.result("result")


def repeated(byte, size):
    """A zstd frame of run-length blocks: 4 bytes for each 128 KiB."""
    block = ((128 << 10) << 3 | 2).to_bytes(3, "little") + byte
    last = bytes([block[0] | 1]) + block[1:]
    header = b"\x28\xb5\x2f\xfd\xc0\x38" + struct.pack("<Q", size)
    return header + block * (size // 2**17 - 1) + last


def record(tag, body=b""):
    return varint(tag) + blob(body)


def entry(name, role=0, identity=b""):
    return record(ENTRY, varint(role) + blob(name) + varint(bool(identity)) + blob(identity))


def archive(*records):
    return bytes(Chunk(FILES, 0, record(ARCHIVE_HEADER, b"\1") + b"".join(records) + record(END)))


@pytest.mark.parametrize(
    "packed",
    [
        lambda: gzip.compress(b"\n" * MIB) * 30,
        lambda: lzma.compress(b"\n" * MIB, preset=0) * 300,
        lambda: repeated(b"\n", 1 << 30),
    ],
    ids=["gzip", "xz", "zstd"],
)
def test_a_compressed_file_that_expands_too_far(capped, packed):
    assert "more than the limit" in refusal(capped, packed())


@pytest.mark.parametrize("start, channel", [("standalone", SAMPLES), ("standalone", FILES),
                                            ("archive", FILES)])
def test_chunks_that_expand_too_far(capped, start, channel):
    first = chunks_of((STORED / start).read_bytes())[0]
    frame = repeated(b"\0", 16 * MIB)
    chunks = [Chunk(channel, 1 + number, frame, 0, 1, 16 * MIB) for number in range(500)]
    assert "past the limit" in refusal(capped, b"".join(map(bytes, [first, *chunks])))


def test_a_results_capture_that_expands_too_far(capped):
    shutil.copytree(STORED / "result", capped.cwd / "result")
    with open(capped.cwd / "result/capture.sondecap", "ab") as capture:
        capture.write(bytes(Chunk(SAMPLES, 9, repeated(b"\0", 16 * MIB), 0, 1, 16 * MIB)) * 500)
    assert "past the limit" in capped.run("report", "summary", status=1).stderr


def test_headers_that_each_claim_the_rest_of_the_file(capped):
    header = bytes(Chunk(SAMPLES, 0, bytes(MIB)))[:24]
    assert "overlap" in refusal(capped, header * 100_000)


@pytest.mark.parametrize("is_archive", [True, False])
def test_too_many_files(capped, is_archive):
    start = record(START, b"\0\0\0\0")
    data = archive(entry(b"") * 5000) if is_archive else bytes(Chunk(FILES, 0, start * 5000))
    assert "files, the limit" in refusal(capped, data)


def test_an_archive_writes_only_its_result(capped, scratch):
    outside = scratch / "outside"
    outside.mkdir()
    names = [f"{outside}/absolute", "../" * 30 + f"{outside}/up", "../up", "modules/../../up",
             "modules/..", "modules//etc", "modules/a/b", "modules", "modules/", ".", "", "..\\up",
             "sonde.ini", f"modules/{outside}/x"]
    manifest, capture = ((STORED / "result" / name).read_bytes()
                         for name in ("result.sonde", "capture.sondecap"))
    records = [entry(name.encode(), role, identity) + record(DATA, b"stray")
               for name in names
               for role, identity in [(0, b""), (1, name.encode()[:64]), (9, b"")]]
    records += [entry(b"result.sonde"), record(DATA, manifest)]
    records += [entry(b"capture.sondecap"), record(DATA, capture)]
    imported(capped, archive(*records))
    strays = [path for path in capped.cwd.parent.rglob("*")
              if path.is_file() and path.read_bytes() == b"stray"]
    assert {path.parent for path in strays} == {capped.cache / "files", capped.cache / "by-id"}
    assert not list(outside.iterdir())
    assert sorted(os.listdir(capped.cwd)) == ["input", "result"]


def test_links_in_an_imported_directory_are_not_followed(capped, scratch):
    source, private = scratch / "source", scratch / "private"
    shutil.copytree(STORED / "result", source)
    (source / "modules").rename(private)
    (source / "modules").symlink_to(private)
    (source / "profile.db").unlink()
    (source / "profile.db").symlink_to(private / "abc")
    (private / "abc").write_text("private")
    capped.run("import", source, "-r", "result")
    for path in (capped.cwd / "result").rglob("*"):
        assert not path.is_symlink() and (path.is_dir() or path.read_bytes() != b"private")
    assert (private / "abc").read_text() == "private"


ROWS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "


@pytest.mark.parametrize(
    "script",
    [
        ROWS + "INSERT INTO packed SELECT 'repeats', 'count', i << 20, 1 << 20, '' FROM n",
        ROWS + "INSERT INTO packed SELECT 'repeats', 'count', i, 1, "
        f"x'{repeated(b'a', 16 * MIB).hex()}' FROM n WHERE i < 200",
        "DROP TABLE notices; CREATE TABLE notices (id INTEGER PRIMARY KEY);"
        + ROWS + "INSERT INTO notices SELECT i FROM n;"
        "ALTER TABLE notices ADD COLUMN text AS (printf('%.*c%d', 900000, 'a', id))",
    ],
    ids=["rows", "parts", "generated"],
)
def test_a_profile_that_expands_too_far(capped, script):
    shutil.copytree(STORED / "result", capped.cwd / "result")
    (capped.cwd / "result/capture.sondecap").unlink()
    database = sqlite3.connect(capped.cwd / "result/profile.db")
    database.executescript(script)
    database.close()
    assert "past the limit" in capped.refuses("report", "summary")


def test_perf_data_that_expands_to_too_many_records(capped):
    data = PerfData()
    frame = subprocess.check_output(["zstd", "-c"], input=data.record(68) * MIB)
    for _ in range(100):
        data.add(81, frame)
    assert "records, the limit" in refusal(capped, data.as_pipe())


def forks_of_a_large_process(each_execs):
    data = PerfData()
    for number in range(1, 4001):
        data.map("/app", number * 0x2000)
    for pid in range(10, 3010):
        data.fork(pid, time=pid)
        if each_execs:
            data.name("true", pid, time=pid, is_exec=True)
    data.sample(0x2000, 5000)
    return data.as_pipe()


def test_perf_data_whose_processes_inherit_too_many_mappings(capped):
    data = forks_of_a_large_process(each_execs=False)
    assert f"{4_000_000 + 8 * len(data)} mappings at one time, the limit" in refusal(capped, data)


def test_the_mappings_of_processes_that_have_gone_do_not_count(capped):
    assert imported(capped, forks_of_a_large_process(each_execs=True)).summary()["samples"] == 1


def test_perf_data_whose_threads_wait_too_long(capped):
    data = PerfData()
    for number in range(1, 2001):
        data.switch(1, out=True, pid=number)
        data.sample(0x1000, number * 11 * 10**9)
    assert "periods of 10 s, the limit" in refusal(capped, data.as_pipe())


def test_perf_data_that_claims_more_than_it_has(capped):
    data = PerfData(USUAL | CHAIN)
    data.add(9, data.pack("QIIQQQ", 1, 7, 7, 1, 1000, 1 << 60))
    data.features[12] = data.pack("II", 2**32 - 1, 2**32 - 1)
    assert "damaged" in refusal(capped, data.as_file())


def pprof(location_count, line_count):
    lines = field(4, field(1, 1)) * line_count
    return (field(1, field(1, 1)) + field(2, field(1, b"\1" * location_count) + field(2, 1))
            + field(4, field(1, 1) + lines) + field(5, field(1, 1) + field(2, 1))
            + field(6, b"") + field(6, b"f"))


TOO_DEEP = 140_000


@pytest.mark.parametrize(
    "text",
    [
        lambda: b"f;" * TOO_DEEP + b"f 1\n",
        lambda: b"app 1 1.0: 1 cycles:\n" + b"\t1 f (/a)\n" * TOO_DEEP,
        lambda: b"\n" + b"              app`f+0x1\n" * TOO_DEEP + b"                1\n",
        lambda: b"Level,Function Name,Inclusive Samples,Exclusive Samples,Module Name\n"
        + b"".join(b"%d,f,1,%d,a\n" % (level, level == TOO_DEEP) for level in range(TOO_DEEP + 1)),
        lambda: pprof(TOO_DEEP, 1),
        lambda: pprof(1000, 1000),
    ],
    ids=["folded", "perf-script", "dtrace", "visual-studio", "pprof", "pprof-inlined"],
)
def test_a_stack_that_is_too_deep(capped, text):
    assert "131072 frames, the limit" in refusal(capped, text())


def test_calls_that_are_inlined_too_deep(capped):
    assert "inlined more than 1024 deep" in refusal(capped, pprof(1, 2000))


def test_too_many_events_on_too_many_stacks(capped):
    text = "".join(f"app 1 1.0: 1 e{number}:\n\t1 f{number} (/a)\n\n" for number in range(12000))
    assert "fewer events" in refusal(capped, text.encode())


@pytest.mark.parametrize("text", ["pmcstat", "vtune"])
def test_trees_by_indentation_need_no_limit_of_their_own(capped, text):
    depth = 1500
    if text == "pmcstat":
        lines = ["@ cycles [1 samples]", ""]
        lines += [" " * at + "100.0%  [1]  f @ a" for at in range(depth)]
    else:
        lines = ["Function Stack,CPU Time:Self,Module"]
        lines += [" " * at + f"f,{int(at == depth - 1)},a" for at in range(depth)]
    [stack] = imported(capped, "\n".join(lines).encode()).stacks()
    assert len(stack) == depth


def test_a_stack_at_the_limit_is_reported_and_exported(capped):
    result = imported(capped, b"f;" * (2**17 - 1) + b"g 1\n")
    assert [len(stack) for stack in result.stacks()] == [2**17]
    for kind in "top-down", "callstacks", "gprof-cc":
        capped.run("report", kind, "--format=json", "-o", "out")
    for name in "pprof", "firefox", "speedscope", "flamegraph", "html":
        capped.run("export", "--format", name, "-o", "out")


def test_a_stored_stack_that_is_too_deep(capped):
    imported(capped, b"f;" * (2**17 - 1) + b"g 1\n")
    database = sqlite3.connect(capped.cwd / "result/profile.db")
    with database:  # each `g` becomes inlined into `f`
        values = b"\0\0\2"
        database.execute(
            "UPDATE packed SET data = ? WHERE table_name = 'frames' AND column_name = 'caller'",
            [b"\x28\xb5\x2f\xfd\x20\3\x19\0\0" + values],
        )
    database.close()
    assert "131072 frames, the limit" in capped.refuses("report", "hotspots")


def test_a_name_that_demangles_without_end_stays_as_it_is(capped):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    name = "_Z1f1pIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    assert imported(capped, f"{name};{name[:20]} 1\n".encode()).stacks() == {
        (name, "f(p<int, int>, p<p<int, int>, p<int, int> >)"): 1
    }


def stored_capture_with(records):
    chunks = chunks_of((STORED / "result/capture.sondecap").read_bytes())
    header = record(1, b"\1" + blob(b"") * 4 + b"\0\0")
    chunks.append(Chunk(SAMPLES, chunks[-1].sequence + 1, header + b"".join(records), flags=1))
    return b"".join(map(bytes, chunks))


def test_pieces_of_jit_maps_at_far_offsets(capped):
    pieces = [record(CODE_FILE, b"\1\0\0" + varint(file) + b"\0" + varint(200 * MIB) + bytes(7)
                     + blob(b"\n")) for file in range(40)]
    assert imported(capped, stored_capture_with(pieces)).summary()["samples"] == 353


def test_too_many_properties_and_notices(capped):
    texts = [blob(b"%d" % number) for number in range(3000)]
    records = [record(tag, text * 2) for tag in (PROPERTY, NOTICE) for text in texts]
    warnings = imported(capped, stored_capture_with(records)).summary()["warnings"]
    assert sum("past the first 1000" in warning for warning in warnings) == 2
    assert len(warnings) < 1010


def test_a_capture_without_events_has_reports(capped):
    records = record(1, b"\1" + blob(b"") * 4 + b"\0\0")
    records += record(PROPERTY, blob(b"analysis") + blob(b"hotspots"))
    assert imported(capped, bytes(Chunk(SAMPLES, 0, records, flags=1))).summary()["events"] == []
    for kind in "summary", "hotspots", "top-down", "gprof-cc":
        capped.run("-report", kind)


def test_a_manifest_or_settings_past_their_limits(capped):
    (capped.cwd / "result").mkdir()
    (capped.cwd / "result/result.sonde").write_text('{"a":' * 100_000)
    assert "result.sonde" in capped.refuses("report", "summary", "-r", "result")
    (capped.cwd / "sonde.ini").write_text("[report]\n" * 200_000)
    assert "far too long" in capped.run("results").stderr
