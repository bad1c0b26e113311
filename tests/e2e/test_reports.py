"""Each kind of report and each format, read from one stored result, where figures are exact."""

import csv
import io
import re
from itertools import takewhile

import pytest
from pytest import approx

from tests.support.checks import from_main

TABLES = ["hotspots", "top-down", "callstacks", "gprof-cc", "modules"]


@pytest.fixture
def result(profile_of):
    return profile_of("three_to_one.c")


def paths(rows):
    """Pairs each row of a flattened tree with the functions from its root down to it."""
    path = ()
    for row in rows:
        assert row["depth"] <= len(path)
        path = (*path[:row["depth"]], row["function"])
        yield path, row


def test_hotspots_are_sorted_and_add_up_to_the_summary(result):
    rows, summary = result.rows("hotspots"), result.summary()
    samples = [row["samples"] for row in rows]
    assert samples == sorted(samples, reverse=True)
    assert sum(samples) == summary["samples"]
    assert sum(row["cpu_time"] for row in rows) == approx(summary["cpu_time"], abs=1e-3)
    hottest = rows[0]
    assert (hottest["function"], hottest["module"]) == ("heavy", "three_to_one")
    assert hottest["percent"] == approx(100 * samples[0] / sum(samples), abs=0.1)
    assert list(hottest["events"]) == [summary["events"][0]["name"]]


def test_top_down_totals_are_self_plus_callees(result):
    tree = list(paths(result.rows("top-down")))
    assert sum(row["samples"] for _, row in tree if row["depth"] == 0) == (
        result.summary()["samples"]
    )
    # By place, not by name: the loader and the program each have a _start.
    for at, (_, row) in enumerate(tree):
        below = takewhile(lambda other: other["depth"] > row["depth"],
                          (other for _, other in tree[at + 1:]))
        callees = sum(other["samples"] for other in below if other["depth"] == row["depth"] + 1)
        assert row["samples"] == row["self_samples"] + callees
    [heavy] = [row for path, row in tree if from_main(path) == ("main", "run_rounds", "heavy")]
    assert heavy["self_samples"] == result.samples_by("function")["heavy"]
    assert heavy["module"] == "three_to_one"
    assert heavy["cpu_time"] == approx(heavy["samples"] / 1000, rel=0.02)


def test_callstacks_lead_from_each_hotspot_to_its_callers(result):
    tree = {path: row["samples"] for path, row in paths(result.rows("callstacks"))}
    self_samples = result.samples_by("function")
    assert next(iter(tree)) == ("heavy",)
    for name in "heavy", "light":
        assert tree[name, ] == tree[name, "run_rounds", "main"] == self_samples[name]


def test_gprof_cc_gives_callers_and_callees(result):
    rows = {row["function"]: row for row in result.rows("gprof-cc")}
    rounds, heavy = rows["run_rounds"], rows["heavy"]
    callers = {caller["function"]: caller["samples"] for caller in rounds["callers"]}
    callees = {callee["function"]: callee["samples"] for callee in rounds["callees"]}
    assert callers == {"main": rounds["samples"]}
    assert (callees["heavy"], callees["light"]) == (heavy["samples"], rows["light"]["samples"])
    assert rounds["samples"] == rounds["self_samples"] + sum(callees.values())
    assert heavy["self_samples"] == result.samples_by("function")["heavy"]


def test_gprof_cc_counts_a_recursive_function_once_a_sample(profile_of):
    recursive = profile_of("recursive.c")
    [row] = [row for row in recursive.rows("gprof-cc") if row["function"] == "descend"]
    within = sum(weight for stack, weight in recursive.stacks().items() if "descend" in stack)
    assert row["samples"] == within / 1000 > 100


def test_modules_have_their_identity_and_symbols(result):
    assert result.module("three_to_one")["symbols"] == "debug-info"
    assert re.fullmatch(r"[0-9a-f]{40}", result.module("libc.so.6")["build_id"])


@pytest.mark.parametrize("kind", ["summary", *TABLES])
def test_text_names_the_program_without_terminal_codes(result, kind):
    text = result.report(kind)
    assert ("three_to_one" if kind == "modules" else "heavy") in text
    assert "\x1b" not in text and "\r" not in text
    assert text == result.report(kind, "--format", "text")


@pytest.mark.parametrize("kind", ["summary", *TABLES])
def test_csv_is_a_rectangle_with_a_header(result, kind):
    header, *rows = csv.reader(io.StringIO(result.report(kind, "--format", "csv")))
    assert len(header) > 1 and rows
    assert {len(row) for row in rows} == {len(header)}


def test_csv_has_the_same_rows_as_json_and_quotes_commas(profile_of):
    result = profile_of("mangled.cpp")
    _, *rows = csv.reader(io.StringIO(result.report("hotspots", "--format", "csv")))
    expected = result.rows("hotspots")
    assert len(rows) == len(expected)
    assert all(json_row["function"] in row for row, json_row in zip(rows, expected))


def test_the_csv_delimiter_can_be_chosen(result):
    def table(delimiter, *options):
        text = result.report("hotspots", "--format", "csv", *options)
        return list(csv.reader(io.StringIO(text), delimiter=delimiter))

    assert table(";", "--csv-delimiter", ";") == table(",")


def test_limit_keeps_the_hottest_rows(result):
    assert result.rows("hotspots", "--limit", "1") == result.rows("hotspots")[:1]


def test_rows_can_be_sorted_by_another_column(result):
    two = ("--filter", "function=heavy", "--filter", "function=light")
    for options in ("--sort-asc", "samples"), ("--sort-desc", "function"):
        rows = result.rows("hotspots", *two, *options)
        assert [row["function"] for row in rows] == ["light", "heavy"]


def test_columns_can_be_chosen(result):
    assert "three_to_one" in result.report("hotspots", "--format", "csv")
    chosen = result.report("hotspots", "--format", "csv", "--column", "function,samples")
    assert "heavy" in chosen and "three_to_one" not in chosen


def test_costs_can_be_shown_as_samples_or_percent(result):
    hottest = result.rows("hotspots")[0]
    assert str(hottest["samples"]) in result.report("hotspots", "--show-as", "samples").split()
    assert "%" in result.report("hotspots", "--show-as", "percent")


def test_a_report_can_go_to_a_file(result, scratch):
    assert result.report("hotspots", "-o", scratch / "report") == ""
    assert (scratch / "report").read_text() == result.report("hotspots")


def test_folded_weights_are_microseconds(result):
    assert result.stacks().total() == approx(result.summary()["cpu_time"] * 1e6, rel=0.001)


def test_folded_stacks_take_filters_and_go_to_a_file(result, scratch):
    output = scratch / "folded"
    options = ["--format", "folded", "--filter", "function=light", "-o", output]
    assert result.sonde.run("export", "-r", result.path, *options).stdout == ""
    assert re.fullmatch(r"_start;\S+;main;run_rounds;light \d+\n", output.read_text())
