"""Search directories, deferred finalization and finalizing again."""

import re
import shutil
import subprocess

import pytest
from pytest import approx

from tests.support.checks import check_three_to_one
from tests.support.programs import build_id, copy_into, strip_into


@pytest.fixture
def unstripped(build):
    return build("three_to_one.c")


@pytest.fixture
def stripped(unstripped, scratch):
    return strip_into(scratch / "stripped", unstripped)


def test_a_stripped_program_has_whole_stacks_and_unnamed_functions(sonde, stripped):
    result = sonde.collect(stripped)
    [(name, share)] = result.shares().most_common(1)
    assert re.fullmatch(r"func@0x[0-9a-f]+", name)
    assert share == approx(75, abs=7)
    assert result.whole_stack_share() >= 99
    assert result.module("three_to_one")["symbols"] == "none"
    printed = result.collected.stdout + result.collected.stderr
    assert "three_to_one" in printed and "--search-dir" in printed


def test_a_symbol_table_gives_names_without_lines(sonde, build):
    result = sonde.collect(build("three_to_one.c", "-g0"), "0.3")
    assert result.module("three_to_one")["symbols"] == "symbol-table"
    hottest = result.rows("hotspots", "--group-by", "function,source-line")[0]
    assert (hottest["function"], hottest["source_line"]) == ("heavy", None)


def test_search_directories_are_searched_in_depth_by_build_id(sonde, stripped, unstripped, scratch):
    deep = scratch / "symbols/a/b"
    deep.mkdir(parents=True)
    shutil.copy(unstripped, deep / "three_to_one.debug")
    result = sonde.collect(stripped, options=["--search-dir", scratch / "symbols"])
    check_three_to_one(result)
    module = result.module("three_to_one")
    assert (module["symbols"], module["build_id"]) == ("debug-info", build_id(unstripped))


def test_another_build_of_the_same_name_is_not_used(sonde, build, stripped):
    other = build("three_to_one.c", "-O1")
    result = sonde.collect(stripped, "0.3", options=["--search-dir", other.parent])
    assert "heavy" not in result.shares()
    module = result.module("three_to_one")
    assert module["symbols"] == "none"
    [attempt] = [attempt for attempt in module["tried"] if attempt["path"] == str(other)]
    assert attempt["verdict"]


def test_finalize_adds_names_from_a_new_search_directory(sonde, stripped, unstripped):
    result = sonde.collect(stripped)
    samples = result.summary()["samples"]
    sonde.run("finalize", "--search-dir", unstripped.parent)
    check_three_to_one(result)
    assert result.summary()["samples"] == samples


def test_a_deferred_result_is_finalized_later(sonde, unstripped, target):
    result = sonde.collect(unstripped, options=[*target, "--finalization-mode", "deferred"])
    assert not (result.path / "profile.db").exists()
    sonde.run("finalize", "-r", result.path)
    assert (result.path / "profile.db").exists()
    check_three_to_one(result)


def test_a_report_finalizes_a_deferred_result_with_its_search_directories(
    sonde, stripped, unstripped
):
    options = ["--finalization-mode", "deferred", "--search-dir", unstripped.parent]
    check_three_to_one(sonde.collect(stripped, options=options))


def test_finalizing_again_changes_nothing(sonde, build):
    result = sonde.collect(build("family.c"))
    before = result.rows("top-down")
    sonde.run("finalize", "-r", result.path)
    assert result.rows("top-down") == before


def test_a_moved_result_opens_without_its_binary_or_the_cache(sonde, unstripped, scratch):
    program = copy_into(scratch / "bin", unstripped)
    result = sonde.collect(program, "0.3")
    before = result.rows("hotspots", "--group-by", "function,source-line")
    program.unlink()
    shutil.rmtree(sonde.cache, ignore_errors=True)
    result.path.rename(sonde.cwd / "moved")
    assert sonde.result("moved").rows("hotspots", "--group-by", "function,source-line") == before
    assert before[0]["function"] == "heavy"


def test_finalizing_after_a_rebuild_keeps_the_old_names_and_lines(
    sonde, build, unstripped, scratch
):
    program = copy_into(scratch / "bin", unstripped)
    result = sonde.collect(program, "0.3")
    by_line = ("hotspots", "--group-by", "function,source-line")
    before, whole = result.rows(*by_line), result.summary()["complete_stacks"]
    shutil.copy(build("inlined.c"), program)
    shutil.rmtree(sonde.cache)
    sonde.run("finalize")
    assert result.rows(*by_line) == before
    assert before[0]["function"] == "heavy" and before[0]["source_line"]
    assert result.summary()["complete_stacks"] == whole


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_compressed_debug_information_reads_the_same_whatever_the_cache_holds(
    sonde, build, scratch, method
):
    program = copy_into(scratch / "bin", build("mangled.cpp"))
    result = sonde.collect(program)
    expected = result.rows("hotspots", "--group-by", "function,source-line")
    assert expected[0]["source_line"]
    if subprocess.run(["objcopy", f"--compress-debug-sections={method}", program]).returncode:
        pytest.skip(f"this objcopy has no {method}")

    def check_fresh_profile():
        (result.path / "profile.db").unlink()
        assert result.rows("hotspots", "--group-by", "function,source-line") == expected

    copies_of_others = set(sonde.cache.glob("sections/*"))
    check_fresh_profile()
    copies = set(sonde.cache.glob("sections/*")) - copies_of_others
    assert copies
    # Only a build that is profiled again is worth the room.
    assert all(copy.stat().st_size < 100 for copy in copies)
    check_fresh_profile()
    assert all(copy.stat().st_size > 64_000 for copy in copies)
    check_fresh_profile()
    for copy in copies:
        copy.write_bytes(bytes(copy.stat().st_size))
    check_fresh_profile()


def test_a_profile_is_the_same_for_any_number_of_threads(sonde, profile_of):
    profiles = []
    for width in "1", "5":
        copy = shutil.copytree(profile_of("mangled.cpp").path, sonde.cwd / "copy")
        (copy / "profile.db").unlink()
        shutil.rmtree(copy / "modules")
        shutil.rmtree(sonde.cache, ignore_errors=True)
        sonde.environment["SONDE_THREADS"] = width
        sonde.run("finalize", "-r", copy)
        profiles.append((copy / "profile.db").read_bytes())
        shutil.rmtree(copy)
    assert profiles[0] == profiles[1]


@pytest.mark.parametrize("width", ["1", "5"])
def test_no_profile_is_stored_without_its_tables(sonde, profile_of, width):
    copy = shutil.copytree(profile_of("mangled.cpp").path, sonde.cwd / "copy")
    sonde.environment["SONDE_THREADS"] = width
    (copy / "profile.db").unlink()
    shutil.rmtree(copy / "modules")
    (copy / "modules").write_text("in the way")
    assert "cannot make the directory" in sonde.run("finalize", "-r", copy, status=1).stderr
    unsaved = sonde.run("report", "assembly", "-r", copy)
    assert "this profile was not saved: cannot make the directory" in unsaved.stderr
    assert not (copy / "profile.db").exists()

    (copy / "modules").unlink()
    saved = sonde.run("report", "assembly", "-r", copy)
    # Only modules/ names the targets of calls that no stack reached.
    assert re.sub(r" <.*>| ", "", saved.stdout) == re.sub(r" <.*>| ", "", unsaved.stdout)
    assert (copy / "profile.db").exists() and any((copy / "modules").iterdir())
