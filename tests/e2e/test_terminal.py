"""What appears only on a terminal: the progress line and names that fit."""

import re

import pytest

ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def redrawn_lines(written):
    """The texts that a carriage return, not a new line, came after."""
    text = ESCAPE_SEQUENCE.sub("", written).replace("\r\n", "\n")
    return [line for line in re.findall(r"([^\r\n]*)\r", text) if line.strip()]


def test_a_progress_line_counts_up_during_the_run(sonde, build, target):
    program = build("three_to_one.c")
    written = sonde.run_on_terminal("collect", "hotspots", *target, "--", program, "1.5")
    assert len({line for line in redrawn_lines(written) if "samples" in line}) >= 2
    assert "heavy" in written


def test_quiet_silences_the_progress_line(sonde, build):
    written = sonde.run_on_terminal("collect", "hotspots", "-q", "--", build("three_to_one.c"))
    assert redrawn_lines(written) == []


def test_there_is_no_progress_line_or_colour_without_a_terminal(profile_of):
    outcome = profile_of("three_to_one.c").collected
    assert not {"\r", "\x1b"} & set(outcome.stdout + outcome.stderr)


def test_a_local_program_keeps_the_terminal(sonde):
    script = "test -t 0 && test -t 1 && test -t 2 && echo all-three-$?"
    assert "all-three-0" in sonde.run_on_terminal("collect", "hotspots", "--", "sh", "-c", script)


@pytest.mark.parametrize("columns", [80, 120])
@pytest.mark.parametrize("kind", ["summary", "hotspots", "top-down", "callstacks", "gprof-cc"])
def test_long_names_are_shortened_to_fit(profile_of, kind, columns):
    result = profile_of("mangled.cpp")
    written = result.sonde.run_on_terminal("report", kind, "-r", result.path.name, columns=columns)
    lines = [line for line in ESCAPE_SEQUENCE.sub("", written).splitlines() if "traverse" in line]
    assert lines
    assert max(map(len, lines)) <= columns


def test_long_names_stay_whole_in_a_pipe(profile_of):
    result = profile_of("mangled.cpp")
    [name] = [name for name in result.shares() if "geometry::traverse" in name]
    assert name in result.report("hotspots")
