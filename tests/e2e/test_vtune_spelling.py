"""Command lines written for VTune."""

import json
import re
import shlex

import pytest

from tests.support.attaching import await_state, finished
from tests.support.vtune import cells, import_stacks, records, run

FOR_INFERNO = (
    '-R top-down -call-stack-mode all -column="CPU Time:Self","Module" -report-out result.csv '
    '-filter "Function Stack" -format csv -csv-delimiter comma'
)


def test_a_script_collects_and_reports_for_inferno_and_that_imports_again(sonde, build):
    (sonde.cwd / "app").symlink_to(build("three_to_one.c"))
    outcome = run(sonde, "-collect hotspots -knob sampling-mode=sw -r 'out/r@@@{at}' -- ./app")
    assert re.search(r"^Elapsed Time: \d+\.\d{3}s$", outcome.stdout, re.MULTILINE)
    assert "Result Directory: out/r000hs" in outcome.stdout
    assert "using out/r000hs" in run(sonde, FOR_INFERNO).stderr
    lines = (sonde.cwd / "result.csv").read_text().splitlines()
    assert lines[:2] == ["Function Stack,CPU Time:Self,Module", "Total,0.0,[Unknown]"]

    run(sonde, "-import result.csv -r again")
    original, again = sonde.result("out/r000hs"), sonde.result("again")
    assert again.summary()["cpu_time"] == original.summary()["cpu_time"] > 0
    assert again.stacks() == original.stacks()


def test_a_pasted_duration_profiles_the_whole_board(sonde, arm64_board):
    # Without the board's options, this line would watch the machine that runs the tests.
    line = "-collect lightweight-hotspots –duration 25 -target-duration-type=veryshort"
    with sonde.start(*shlex.split(line), *arm64_board.options()) as process:
        await_state(sonde, process, "running")
        arm64_board.shell("i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done")
        run(sonde, "-command stop")
        result = finished(sonde, process)
    assert result.path.name == "r000lh"
    assert "the whole system" in result.collected.stdout
    column = "Hardware Event Count:CPU_CLK_UNHALTED.THREAD"
    cycles = sum(int(row[column]) for row in records(sonde, "-report hw-events"))
    assert cycles == sum(row["events"]["cycles"] for row in result.rows("hw-events")) > 0


@pytest.mark.parametrize(
    "line, ordinary",
    [
        ("-h", "help"),
        ("-help", "help"),
        ("--help", "help"),
        ("--help report top-down", "help report top-down"),
        ("-help collect hotspot", "help collect hotspots"),
        ("-help collect-with runsa", "help collect events"),
        ("-collect hotspots -help", "help collect hotspots"),
        ("-version", "version"),
        ("--version", "version"),
    ],
)
def test_help_and_version_are_options_too(sonde, line, ordinary):
    assert run(sonde, line).stdout == run(sonde, ordinary).stdout


def test_help_mentions_the_spelling(sonde):
    assert "sonde -collect hotspots" in sonde.run("help").stdout


def test_dashes_equals_signs_order_and_shortened_words_change_nothing(sonde):
    import_stacks(sonde)
    expected = run(sonde, "-report hotspots -result-dir made -format csv -limit 2").stdout
    assert len(expected.splitlines()) == 3
    for line in [
        "--report=hotspots --result-dir=made --format=csv --limit=2",
        "-r made -limit 2 -format csv -R hotspots",
        "–report hotspots –result–dir made —format csv –limit=2",
        "-rep hotspot -res-d made -form csv -lim 2",
        "-R hotspots -r made/made.vtune -csv-delim tab -limit 2",
        "-R hotspots -user-data-dir . -r made -format csv -limit 2 -filter 'Function Stack'",
    ]:
        assert run(sonde, line).stdout == expected, line


def test_the_programs_words_are_its_own(sonde):
    outcome = run(sonde, "-c hotspot -no-summary -cpu-mask ALL echo –r -report x")
    assert outcome.stdout == "–r -report x\n"
    assert sonde.results() == ["r000hs"]


def test_runsa_collects_events_under_the_names_that_were_written(sonde):
    run(sonde, "-collect-with runsa -knob event-config=faults:sa=1,minor-faults:sa=1 -- true")
    assert sonde.results() == ["r000ev"]
    header = cells(sonde, "-R hw-events")[0]
    assert header[1:3] == ["Hardware Event Count:faults", "Hardware Event Count:minor-faults"]


def test_a_stack_size_of_0_is_no_limit(sonde, build):
    run(sonde, "-collect hotspots -knob stack-size=0", build("three_to_one.c"), "0.1")
    assert sonde.result("r000hs").whole_stack_share() > 80


def test_a_deferred_result_is_finalized_and_archived(sonde):
    run(sonde, "-collect hotspots -no-auto-finalize true")
    profile = sonde.cwd / "r000hs/profile.db"
    assert not profile.exists()
    assert run(sonde, "-archive -r r000hs").stdout == ""
    assert profile.exists()
    assert "Elapsed Time" in run(sonde, "-finalize").stdout
    run(sonde, "-archive -o packed")
    run(sonde, "-import packed -r unpacked")
    assert sonde.result("unpacked").summary()["analysis"] == "hotspots"


def test_settings_do_not_change_the_layout_that_a_script_parses(sonde):
    import_stacks(sonde)
    expected = cells(sonde, "-R hotspots")
    (sonde.cwd / "sonde.ini").write_text("[report]\ncsv-delimiter = colon\nlimit = 1\n")
    assert cells(sonde, "-R hotspots") == expected
    ordinary = run(sonde, "report hotspots --format csv").stdout
    assert len(ordinary.splitlines()) == 2 and ordinary.startswith("cpu_time:")


def test_json_is_the_same_in_both_spellings(sonde):
    import_stacks(sonde)
    printed = run(sonde, "-R hotspots -format json").stdout
    assert json.loads(printed) == sonde.result("made").json("hotspots")


@pytest.mark.parametrize(
    "line, words",
    [
        ("-collect gpu-hotspots true", ["gpu-hotspots", "only CPUs"]),
        ("-collect hotspots -mrte-mode managed true", ["-mrte-mode=managed"]),
        ("-collect hotspots -custom-coll x true", ["-custom-collector"]),
        ("-collect hotspots -discard-raw-data true", ["-discard-raw-data"]),
        ("-collect hotspots -knob enable-call-counts=true true", ["enable-call-counts"]),
        ("-collect hotspots -limit 3 true", ["-collect does not take -limit"]),
        ("-collect hotspots -res x true", ["ambiguous", "result-dir, resume-after"]),
        ("-collect hotspots -uplo true", ["no option -uplo"]),
        ("-collect-with other true", ["runsa"]),
        ("-collect hotspots -report summary", ["two actions"]),
        ("-r made", ["no action"]),
        ("-report", ["-report needs a value"]),
        ("-R timeline", ["timeline", "sonde gui"]),
        ("-R hotspots -group-by basic-block", ["basic-block", "address"]),
        ("-R hotspots -source-object module=a", ["function=NAME"]),
        ("-R hotspots -column Spin", ["'Spin'", "CPU Time, Module"]),
        ("-R hotspots -format json -cumulative-threshold-percent 50", ["JSON takes -limit"]),
        ("-R gprof-cc -column Name", ["fixed layout"]),
        ("report hotspots -report-out x", ["no option --report-out"]),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(sonde, line, words):
    if line.startswith("-R"):
        import_stacks(sonde)
    message = sonde.refuses(*shlex.split(line), status=2)
    assert [word for word in words if word not in message] == [], message
