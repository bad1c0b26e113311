"""What a release stored opens, whole, in every later one.

Never make tests/fixtures/version-1 again. expected.json is what that release printed for its files;
a later one may add keys.
"""

import json
import shutil

import pytest

from tests.support.machine import PROJECT

STORED = PROJECT / "tests/fixtures/version-1"
EXPECTED = json.loads((STORED / "expected.json").read_text())


def only_known_keys(found, expected):
    if isinstance(expected, dict):
        return {key: only_known_keys(found[key], value) for key, value in expected.items()}
    if isinstance(expected, list) and len(found) == len(expected):
        return list(map(only_known_keys, found, expected))
    return found


def check_reports(result, run):
    for command, expected in EXPECTED[run].items():
        assert only_known_keys(result.json(*command.split()), expected) == expected


def test_a_result_opens_and_can_be_finalized_again(sonde):
    result = sonde.result(shutil.copytree(STORED / "result", sonde.cwd / "old"))
    check_reports(result, "result")
    sonde.run("finalize")
    check_reports(result, "result")


@pytest.mark.parametrize("name, run", [("archive", "result"), ("standalone", "standalone")])
def test_a_file_imports(sonde, name, run):
    sonde.run("import", STORED / name)
    check_reports(sonde.result("r000hs"), run)


def test_a_project_runs(sonde):
    shutil.copy(STORED / "sonde.ini", sonde.cwd)
    sonde.run("project", "approve")
    assert sonde.run("collect", "--no-summary").stdout == "<a ; b><two\nlines>"
