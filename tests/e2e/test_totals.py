"""Losses are counted and shown."""

import os
import signal

from tests.support.live import collecting, wait_for_cpu_time


def test_samples_that_overflow_the_ring_are_counted(sonde, build):
    with collecting(sonde, build("until_stopped.c")) as run:
        os.kill(run.collector, signal.SIGSTOP)
        wait_for_cpu_time(run.program, 0.6)
        os.kill(run.collector, signal.SIGCONT)
        run.command("stop")
        printed = run.finish().stdout
    summary = run.result.summary()
    assert summary["lost_samples"] > 200
    assert summary["unsampled_cpu_time"] >= 0.9 * summary["lost_samples"] / 1000
    assert f"{summary['lost_samples']} samples were lost" in printed
    assert "samples were lost" in sonde.run("report", "hotspots").stderr


def test_a_throttling_kernel_is_reported(sonde, build, arm64_board):
    program = arm64_board.install(build("three_to_one.c", compiler=arm64_board.compiler))

    def limit_rate(rate):
        # The kernel takes a new rate only while it may lower that by itself.
        return arm64_board.shell(
            "cd /proc/sys/kernel && cat perf_event_max_sample_rate && "
            f"echo 25 >perf_cpu_time_max_percent && echo {rate} >perf_event_max_sample_rate && "
            "echo 0 >perf_cpu_time_max_percent"
        )

    usual = int(limit_rate(100))
    try:
        summary = sonde.collect(program, "0.5", options=arm64_board.options()).summary()
    finally:
        limit_rate(usual)
    assert any("throttled" in warning for warning in summary["warnings"])
    assert summary["cpu_time"] < 0.4
    assert summary["state"] == "complete"
