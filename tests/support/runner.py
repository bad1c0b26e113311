"""Runs the program under test, in a home and a working directory of its own."""

import contextlib
import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import termios
from collections import Counter
from dataclasses import dataclass

from .machine import TIMEOUT_SECONDS

# No status of Sonde's own, so that a sanitizer's report cannot pass for an expected failure.
SANITIZER_STATUS = 99


@dataclass
class Outcome:
    status: int
    stdout_bytes: bytes
    stderr_bytes: bytes

    @property
    def stdout(self):
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self):
        return self.stderr_bytes.decode(errors="replace")


class Sonde:
    def __init__(self, binary, directory):
        self.binary = binary
        self.home = directory / "home"
        self.cwd = directory / "work"
        self.cache = self.home / ".cache/sonde"
        self.wrapper = []
        self.environment = {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "TERM": "xterm",
            "HOME": str(self.home),
            "XDG_CACHE_HOME": str(self.cache.parent),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_DATA_HOME": str(self.home / ".local/share"),
            "XDG_STATE_HOME": str(self.home / ".local/state"),
            "XDG_RUNTIME_DIR": str(directory / "run"),
            "TMPDIR": str(directory / "tmp"),
            "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
        }
        for path in self.home, self.cwd, directory / "tmp":
            path.mkdir(parents=True)
        (directory / "run").mkdir(mode=0o700)

    @contextlib.contextmanager
    def start(self, *arguments, **options):
        """Starts Sonde in a session of its own, and ends what is left of it on leaving."""
        pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        with subprocess.Popen(
            [*self.wrapper, self.binary, *arguments],
            cwd=self.cwd,
            env=self.environment,
            start_new_session=True,
            **(pipes | options),
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    @staticmethod
    def finish(process, status=0, stdin=None):
        stdout, stderr = process.communicate(stdin, timeout=TIMEOUT_SECONDS)
        outcome = Outcome(process.returncode, stdout, stderr)
        assert outcome.status == status, f"status {outcome.status}:\n{outcome.stderr[-4000:]}"
        return outcome

    def run(self, *arguments, status=0, stdin=None):
        """Runs Sonde to its end, without a terminal, and checks its exit status."""
        options = {} if stdin is None else {"stdin": subprocess.PIPE}
        with self.start(*arguments, **options) as process:
            return self.finish(process, status, stdin)

    def run_on_terminal(self, *arguments, columns=80):
        """Runs Sonde on a terminal and returns all that it wrote there."""
        screen, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        with open(screen, "rb", buffering=0) as reader, self.start(
            *arguments,
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        ) as process:
            os.close(terminal)
            written = b""
            with contextlib.suppress(OSError):  # EIO is a terminal's end of file
                while select.select([reader], [], [], TIMEOUT_SECONDS)[0]:
                    written += reader.read(65536)
            assert process.wait(TIMEOUT_SECONDS) == 0, written.decode()
            return written.decode()

    def refuses(self, *arguments, status=1):
        """Checks that bad input gets one line and leaves nothing behind; returns that line."""
        before = sorted(self.cwd.rglob("*"))
        outcome = self.run(*arguments, status=status)
        assert outcome.stdout == ""
        assert outcome.stderr.startswith("sonde: "), outcome.stderr
        assert len(outcome.stderr.splitlines()) == 1, outcome.stderr
        assert sorted(self.cwd.rglob("*")) == before
        return outcome.stderr

    def results(self):
        return sorted(path.parent.name for path in self.cwd.glob("*/result.sonde"))

    def collect(self, *command, options=(), **expectations):
        """Collects hotspots into the next result."""
        before = self.results()
        outcome = self.run("collect", "hotspots", *options, "--", *command, **expectations)
        [name] = set(self.results()) - set(before)
        return Result(self, self.cwd / name, outcome)

    def result(self, name):
        return Result(self, self.cwd / name)


class Result:
    """A result directory, read through Sonde's reports."""

    def __init__(self, sonde, path, collected=None):
        self.sonde = sonde
        self.path = path
        self.collected = collected

    def report(self, kind, *options):
        return self.sonde.run("report", kind, "-r", self.path, *options).stdout

    def json(self, kind, *options):
        return json.loads(self.report(kind, "--format", "json", *options))

    def summary(self):
        return self.json("summary")

    def rows(self, kind, *options):
        return self.json(kind, *options)["rows"]

    def samples_by(self, key, *options):
        samples = Counter()
        for row in self.rows("hotspots", "--group-by", key, *options):
            samples[row[key.replace("-", "_")]] += row["samples"]
        return samples

    def shares(self, key="function", *options):
        """Percent of the reported samples for each value of a grouping key; 0 for any other."""
        samples = self.samples_by(key, *options)
        return Counter({name: 100 * count / samples.total() for name, count in samples.items()})

    def module(self, name):
        [row] = [row for row in self.rows("modules") if row["module"] == name]
        return row

    def stacks(self, *options):
        """The folded export: microseconds for each stack, a tuple with its outermost call first."""
        folded = self.sonde.run("export", "--format=folded", "-r", self.path, "-o", "-", *options)
        stacks = Counter()
        for line in folded.stdout.splitlines():
            names, _, weight = line.rpartition(" ")
            stacks[tuple(names.split(";"))] += int(weight)
        return stacks

    def whole_stack_share(self):
        summary = self.summary()
        return 100 * summary["complete_stacks"] / summary["samples"]
