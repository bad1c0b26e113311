"""Expectations that hold wherever a test program runs."""

import os
import signal

from pytest import approx

from .programs import line_of


def from_main(stack):
    return stack[stack.index("main"):] if "main" in stack else stack


def check_three_to_one(result):
    """three_to_one.c's shares, hot lines and call chains."""
    # Interrupts land in whichever function runs, and under emulation they are slow.
    own_time = ("--call-stack-mode", "user-only", "--filter", "module=three_to_one")
    shares = result.shares("function", *own_time)
    assert shares["heavy"] == approx(75, abs=5)
    assert shares["light"] == approx(25, abs=5)
    assert result.shares("module", "--call-stack-mode", "user-only")["three_to_one"] > 80

    lines = result.rows("hotspots", "--group-by", "source-line", *own_time)
    assert [(row["source_file"], row["source_line"]) for row in lines[:2]] == [
        ("three_to_one.c", line_of("three_to_one.c", f"{name}'s hot line"))
        for name in ("heavy", "light")
    ]

    stacks = result.stacks()
    for name in "heavy", "light":
        [stack] = [stack for stack in stacks if stack[-1] == name]
        assert from_main(stack) == ("main", "run_rounds", name)
        assert stack[0] == "_start"

    summary = result.summary()
    assert (summary["state"], summary["exit_status"]) == ("complete", 0)


def check_interrupt_gives_result(sonde, program, options=()):
    """Presses Ctrl-C on until_stopped.c, and returns the pid that it had."""
    with sonde.start("collect", "hotspots", *options, "--", program, bufsize=0) as process:
        first_line = process.stdout.readline()
        assert first_line, process.stderr.read()
        os.killpg(process.pid, signal.SIGINT)  # a terminal signals the whole group
        outcome = sonde.finish(process)
    assert "work" in outcome.stdout
    result = sonde.result("r000hs")
    assert result.summary()["state"] == "complete"
    assert result.summary()["cpu_time"] > 0.3
    # Under emulation, the loader and the interrupts take a good part of so short a run.
    own_time = ("--call-stack-mode", "user-only", "--filter", "module=until_stopped")
    assert result.samples_by("function", "--inline-mode", "off", *own_time)["work"] > 300
    return int(first_line)
