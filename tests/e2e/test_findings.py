"""The first finding names a program's bottleneck, and its command shows the evidence."""

import shlex

import pytest

from tests.support.programs import line_of


def at(marker):
    return f"(bottlenecks.c:{line_of('bottlenecks.c', f'/* {marker} */')})."


def collect(sonde, build, analysis, bottleneck):
    printed = sonde.run("collect", analysis, "-r", "r", "--", build("bottlenecks.c"), bottleneck)
    return sonde.result("r").summary()["findings"], printed.stdout


@pytest.mark.parametrize(
    "bottleneck, kind, words, function",
    [
        ("compute", "hot-function", f"CPU time is spent in `crunch` {at('crunching')}", "crunch"),
        (
            "lock",
            "contention",
            f"thread time is spent waiting for `table_lock` in `update_table` {at('locking')}",
            "update_table",
        ),
        ("allocation", "allocation", "freeing memory for `build_nodes` (", "build_nodes"),
        ("sleep", "waiting", f"sleeping in `retry_later` {at('sleeping')}", "retry_later"),
    ],
    ids=["compute", "lock", "allocation", "sleep"],
)
def test_the_first_finding_is_the_bottleneck(sonde, build, bottleneck, kind, words, function):
    findings, printed = collect(sonde, build, "threading", bottleneck)
    first = findings[0]
    assert (first["kind"], first["evidence"]["function"]) == (kind, function), findings
    assert words in first["text"]
    assert abs(int(first["text"].partition("%")[0]) - first["percent"]) < 1
    assert f"1. {first['text']}\n   sonde report {first['evidence']['report']} -r r " in printed
    assert len(findings) <= 5
    for finding in findings:
        evidence = sonde.run(*shlex.split(finding["command"])[1:]).stdout
        assert finding["evidence"].get("function", "") in evidence


def test_hotspots_of_a_program_that_mostly_waits_point_to_threading(sonde, build):
    findings, _ = collect(sonde, build, "hotspots", "sleep")
    assert findings[0]["kind"] == "off-cpu"
    assert findings[0]["percent"] > 75
    assert "threading" in findings[0]["text"]


def test_a_filtered_summary_has_findings_and_commands_of_its_own(profile_of):
    result = profile_of("three_to_one.c")
    narrowing = ["--filter", "function!=heavy", "--time-filter", "0.001:900.5"]
    [first, *_] = result.json("summary", *narrowing)["findings"]
    assert first["evidence"]["function"] == "light"
    assert first["percent"] > 90
    assert shlex.split(first["command"])[-4:] == narrowing
