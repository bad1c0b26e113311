"""Imports what the real perf records."""

import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from bench.agreement import plain_name, spellings
from tests.support.machine import IS_ROOT, PROJECT, wait_until
from tests.support.perf_data import imported
from tests.support.programs import copy_into, line_of, strip_into
from tests.support.recordings import warnings

pytestmark = pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")

RECORD = ["perf", "record", "-q", "--no-bpf-event", "-F", "997"]
CLOCK = ["-e", "cpu-clock"]
DWARF = [*CLOCK, "--call-graph", "dwarf"]
# perf's own pass over the file for build ids takes longer than the runs here.
WITH_IDS, WITHOUT_IDS = ["--buildid-mmap", "-N"], ["-B", "-N"]
HEAVY = ("main", "run_rounds", "heavy")


def perf(sonde, *arguments):
    options = dict(cwd=sonde.cwd, env=sonde.environment, stdin=subprocess.DEVNULL, check=True)
    return subprocess.run(arguments, stdout=subprocess.PIPE, **options).stdout


def record(sonde, options, *command):
    perf(sonde, *RECORD, *options, "-o", "perf.data", "--", *command)
    return sonde.cwd / "perf.data"


def script(sonde, *options):
    return perf(sonde, "perf", "script", "-i", "perf.data", "--no-inline", *options).decode()


def perfs_totals(sonde):
    """Samples and the sum of their periods, for each event."""
    periods = {}
    for line in script(sonde, "-G", "-F", "period,event").splitlines():
        period, event = line.split()
        periods.setdefault(event.split(":")[0], []).append(int(period))
    return {event: (len(values), sum(values)) for event, values in periods.items()}


def totals(result):
    events = result.summary()["events"]
    return {event["name"].split(":")[0]: (event["samples"], event["count"]) for event in events}


def hottest_stack(result):
    [(stack, _)] = result.stacks().most_common(1)
    return stack


def test_sqlite_has_perfs_samples_and_functions_and_no_fewer_whole_stacks(sonde):
    query = (PROJECT / "bench/workloads/query.sql").read_text()
    query = query.replace("500000", "150000").replace("60000", "20000")
    result = imported(sonde, record(sonde, DWARF, "sqlite3", ":memory:", query))
    stacks = [
        re.findall(r"^\s*[0-9a-f]+ (.+) \((.+)\)$", text, re.MULTILINE)
        for text in script(sonde, "-F", "comm,ip,sym,dso", "--no-demangle").strip().split("\n\n")
    ]
    summary = result.summary()
    assert summary["samples"] == len(stacks) > 50
    assert summary["unsampled_cpu_time"] is None
    assert "Unsampled" not in sonde.run("report", "summary").stdout
    assert totals(result) == perfs_totals(sonde)
    # perf cannot name the entry of a stripped program, but can the C library's function above it.
    whole = sum(
        last == "_start" or ("__libc_start_main" in inner and binary.endswith("/sqlite3"))
        for (inner, _), (last, binary) in (stack[-2:] for stack in stacks if len(stack) > 1)
    )
    assert summary["complete_stacks"] >= max(whole, 0.9 * len(stacks))

    ours = Counter()
    for row in result.rows("hotspots", "--inline-mode", "off"):
        if not row["function"].endswith("@plt"):  # plain_name would add a stub to its function
            ours[plain_name(row["function"])] += row["samples"]
    theirs = Counter(stack[0] for stack in stacks if stack and "libsqlite3" in stack[0][1])
    named = [item for item in theirs.most_common() if not re.match(r"\[|.*@plt", item[0][0])]
    assert len(named) >= 5
    for (symbol, binary), samples in named[:5]:
        assert sum(ours[name] for name in spellings(plain_name(symbol), binary)) == samples, symbol


def test_call_chains_and_the_machine(sonde, build):
    program = build("three_to_one.c", "-O0", "-fno-omit-frame-pointer")
    result = imported(sonde, record(sonde, [*CLOCK, "-g", *WITH_IDS], program, "0.1"))
    assert hottest_stack(result)[-3:] == HEAVY
    assert totals(result) == perfs_totals(sonde)
    summary, host = result.summary(), os.uname()
    assert summary["command"] == f"{program} 0.1"
    assert [summary["target"][key] for key in ("hostname", "kernel", "arch", "cpu_count")] == [
        host.nodename,
        host.release,
        host.machine,
        os.cpu_count(),
    ]
    assert "by frame pointers" in warnings(result)
    assert "no build ids for three_to_one" not in warnings(result)


@pytest.mark.parametrize("options", [["-z"], ["-o", "-"]], ids=["compressed", "pipe"])
def test_other_containers_have_every_sample(sonde, build, options):
    piped = perf(sonde, *RECORD, *DWARF, *WITHOUT_IDS, *options, build("three_to_one.c"), "0.1")
    if piped:
        (sonde.cwd / "perf.data").write_bytes(piped)
    result = imported(sonde, "perf.data")
    assert totals(result) == perfs_totals(sonde)
    assert (hottest_stack(result)[0], *hottest_stack(result)[-3:]) == ("_start", *HEAVY)
    assert re.search("no build ids for .*three_to_one", warnings(result))
    assert result.summary()["state"] == "complete"


