"""The source report."""

import pytest
from pytest import approx

from tests.support.programs import SOURCES, line_of


@pytest.fixture
def result(profile_of):
    return profile_of("from_header.c")


def listing(result, *options):
    rows = result.rows("source", "--call-stack-mode", "user-only", *options)
    return {(row["source_file"], row["source_line"]): row for row in rows}


def place(source, marker):
    return source, line_of(source, marker)


def test_a_function_is_listed_whole_with_its_own_text(result):
    lines = listing(result, "--function", "render")
    own = [line for file, line in lines if file == "from_header.c"]
    first, last = (line_of("from_header.c", text) for text in ("void render", "render ends"))
    assert own == list(range(first, last + 1))
    assert next(iter(lines)) == ("from_header.c", first)
    for (file, line), row in lines.items():
        assert row["text"] == (SOURCES / file).read_text().splitlines()[line - 1]


def test_inlined_code_has_its_cost_under_its_own_file(result):
    lines = listing(result, "--function", "render")
    in_header = lines[place("mixer.h", "mix's hot line")]
    assert in_header["percent"] == approx(50, abs=8)
    assert lines[place("from_header.c", "render's hot line")]["percent"] == approx(17, abs=6)
    call = lines[place("from_header.c", "calls mix")]
    assert (call["samples"], call["total_samples"]) == (0, in_header["samples"])


def test_lines_add_up_to_the_function_and_calls_carry_their_callees(result):
    lines = listing(result, "--function", "render")
    options = ("--inline-mode", "off", "--call-stack-mode", "user-only")
    functions = result.samples_by("function", *options)
    assert sum(row["samples"] for row in lines.values()) == functions["render"]
    assert lines[place("from_header.c", "calls shade")]["total_samples"] == functions["shade"]


def test_without_inlines_the_call_site_carries_the_cost(result):
    lines = listing(result, "--function", "render", "--inline-mode", "off")
    assert {file for file, _ in lines} == {"from_header.c"}
    assert lines[place("from_header.c", "calls mix")]["percent"] == approx(50, abs=8)


def test_the_hottest_function_is_the_default_even_if_inlined(result):
    assert listing(result) == listing(result, "--function", "mix")
    assert {file for file, _ in listing(result)} == {"mixer.h"}


def test_a_recursive_call_counts_once_a_sample(profile_of):
    result = profile_of("recursive.c")
    lines = result.rows("source", "--function", "descend")
    [descend] = [row for row in result.rows("gprof-cc") if row["function"] == "descend"]
    assert max(row["total_samples"] for row in lines) == approx(descend["samples"], abs=2)


@pytest.mark.parametrize("name", ["refine", "Mesh::refine", "geometry::Mesh::refine", "traverse"])
def test_a_cpp_function_can_be_named_briefly(profile_of, name):
    rows = profile_of("mangled.cpp").rows("source", "--function", name)
    assert name.rpartition(":")[2] in rows[0]["text"]


def test_a_misspelt_function_gets_the_nearest(result):
    message = result.sonde.refuses("report", "source", "-r", result.path, "--function", "rendre")
    assert "did you mean render" in message


def test_the_summarys_next_command_shows_the_hot_line(result):
    command = result.collected.stdout.splitlines()[-1].split()
    assert command[:2] == ["Next:", "sonde"]
    assert "mix's hot line" in result.sonde.run(*command[2:]).stdout


def test_a_function_without_lines_says_what_would_give_them(sonde, build):
    sonde.collect(build("three_to_one.c", "-g0"), "0.1")
    message = sonde.refuses("report", "source", "--function", "heavy")
    assert "no source lines" in message and "--search-dir" in message


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_other_line_endings_and_control_characters_keep_lines_in_place(sonde, build, ending):
    text = (SOURCES / "three_to_one.c").read_text().replace("heavy's hot", "\x1b[2J\there")
    source = sonde.cwd / "endings.c"
    source.write_bytes(("\ufeff" + text.replace("\n", ending)).encode())
    result = sonde.collect(build(source, f"-I{SOURCES}"), "0.1")
    hottest = max(result.rows("source", "--function", "heavy"), key=lambda row: row["samples"])
    assert hottest["text"].endswith("/* \x1b[2J\there line */")
    printed = result.report("source", "--function", "heavy")
    assert "\x1b" not in printed and "\\x1b[2J" in printed
