"""Perfetto traces, taken apart by the rules of its trace processor, which Debian does not have."""

from collections import Counter, defaultdict, namedtuple

import pytest

from tests.e2e.test_exports import export
from tests.support.perf_data import imported
from tests.support.protobuf import Fields

Slice = namedtuple("Slice", "category name tid depth start end event")
FUNCTION_NAMES, FRAMES, CALLSTACKS, BUILD_IDS, PATHS, MAPPINGS = 5, 6, 7, 16, 17, 19


class Trace:
    """Fails on what is used before it is stated, and on a slice that does not end."""

    def __init__(self, contents):
        self.tids, self.threads, self.processes = {0: None}, {}, {}
        self.interned, self.open = defaultdict(dict), defaultdict(list)
        self.counters, self.stacks, self.slices, self.times = Counter(), Counter(), [], []
        first, *packets = map(Fields, Fields(contents).all(1))
        assert first[13] == 1  # clears the sequence's state
        self.event = Fields(Fields(Fields(first[59])[12])[1])[10].decode()
        events = []
        for packet in packets:
            assert packet[10] == first[10] != 0
            for kind, entries in Fields(packet[12]).values.items():
                self.interned[kind] |= {entry[1]: entry for entry in map(Fields, entries)}
            if packet[60]:
                self.describe(Fields(packet[60]))
            if packet[66]:
                self.add_sample(packet[8], Fields(packet[66]))
            if packet[11]:
                assert Fields(packet[11])[11] in self.tids
                events.append((packet[8], Fields(packet[11])))
        for time, event in sorted(events, key=lambda pair: pair[0]):
            self.add_event(time, event)
        assert not any(self.open.values()) and self.times == sorted(self.times)

    def describe(self, track):
        assert track[1] not in self.tids
        process, thread = Fields(track[3]), Fields(track[4])
        self.tids[track[1]] = thread[2] or self.tids[track[5]]
        if track[3]:
            self.processes[process[1]] = process[6].decode()
        if track[4]:
            self.threads[thread[2]] = self.processes[thread[1]], thread[5].decode()

    def stack(self, id):
        frames = [self.interned[FRAMES][frame] for frame in self.interned[CALLSTACKS][id].all(2)]
        assert all(frame[3] in self.interned[MAPPINGS] for frame in frames)
        return tuple(self.interned[FUNCTION_NAMES][frame[2]][2].decode() for frame in frames)

    def add_sample(self, time, sample):
        assert sample[3] in self.threads and sample[2] in self.processes
        self.stacks[self.stack(sample[4])] += (sample[6] - self.counters[sample[1]]) / 1000
        self.counters[sample[1]] = sample[6]
        self.times.append(time)

    def add_event(self, time, event):
        begun = self.open[event[11]]
        if event[9] != 2:
            begun.append((time, event))
        if event[9] != 1:
            start, event = begun.pop()
            self.slices.append(Slice(event[22].decode(), event[23].decode(), self.tids[event[11]],
                                     len(begun), start, time, event))

    def build_ids(self):
        return {self.interned[PATHS][mapping[7]][2].decode():
                self.interned[BUILD_IDS][mapping[2]][2].hex()
                for mapping in self.interned[MAPPINGS].values()}


def test_a_trace_has_the_samples_tasks_frames_and_marks(profile_of):
    result = profile_of("annotated.c")
    trace = Trace(export(result, "perfetto"))
    assert (trace.event, len(trace.times)) == ("cpu-clock", result.summary()["samples"])
    assert trace.stacks == result.stacks()
    [main] = result.rows("hotspots", "--group-by", "process,thread", "--limit", "1")
    assert trace.threads[main["tid"]] == (main["process"], main["thread"])
    assert trace.build_ids()[main["process"]] == result.module(main["process"])["build_id"]

    assert Counter(slice.name for slice in trace.slices) == {
        row["task"]: row["count"] for row in result.rows("tasks")} | {"halfway": 1}
    for row in result.rows("tasks"):
        spans = [slice.end - slice.start for slice in trace.slices if slice.name == row["task"]]
        assert sum(spans) / 1e9 == pytest.approx(row["total_time"], abs=1e-6)
    kinds = {slice.name: (slice.category, slice.depth) for slice in trace.slices}
    assert [kinds[name] for name in ("whole", "request", "parse", "screen", "halfway")] == [
        ("task", 0), ("task", 1), ("task", 2), ("frame", 0), ("mark", 0)]
    assert {slice.tid for slice in trace.slices if slice.name == "parse"} == {main["tid"]}


def test_a_time_filter_cuts_samples_and_slices(profile_of):
    result = profile_of("annotated.c")
    times = Trace(export(result, "perfetto")).times
    start, end = times[len(times) // 3], times[len(times) // 2]
    options = "--time-filter", f"{start / 1e9:.9f}:{end / 1e9:.9f}"
    trace = Trace(export(result, "perfetto", *options))
    assert trace.stacks == result.stacks(*options)
    assert [(slice.start, slice.end) for slice in trace.slices if slice.name == "whole"] == [
        (start, end)]


def test_waits_are_slices_with_their_stacks(sonde, build):
    sonde.run("collect", "threading", "-r", "run", "--", build("waits.c"), "lock-and-sleep", "work")
    result = sonde.result("run")
    trace = Trace(export(result, "perfetto", "--event", "wait-time"))
    assert (trace.event, trace.stacks) == ("cpu-clock", result.stacks("--event", "cpu-clock"))
    waits = Counter()
    for slice in trace.slices:
        if slice.category == "wait":
            waits[trace.stack(slice.event[56])] += Fields(slice.event[4])[3] / 1000
    assert waits == pytest.approx(result.stacks("--event", "wait-time"), abs=1)
    assert {"sleep", "mutex table_lock"} <= {slice.name for slice in trace.slices}


def test_unequal_samples_get_a_warning(sonde):
    (sonde.cwd / "script").write_text("".join(
        f"app 7 {time}.000000: {period} cycles:\n\t1200 main (/app)\n\n"
        for time, period in [(1, 1000), (2, 9000)]))
    result = imported(sonde, "script")
    outcome = sonde.run("export", "--format", "perfetto", "-r", result.path, "-o", "-")
    assert "unequal amounts of cycles" in outcome.stderr
    assert Trace(outcome.stdout_bytes).times == [0, 1e9]


def test_a_result_without_times_is_refused(sonde):
    (sonde.cwd / "stacks").write_text("main;work 3\n")
    result = imported(sonde, "stacks")
    outcome = sonde.run("export", "--format", "perfetto", "-r", result.path, "-o", "out", status=1)
    assert "had no times" in outcome.stderr and not (sonde.cwd / "out").exists()
