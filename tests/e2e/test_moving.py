"""Results that open anywhere: copied, read-only, archived and imported."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import machine, runner
from tests.support.programs import C_FLAGS, SOURCES, line_of, strip_into

HOT_LINE = line_of("three_to_one.c", "heavy's hot line")
REPORTS = [
    ("hotspots", "--group-by", "function,source-line,thread"),
    ("top-down",),
    ("gprof-cc",),
    ("source", "--function", "heavy"),
    ("assembly", "--function", "run_rounds", "--interleave"),
]
TOTALS = ["state", "analysis", "target", "exit_status", "elapsed_time", "cpu_time", "samples",
          "unsampled_cpu_time", "thread_count", "complete_stacks", "received_bytes", "events"]


def reports_of(result):
    return [result.rows(*report) for report in REPORTS]


def totals_of(result):
    summary = result.summary()
    return {key: summary[key] for key in TOTALS}


@dataclass
class Recordings:
    """What is left of a server and a build machine that are both gone."""
    stripped: Path
    full: Path
    archive: Path
    bin: Path
    src: Path
    reports: list
    totals: dict


@pytest.fixture(scope="module")
def recordings(binary, session_scratch):
    root = session_scratch / "moving"
    tree, kept = root / "build-machine", root / "kept"
    (tree / "src").mkdir(parents=True)
    (tree / "bin").mkdir()
    for name in "three_to_one.c", "spin.h":
        shutil.copy(SOURCES / name, tree / "src")
    subprocess.run(["gcc", *C_FLAGS, "src/three_to_one.c", "-o", "bin/app"], cwd=tree, check=True)
    server = runner.Sonde(binary, root / "server")
    stripped = server.collect(strip_into(server.home / "bin", tree / "bin/app"), "0.3")
    full = server.collect(tree / "bin/app", "0.3")
    kept.mkdir()
    server.run("archive", "-r", full.path, "-o", kept / "archive")
    reports, totals = reports_of(full), totals_of(full)
    for path in stripped.path, full.path, tree / "bin", tree / "src":
        path.rename(kept / path.name)
    shutil.rmtree(root / "server")
    return Recordings(kept / stripped.path.name, kept / full.path.name, kept / "archive",
                      kept / "bin", kept / "src", reports, totals)


def copy_to(sonde, path):
    shutil.copytree(path, sonde.cwd / "copy")
    return sonde.result("copy")


def hot_text(result, *options):
    rows = result.rows("source", "--function", "heavy", *options)
    hottest = max(rows, key=lambda row: row["samples"])
    assert (hottest["source_file"], hottest["source_line"]) == ("three_to_one.c", HOT_LINE)
    return hottest["text"]


def test_a_stripped_servers_result_shows_source_in_one_command(sonde, recordings):
    copy_to(sonde, recordings.stripped)
    shutil.copytree(recordings.bin, sonde.cwd / "bin")
    shutil.copytree(recordings.src, sonde.cwd / "src")
    command = "report source --function heavy --search-dir bin --source-search-dir src"
    outcome = sonde.run(*command.split())
    assert "heavy's hot line" in outcome.stdout
    assert outcome.stderr == ""
    shutil.rmtree(sonde.cwd / "bin")
    shutil.rmtree(sonde.cwd / "src")
    assert "heavy's hot line" in hot_text(sonde.result("copy"))


def test_without_the_binaries_the_missing_option_is_named(sonde, recordings):
    copy_to(sonde, recordings.stripped)
    options = ["--function", "heavy", "--source-search-dir", recordings.src]
    message = sonde.run("report", "source", *options, status=1).stderr
    assert "app has no symbols" in message and " --search-dir" in message


def test_without_the_sources_the_missing_option_is_named(sonde, recordings):
    result = copy_to(sonde, recordings.stripped)
    outcome = sonde.run("report", "source", "--function", "heavy", "--search-dir", recordings.bin)
    assert "three_to_one.c" in outcome.stderr and "--source-search-dir" in outcome.stderr
    assert hot_text(result) is None
    assert "heavy's hot line" in hot_text(result, "--source-search-dir", recordings.src)


def test_a_source_map_finds_the_moved_tree(sonde, recordings):
    result = copy_to(sonde, recordings.full)
    old = Path(result.rows("source")[0]["source_path"]).parent
    result = sonde.result(shutil.copytree(recordings.stripped, sonde.cwd / "stripped"))
    options = ["--search-dir", recordings.bin, "--source-map", f"{old}={recordings.src}"]
    assert "heavy's hot line" in hot_text(result, *options)


@pytest.mark.parametrize("option", ["--search-dir", "--source-search-dir"])
@pytest.mark.parametrize("action", ["report summary", "finalize", "collect hotspots true"])
def test_a_search_directory_that_does_not_exist_is_named(sonde, recordings, action, option):
    copy_to(sonde, recordings.full)
    name, *rest = action.split()
    assert f"{option} nowhere" in sonde.refuses(name, option, "nowhere", *rest)


def test_a_copy_gives_the_same_reports_with_nothing_else_present(sonde, recordings):
    result = copy_to(sonde, recordings.full)
    assert reports_of(result) == recordings.reports
    sonde.run("finalize")
    assert reports_of(result) == recordings.reports


def test_source_text_can_be_kept_out(sonde, recordings):
    result = copy_to(sonde, recordings.full)
    sonde.run("finalize", "--no-embed-source")
    assert hot_text(result) is None
    assert "heavy's hot line" in hot_text(result, "--source-search-dir", recordings.src)
    sonde.run("archive", "-o", "archive")
    sonde.run("import", "archive", "-r", "imported")
    assert hot_text(sonde.result("imported")) is None


def test_a_read_only_result_opens_and_takes_search_directories(unprivileged_sonde, recordings):
    result = copy_to(unprivileged_sonde, recordings.stripped)
    paths = [result.path, *result.path.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    before = {path: path.stat().st_mtime_ns for path in paths}
    options = ["--search-dir", recordings.bin, "--source-search-dir", recordings.src]
    try:
        assert result.summary()["state"] == "complete"
        assert "heavy's hot line" in hot_text(result, *options)
        assert "read-only" in unprivileged_sonde.refuses("finalize", *options)
        assert {path: path.stat().st_mtime_ns for path in paths} == before
    finally:
        for path in paths:
            path.chmod(0o755)


@pytest.mark.parametrize("what", ["archive", "directory", "manifest"])
def test_an_import_gives_the_same_reports_and_totals(sonde, recordings, what):
    sources = {"archive": recordings.archive, "directory": recordings.full,
               "manifest": recordings.full / "result.sonde"}
    assert "heavy" in sonde.run("import", sources[what]).stdout
    assert sonde.results() == ["r000hs"]
    assert reports_of(sonde.result("r000hs")) == recordings.reports
    assert totals_of(sonde.result("r000hs")) == recordings.totals


def test_a_bare_capture_finds_its_names_in_search_directories(sonde, recordings):
    options = ["--search-dir", recordings.bin, "--source-search-dir", recordings.src]
    sonde.run("import", recordings.full / "capture.sondecap", *options)
    result = sonde.result("r000hs")
    assert "heavy's hot line" in hot_text(result)
    # The vDSO is known only to the cache of the machine that recorded it.
    assert totals_of(result) | {"complete_stacks": 0} == recordings.totals | {"complete_stacks": 0}
    assert result.whole_stack_share() > 95


def test_a_bare_capture_finds_its_names_in_the_binaries_of_an_archive(sonde, recordings):
    sonde.run("import", recordings.archive, "-r", "first")
    shutil.rmtree(sonde.cwd / "first")
    sonde.run("import", recordings.full / "capture.sondecap")
    assert hot_text(sonde.result("r000hs")) is None
    assert totals_of(sonde.result("r000hs")) == recordings.totals


def test_an_imported_results_search_directories_are_inactive(sonde, recordings, scratch):
    result = copy_to(sonde, recordings.stripped)
    (scratch / "later").mkdir()
    sonde.run("finalize", "--search-dir", scratch / "later")
    shutil.copy(recordings.bin / "app", scratch / "later")
    sonde.run("import", result.path, "-r", "imported")
    for name in "imported", "copy":
        sonde.run("finalize", "-r", name)
    assert "heavy" in result.shares()
    assert json.loads((sonde.cwd / "imported/result.sonde").read_text())["search"] == {
        "binary_directories": [], "source_directories": [], "source_maps": [], "known_files": []
    }


@pytest.mark.parametrize("path", ["my run", "~/my run/result.sonde", "{home}/archive"])
def test_an_import_over_ssh_takes_one_login(sonde, sshd, recordings, path):
    shutil.copytree(recordings.full, sshd.home / "my run")
    shutil.copy(recordings.archive, sshd.home)
    machine.give_to_unprivileged(sshd.home)
    sonde.run("import", f"{sshd.target}:{sshd.port}:{path.format(home=sshd.home)}")
    assert reports_of(sonde.result("r000hs")) == recordings.reports
    assert totals_of(sonde.result("r000hs")) == recordings.totals
    assert sshd.login_count() == 1


def test_a_remote_path_that_is_absent_or_unreadable_is_named(sonde, sshd):
    assert "no absent on" in sonde.refuses("import", f"{sshd.target}:absent")
    (sshd.home / "locked").touch(mode=0)
    assert "cannot read locked" in sonde.refuses("import", f"{sshd.target}:locked")
    assert "PATH" in sonde.refuses("import", sshd.target, status=2)


@pytest.mark.parametrize(
    "spoil, words",
    [
        (lambda data: data[:len(data) // 2], "cut off"),
        (lambda data: data[:-1], "cut off"),
        (lambda data: data[:999] + bytes([data[999] ^ 4]) + data[1000:], "damaged"),
        (lambda data: b"", "empty"),
        (lambda data: b"some notes\n", "no known format"),
    ],
    ids=["half", "last-byte", "flipped-bit", "empty", "text"],
)
def test_a_spoilt_archive_is_refused_and_leaves_no_result(sonde, recordings, spoil, words):
    (sonde.cwd / "file").write_bytes(spoil(recordings.archive.read_bytes()))
    assert words in sonde.refuses("import", "file")
    assert list((sonde.cache / "imports").iterdir()) == []


def test_a_directory_that_is_no_result_is_refused(sonde):
    (sonde.cwd / "photos").mkdir()
    assert "photos" in sonde.refuses("import", "photos")
    assert "absent" in sonde.refuses("import", "absent")


def test_an_archive_names_the_binaries_that_it_lacks(sonde, recordings):
    copy_to(sonde, recordings.full)
    assert "lacks the binaries of app" in sonde.run("archive", "-o", "archive").stderr
    assert "lacks" not in sonde.run("archive", "-o", "more", "--search-dir", recordings.bin).stderr
