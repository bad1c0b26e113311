"""Which file's text a source report shows, and what it says when it cannot be sure."""

import json
import shutil

import pytest

from tests.support.programs import C_FLAGS, SOURCES, line_of
from tests.support.recordings import DEFERRED, place, run

ORIGINAL = (SOURCES / "inlined.c").read_bytes()
EDITED = ORIGINAL.replace(b"inner's hot line", b"another version")


def source_report(result, *options, function="inner"):
    """The hottest row, and the warnings."""
    outcome = result.sonde.run(
        "report", "source", "-r", result.path, "--format=json", "--function", function, *options
    )
    rows = json.loads(outcome.stdout)["rows"]
    return max(rows, key=lambda row: row["samples"]), outcome.stderr


def check_original(result, *options):
    row, printed = source_report(result, *options)
    assert "inner's hot line" in row["text"]
    assert "inlined.c" not in printed


@pytest.fixture
def result(sonde, recording):
    return recording.finalize(sonde, "--search-dir", recording.debug.parent)


def test_the_longest_suffix_wins_and_identical_copies_are_no_tie(result, scratch):
    for name in "inlined.c", "src/inlined.c", "lib/src/inlined.c":
        place(scratch / "sources" / name, EDITED)
    for name in "one/app/src/inlined.c", "two/app/src/inlined.c":
        place(scratch / "sources" / name, ORIGINAL)
    check_original(result, "--source-search-dir", scratch / "sources")


def test_a_real_tie_is_reported_and_a_map_settles_it(result, recording, scratch):
    wrong = place(scratch / "sources/one/app/src/inlined.c", EDITED)
    right = place(scratch / "sources/two/app/src/inlined.c", ORIGINAL)
    row, printed = source_report(result, "--source-search-dir", scratch / "sources")
    assert not row["text"]
    assert str(wrong) in printed and str(right) in printed and "--source-map" in printed
    check_original(result, "--source-map", f"{recording.built_in}={scratch}/sources/two")


def test_a_better_fit_in_any_directory_beats_a_mere_namesake(sonde, recording, scratch):
    place(scratch / "unrelated/inlined.c", EDITED)
    options = ["--search-dir", recording.tree, "--source-search-dir", scratch / "unrelated"]
    check_original(recording.finalize(sonde, *options))


def test_the_checksum_decides_where_there_is_one(sonde, recording_of, scratch):
    recording = recording_of("clang", "-gdwarf-5")
    result = recording.finalize(sonde, "--search-dir", recording.debug.parent)
    edited = place(scratch / "sources/project/app/src/inlined.c", EDITED)
    row, printed = source_report(result, "--source-search-dir", scratch / "sources")
    assert "another version" in row["text"]
    assert f"{edited} was edited after the build" in printed
    place(scratch / "sources/inlined.c", ORIGINAL)
    check_original(result, "--source-search-dir", scratch / "sources")


def test_found_text_is_kept_when_the_file_changes_or_goes(result, scratch):
    source = place(scratch / "sources/inlined.c", ORIGINAL)
    check_original(result, "--source-search-dir", source.parent)
    source.write_bytes(EDITED)
    check_original(result, "--source-search-dir", source.parent)
    source.unlink()
    check_original(result, "--source-search-dir", source.parent)


def test_a_loop_inlined_from_a_header_costs_there_and_an_edit_is_noticed(sonde, scratch):
    names = "calls_header.c", "hot_header.h", "spin.h"
    source, header, _ = (place(scratch / "src" / name, SOURCES / name) for name in names)
    run("gcc", *C_FLAGS, source, "-o", scratch / "program")
    result = sonde.collect(scratch / "program", options=DEFERRED)
    shutil.copytree(result.path, sonde.cwd / "later")
    row, printed = source_report(result, function="caller")
    assert row["source_file"] == header.name and "the header's hot line" in row["text"]
    assert row["source_line"] == line_of(header.name, "the header's hot line")
    assert "edited" not in printed

    header.write_text("/* a new first line */\n" + header.read_text())
    _, printed = source_report(sonde.result("later"), function="caller")
    assert f"{header} was edited after the build, so its lines may be off" in printed


def test_a_pulled_binary_cannot_choose_which_files_are_read(sonde, build, scratch):
    program = place(scratch / "bin/program", build("replaces_itself.c"))
    result = sonde.collect(program, place(scratch / "bin/successor", b"gone"))
    row, printed = source_report(result, function="after_the_change")
    assert not row["text"] and "read only from a directory that you name" in printed
    row, _ = source_report(result, "--source-search-dir", SOURCES, function="after_the_change")
    assert "SPIN_SECONDS" in row["text"]
