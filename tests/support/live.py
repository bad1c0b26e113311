"""A collection that is under way."""

import contextlib
import json
import subprocess
from pathlib import Path

from .machine import wait_until


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for task in tasks for child in task.read_text().split()]


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def wait_for_cpu_time(pid, seconds):
    enough = cpu_seconds(pid) + seconds
    wait_until(lambda: cpu_seconds(pid) >= enough, f"{pid} has worked for {seconds} s")


def private_kilobytes(pid):
    [line] = [line for line in Path(f"/proc/{pid}/status").open() if line.startswith("RssAnon")]
    return int(line.split()[1])


class Run:
    """Its program prints its own pid first."""

    def __init__(self, sonde, process, name):
        self.sonde = sonde
        self.process = process
        self.result = sonde.result(name)
        line = process.stdout.readline()
        assert line, process.stderr.read()
        self.program = int(line)

    @property
    def collector(self):
        """The program's parent is the keeper."""
        return parent_of(parent_of(self.program))

    def command(self, *words, **expectations):
        return self.sonde.run("command", *words, "-r", self.result.path, **expectations)

    def status(self):
        return json.loads(self.command("status", "--format", "json").stdout)

    def finish(self, status=0):
        return self.sonde.finish(self.process, status)


@contextlib.contextmanager
def collecting(sonde, *command, options=(), name="run"):
    arguments = ["collect", "hotspots", "-r", name, *options, "--", *command]
    with sonde.start(*arguments, bufsize=0, stdin=subprocess.PIPE) as process:
        yield Run(sonde, process, name)