def test_a_32_bit_program_is_unwound(sonde, build):
    if os.uname().machine != "x86_64":
        pytest.skip("this machine runs no i686 programs")
    program = build("three_to_one.c", "-static", compiler="i686-linux-gnu-gcc")
    result = imported(sonde, record(sonde, [*DWARF, *WITH_IDS], program, "0.1"))
    assert (hottest_stack(result)[0], *hottest_stack(result)[-3:]) == ("_start", *HEAVY)


def test_a_killed_recorders_file(sonde, build):
    path = sonde.cwd / "perf.data"
    command = [*RECORD, *DWARF, *WITHOUT_IDS, "-m", "32", "-o", path, build("three_to_one.c"), "60"]
    with subprocess.Popen(command, env=sonde.environment, start_new_session=True) as recorder:
        try:
            wait_until(lambda: path.exists() and path.stat().st_size > 500_000, "perf has written")
        finally:
            os.killpg(recorder.pid, signal.SIGKILL)
    result = imported(sonde, path)
    assert result.summary()["state"] == "partial"
    assert result.summary()["samples"] >= path.stat().st_size // 9000 - 10
    assert "the recorder was killed" in warnings(result)
    assert hottest_stack(result)[-3:] == HEAVY


def test_a_group_that_reads_its_counters(sonde, build):
    options = ["-e", "{cpu-clock,page-faults}:S", *WITHOUT_IDS]
    result = imported(sonde, record(sonde, options, build("three_to_one.c"), "0.1"))
    assert totals(result) == perfs_totals(sonde)
    assert len(totals(result)) == 2


def test_switches_become_waits_of_each_program(sonde):
    options = [*CLOCK, "--switch-events", *WITHOUT_IDS]
    busy = "i=0; while [ $i -lt 10000 ]; do i=$((i+1)); done"
    result = imported(sonde, record(sonde, options, "sh", "-c", f"sleep 0.4; {busy}"))
    rows = result.rows("hotspots", "--group-by", "process", "--event", "wait-time")
    for name in "sleep", "sh":
        # Until its exec, the child is a second "sh".
        waiting, preempted = max(
            (row["wait_time"], row["preempted_time"]) for row in rows if row["process"] == name
        )
        # A program that loses the CPU on its way into the wait spends that part preempted.
        assert 0.39 <= waiting + preempted <= result.summary()["elapsed_time"]
        assert waiting >= 0.2


def test_a_sampled_switch_gives_its_wait_a_stack(sonde):
    if not IS_ROOT:
        pytest.skip("switches are sampled in the kernel, which takes root")
    options = ["-e", "context-switches/period=1/", "--call-graph", "dwarf", "--switch-events"]
    result = imported(sonde, record(sonde, [*options, *WITH_IDS], "sleep", "0.1"))
    [(stack, microseconds)] = result.stacks("--event", "wait-time").most_common(1)
    assert microseconds >= 90_000 and any("nanosleep" in name for name in stack)


def test_finalizing_again_finds_lines_by_build_id(sonde, build):
    original = build("three_to_one.c")
    program = strip_into(sonde.cwd / "bin", original)
    result = imported(sonde, record(sonde, [*DWARF, *WITH_IDS], program, "0.1"))
    assert "heavy" not in result.shares()
    sonde.run("finalize", "-r", result.path, "--search-dir", original.parent)
    row = result.rows("hotspots", "--group-by", "function,source-line")[0]
    assert row["function"] == "heavy"
    assert row["source_line"] == line_of("three_to_one.c", "heavy's hot line")


def test_a_rebuilt_program_gives_no_names_but_perfs_cache_does(sonde, build):
    program = copy_into(sonde.cwd / "bin", build("three_to_one.c"))
    path = record(sonde, [*CLOCK, *WITHOUT_IDS], program, "0.1")
    anonymous = path.rename(sonde.cwd / "anonymous.data")
    record(sonde, [*CLOCK, *WITH_IDS], program, "0.1")
    perf(sonde, "perf", "buildid-cache", "--add", program)
    Path(shutil.copy(build("three_to_one.c", "-O0"), sonde.cwd)).rename(program)
    assert imported(sonde, anonymous).shares()["[three_to_one]"] > 50
    assert imported(sonde, path).shares()["heavy"] > 40


def test_the_kernels_names_need_its_build_id(sonde, build):
    with open("/proc/kallsyms") as symbols:
        if not IS_ROOT or not any(int(line.split()[0], 16) for line in symbols):
            pytest.skip("the kernel hides its addresses from this user")
    command = "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1000", "status=none"
    unproven = imported(sonde, record(sonde, [*CLOCK, *WITHOUT_IDS], *command))
    assert unproven.shares()["[vmlinux]"] > 50
    assert "no symbols for vmlinux" in warnings(unproven)

    result = imported(sonde, record(sonde, [*CLOCK, *WITH_IDS], *command))
    [(name, samples)] = Counter(script(sonde, "-F", "ip,sym").split()[1::2]).most_common(1)
    assert result.samples_by("function")[name] == samples
