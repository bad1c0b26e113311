"""Exports, as their real readers see them, and what becomes of the file that -o names."""

import contextlib
import csv
import io
import json
import os
import re
import resource
import signal
import subprocess
import tempfile
from collections import Counter
from urllib.parse import quote

import pytest

from tests.support.gui import serving
from tests.support.machine import PROJECT, TIMEOUT_SECONDS
from tests.support.runner import Sonde

PROFILER_CLI = PROJECT / "gui/node_modules/@firefox-devtools/profiler-cli/dist/profiler-cli.js"


def export(result, format, *options):
    arguments = "export", "--format", format, "-r", result.path, "-o", "-", *options
    return result.sonde.run(*arguments).stdout_bytes


@contextlib.contextmanager
def firefox_profiler(profile):
    """Loads the profile in the profiler's own code, and gives a way to ask it questions."""
    assert PROFILER_CLI.exists(), "run scripts/fetch-gui-packages"
    with tempfile.TemporaryDirectory() as directory:  # short enough for its socket

        def run(*words):
            outcome = subprocess.run(
                ["node", PROFILER_CLI, *words], capture_output=True, text=True,
                env=os.environ | {"PROFILER_CLI_SESSION_DIR": directory}, timeout=TIMEOUT_SECONDS)
            assert outcome.returncode == 0, outcome.stdout + outcome.stderr
            return outcome.stdout

        with open(f"{directory}/profile", "wb") as file:
            file.write(profile)
        run("load", file.name)
        try:
            yield lambda *words: json.loads(run(*words, "--json"))
        finally:
            run("stop")


def self_weights(ask, *options):
    weights = Counter()
    for row in ask("thread", "functions", "--limit", "10000", *options)["functions"]:
        weights[row["name"].rpartition("!")[2]] += row["selfSamples"]
    return +weights


def leaves_of(stacks):
    """In milliseconds."""
    leaves = Counter()
    for stack, microseconds in stacks.items():
        leaves[stack[-1]] += microseconds / 1000
    return leaves


@pytest.fixture(scope="module")
def waiting(binary, build, session_scratch):
    sonde = Sonde(binary, session_scratch / "exports")
    sonde.run("collect", "threading", "-r", "run", "--", build("waits.c"), "lock-and-sleep")
    return sonde.result("run")


@pytest.mark.browser
def test_the_menu_saves_every_format_and_speedscope_shows_its_totals(sonde, profile_of):
    result = profile_of("three_to_one.c")
    with serving(sonde, result.path) as gui:
        overview = gui.get("overview", result=result.path)
        formats = {row["name"]: row for row in overview["export_formats"]}
        route = f"/api/export?result={quote(str(result.path))}&format="
        types = {name: gui.request(route + name)[1]["Content-Type"] for name in formats}
        found = gui.drive("exporting", "saveEveryFormat", formats=list(formats),
                          directory=sonde.cwd, tolerated="WebGL|GPU stall")
    assert set(formats) == set(re.findall(r"^  (\w+) ", sonde.run("help", "export").stdout, re.M))
    assert types["speedscope"] == types["firefox"] == "application/json"
    assert types["folded"].startswith("text/plain")
    assert (types["flamegraph"], types["html"]) == ("image/svg+xml", "text/html; charset=utf-8")
    options = "--time-filter", found["time"]
    for name, row in formats.items():
        assert found["names"][name] == f"{result.path.name}.{row['extension']}"
        assert (sonde.cwd / found["names"][name]).read_bytes() == export(result, name, *options)

    hottest = result.rows("hotspots", "--limit", "2", *options)
    assert "three_to_one" in found["speedscope"]["title"]
    for format in "speedscope", "folded":
        shown = {name: own for _, own, name in found[format]["rows"]}
        for row in hottest:
            figure, unit = re.match(r"([\d.,]+)(m?s|)", shown[row["function"]]).groups()
            seconds = {"s": 1, "ms": 1e-3, "": 1e-6}[unit]
            assert float(figure.replace(",", "")) == pytest.approx(
                row["cpu_time"] / seconds, abs=0.0051 if unit else 5)


def test_the_firefox_profiler_shows_the_totals_tasks_frames_and_marks(profile_of):
    result = profile_of("annotated.c")
    [thread] = result.rows("hotspots", "--group-by", "thread", "--limit", "1")
    with firefox_profiler(export(result, "firefox")) as ask:
        weights = self_weights(ask)
        markers = ask("profile", "markers", "--category", "Annotation", "--limit", "100")["markers"]
    assert weights == pytest.approx(leaves_of(result.stacks("--filter", f"thread={thread['tid']}")))
    assert Counter(marker["name"] for marker in markers) == {
        row["task"]: row["count"] for row in result.rows("tasks")} | {"halfway": 1}


