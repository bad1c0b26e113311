"""Differences between results, and the gate. Exact figures are asserted on imported text."""

import csv
import itertools
import json
import subprocess

import pytest

from tests.support import programs

GATE = "--fail-on-regression=10"


def made(sonde, text, *options):
    name = f"made{len(sonde.results())}"
    (sonde.home / name).write_text(text)
    sonde.run("import", sonde.home / name, "-r", name, *options)
    return name


def folded(sonde, *options, **costs):
    return made(sonde, "".join(f"main;{name} {cost}\n" for name, cost in costs.items()), *options)


def scripted(sonde, *samples):
    """perf script's text. Each is (count, process, pid, function, module, event, period)."""
    lines = []
    for count, process, pid, function, module, event, period in samples:
        for _ in range(count):
            lines.append(
                f"{process} {pid}/{pid} [000] {1 + len(lines) / 1000:.6f}: {period} {event}:\n"
                f"\t{pid:x} {function}+0x4 (/opt/{module})\n\n"
            )
    return made(sonde, "".join(lines))


def sides(baselines, candidates):
    return [f"--baseline={name}" for name in baselines] + [
        f"--candidate={name}" for name in candidates
    ]


def compare(sonde, old, new, *options, kind="hotspots", status=0):
    named = sides(old, new) if isinstance(old, list) else ["-r", old, "-r", new]
    return json.loads(
        sonde.run("report", kind, *named, "--format=json", *options, status=status).stdout
    )


def cells(report, *keys):
    return [tuple(row[key] for key in keys) for row in report["rows"]]


def regressed(report):
    return [row["function"] for row in report["gate"]["regressed"]]


def test_rows_have_both_costs_and_the_largest_change_comes_first(sonde):
    old = folded(sonde, same=1000, slower=1000, gone=100, rare=2)
    new = folded(sonde, same=1020, slower=1300, fresh=50, rare=6)
    report = compare(sonde, old, new)
    assert cells(
        report, "function", "baseline", "candidate", "difference", "change", "significant"
    ) == [
        ("slower", 1000, 1300, 300, 30, True),
        ("gone", 100, 0, -100, -100, True),
        ("fresh", 0, 50, 50, None, True),
        ("same", 1000, 1020, 20, 2, False),
        ("rare", 2, 6, 4, 200, False),
    ]
    assert (report["total"]["baseline"], report["total"]["candidate"]) == (2102, 2376)
    assert report["gate"] is None
    assert compare(sonde, [old], [new]) == report
    rising = compare(sonde, old, new, "--sort-asc=difference", "--limit=2", "--column=function")
    assert rising["rows"] == [{"function": "gone"}, {"function": "rare"}]
    kept = compare(sonde, old, new, "--filter=function!=slower", "--filter=function!=gone")
    assert kept["total"]["difference"] == 74 and len(kept["rows"]) == 3


def test_times_are_seconds_with_their_sign_in_each_format(sonde):
    old = folded(sonde, "--unit=ms", fast=1501, slow=1000)
    new = folded(sonde, "--unit=us", fast=1000000, slow=1250000)
    both = ["report", "hotspots", "-r", old, "-r", new]
    assert cells(compare(sonde, old, new), "difference") == [(-0.501,), (0.25,)]
    first = next(csv.DictReader(sonde.run(*both, "--format=csv").stdout.splitlines()))
    assert (first["difference"], first["significant"]) == ("-0.501", "true")
    assert first["baseline_samples"] == ""
    lines = [line.split() for line in sonde.run(*both).stdout.splitlines()]
    assert lines[2][:3] == ["Difference", "-0.251s", "(-10.0%)"]
    assert lines[-1][:4] == ["1.000s", "1.250s", "+0.250s", "+25.0%"]


def test_trees_merge_clones_and_lead_to_changes_that_cancel(sonde):
    old = made(sonde, "main;a;x.isra.0 900\nmain;a;y 100\nmain;b 2000\n")
    new = made(sonde, "main;a;x 50\nmain;a;x;x.part.0 50\nmain;a;y 900\nmain;b 2010\n")
    keys = "depth", "function", "baseline", "candidate"
    tree = compare(sonde, old, new, "--limit=4", kind="top-down")
    assert cells(tree, *keys, "self_difference") == [
        (0, "main", 3000, 3010, 0),
        (1, "a", 1000, 1000, 0),
        (2, "x", 900, 100, -800),
        (2, "y", 100, 900, 800),
    ]
    assert cells(compare(sonde, old, new, kind="callstacks"), *keys)[:3] == [
        (0, "x", 900, 100),
        (1, "a", 900, 100),
        (2, "main", 900, 100),
    ]
    assert cells(compare(sonde, old, new, "--filter=function=x"), *keys[1:]) == [("x", 900, 100)]


def test_a_function_keeps_its_row_when_its_parameters_change_unless_it_is_overloaded(sonde):
    old = made(sonde, "main;f(int) 500\nmain;g(int) 300\nmain;g(char) 200\n")
    new = made(sonde, "main;f(long) 500\nmain;g(int) 300\nmain;g(char) 200\n")
    assert sorted(cells(compare(sonde, old, new, GATE), "function", "baseline", "candidate")) == [
        ("f(long)", 500, 500),
        ("g(char)", 200, 200),
        ("g(int)", 300, 300),
    ]


