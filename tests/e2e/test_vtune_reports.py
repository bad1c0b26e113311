"""Reports in VTune's layout, and the tools that read them."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.machine import DOWNLOADS
from tests.support.vtune import STACKS, TEMPLATE, cells, import_stacks, records, run

DETAILS = ["Module", "Function (Full)", "Source File", "Start Address"]


@pytest.fixture
def made(sonde):
    import_stacks(sonde)
    return sonde


@pytest.fixture
def counted(sonde):
    lines = ["Function Stack,Clockticks:Self,Instructions Retired:Self", "main,10,20", " f,300,100"]
    (sonde.cwd / "counts.csv").write_text("\n".join(lines) + "\n")
    run(sonde, "-import counts.csv")
    return sonde


def test_hotspots_has_vtunes_columns(profile_of, build):
    result = profile_of("three_to_one.c")
    header, first, *_ = cells(result.sonde, "-report hotspots -r", result.path)
    assert header == ["Function", "CPU Time", *DETAILS]
    program = build("three_to_one.c")
    symbols = subprocess.check_output(["nm", program], text=True)
    address = int(re.search(r"(\w+) [Tt] heavy$", symbols, re.MULTILINE)[1], 16)
    assert float(first.pop(1)) == result.rows("hotspots")[0]["cpu_time"]
    assert first == ["heavy", program.name, "heavy", "three_to_one.c", hex(address)]


def test_text_has_units_and_a_rule(made):
    assert run(made, "-R hotspots -column Time -limit 2").stdout.splitlines() == [
        "Function               CPU Time",
        "---------------------  --------",
        "copy                     0.400s",
        "pair<int, char>::swap    0.250s",
    ]


def test_a_width_cuts_names_and_never_figures(sonde):
    import_stacks(sonde, {"é" * 60: 1500})
    assert run(sonde, "-R hotspots -column Time -report-width 40").stdout.splitlines()[1:] == [
        "-" * 30 + "  --------",
        "é" * 27 + "...    1.500s",
    ]


def test_top_down_is_indented_before_the_quote(made):
    line = "-R top-down -column 'CPU Time' -format csv -csv-delimiter comma"
    assert run(made, line).stdout.splitlines() == [
        "Function Stack,CPU Time:Total,CPU Time:Self",
        "Total,1.0,0.0",
        " main,1.0,0.05",
        "  parse,0.5,0.2",
        "   copy,0.3,0.3",
        "  draw,0.35,0.0",
        f'   "{TEMPLATE}",0.25,0.25',
        "   copy,0.1,0.1",
        "  walk,0.1,0.025",
        "   walk,0.075,0.0",
        "    walk,0.075,0.075",
    ]


def test_callstacks_lists_each_whole_stack_of_a_function(made):
    assert cells(made, "-R callstacks -column Time -filter function=copy") == [
        ["Function", "Function Stack", "CPU Time"],
        ["copy", "", "0.4"],
        ["", "parse", "0.3"],
        ["", "main", "0.0"],
        ["", "draw", "0.1"],
        ["", "main", "0.0"],
    ]


@pytest.mark.parametrize("name, character", [("semicolon", ";"), ("colon", ":"), ("^", "^")])
def test_the_delimiter_is_a_name_or_a_character(made, name, character):
    printed = run(made, "-R hotspots -format csv -limit 1 -column time -csv-delimiter", name).stdout
    assert printed == f"Function{character}CPU Time\ncopy{character}0.4\n"


def test_columns_are_picked_and_sorted_by_parts_of_their_names(made):
    assert cells(made, "-R hotspots -column full -sort-asc 'CPU Time:Self' -limit 4") == [
        ["Function", "Function (Full)"],
        *([name, name] for name in ["main", "walk", "parse"]),
        [TEMPLATE, f"{TEMPLATE}(pair<int, char>&)"],
    ]
    titles = run(made, "-R hotspots -column=?").stdout.splitlines()
    assert titles == ["Function", "CPU Time", *DETAILS]


def test_a_threshold_keeps_the_rows_that_reach_it(made):
    rows = records(made, "-R hotspots -cumulative-threshold-percent 60")
    assert [row["Function"] for row in rows] == ["copy", TEMPLATE]


def test_a_thread_is_filtered_by_the_name_that_the_report_gave_it(profile_of):
    result = profile_of("three_to_one.c")
    [row] = records(result.sonde, "-R hotspots -group-by thread -r", result.path)
    assert row["Thread"].endswith(f" (TID: {row['TID']})")
    options = ["-r", result.path, "-filter", f"thread={row['Thread']}"]
    assert records(result.sonde, "-R hotspots -group-by thread-id", *options) == [row]


def test_a_source_object_gives_source_or_assembly(profile_of):
    result = profile_of("three_to_one.c")
    line = f"-R hotspots -source-object function=light -r {result.path}"
    assert [
        (int(row["Source Line"]), row["Source"], float(row["CPU Time:Self"]))
        for row in records(result.sonde, line)
    ] == [
        (row["source_line"], row["text"], row["cpu_time"])
        for row in result.rows("source", "--function=light")
    ]
    assert [
        (row["Address"], row["Assembly"], float(row["CPU Time:Self"]))
        for row in records(result.sonde, f"{line} -group-by address")
    ] == [
        (row["address"], row["text"], row["cpu_time"])
        for row in result.rows("assembly", "--function=light")
    ]


def test_events_have_vtunes_names_unless_the_script_wrote_others(counted):
    row = records(counted, "-R hw-events")[0]
    assert row["Hardware Event Count:CPU_CLK_UNHALTED.THREAD"] == "300"
    assert row["Hardware Event Count:INST_RETIRED.ANY"] == "100"
    for name in "INST_RETIRED.ANY", "INST_RETIRED.ANY_P", "instructions":
        assert cells(counted, "-R hw-events -limit 1 -column", name) == [
            ["Function", f"Hardware Event Count:{name}"],
            ["f", "100"],
        ]


def test_hotspots_has_clockticks_and_cpi(counted):
    assert cells(counted, "-R hotspots -limit 1 -column Clock,Retired,CPI") == [
        ["Function", "Clockticks", "Instructions Retired", "CPI Rate"],
        ["f", "300", "100", "3.000"],
    ]


def test_the_summary_is_a_hierarchy_whose_hotspots_add_up(made):
    assert cells(made, "-R summary -limit 1")[:6] == [
        ["Hierarchy Level", "Metric Name", "Metric Value"],
        ["1", "CPU Time", "1.0"],
        ["0", "Top Hotspots", ""],
        ["1", "Function", "Module", "CPU Time", "% of CPU Time(%)"],
        ["1", "copy", "N/A", "0.4", "40.000"],
        ["1", "[Others]", "N/A", "0.6", "60.000"],
    ]


@pytest.fixture(scope="module")
def gprof2dot():
    path = DOWNLOADS / "gprof2dot.py"
    if not path.exists() and not shutil.which("micromamba"):
        pytest.skip("gprof2dot comes from conda-forge, and micromamba is not installed")
    assert path.exists(), "run scripts/fetch-conda-packages"

    def read(report):
        """Gives each function's total and own percent, and the calls."""
        command = [sys.executable, path, "-f", "axe", "-n0", "-e0"]
        done = subprocess.run(command, input=report, text=True, capture_output=True, check=True)
        assert [line for line in done.stderr.splitlines() if "edge weights" not in line] == []
        nodes = {
            number: json.loads(label).split("\n")
            for number, label in re.findall(r'^\t(\d+) \[.*label=(".*?")', done.stdout, re.M)
        }
        shares = {
            name: (float(total.strip("%")), float(own.strip("(%)")))
            for name, total, own in nodes.values()
        }
        calls = re.findall(r"(\d+) -> (\d+)", done.stdout)
        return shares, {(nodes[caller][0], nodes[callee][0]) for caller, callee in calls}

    return read


