"""The profiled program keeps its arguments, input, output and status, on every transport."""

import random
import signal

import pytest

from tests.support.machine import wait_until

SILENT = ["-q", "--no-summary"]
ODD_ARGUMENTS = ["", "two words", "it's", '"quoted"', "$HOME", "`id`", "a;b|c&", "*", "back\\slash",
                 "line\nbreak", "--limit", "-r", "--", "naïve ✓", "~", "%s"]


def random_bytes(size):
    return random.Random(size).randbytes(size)


def test_arguments_arrive_unchanged(sonde, target):
    result = sonde.collect("printf", "%s\\0", *ODD_ARGUMENTS, options=target + SILENT)
    assert result.collected.stdout.split("\0")[:-1] == ODD_ARGUMENTS


def test_options_end_at_the_program(sonde):
    outcome = sonde.run("collect", "hotspots", *SILENT, "echo", "-q", "--no-such-option")
    assert outcome.stdout == "-q --no-such-option\n"


@pytest.mark.parametrize("size", [0, 1000, 8_000_000])
def test_input_comes_back_as_output_byte_for_byte(sonde, target, size):
    data = random_bytes(size)
    result = sonde.collect("cat", options=target + SILENT, stdin=data)
    assert len(result.collected.stdout_bytes) == size
    assert result.collected.stdout_bytes == data


def test_output_and_errors_stay_apart(sonde, target, scratch):
    output, errors = random_bytes(3_000_000), random_bytes(2_000_000)
    (scratch / "output").write_bytes(output)
    (scratch / "errors").write_bytes(errors)
    script = f"cat {scratch}/output & cat {scratch}/errors >&2; wait"
    outcome = sonde.collect("sh", "-c", script, options=target + SILENT).collected
    assert outcome.stdout_bytes == output
    # Sonde's warnings share the stream.
    assert errors in outcome.stderr_bytes


def test_the_summary_follows_the_programs_output(sonde, target):
    printed = sonde.collect("seq", "100000", options=target).collected.stdout
    numbers = "".join(f"{number}\n" for number in range(1, 100001))
    assert printed.startswith(numbers)
    assert "hotspots of seq" in printed[len(numbers):]


def test_input_that_is_never_read_does_not_hold_up_the_run(sonde, target):
    result = sonde.collect("true", options=target, stdin=random_bytes(4_000_000))
    assert result.summary()["state"] == "complete"


def test_output_does_not_count_as_received_bytes(sonde, target):
    result = sonde.collect("head", "-c", "5000000", "/dev/zero", options=target + SILENT)
    assert result.summary()["received_bytes"] < 1_000_000


def test_the_programs_status_is_recorded_but_not_returned(sonde, target):
    assert sonde.collect("sh", "-c", "exit 7", options=target).summary()["exit_status"] == 7


def test_the_programs_status_is_returned_on_request(sonde, target):
    options = [*target, "--return-app-exitcode"]
    assert sonde.collect("sh", "-c", "exit 7", options=options, status=7).summary()["state"] == (
        "complete"
    )


def test_a_killed_program_still_gives_a_result(sonde, target):
    summary = sonde.collect("sh", "-c", "kill -KILL $$", options=target).summary()
    assert summary["state"] == "complete"
    assert summary["exit_status"] != 0


def test_the_program_gets_its_directory_and_variables(sonde, target, scratch):
    options = [*target, *SILENT, "--app-working-dir", scratch, "--env", "GREETING=a b=c"]
    result = sonde.collect("sh", "-c", 'pwd -P; echo "$GREETING"', options=options)
    assert result.collected.stdout == f"{scratch.resolve()}\na b=c\n"


def test_the_program_inherits_no_descriptor_of_sondes(sonde, target):
    result = sonde.collect("ls", "/proc/self/fd", options=target + SILENT)
    # The fourth is ls's own listing.
    assert result.collected.stdout.split() == ["0", "1", "2", "3"]


def test_a_reader_that_leaves_breaks_the_programs_pipe(sonde, target):
    with sonde.start("collect", "hotspots", *target, *SILENT, "yes") as process:
        assert process.stdout.readline() == b"y\n"
        process.stdout.close()
        sonde.finish(process)
    summary = sonde.result("r000hs").summary()
    assert (summary["state"], summary["exit_status"]) == ("complete", 128 + signal.SIGPIPE)


def test_a_broken_pipe_ends_only_the_process_that_writes(sonde, target):
    with sonde.start("collect", "hotspots", *target, *SILENT, "sh", "-c", "yes; exit 5") as process:
        assert process.stdout.readline() == b"y\n"
        process.stdout.close()
        sonde.finish(process)
    assert sonde.result("r000hs").summary()["exit_status"] == 5


def test_samples_arrive_while_nobody_reads_the_output(sonde, build, target):
    script = f'head -c 3000000 /dev/zero & {build("three_to_one.c")} 0.5; wait'
    with sonde.start("collect", "hotspots", *target, *SILENT, "sh", "-c", script) as process:
        capture = sonde.cwd / "r000hs/capture.sondecap"
        wait_until(lambda: sonde.results() and capture.stat().st_size, "the run has started")
        wait_until(lambda: "heavy" in sonde.result("r000hs").shares(), "samples are stored")
        assert process.poll() is None
        assert sonde.finish(process).stdout_bytes == bytes(3_000_000)