def test_the_firefox_profiler_shows_waits_with_their_stacks(waiting):
    [thread] = waiting.rows("waits", "--group-by", "thread", "--limit", "1")
    options = "--event", "wall-time", "--filter", f"thread={thread['tid']}"
    with firefox_profiler(export(waiting, "firefox", *options)) as ask:
        weights = self_weights(ask)
        waits = ask("profile", "markers", "--search", "name:Wait", "--has-stack")["markers"]
    assert weights == pytest.approx(leaves_of(waiting.stacks(*options)), abs=0.05)
    assert sum(wait["duration"] for wait in waits) >= 1000 * thread["wait_time"] - 0.001 > 0


def test_an_import_without_times_or_threads_keeps_its_totals_and_says_so(sonde):
    (sonde.cwd / "in.folded").write_text("main;parse 30\nmain;draw 10\nmain 2\n")
    sonde.run("import", "in.folded", "-r", "run")
    outcome = sonde.run("export", "--format", "firefox", "-o", "-")
    assert "time axis means nothing" in outcome.stderr
    with firefox_profiler(outcome.stdout_bytes) as ask:
        assert self_weights(ask) == {"parse": 30, "draw": 10, "main": 2}
    [profile] = json.loads(export(sonde.result("run"), "speedscope"))["profiles"]
    assert profile["name"].startswith("all threads")
    assert (profile["unit"], sorted(profile["weights"])) == ("none", [2, 10, 30])


def test_no_csv_has_a_cell_that_a_spreadsheet_would_run(sonde):
    names = ["=1+1", "+a", "-b", "@c", "d,=2", 'e,"=3', "f\t=4"]
    (sonde.cwd / "=in").write_text("".join(f"{name};{name} 5\n" for name in names))
    sonde.run("import", "=in", "-r", "=run")
    kinds = "summary", "hotspots", "top-down", "callstacks", "gprof-cc", "hw-events"
    commands = [(",", "results", "list"), (",", "report", "hotspots", "-r", "=run", "-r", "=run")]
    for kind in kinds:
        commands += [(",", "report", kind, "-r", "=run"), ("\t", "-report", kind, "-r", "=run"),
                     (",", "-report", kind, "-r", "=run", "-csv-delimiter", "comma")]
    guarded = set()
    for delimiter, *words in commands:
        text = sonde.run(*words, "--format", "csv").stdout
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert [cell for cell in cells if re.match(r"[=+@\t\r]|-[^\d]", cell)] == [], words
        guarded |= {cell[1:] for cell in cells if cell.startswith("'")}
    assert guarded >= {"=1+1", "+a", "-b", "@c", "=run"}


def test_libraries_carry_their_build_ids(profile_of):
    result = profile_of("three_to_one.c")
    library = json.loads(export(result, "firefox"))["libs"][0]
    build_id = bytes.fromhex(result.module(library["name"])["build_id"])
    guid = build_id[3::-1] + build_id[5:3:-1] + build_id[7:5:-1] + build_id[8:16]
    assert (library["codeId"], library["breakpadId"]) == (build_id.hex(), f"{guid.hex()}0".upper())


def test_a_failed_export_leaves_the_old_file_and_nothing_else(sonde, profile_of):
    def fill_the_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    old = sonde.cwd / "old.json"
    old.write_text("precious")
    words = "export", "--format=firefox", "-r", profile_of("three_to_one.c").path, "-o"
    for name in "old.json", "new.json":
        with sonde.start(*words, name, preexec_fn=fill_the_disk) as process:
            assert re.search(f"cannot write .*{name}: ", sonde.finish(process, status=1).stderr)
    assert list(sonde.cwd.iterdir()) == [old] and old.read_text() == "precious"
    assert "nowhere/new.json" in sonde.refuses(*words, "nowhere/new.json")


def test_an_export_keeps_links_modes_and_descriptors(sonde, profile_of):
    result = profile_of("three_to_one.c")
    words = "export", "--format=folded", "-r", result.path, "-o"
    private, link = sonde.cwd / "private", sonde.cwd / "link"
    private.touch(mode=0o600)
    link.symlink_to("private")
    sonde.run(*words, link)
    assert link.is_symlink() and private.stat().st_mode & 0o777 == 0o600
    assert private.read_bytes() == export(result, "folded")
    with open(sonde.cwd / "held", "w+b") as held:
        with sonde.start(*words, "/dev/fd/1", stdout=held) as process:
            assert process.wait(TIMEOUT_SECONDS) == 0
        assert held.read() == private.read_bytes()
