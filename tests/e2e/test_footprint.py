"""What the collector takes from the machine, in counts that no load changes."""

import os
import time
from pathlib import Path

import pytest

from tests.support.live import collecting, private_kilobytes, wait_until

# For each line of input, it runs that many processes.
STORM = ("bash", "-c", "echo $$; while read n; do while ((n--)); do /bin/true; done; echo; done")


def wake_ups(pid):
    [line] = [line for line in Path(f"/proc/{pid}/status").open() if line.startswith("voluntary")]
    return int(line.split()[1])


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def run_processes(run, count):
    run.process.stdin.write(f"{count}\n".encode())
    run.process.stdout.readline()


@pytest.mark.skipif(os.geteuid() != 0, reason="smaller buffers are read more often")
def test_short_processes_cost_few_wake_ups_and_no_descriptors(sonde):
    with collecting(sonde, *STORM, options=["--finalization-mode", "deferred"]) as run:
        run_processes(run, 200)
        held, woken, start = descriptors(run.collector), wake_ups(run.collector), time.monotonic()
        run_processes(run, 600)
        woken, seconds = wake_ups(run.collector) - woken, time.monotonic() - start
        # Each process writes eight records. A burst may wake it 256 times, then one in 4 ms.
        assert woken < 300 + 500 * seconds
        assert descriptors(run.collector) <= held + 2
        assert private_kilobytes(run.collector) < 2000
        run.finish()


def test_a_collector_without_priority_leaves_the_programs_session(unprivileged_sonde):
    with collecting(unprivileged_sonde, *STORM) as run:
        wait_until(lambda: os.getsid(run.collector) == run.collector, "it leads a session")
        assert os.getsid(run.program) == os.getsid(run.process.pid)
        run.finish()
