"""What a release stored opens, whole, in every later one.

Never make the files of tests/fixtures again. The JSON beside them is what their release printed; a
later one may add keys.

version-1-analyses has what the format gained without a new number. Its program uses no C library,
so the only code and source inside are ours. The counters of `exploration` are simulated.
"""

import json
import shutil

import pytest

from tests.support.machine import PROJECT

STORED = PROJECT / "tests/fixtures/version-1"
EXPECTED = json.loads((STORED / "expected.json").read_text())
ANALYSES = PROJECT / "tests/fixtures/version-1-analyses"


def only_known_keys(found, expected):
    if isinstance(expected, dict):
        return {key: only_known_keys(found[key], value) for key, value in expected.items()}
    if isinstance(expected, list) and len(found) == len(expected):
        return list(map(only_known_keys, found, expected))
    return found


def check_reports(result, reports):
    for command, expected in reports.items():
        assert only_known_keys(result.json(*command.split()), expected) == expected


def test_a_result_opens_and_can_be_finalized_again(sonde):
    result = sonde.result(shutil.copytree(STORED / "result", sonde.cwd / "old"))
    check_reports(result, EXPECTED["result"])
    sonde.run("finalize")
    check_reports(result, EXPECTED["result"])


@pytest.mark.parametrize("name, run", [("archive", "result"), ("standalone", "standalone")])
def test_a_file_imports(sonde, name, run):
    sonde.run("import", STORED / name)
    check_reports(sonde.result("r000hs"), EXPECTED[run])


def test_a_project_runs(sonde):
    shutil.copy(STORED / "sonde.ini", sonde.cwd)
    sonde.run("project", "approve")
    assert sonde.run("collect", "--no-summary").stdout == "<a ; b><two\nlines>"


@pytest.mark.parametrize(
    "name", ["threading", "events", "exploration", "jitdump", "perf-map", "folded", "pprof"])
def test_each_kind_of_result_opens_and_loses_nothing_later(sonde, name):
    reports = json.loads((ANALYSES / f"{name}.json").read_text())
    result = sonde.result(shutil.copytree(ANALYSES / name, sonde.cwd / "old"))
    check_reports(result, reports)
    stored = (ANALYSES / name / "profile.db").read_bytes()
    assert (result.path / "profile.db").read_bytes() == stored, "it was made again, not read"
    sonde.run("finalize")
    check_reports(result, reports)
    sonde.run("archive", "-o", "packed")
    sonde.run("import", "packed", "-r", "unpacked")
    check_reports(sonde.result("unpacked"), reports)
