"""pprof in and out, with Go's pprof as the judge of both."""

import gzip
import os
import re
import subprocess
from collections import Counter

import pytest

from tests.e2e.test_exports import export
from tests.e2e.test_perf_recordings import RECORDINGS
from tests.support import exploration
from tests.support.machine import PROJECT, TIMEOUT_SECONDS
from tests.support.perf_data import imported
from tests.support.protobuf import field, message, varint


@pytest.fixture(scope="module")
def go(session_scratch):
    home = {"GOCACHE": str(session_scratch / "go"), "CGO_ENABLED": "0", "GO111MODULE": "off"}

    def run(*words, **options):
        outcome = subprocess.run(["go", *words], capture_output=True, text=True,
                                 env=os.environ | home, timeout=4 * TIMEOUT_SECONDS, **options)
        complaints = re.sub(r"tagfocus:Interpreted .*\n", "", outcome.stderr)
        assert (outcome.returncode, complaints) == (0, "")
        return outcome.stdout

    return run


def flat(go, path, *options, unit="ns"):
    """What pprof charges to each function, or to whatever the options ask for."""
    top = go("tool", "pprof", "-top", "-nodefraction=0", "-symbolize=none", f"-unit={unit}",
             *options, path)
    costs = Counter()
    for cost, name in re.findall(r"^ *(\d+)\w*(?: +\S+){4} +(.*?)(?: \(\S*inline\))?$", top, re.M):
        costs[name] += int(cost)
    if not any("tagfocus" in option for option in options):  # the rest has no stack
        costs["[unknown]"] += int(re.search(r" of (\d+)\w* total", top)[1]) - costs.total()

    return +costs


def weights(result, *options, scale=1000):
    """By function. The folded export has time in microseconds."""
    leaves = Counter()
    for stack, weight in result.stacks(*options).items():
        leaves[stack[-1]] += weight * scale
    return leaves


def exported(sonde, result, *options):
    path = sonde.cwd / f"{len(list(sonde.cwd.iterdir()))}.pb.gz"
    path.write_bytes(export(result, "pprof", *options))
    return path


def nanoseconds_by(result, key, label):
    costs = Counter()
    for row in result.rows("hotspots", "--group-by", key):
        costs[label(row)] += round(row["cpu_time"] * 1e9)
    return costs


def test_pprof_shows_the_functions_lines_and_build_ids(sonde, go, profile_of):
    result = profile_of("inlined.c")
    path = exported(sonde, result)
    assert path.read_bytes() == export(result, "pprof")
    assert path.read_bytes()[:8] == b"\x1f\x8b\x08\0\0\0\0\0"  # gzip, without a time
    assert flat(go, path) == nanoseconds_by(result, "function", lambda row: row["function"])
    assert flat(go, path, "-sample_index=samples", unit="count") == result.samples_by("function")
    [hot] = result.rows("hotspots", "--group-by", "function,source-line", "--limit", "1")
    line = f"inner {PROJECT}/tests/programs/inlined.c:{hot['source_line']}"
    assert flat(go, path, "-lines")[line] == round(hot["cpu_time"] * 1e9)

    raw = go("tool", "pprof", "-raw", path)
    assert "PeriodType: cpu nanoseconds\nPeriod: 1000000\nTime: 20" in raw
    assert "\nDuration: " in raw and "samples/count cpu/nanoseconds[dflt]" in raw
    assert re.search(r": 0x\w{3,} M=1 inner \S+ .*\n +middle \S+ .*\n +outer ", raw)
    program = re.search(r"Mappings\n1: \S+ (\S+) (\w+) \[FN\]\[FL\]\[LN\]\[IN\]", raw)
    notes = subprocess.check_output(["readelf", "-n", program[1]], text=True)
    assert f"Build ID: {program[2]}\n" in notes
    without = exported(sonde, result, "--inline-mode", "off")
    assert flat(go, without) == weights(result, "--inline-mode", "off")


def test_pprof_selects_by_host_process_thread_and_task(sonde, go, profile_of):
    result = profile_of("annotated.c")
    path = exported(sonde, result)
    [thread] = result.rows("hotspots", "--group-by", "process,thread", "--limit", "1")
    for label, value, key in [
        ("task", "parse", "task"), ("thread", thread["thread"], "thread"),
        ("tid", thread["tid"], "thread"), ("process", thread["process"], "process"),
        ("pid", thread["pid"], "process"),
    ]:
        expected = weights(result, "--filter", f"{key}={value}")
        assert expected and flat(go, path, f"-tagfocus={label}={value}") == expected
    assert flat(go, path, f"-tagfocus=host={os.uname().nodename}") == weights(result)