def test_gprof2dot_reads_every_share_and_call(made, gprof2dot):
    shares, calls = gprof2dot(run(made, "-report gprof-cc").stdout)
    assert shares == {
        "main": (100, 5),
        "parse": (50, 20),
        "copy": (40, 40),
        "draw": (35, 0),
        TEMPLATE: (25, 25),
        "walk": (10, 10),
    }
    assert calls == {
        *(("main", callee) for callee in ["parse", "draw", "walk"]),
        ("parse", "copy"),
        ("draw", "copy"),
        ("draw", TEMPLATE),
        ("walk", "walk"),
    }


def test_gprof2dot_reads_a_real_run(profile_of, gprof2dot):
    result = profile_of("three_to_one.c")
    shares, calls = gprof2dot(run(result.sonde, "-report gprof-cc -r", result.path).stdout)
    assert shares["heavy"][1] == pytest.approx(result.shares()["heavy"], abs=0.1)
    assert ("run_rounds", "heavy") in calls


@pytest.fixture
def changed(made):
    import_stacks(made, STACKS | {"main;parse": 700, "main;draw;copy": 25}, "changed")
    return made


def test_a_difference_is_the_first_result_less_the_second(changed):
    header, *rows = cells(changed, "-R hotspots -r made -r changed -limit 3")
    costs = ["Result 1:CPU Time", "Result 2:CPU Time", "Difference:CPU Time"]
    assert header == ["Function", "Module", *costs, "Function (Full)", "Significant"]
    assert [[row[0], *row[2:5]] for row in rows[:2]] == [
        ["parse", "0.2", "0.7", "-0.5"],
        ["copy", "0.4", "0.325", "0.075"],
    ]
    line = "-R hotspots -r made -r changed -column Difference -sort-desc Difference"
    lines = run(changed, line).stdout.splitlines()
    assert [lines[2].split(), lines[-1].split()] == [["copy", "0.075s"], ["parse", "-0.500s"]]
    line = "-R hotspots -r made -r changed -limit 1 -column='Result 2:CPU Time:Self'"
    assert cells(changed, line) == [["Function", "Result 2:CPU Time"], ["parse", "0.7"]]


