"""The benchmark's arithmetic and bookkeeping. Nothing here depends on the machine's speed."""

import itertools
import random

import pytest

from bench import memory
from bench.catalog import parallel_build
from bench.estimates import estimate_median, in_turns, paired_percent
from bench.goals import Check, at_least, at_most, number
from bench.profilers import run_sonde, split_cpu
from bench.rig import CommandFailed, Cost, Rig
from bench.tables import Findings, Unavailable
from bench.__main__ import conclusion


def test_every_other_round_runs_backwards():
    clock = itertools.count()
    assert in_turns(3, *[lambda: next(clock)] * 3) == [[0, 5, 6], [1, 4, 7], [2, 3, 8]]


@pytest.mark.parametrize("count, ranks", [
    (1, None), (5, None), (6, (1, 6)), (9, (2, 8)), (20, (6, 15)), (100, (40, 61))])
def test_the_interval_has_the_ranks_of_the_sign_test(count, ranks):
    estimate = estimate_median(random.Random(1).sample(range(1, count + 1), count))
    assert (estimate.median, estimate.interval) == ((count + 1) / 2, ranks)


def test_the_interval_holds_the_median_of_skewed_times_as_often_as_it_claims():
    chance = random.Random(1)
    intervals = [estimate_median([chance.lognormvariate(0, 1) for _ in range(20)]).interval
                 for _ in range(2000)]
    assert 0.945 < sum(low <= 1 <= high for low, high in intervals) / 2000 < 0.975


def test_pairing_cancels_a_drift_and_the_median_an_outlier():
    bare = [1 + round_number / 10 for round_number in range(20)]
    ours, theirs = [time * 1.05 for time in bare], [time * 1.02 for time in bare]
    ours[7] *= 3
    assert str(paired_percent(ours, theirs, bare)) == "+3.0 (+3.0 to +3.0)"
    assert str(paired_percent(theirs, ours, bare)) == "-3.0 (-3.0 to -3.0)"


@pytest.mark.parametrize("goal, value, verdict", [
    (at_most(0.25), 0.1, "met by 2.50×"),
    (at_most(0.25), 0.25, "met"),
    (at_most(0.25), 0.5, "MISSED by 2.00×"),
    (at_most(0.25), 0.2501, "MISSED by 1.0004×"),
    (at_most(0.25), 0, "met"),
    (at_least(10), 250, "met by 25.0×"),
    (at_least(10), 8, "MISSED by 1.25×"),
    (at_least(10), 0, "MISSED"),
    (at_most(1, by="points"), -0.5, "met by 1.50 points"),
    (at_least(99, by="points"), 96.5, "MISSED by 2.50 points"),
    (at_most(0, by="samples"), 0, "met"),
    (at_most(0, by="samples"), 1200, "MISSED by 1,200 samples"),
])
def test_a_verdict_says_by_how_much(goal, value, verdict):
    assert str(Check(goal, value)) == verdict
    assert Check(goal, value).is_missed == verdict.startswith("MISSED")


def test_an_interval_across_the_goal_is_pointed_out():
    goal = at_most(1, by="points")
    assert str(Check(goal, 0.5, (-1, 2))) == "met by 0.500 points, within the noise"
    assert str(Check(goal, 3.0, (2, 4))) == "MISSED by 2.00 points"


def test_numbers_have_three_digits_and_no_exponent():
    values = [0.000012345, 0.9996, 12.34, -1.5, 1234567.8, 7, 0.0]
    assert " ".join(map(number, values)) == "0.0000123 1.00 12.3 -1.50 1,234,568 7 0"


def test_the_collector_gets_the_cpu_time_that_is_nobody_elses():
    whole, workload = Cost(9, 2, 16, 7, 64, 0), Cost(8, 4, 10, 3, 1, 0)
    assert split_cpu(whole, workload, has_host=True) == (3, 2)
    assert split_cpu(whole, workload, has_host=False) == (5, 0)
    with pytest.raises(CommandFailed, match="not waited for"):
        split_cpu(Cost(9, 2, 3, 1, 0, 0), workload, has_host=True)


@pytest.mark.parametrize("resident_ring_kb", [0, 8196])
def test_memory_leaves_out_rings_whether_or_not_they_count_as_resident(resident_ring_kb):
    smaps = ("1000-2000 rw-p 00000000 00:00 0 [heap]\nRss: 300 kB\nPrivate_Dirty: 20 kB\n"
             "7f00-8f00 rw-s 00000000 00:0e 5 anon_inode:[perf_event]\n"
             f"Rss: {resident_ring_kb} kB\nPrivate_Dirty: {resident_ring_kb} kB\n"
             "9f00-af00 r-xp 00000000 00:01 7 /memfd:code\nRss: 100 kB\nPrivate_Clean: 4 kB\n")
    assert memory.peak_without_rings(f"VmHWM: {500 + resident_ring_kb} kB\n", smaps) == 500 * 1024
    assert memory.private_without_rings(smaps) == 24 * 1024


def test_a_failure_loses_no_other_figure_and_fails_the_run():
    findings = Findings("Speed")
    table = findings.table("Time, s", "Sonde")
    with findings.attempt("first"):
        table.add("first", 0.5, check=Check(at_most(1, " s"), 0.5))
    with findings.attempt("samply"):
        raise Unavailable("it is not here")
    assert conclusion([findings])[1]
    with findings.attempt("second"):
        raise CommandFailed("it crashed")
    table.add("third", 12)
    assert findings.render(as_markdown=True).splitlines() == [
        "### Speed", "",
        "| Time, s | Sonde | Goal | Verdict |",
        "|---|--:|---|---|",
        "| first | 0.500 | at most 1 s | met by 2.00× |",
        "| third | 12 |  |  |", "",
        "Skipped samply: it is not here", "",
        "FAILED second: CommandFailed: it crashed"]
    assert not conclusion([findings])[1]


def test_a_missed_goal_is_named_and_fails_the_run():
    findings = Findings("Speed")
    findings.table("Time, s", "Sonde").add("first", 3, check=Check(at_most(1), 3))
    assert conclusion([findings]) == (
        "0 of 1 measured goals are met.\n  Time, s: first: MISSED by 3.00×", False)


def test_the_stopwatch_tells_the_kernels_share(sonde, scratch):
    rig = Rig(sonde.binary, scratch)
    copying = rig.time("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100")
    counting = rig.time("sh", "-c", "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done")
    assert copying.tree_cpu / 2 < copying.kernel_cpu <= copying.tree_cpu
    assert counting.kernel_cpu < counting.tree_cpu / 2


def test_the_rig_watches_a_build_under_sonde_and_reports_a_failed_command(sonde, scratch):
    rig = Rig(sonde.binary, scratch)
    run = run_sonde(rig, parallel_build(units=2).prepare(scratch))
    assert (scratch / "libunits.a").exists()
    assert rig.report(run.recording, "summary")["exit_status"] == 0
    assert run.ring_bytes > 0
    # The compiler is far larger than the collector, and must not be taken for it.
    assert 0 < run.collector_bytes < run.workload.peak_bytes / 2
    with pytest.raises(CommandFailed, match="gave 3: broken"):
        run_sonde(rig, ["sh", "-c", "echo broken >&2; exit 3"])
