"""Recording into a file with no host, and importing that file."""

import contextlib
import os
import re
import shutil
import signal
import subprocess

import pytest
from pytest import approx

from tests.support import standalone
from tests.support.live import wait_for_cpu_time
from tests.support.machine import is_running, wait_until
from tests.support.programs import NATIVE_ARCH, build_id, copy_into
from tests.support.runner import Sonde
from tests.support.standalone import FILES, SAMPLES, carried, chunks_of, files_channel, imported

# Unfiltered stacks at this rate fill a small file at once.
FLOOD = ["-k", "sampling-interval=0.1", "-k", "stack-filter=false"]
# Those of collect's options that are about the host, or the way to a target.
HOST_OPTIONS = re.compile(
    "result-dir|target-system|target-install-dir|ssh-command|upload.*|sudo|finalization-mode|"
    "no-summary|.*search-dir|source-map|no-embed-source"
)


@pytest.fixture(scope="session")
def collector_path(build_tree):
    return standalone.collectors_of(build_tree) / NATIVE_ARCH / "sonde-collector"


@pytest.fixture
def collector(sonde, collector_path):
    return standalone.runner_for(sonde, collector_path)


@pytest.fixture(scope="module")
def capture(collector_path, build, tmp_path_factory):
    """The bytes of a capture whose program is gone."""
    directory = tmp_path_factory.mktemp("record")
    program = copy_into(directory / "bin", build("three_to_one.c"))
    runner = Sonde(collector_path, directory)
    runner.run("record", "-o", "run", "--", program, "0.4")
    program.unlink()
    return (runner.cwd / "run").read_bytes()


@pytest.fixture(scope="module")
def samples_alone(capture):
    return b"".join(bytes(chunk) for chunk in chunks_of(capture) if chunk.channel == SAMPLES)


def import_bytes(sonde, data, *options):
    (sonde.cwd / "given").write_bytes(data)
    return imported(sonde, "given", *options)


def warnings_of(result):
    return "\n".join(result.summary()["warnings"])


@contextlib.contextmanager
def recording(collector, *arguments):
    with collector.start("record", "-o", "run", *arguments, bufsize=0,
                         stdin=subprocess.PIPE) as process:
        assert f"as process {process.pid}".encode() in process.stderr.readline()
        yield process


def test_a_capture_opens_without_its_program(sonde, capture):
    result = import_bytes(sonde, capture)
    assert result.path.name == "r000hs"
    summary = result.summary()
    assert (summary["state"], summary["exit_status"]) == ("complete", 0)
    assert result.shares()["heavy"] == approx(75, abs=10)
    assert result.whole_stack_share() > 95
    assert result.module("three_to_one")["symbols"] == "debug-info"
    stored = chunks_of((result.path / "capture.sondecap").read_bytes())
    assert {(chunk.channel, chunk.codec) for chunk in stored} == {(SAMPLES, 1)}


def test_no_files_leaves_the_binaries_to_the_search_directories(sonde, collector, build, scratch):
    program = copy_into(scratch / "bin", build("three_to_one.c"))
    collector.run("record", "--no-files", "-o", "run", program, "0.2")
    program.unlink()
    assert {chunk.channel for chunk in chunks_of((sonde.cwd / "run").read_bytes())} == {SAMPLES}
    assert "heavy" not in imported(sonde, "run").shares()
    assert imported(sonde, "run", "--search-dir", build("three_to_one.c").parent).shares()["heavy"]


def test_a_debug_file_and_a_binary_without_a_build_id_are_carried(sonde, collector, build, scratch):
    stripped = copy_into(scratch / "bin", build("three_to_one.c"))
    (scratch / "bin/.debug").mkdir()
    debug = scratch / "bin/.debug/three_to_one"
    subprocess.run(["objcopy", "--only-keep-debug", stripped, debug], check=True)
    subprocess.run(["strip", stripped], check=True)
    shutil.copy(build("three_to_one.c", "-Wl,--build-id=none"), scratch / "bin/anonymous")
    collector.run("record", "-o", "run", "--app-working-dir", scratch / "bin",
                  "sh", "-c", "./three_to_one 0.1; ./anonymous 0.1")
    shutil.rmtree(scratch / "bin")
    result = imported(sonde, "run")
    for name in "three_to_one", "anonymous":
        assert result.module(name)["symbols"] == "debug-info"