def test_a_difference_of_trees_starts_at_the_total(changed):
    assert cells(changed, "-R top-down -r made -r changed -limit 3 -column Difference") == [
        ["Function Stack", "Difference:CPU Time:Total", "Difference:CPU Time:Self"],
        ["Total", "-0.425", "0.0"],
        [" main", "-0.425", "0.0"],
        ["  parse", "-0.5", "-0.5"],
    ]


def test_a_difference_has_every_event(counted):
    text = (counted.cwd / "counts.csv").read_text()
    (counted.cwd / "counts.csv").write_text(text.replace("300,100", "200,150"))
    run(counted, "-import counts.csv")
    assert records(counted, "-R hw-events -r r000im -r r001im -column Difference")[0] == {
        "Function": "f",
        "Difference:Hardware Event Count:CPU_CLK_UNHALTED.THREAD": "100",
        "Difference:Hardware Event Count:INST_RETIRED.ANY": "-50",
    }


def test_a_difference_of_threads_has_no_ids(profile_of):
    result = profile_of("three_to_one.c")
    [row] = records(result.sonde, f"-R hotspots -group-by thread -r {result.path} -r {result.path}")
    assert row["Thread"] == result.rows("hotspots", "--group-by=thread")[0]["thread"]
    assert float(row["Result 1:CPU Time"]) == pytest.approx(result.summary()["cpu_time"])
    assert row["Difference:CPU Time"] == "0.0"


def test_a_clock_is_a_count_among_the_differences_of_events(changed):
    [_, row] = cells(changed, "-R hw-events -r made -r changed -limit 1 -column Count")
    assert row == ["parse", "200000000", "700000000", "-500000000"]
