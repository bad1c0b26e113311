"""Spelling options, naming results, help and version."""

import json
import re

import pytest


def test_version_is_printed(sonde):
    assert re.match(r"sonde \d+\.\d+\.\d+", sonde.run("version").stdout, re.IGNORECASE)


@pytest.mark.parametrize(
    "topic, expected",
    [
        ([], ["collect", "report", "finalize", "export"]),
        (["collect"], ["hotspots", "--target-system", "--upload", "--knob"]),
        (["report"], ["top-down", "--group-by", "--filter"]),
        (["collect", "hotspots"], ["sampling-interval"]),
    ],
)
def test_help_names_what_can_be_asked(sonde, topic, expected):
    printed = sonde.run("help", *topic).stdout
    assert [word for word in expected if word not in printed] == []


@pytest.mark.parametrize(
    "spelling", [["--format=json"], ["-format", "json"], ["-format=json"]], ids=" ".join
)
def test_an_option_takes_one_dash_or_two_and_a_space_or_equals(profile_of, spelling):
    result = profile_of("three_to_one.c")
    assert json.loads(result.report("hotspots", *spelling)) == result.json("hotspots")


def test_results_are_numbered_and_the_last_started_is_the_default(sonde):
    def default_status():
        return json.loads(sonde.run("report", "summary", "--format", "json").stdout)["exit_status"]

    sonde.collect("sh", "-c", "exit 3")
    sonde.collect("sh", "-c", "exit 4")
    assert sonde.results() == ["r000hs", "r001hs"]
    assert default_status() == 4
    sonde.collect("sh", "-c", "exit 5", options=["-r", "first-by-name"])
    assert default_status() == 5


def test_a_result_name_can_be_a_template(sonde):
    for _ in range(2):
        sonde.collect("true", options=["-r", "try@@-{at}"])
    assert sonde.results() == ["try00-hs", "try01-hs"]


def test_a_result_can_be_named_by_its_manifest(profile_of):
    result = profile_of("three_to_one.c")
    by_manifest = result.sonde.result(result.path / "result.sonde")
    assert by_manifest.rows("hotspots") == result.rows("hotspots")


def test_basic_hotspots_is_another_name_for_hotspots(sonde):
    sonde.run("collect", "basic-hotspots", "true")
    assert sonde.results() == ["r000hs"]