def test_standard_output_takes_the_capture_alone(sonde, collector):
    outcome = collector.run("record", "-q", "--no-files", "--return-app-exitcode", "-o", "-",
                            "--env", "WORD=hello", "sh", "-c", "echo $WORD; exit 7", status=7)
    assert outcome.stderr == "hello\n"
    assert import_bytes(sonde, outcome.stdout_bytes).summary()["exit_status"] == 7


def test_signals_pause_and_resume(sonde, collector, build):
    with recording(collector, "--no-files", "--start-paused", build("phases.c")) as process:
        process.stdout.readline()
        for steering, answer in [(signal.SIGUSR2, b"resumed"), (signal.SIGUSR1, b"paused"),
                                 (signal.SIGUSR2, b"resumed")]:
            process.send_signal(steering)
            assert answer in process.stderr.readline()
            process.stdin.write(b"\n")
            process.stdout.readline()
        collector.finish(process)
    result = imported(sonde, "run")
    shares = result.shares()
    assert shares["first_phase"] > 30 and shares["last_phase"] > 30
    assert "middle_phase" not in shares
    assert result.summary()["paused_time"] >= 0.2


def test_attaching_leaves_the_process_running(sonde, collector, build):
    with subprocess.Popen([build("three_to_one.c"), "300"]) as program:
        try:
            with recording(collector, "--no-files", "--target-pid", str(program.pid)) as process:
                wait_for_cpu_time(program.pid, 0.2)
                process.terminate()
                collector.finish(process)
            assert program.poll() is None
        finally:
            program.kill()
    result = imported(sonde, "run")
    assert result.summary()["state"] == "complete" and result.shares()["heavy"] > 50


def test_a_killed_collector_leaves_named_samples(sonde, collector, build, scratch):
    program = copy_into(scratch / "bin", build("until_stopped.c"))
    tail = program.read_bytes()[-512:]
    with recording(collector, program) as process:
        pid = int(process.stdout.readline())
        wait_until(lambda: tail in (sonde.cwd / "run").read_bytes(), "the program is carried")
        wait_for_cpu_time(pid, 0.1)
        process.kill()
    wait_until(lambda: not is_running(pid), "the program has ended")
    program.unlink()
    result = imported(sonde, "run")
    assert result.summary()["state"] == "partial" and result.shares()["work"] > 80


def test_the_data_limit_counts_the_files(sonde, collector, build, scratch):
    program = copy_into(scratch / "bin", build("three_to_one.c"))
    outcome = collector.run("record", "-o", "run", "--data-limit", "0.15", *FLOOD, program, "300")
    program.unlink()
    assert "reached --data-limit" in outcome.stderr
    assert 75_000 < (sonde.cwd / "run").stat().st_size <= 150_000
    result = imported(sonde, "run")
    assert result.summary()["state"] == "complete" and result.shares()["heavy"] > 50
    assert re.search(r"does not carry \S*libc.so.6: there was no room", warnings_of(result))


def test_a_failed_write_ends_the_run_and_keeps_what_was_written(sonde, collector, build):
    collector.wrapper = ["prlimit", "--fsize=200000"]
    outcome = collector.run("record", "-o", "run", *FLOOD, build("three_to_one.c"), "300", status=1)
    assert "File too large" in outcome.stderr and "can be imported" in outcome.stderr
    assert chunks_of((sonde.cwd / "run").read_bytes())
    result = imported(sonde, "run")
    assert result.summary()["state"] == "partial" and result.shares()["heavy"] > 50


def test_a_closed_pipe_ends_the_run(collector, build):
    with collector.start("record", "-q", "-o", "-", build("three_to_one.c"), "300") as process:
        process.stdout.close()
        assert b"Broken pipe; check what standard output" in process.stderr.read()
        assert process.wait() == 1


def test_a_ring_buffer_keeps_the_end_and_the_files(sonde, collector, build, scratch):
    last = copy_into(scratch / "bin", build("three_to_one.c"))
    script = f"{build('phases.c')} </dev/null; exec {last} 0.5"
    collector.run("record", "-o", "run", "--ring-buffer", "0.1", "sh", "-c", script)
    last.unlink()
    assert os.listdir(sonde.cwd) == ["run"]
    shares = imported(sonde, "run").shares()
    assert shares["heavy"] > 30 and "first_phase" not in shares