def test_a_round_trip_changes_no_total(sonde, profile_of):
    result = profile_of("inlined.c")
    back = imported(sonde, exported(sonde, result))
    assert back.stacks() == result.stacks()
    for key in "function", "module", "thread", "process", "source-line", "address":
        assert back.samples_by(key) == result.samples_by(key)
    for key in "samples", "cpu_time", "elapsed_time", "command":
        assert back.summary()[key] == result.summary()[key]
    assert imported(sonde, exported(sonde, back)).stacks() == result.stacks()


def test_waits_are_sample_types_and_the_chosen_event_is_the_default(sonde, go, build):
    sonde.run("collect", "threading", "-r", "run", "--", build("waits.c"), "lock-and-sleep", "work")
    result = sonde.result("run")
    path = exported(sonde, result, "--event", "wait-count")
    counts = weights(result, "--event", "wait-count", scale=1)
    assert counts["[waiting: sleep]"] and flat(go, path, unit="count") == counts
    back = imported(sonde, path)
    assert weights(back, scale=1) == counts
    for event in "cpu-clock", "wait-time", "wall-time":
        assert back.stacks("--event", event) == result.stacks("--event", event)


def test_the_events_of_two_kinds_of_core_come_back_with_one_total(sonde, go, build, build_tree):
    result = exploration.explore(sonde, build_tree, build("three_to_one.c"), "big-little")
    path = exported(sonde, result)
    assert flat(go, path, unit="count") == weights(result, scale=1)
    back = imported(sonde, path)
    assert back.stacks() == result.stacks()
    assert back.stacks("--event", "instructions") == result.stacks("--event", "instructions")
    types = re.search(r"Samples:\n(.*)", go("tool", "pprof", "-raw", exported(sonde, back)))[1]
    assert types.split().count("instructions/count") == 1


def test_a_failed_run_is_still_one_after_a_round_trip(sonde):
    program = "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; exit 3"
    sonde.run("collect", "hotspots", "-r", "run", "--", "sh", "-c", program)
    back = imported(sonde, exported(sonde, sonde.result("run")))
    assert back.summary()["exit_status"] == 3


def test_what_gos_runtime_writes_imports_with_pprofs_totals(sonde, go):
    go("run", PROJECT / "tests/programs/profiled.go", cwd=sonde.cwd)
    cpu, heap, mutex = (imported(sonde, name) for name in ("cpu", "heap", "mutex"))
    assert weights(cpu) == flat(go, sonde.cwd / "cpu")
    assert weights(cpu, "--filter", "thread=stage=spin") == flat(
        go, sonde.cwd / "cpu", "-tagfocus=stage=spin")
    assert weights(heap, scale=1) == flat(go, sonde.cwd / "heap", unit="B")
    assert weights(heap, scale=1)["main.main"] >= 1 << 20
    assert weights(heap, "--event", "alloc_objects", scale=1) == flat(
        go, sonde.cwd / "heap", "-sample_index=alloc_objects", unit="count")
    assert "sample-counts" in heap.summary()["lacks"]
    assert weights(mutex) == pytest.approx(flat(go, sonde.cwd / "mutex"), abs=5000)
    assert weights(mutex).total() > 1e6


@pytest.mark.skipif(not RECORDINGS.is_dir(), reason=f"there are no recordings in {RECORDINGS}")
@pytest.mark.parametrize("name", ["pprof/sample.cpu", "speedscope/pprof.simple.prof"])
def test_a_public_profile_imports_with_pprofs_totals(sonde, go, name):
    result = imported(sonde, RECORDINGS / name)
    assert weights(result) == flat(go, RECORDINGS / name)
    assert result.samples_by("function") == flat(
        go, RECORDINGS / name, "-sample_index=samples", unit="count")