def test_pids_versions_and_a_new_name_of_the_program_do_not_part_rows(sonde):
    def run(program, pid, library, misses):
        return scripted(
            sonde,
            (30, program, pid, "work", program, "cycles", 1000),
            (10, program, pid, "inflate", library, "cycles", 1000),
            (10, program, pid + 1, "memcpy", "libc.so.6", "cycles", 1000),
            (misses, program, pid, "work", program, "cache-misses", 10),
        )

    old, new = run("app-1", 100, "libz.so.1.2", 5), run("app-2", 200, "libz.so.1.3", 8)
    assert cells(compare(sonde, old, new, GATE), "function", "module", "difference") == [
        ("work", "app-2", 0),
        ("inflate", "libz.so.1.3", 0),
        ("memcpy", "libc.so.6", 0),
    ]
    for key in "process", "thread":
        report = compare(sonde, old, new, f"--group-by={key}")
        assert cells(report, key, "baseline", "candidate") == [("app-2", 50000, 50000)]
        assert "pid" not in report["rows"][0]
    work = compare(sonde, old, new, kind="hw-events")["rows"][0]
    assert work["difference_events"] == {"cycles": 0, "cache-misses": 30}
    assert compare(sonde, old, new, "--event=cache-misses")["total"]["difference"] == 30
    for kept, cost in ("module=app-1", 30000), ("module!=app-2", 20000), ("thread=app-2", 50000):
        total = compare(sonde, old, new, f"--filter={kept}")["total"]
        assert (total["baseline"], total["candidate"]) == (cost, cost)
    one_sided = sonde.refuses("report", "-r", old, "-r", new, GATE, "--filter=process=100")
    assert f"not comparable: no sample of {new} passes the filters" in one_sided


def test_the_gate_judges_absolute_cost_of_the_total_and_of_each_function(sonde):
    usual = dict(big=80000, mid=15000, small=4000)
    old = folded(sonde, **usual)

    def gate(status, threshold=GATE, **costs):
        return compare(sonde, old, folded(sonde, **usual | costs), threshold, status=status)

    # The others' shares rise by half.
    assert gate(0, big=45000)["gate"]["verdict"] == "pass"
    # No share changes.
    slower = gate(3, big=96000, mid=18000, small=4800)
    assert slower["gate"]["total_regressed"] and regressed(slower) == ["big", "mid"]
    hidden = gate(3, big=60000, mid=18000)
    assert not hidden["gate"]["total_regressed"] and regressed(hidden) == ["mid"]
    assert regressed(gate(3, fresh=990)) == ["fresh"]
    gate(0, fresh=989)
    gate(0, mid=16500)
    gate(3, mid=16501)
    gate(0, "--fail-on-regression=20.5%", mid=18000)


def test_a_slower_total_names_what_grew_though_no_function_is_significant(sonde):
    old, new = folded(sonde, a=60, b=40), folded(sonde, a=72, b=48)
    outcome = sonde.run("report", "-r", old, "-r", new, GATE, "-o", "out.txt", status=3)
    assert "regression of over 10%: a +12 (+20.0%), b +8 (+20.0%), total +20" in outcome.stderr
    assert "+20 (+20.0%)  in total" in (sonde.cwd / "out.txt").read_text()


def test_several_runs_measure_the_noise_between_runs(sonde):
    def runs(*costs):
        return [folded(sonde, work=cost) for cost in costs]

    steady, wild = runs(9900, 10000, 10100), runs(9000, 11500, 14000)
    slower = runs(11400, 11500, 11600)
    caught = compare(sonde, steady, slower, GATE, status=3)
    assert cells(caught, "baseline", "candidate", "significant") == [(10000, 11500, True)]
    assert regressed(compare(sonde, steady[:2], slower[:1], GATE, status=3)) == ["work"]
    unsure = compare(sonde, steady, wild, GATE)
    assert cells(unsure, "baseline", "candidate", "significant") == [(10000, 11500, False)]
    # Student's t for 4 degrees of freedom, times the standard error of the difference.
    assert unsure["rows"][0]["noise"] == pytest.approx(2.776 * 1444.5, abs=2)
    assert unsure["gate"]["verdict"] == "inconclusive"
    assert "inconclusive" in sonde.run("report", *sides(steady, wild), GATE).stderr


def test_wrong_usage_and_different_events_are_refused(sonde):
    old, timed = folded(sonde, a=5), folded(sonde, "--unit=ms", a=5)
    both = ["-r", old, "-r", old]
    for arguments, words in [
        (["source", *both], "those that compare results are summary, hotspots"),
        ([*both, "-r", old], "repeat --baseline and --candidate"),
        (["-r", old, GATE], "needs two sides"),
        (["--baseline", old], "needs two sides"),
        (["--baseline", old, "-r", old], "not both ways"),
        ([*both, GATE, "--allow-incomplete"], "a crash would pass"),
        (["tasks", *both, GATE], "--filter task=NAME"),
        *[([*both, f"--fail-on-regression={bad}"], "a percentage") for bad in ("-5", "nan", "1x")],
    ]:
        assert words in sonde.refuses("report", *arguments, status=2)
    assert "reads one result" in sonde.refuses("finalize", *both, status=2)
    for arguments, words in [
        (["-r", old, "-r", timed], "not comparable: different events"),
        ([*both, "--filter=function=typo"], "not comparable: no sample of any result"),
        (["waits", *both], "has no waits"),
    ]:
        assert words in sonde.refuses("report", *arguments)