@pytest.mark.parametrize("arguments, status, words", [
    ("-o taken true", 1, "exists already"),
    ("-o dangling true", 1, "exists already"),
    ("-o nowhere/run true", 1, "cannot create nowhere/run"),
    ("-o run ./missing", 1, "no such program"),
    ("true", 2, "needs a file"),
    ("-o", 2, "needs a value"),
    ("-o run", 2, "no program to profile"),
    ("-o run --upload true", 2, "no option --upload"),
    ("-o run --analysis warm true", 2, "no analysis type 'warm'"),
    ("-o run -k speed=3 true", 2, "no knob 'speed'"),
    ("-o run --data-limit 0.001 true", 2, "at least 0.05 MB"),
    ("-o run --target-pid 1 --env A=B", 2, "--env is for a program"),
    ("-o - --ring-buffer 1 true", 2, "cannot go to -o -"),
])
def test_a_refusal_is_one_line_and_changes_no_file(collector, arguments, status, words):
    (collector.cwd / "taken").write_text("mine")
    (collector.cwd / "dangling").symlink_to("elsewhere")
    [line] = collector.run("record", *arguments.split(), status=status).stderr.splitlines()
    assert words in line
    assert sorted(os.listdir(collector.cwd)) == ["dangling", "taken"]
    assert (collector.cwd / "taken").read_text() == "mine"


def test_record_has_each_of_collects_options_that_needs_no_host(sonde, collector):
    def options_in(text):
        return set(re.findall(r"^ +(?:-(\w), )?--([\w-]+)( [A-Z=]+)?", text, re.MULTILINE))

    wanted = {option for option in options_in(sonde.run("help", "collect").stdout)
              if not HOST_OPTIONS.fullmatch(option[1])}
    assert ("d", "duration", " SECONDS") in wanted
    assert wanted <= options_in(collector.run("record", "--help").stdout)


def test_files_written_from_the_specification_are_read(sonde, samples_alone, build, scratch):
    program = build("three_to_one.c")
    records = [(200, b"a later, optional record"),
               *carried("later", "ab", b"a file of a later role", role=99),
               *carried(f"{scratch}/chosen", build_id(program), program.read_bytes())]
    result = import_bytes(sonde, files_channel(records) + samples_alone)
    assert result.shares()["heavy"] > 50 and "copy of" not in warnings_of(result)
    assert not (scratch / "chosen").exists()


def test_a_file_that_is_another_build_is_not_cached(sonde, samples_alone, build):
    records = carried("/bin/app", build_id(build("three_to_one.c")), build("phases.c").read_bytes())
    result = import_bytes(sonde, samples_alone + files_channel(records))
    assert "/bin/app was not used: it is not the build that ran" in warnings_of(result)
    assert not list((sonde.cache / "files").iterdir())


def test_a_carried_file_displaces_none_in_the_cache(sonde, samples_alone, build):
    program = build("three_to_one.c")
    for padding in b"", b"a stranger's":
        records = carried("app", build_id(program), program.read_bytes() + padding)
        import_bytes(sonde, samples_alone + files_channel(records))
    assert (sonde.cache / "by-id" / build_id(program)).read_bytes() == program.read_bytes()


@pytest.mark.parametrize("is_cut", [False, True])
def test_damage_to_a_file_costs_only_that_file(sonde, samples_alone, build, is_cut):
    program = build("three_to_one.c")
    files = bytearray(files_channel(carried("/bin/app", build_id(program), program.read_bytes())))
    files[5000] ^= 1
    result = import_bytes(sonde, samples_alone + (files[:5000] if is_cut else files))
    warnings = warnings_of(result)
    assert f"/bin/app was not used: it is {'cut off' if is_cut else 'damaged'}" in warnings
    assert "samples are missing" not in warnings and result.summary()["state"] == "complete"


def test_a_later_required_record_is_refused(sonde, samples_alone):
    (sonde.cwd / "later").write_bytes(samples_alone + bytes(standalone.Chunk(FILES, 0, b"\x7f\0")))
    assert "upgrade Sonde" in sonde.refuses("import", "later")
