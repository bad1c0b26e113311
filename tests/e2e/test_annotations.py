"""Tasks, frames, pauses and thread names, through sonde.h and Intel's ITT API."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.support import standalone
from tests.support.machine import DOWNLOADS, IS_ROOT, PROJECT, UNPRIVILEGED_UID, wait_until
from tests.support.programs import NATIVE_ARCH

PTRACE = ["--knob", "sampler=ptrace"]
QUIET = ["--no-summary"]
WORK = {"whole": 1, "request": 3, "parse": 3, "sleep": 1, "child": 1, "ends with its thread": 1,
        "screen": 3}
ITT_WORK = {"outer": 3, "inner": 3, "last": 1, "video": 3, "audio": 1}


def tasks_of(result, *options):
    return {row["task"]: row for row in result.rows("tasks", *options)}


def counts_of(result):
    return {name: row["count"] for name, row in tasks_of(result).items()}


def warnings_of(result):
    return "\n".join(result.summary()["warnings"])


@pytest.fixture(scope="module")
def itt_user(build):
    library = DOWNLOADS / "ittapi/libittnotify.a"
    if not library.exists() and not shutil.which("micromamba"):
        pytest.skip("Intel's libittnotify comes from conda-forge, and micromamba is not installed")
    assert library.exists(), "run scripts/fetch-conda-packages"
    return build("itt_user.c", f"-I{library.parent}/include", str(library))


def test_tasks_and_frames_have_their_counts_and_times(profile_of):
    result = profile_of("annotated.c")
    tasks = tasks_of(result)
    assert counts_of(result) == WORK
    least, most = map(float, result.collected.stdout.split()[:2])
    assert least <= tasks["sleep"]["total_time"] <= most
    assert tasks["sleep"]["cpu_time"] < 0.01
    assert tasks["request"]["cpu_time"] == pytest.approx(0.18, rel=0.3)
    assert tasks["request"]["cpu_time"] == pytest.approx(
        tasks["request"]["self_cpu_time"] + tasks["parse"]["cpu_time"])
    screen = tasks["screen"]
    assert screen["kind"] == "frame" and screen["total_time"] >= tasks["request"]["total_time"]
    assert 3 / tasks["whole"]["total_time"] < screen["rate"] <= 3.001 / screen["total_time"]
    assert re.search(r"^ *[\d.]+ms +1 .* task +sleep$", result.report("tasks"), re.MULTILINE)


def test_open_tasks_end_with_their_thread(profile_of):
    tasks = tasks_of(profile_of("annotated.c"))
    ends = {name: row["longest_start"] + row["longest_time"] for name, row in tasks.items()}
    assert ends["ends with its thread"] < ends["request"] < ends["sleep"] <= ends["whole"]


def test_tasks_group_and_filter_samples(profile_of):
    result = profile_of("annotated.c")
    grouped = {row["task"]: row["cpu_time"] for row in result.rows("hotspots", "--group-by=task")}
    assert grouped["request"] == tasks_of(result)["request"]["self_cpu_time"]
    for task, inside, outside in ("parse", "parse", "render"), ("request", "render", "parse"):
        samples = result.samples_by("function", "--filter", f"task={task}")
        assert samples[inside] > 30 and not samples[outside]


def test_a_result_without_tasks_says_how_to_get_them(sonde):
    sonde.collect("true", options=QUIET)
    said = sonde.run("report", "tasks").stderr
    assert "no tasks" in said and "sonde.h" in said and "ITT" in said


@pytest.mark.parametrize("sampler", [[], PTRACE], ids=["perf", "ptrace"])
def test_only_the_work_between_resume_and_pause_is_sampled(sonde, build, sampler):
    options = [*QUIET, *sampler, "--start-paused"]
    result = sonde.collect(build("annotated.c"), "steer", options=options)
    assert counts_of(result) == {"wanted": 4}
    stacks = result.stacks()
    assert any("parse" in stack for stack in stacks)
    assert not any("unwanted" in stack for stack in stacks)
    summary = result.summary()
    counted = summary["cpu_time"] + summary["unsampled_cpu_time"]
    assert counted >= 0.97 * float(result.collected.stdout)


def test_a_static_program_is_served_behind_a_shell(sonde, build, target):
    program = build("annotated.c", "-static")
    result = sonde.collect("sh", "-c", f"{program}; true", options=[*target, *QUIET])
    assert counts_of(result) == WORK
    assert not list(Path(sonde.environment["XDG_RUNTIME_DIR"]).glob("sonde-run-*"))


def test_a_32_bit_program_is_served_by_a_64_bit_collector(sonde, build):
    if NATIVE_ARCH != "x86_64":
        pytest.skip("this machine does not run i686 programs")
    flags = "-static", "-D_TIME_BITS=64", "-D_FILE_OFFSET_BITS=64"
    program = build("annotated.c", *flags, compiler="i686-linux-gnu-gcc")
    assert counts_of(sonde.collect(program, options=QUIET)) == WORK


def test_the_scope_guard_ends_its_task_when_an_exception_passes(sonde, build):
    result = sonde.collect(build("annotated.c", compiler="g++"), "guard", options=QUIET)
    assert counts_of(result) == {"thrown out of": 1, "inner": 1}
    samples = result.samples_by("task", "--filter", "function=parse")
    assert samples.total() > 10 and not samples["inner"] + samples["thrown out of"]


@pytest.mark.parametrize("compiler", [
    "gcc -xc -std=c99", "gcc -xc -DSONDE_DISABLE", "clang -xc -std=c11", "g++ -xc++ -std=c++98",
    "clang++ -xc++ -std=c++17 -Wold-style-cast -Wzero-as-null-pointer-constant",
])
def test_the_header_compiles_without_a_warning(compiler):
    if not shutil.which(compiler.split()[0]):
        pytest.skip(f"{compiler.split()[0]} is not installed")
    strict = "-O2 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Werror -S -o /dev/null -"
    subprocess.run([*compiler.split(), f"-I{PROJECT}/include", *strict.split()], check=True,
                   input=b"#include <sonde.h>\nint main(void) { sonde_pause(); return 0; }\n")


def test_a_variable_that_the_user_set_stays(sonde, build):
    sonde.environment["INTEL_LIBITTNOTIFY64"] = "/opt/theirs.so"
    script = f"{build('annotated.c')} >/dev/null && echo $INTEL_LIBITTNOTIFY64"
    result = sonde.collect("sh", "-c", script, options=[*QUIET, "--env", "SONDE_ANNOTATIONS="])
    assert result.collected.stdout == "/opt/theirs.so\n" and not tasks_of(result)


def collector_of(pid):
    """The parent of the program's keeper."""
    for _ in range(2):
        pid = int(re.search(r"PPid:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    return pid


def answer(process):
    process.stdin.write(b"\n")
    process.stdin.flush()


def start_annotated(sonde, build, way):
    script = f"echo $$; exec {build('annotated.c')} {way}"
    return sonde.start("collect", "hotspots", *QUIET, "sh", "-c", script, stdin=subprocess.PIPE)


def test_a_full_ring_drops_whole_tasks_counts_them_and_never_blocks(sonde, build):
    with start_annotated(sonde, build, "flood") as process:
        collector = collector_of(int(process.stdout.readline()))
        assert process.stdout.readline() == b"ready\n"
        os.kill(collector, signal.SIGSTOP)
        answer(process)
        assert process.stdout.readline() == b"ready\n"
        os.kill(collector, signal.SIGCONT)
        sonde.finish(process, stdin=b"\n")
    result = sonde.result("r000hs")
    counts = counts_of(result)
    dropped = int(re.search(r"(\d+) tasks, frames or marks were dropped", warnings_of(result))[1])
    assert counts["whole"] == 1 and counts["inner"] > 1000
    assert counts["outer"] + counts["inner"] + dropped == 100_000


def test_the_program_and_the_user_steer_the_same_run(sonde, build):
    with start_annotated(sonde, build, "outlast") as process:
        process.stdout.readline()
        assert process.stdout.readline() == b"ready\n"
        assert '"paused"' in sonde.run("command", "pause", "-r", "r000hs", "--format=json").stdout
        answer(process)
        assert process.stdout.readline() == b"ready\n"
        status = sonde.run("command", "mark", "-r", "r000hs", "--format=json").stdout
        sonde.run("command", "stop", "-r", "r000hs")
        sonde.finish(process)
    assert '"paused"' not in status
    assert counts_of(sonde.result("r000hs")) == {"before": 1, "whole": 1}


def test_a_program_runs_on_after_a_detach(sonde, build):
    with start_annotated(sonde, build, "outlast") as process:
        process.stdout.readline()
        assert process.stdout.readline() == b"ready\n"
        sonde.run("command", "detach", "-r", "r000hs")
        process.stdin.write(b"\n\n\n")
        process.stdin.flush()
        assert process.stdout.read() == b"ready\nready\n"
        sonde.finish(process)
    assert counts_of(sonde.result("r000hs")) == {"before": 1}


def test_version_1_of_the_protocol_is_still_served(sonde, build):
    result = sonde.collect(build("ring_writer.c"), options=[*QUIET, "--return-app-exitcode"])
    assert [(row["kind"], row["task"], row["total_time"]) for row in result.rows("tasks")] == [
        ("task", "old", 2000e-9), ("frame", "old", 500e-9)]
    assert "annotations" not in warnings_of(result)


@pytest.mark.parametrize("fault", ["unfinished", "overrun"])
def test_a_damaged_ring_is_reported_and_the_run_goes_on(sonde, build, fault):
    result = sonde.collect(build("ring_writer.c"), fault, options=[*QUIET, "--return-app-exitcode"])
    assert {name: row["total_time"] < 1e-5 for name, row in tasks_of(result).items()} == {
        "old": True, "x" * 95: True}
    assert "broke off" in warnings_of(result) and "not being profiled" in warnings_of(result)


def check_itt(result):
    assert counts_of(result) == ITT_WORK
    stacks = result.stacks("--filter", "task=inner")
    assert any("decode" in stack for stack in stacks)
    assert not any("unwanted" in stack for stack in result.stacks())
    threads = result.samples_by("thread", "--filter", "task=inner")
    assert set(threads) == {"a name of more than 15 bytes"}


def test_a_program_linked_with_libittnotify_shows_its_tasks(sonde, itt_user, target):
    result = sonde.collect(itt_user, options=[*target, *QUIET])
    check_itt(result)
    assert tasks_of(result)["video"]["kind"] == "frame"
    assert tasks_of(result)["audio"]["total_time"] == 0.005
    assert "overlapped tasks" in warnings_of(result)


def test_time_in_sondes_itt_library_is_explained(sonde, itt_user):
    warnings = sonde.collect(itt_user, "busy", options=QUIET).summary()["warnings"]
    [warning] = [text for text in warnings if "names for memfd:sonde-itt" in text]
    assert "Sonde's own library" in warning and "--search-dir" not in warning


def test_itt_works_with_the_ptrace_sampler(sonde, itt_user):
    check_itt(sonde.collect(itt_user, options=[*PTRACE, *QUIET]))


@pytest.mark.parametrize("analysis", ["threading", "events --knob event-config=page-faults"])
def test_other_analyses_have_the_tasks_too(sonde, itt_user, analysis):
    sonde.run("collect", *analysis.split(), *QUIET, "-r", "result", "--", itt_user)
    tasks = tasks_of(sonde.result("result"))
    assert counts_of(sonde.result("result")) == ITT_WORK
    assert ("cpu_time" in tasks["inner"]) == (analysis == "threading")


def test_itt_works_on_a_kernel_without_memfd(sonde, itt_user, build):
    sonde.wrapper = [build("refuse_calls.c"), "memfd_create"]
    check_itt(sonde.collect(itt_user, options=QUIET))


def test_itt_works_standalone(sonde, itt_user, build_tree):
    collector = standalone.collectors_of(build_tree) / NATIVE_ARCH / "sonde-collector"
    standalone.runner_for(sonde, collector).run("record", "-o", "run", itt_user)
    check_itt(standalone.imported(sonde, "run"))


def test_itt_detach_ends_the_collection_and_not_the_program(sonde, itt_user):
    result = sonde.collect("sh", "-c", f"{itt_user} detach && touch survived", options=QUIET)
    check_itt(result)
    wait_until((sonde.cwd / "survived").exists, "the program has finished")


@pytest.mark.skipif(not IS_ROOT, reason="only root can run a program as another user")
def test_itt_works_for_another_user(sonde, itt_user):
    check_itt(sonde.collect(itt_user, options=[*QUIET, "--run-as", str(UNPRIVILEGED_UID)]))