def test_a_failed_program_does_not_pass_as_a_speed_up(sonde, build):
    good = sonde.collect(build("slowed.c"), "0.05", "0", "0").path
    failed = sonde.collect(build("slowed.c"), "0.02", "0", "0", "7").path
    for old, new in (good, failed), (failed, good):
        message = sonde.refuses("report", "-r", old, "-r", new, GATE)
        assert "not comparable" in message and "exit status 7" in message
    assert "exit status 7" in compare(sonde, good, failed, "--allow-incomplete")["warnings"][0]


def test_the_gate_catches_a_fifth_more_and_passes_the_unchanged(sonde, build):
    def run(*seconds):
        return sonde.collect(build("slowed.c"), *map(str, seconds)).path

    # A busy machine's interrupts are no part of the program.
    gate = [GATE, "--call-stack-mode=user-only"]
    usual = [run(0.05, 0.4, 0.05) for _ in range(5)]
    for slower in run(0.05, 0.5, 0.05), run(0.06, 0.48, 0.06):
        assert "solve" in sonde.run("report", "-r", usual[0], "-r", slower, *gate, status=3).stderr
        assert regressed(compare(sonde, usual, [slower], *gate, status=3))[0] == "solve"
    for old, new in itertools.permutations(usual, 2):
        compare(sonde, old, new, *gate)


def test_rows_survive_a_rebuild_that_moves_lines_and_addresses(sonde, build):
    text = (programs.SOURCES / "slowed.c").read_text()
    added = "int added(int x)\n{\n    return x * 77;\n}\nenum {"
    text = text.replace("enum {", added).replace("solve(double end)\n{", "solve(double end)\n{\n")
    (sonde.cwd / "slowed.c").write_text(text)
    for name, *flags in ["renamed", "-g"], ["stripped", "-s"], ["stripped-too", "-s", "-O1"]:
        command = ["gcc", "-O2", *flags, f"-I{programs.SOURCES}", "slowed.c", "-o", name]
        subprocess.run(command, cwd=sonde.cwd, check=True)
    old, new, stripped, stripped_too = [
        sonde.collect(program, "0.05", "0.15", "0").path
        for program in (build("slowed.c"), "./renamed", "./stripped", "./stripped-too")
    ]

    def hottest(old, new, *options):
        report = compare(sonde, old, new, "--sort-desc=baseline", *options)
        row = report["rows"][0]
        assert row["candidate"] == pytest.approx(row["baseline"], rel=0.5)
        return row, " ".join(report["warnings"])

    line = programs.line_of("slowed.c", "solve's hot line")
    row, _ = hottest(old, new, "--group-by=source-line")
    assert (row["function"], row["module"]) == ("solve", "renamed")
    assert (row["baseline_line"], row["source_line"]) == (line, line + 5)
    row, warnings = hottest(old, stripped)
    assert row["function"] == "[stripped]" and "names in only some results" in warnings
    row, warnings = hottest(stripped, stripped_too)
    assert row["function"] == "[stripped-too]" and "cannot be matched" in warnings
    outcome = sonde.run("report", "-r", stripped, "-r", stripped)
    assert outcome.stderr.count("no function names for stripped") == 1
    assert hottest(stripped, stripped)[0]["function"].startswith("func@0x")


def test_waits_are_matched_by_their_objects(sonde, build):
    for name, scenes in ("once", 1), ("twice", 2):
        program = [build("waits.c"), *["lock-and-sleep"] * scenes]
        sonde.run("collect", "threading", "-r", name, "--", *program)
    options = ["--group-by=wait-kind,wait-object"]
    rows = compare(sonde, "once", "twice", *options, kind="waits")["rows"]
    [lock] = [row for row in rows if row["wait_object"] == "table_lock"]
    for side, name in ("baseline", "once"), ("candidate", "twice"):
        own = sonde.result(name).rows("waits", *options)
        assert [lock[side]] == [r["wait_time"] for r in own if r["wait_object"] == "table_lock"]
    assert len([row for row in rows if row["wait_kind"] == "join"]) <= 1


def test_tasks_are_compared_by_their_total_time(sonde, profile_of, build):
    old, new = profile_of("annotated.c"), sonde.collect(build("annotated.c"))
    rows = compare(sonde, old.path, new.path, kind="tasks")["rows"]
    for side, result in ("baseline", old), ("candidate", new):
        assert {row["task"]: (row[side], row[f"{side}_count"]) for row in rows} == {
            row["task"]: (row["total_time"], row["count"]) for row in result.rows("tasks")
        }
