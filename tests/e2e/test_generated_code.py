"""Generated code: names from perf maps and jitdump files, and the stacks that pass through it."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import machine
from tests.support.call_chains import check_quick_walk
from tests.support.programs import NATIVE_ARCH, SOURCES
from tests.support.recordings import warnings

pytestmark = pytest.mark.skipif(
    NATIVE_ARCH not in ("x86_64", "aarch64"), reason="the generator knows no code for this CPU"
)


@pytest.fixture
def generator(build):
    return build("generated.c", "-fno-omit-frame-pointer" if NATIVE_ARCH == "aarch64" else "-O2")


def check_reuse(result, tolerance=6):
    samples = result.samples_by("function")
    assert samples["first"] + samples["second"] > 0.8 * samples.total()
    share = 100 * samples["first"] / (samples["first"] + samples["second"])
    assert share == pytest.approx(25, abs=tolerance)
    for stack in result.stacks():
        if stack[-1] in ("first", "second"):
            assert stack[-4:-1] == ("main", "run", "caller")


def remove_map(result):
    Path(f"/tmp/perf-{int(result.collected.stdout.split()[0])}.map").unlink(missing_ok=True)


def test_a_reused_address_has_each_name_for_its_time(sonde, generator, target):
    result = sonde.collect(generator, "map", options=target)
    check_reuse(result, tolerance=10)
    assert "[anonymous]" not in warnings(result)
    stacks = result.stacks()
    shutil.rmtree(sonde.cache, ignore_errors=True)
    sonde.run("finalize", "-r", result.path)
    assert result.stacks() == stacks


@pytest.mark.parametrize("mode", ["dump", "dump-tsc"] if NATIVE_ARCH == "x86_64" else ["dump"])
def test_jitdump_gives_times_lines_and_code(sonde, generator, mode):
    result = sonde.collect(generator, mode)
    check_reuse(result)
    assert "jitdump" not in warnings(result)
    for function, line in ("first", 11), ("second", 12):
        rows = result.rows("assembly", "--function", function)
        assert [row["source_line"] for row in rows] == [line] * 3
        assert rows[-1]["text"] == "ret"
        assert sum(row["samples"] for row in rows) == result.samples_by("function")[function]


def test_the_fallback_sampler_names_it_too(sonde, generator):
    samples = sonde.collect(generator, "dump", options=["--knob", "sampler=ptrace"]).shares()
    assert samples["second"] > samples["first"] > 5


def test_a_forked_child_keeps_the_names_of_its_birth(sonde, generator):
    check_reuse(sonde.collect(generator, "dump", "fork"))


def test_processes_with_code_at_one_address_stay_apart(sonde, generator):
    script = 'setarch -R "$0" map & setarch -R "$0" silent; wait'
    shares = sonde.collect("sh", "-c", script, generator).shares()
    assert shares["[anonymous]"] == pytest.approx(shares["first"] + shares["second"], abs=10)
    assert shares["[anonymous]"] > 30


def test_code_without_a_map_gets_one_hint_and_whole_stacks(sonde, generator, build_tree):
    result = sonde.collect(generator, "silent")
    assert warnings(result).count("--perf-basic-prof") == 1
    assert result.whole_stack_share() > 95
    check_quick_walk(result, build_tree / "tests")


def test_a_map_older_than_its_process_is_not_believed(sonde, generator):
    script = """echo "0 1 stale" >/tmp/perf-$$.map; touch -d '1 hour ago' /tmp/perf-$$.map
        exec "$0" silent"""
    result = sonde.collect("sh", "-c", script, generator)
    remove_map(result)
    assert "older than its process" in warnings(result)


def test_a_map_that_is_a_link_is_not_read(sonde, generator):
    script = 'touch elsewhere; ln -s "$PWD/elsewhere" /tmp/perf-$$.map; exec "$0" map'
    result = sonde.collect("sh", "-c", script, generator)
    assert "is a link" in warnings(result)
    assert result.shares()["[anonymous]"] > 80


@pytest.mark.skipif(not machine.IS_ROOT, reason="only root can run a program as another user")
def test_root_reads_a_map_as_its_process_would(sonde, generator):
    assert sonde.collect(generator, "map", options=["--run-as", "nobody"]).shares()["second"] > 50
    script = 'umask 077; echo "0 1 private" >/tmp/perf-$$.map; exec "$@"'
    result = sonde.collect("sh", "-c", script, "sh", *machine.AS_UNPRIVILEGED, generator, "silent")
    remove_map(result)
    assert "not its process's own" in warnings(result)


@contextlib.contextmanager
def running(generator, directory):
    with subprocess.Popen([generator, "map", "wait"], cwd=directory, stdout=subprocess.PIPE) as run:
        try:
            yield str(int(run.stdout.readline()))
        finally:
            run.kill()
            os.unlink(f"/tmp/perf-{run.pid}.map")


def test_a_ring_buffer_keeps_the_names_of_an_attached_process(sonde, generator):
    with running(generator, sonde.cwd) as pid:
        options = ["--target-pid", pid, "--duration", "1.5", "--ring-buffer", "0.3"]
        sonde.run("collect", "hotspots", "-r", "ring", *options)
    result = sonde.result("ring")
    assert result.summary()["start_time"] > 0
    assert result.shares()["first"] > 80


def test_a_standalone_capture_holds_the_names(sonde, generator, build_tree):
    collector = build_tree / "collectors" / NATIVE_ARCH / "sonde-collector"
    command = [collector, "record", "-o", "run.sondecap", "--", generator, "dump"]
    subprocess.run(command, cwd=sonde.cwd, check=True, capture_output=True)
    sonde.run("import", "run.sondecap", "-r", "imported")
    check_reuse(sonde.result("imported"))


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_nodes_hot_function_is_named_with_its_callers(sonde, flag):
    # A jitdump does not list bytecode, so there each interpreted function needs code of its own.
    more = ["--interpreted-frames-native-stack"] if flag == "--perf-prof" else []
    result = sonde.collect("node", flag, *more, "--no-turbo-inlining", SOURCES / "hot_script.js")
    remove_map(result)
    [top, *_] = result.rows("hotspots", "--group-by", "function,source-file")
    assert (top["function"], top["module"]) == ("hot", "[js-optimized]")
    assert top["source_file"].endswith("hot_script.js")
    stacks = {stack: weight for stack, weight in result.stacks().items() if stack[-1] == "hot"}
    right = [
        weight
        for stack, weight in stacks.items()
        if stack[-2] == "middle" and stack[-4] == "outer" and "__libc_start_main" in stack
    ]
    assert sum(right) > 0.95 * sum(stacks.values())
    # Its built-ins have no unwind tables, and no user can change that.
    [note] = [text for text in result.summary()["warnings"] if "pass through code of node" in text
              or "pass through code of libnode" in text]
    assert "V8's built-ins" in note and "-funwind-tables" not in note