class MadeProfile:
    """Location 1 is main; 2 is copy inlined into main; 3 has only an address in libz.so."""

    def __init__(self, *types):
        self.strings = [""]
        self.body = field(1, *(message(*map(self.text, type.split("/"))) for type in types))
        self.body += field(3, message(7, 0x1000, 0x2000, 0, self.text("/lib/libz.so")))
        self.body += field(4, message(1, 0, 0, message(10, 3)),
                           message(2, 0, 0, message(20, 8)) + field(4, message(10, 4)),
                           message(3, 7, 0x1234))
        self.body += field(5, message(10, self.text("main"), 0, self.text("a.c"), 1),
                           message(20, 0, self.text("_Z4copyv"), self.text("a.h"), 7))

    def text(self, text):
        if text not in self.strings:
            self.strings.append(text)
        return self.strings.index(text)

    def sample(self, locations, values, packed=False, **labels):
        lists = [[b"".join(map(varint, list))] if packed else list for list in (locations, values)]
        self.body += field(2, field(1, *lists[0]) + field(2, *lists[1]) + field(3, *(
            message(self.text(key), *([0, value] if isinstance(value, int) else [self.text(value)]))
            for key, value in labels.items())))
        return self

    def add(self, number, text):
        self.body += field(number, self.text(text))
        return self

    def bytes(self):
        return self.body + field(6, *self.strings)

    def import_into(self, sonde):
        (sonde.cwd / "made").write_bytes(self.bytes())
        return imported(sonde, "made")


def test_units_inlines_bare_addresses_and_labels_are_read_packed_or_not(sonde):
    made = MadeProfile("cpu/milliseconds", "space/kilobytes").add(14, "cpu")
    made.sample([2], [3, 1], thread_name="worker", thread_id="12", pid=10, hostname="a")
    made.sample([3, 1], [5, 0], packed=True, thread_name="worker", thread_id="12", pid=10,
                hostname="b", span="x")
    made.sample([], [1, 2], user="ann")
    result = made.import_into(sonde)
    assert result.stacks() == {
        ("main", "copy()"): 3000, ("main", "[libz.so]"): 5000, ("[unknown]",): 1000}
    assert result.stacks("--event", "space") == {("main", "copy()"): 1024, ("[unknown]",): 2048}
    assert result.stacks("--inline-mode", "off")["main",] == 3000
    assert nanoseconds_by(result, "thread", lambda row: row["thread"]) == {
        "worker": 8e6, "user=ann": 1e6}
    assert result.stacks("--filter", "thread=12", "--filter", "process=10").total() == 8000
    assert "0x1234" in result.report("hotspots", "--group-by", "address")
    summary = result.report("summary")
    for warning in "several hosts", "these labels: span", "no function names for libz.so":
        assert warning in summary


def test_a_function_with_lines_in_two_files_stays_one(sonde):
    made = MadeProfile("samples/count").sample([1], [2]).sample([4], [3])
    made.body += field(4, message(4, 0, 0, message(30, 9)))
    made.body += field(5, message(30, made.text("main"), 0, made.text("table.inc")))
    result = made.add(13, "sonde: partial result").import_into(sonde)
    assert [(row["function"], row["samples"]) for row in result.rows("hotspots")] == [("main", 5)]
    assert result.samples_by("source-file") == {"a.c": 2, "table.inc": 3}
    assert result.summary()["state"] == "partial"


def one_sample(locations, values):
    return MadeProfile("cpu/seconds").sample(locations, values)


@pytest.mark.parametrize("contents, complaint", [
    (one_sample([1], [-2]).bytes(), "negative values"),
    (one_sample([1], [0]).bytes(), "no samples"),
    (one_sample([9], [1]).bytes(), "a location is missing"),
    (one_sample([1], [1, 1]).bytes(), "one value for each type"),
    (one_sample([1], [1 << 40]).bytes(), "too large"),
    (one_sample([1], [1]).bytes()[:-2], "cut off"),
    (one_sample([1], [1]).body, "a string is missing"),
    (one_sample([1], [1]).bytes() + field(4, message(1)), "an id is used twice"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_profile_that_cannot_be_right_is_refused(sonde, contents, complaint):
    (sonde.cwd / "bad").write_bytes(gzip.compress(contents))
    assert complaint in sonde.run("import", "bad", status=1).stderr
    assert not sonde.results()


def test_a_name_that_is_not_utf8_is_exported_as_text(sonde):
    made = one_sample([1], [1])
    made.strings[made.text("main")] = b"ma\xffin"
    assert "ma\ufffdin".encode() in gzip.decompress(export(made.import_into(sonde), "pprof"))
