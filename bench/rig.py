"""Where a section runs its commands, and how it times them."""

import contextlib
import itertools
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any, TypeVar

from .tables import Unavailable

Command = Sequence[str | Path]
Size = TypeVar("Size")
Stream = int | IO[bytes]

MB = 1e6
PATIENCE_SECONDS = 180
# These would bring in a server, or the jobs of the make that started us.
UNWANTED_VARIABLES = ("DEBUGINFOD_URLS", "MAKEFLAGS", "MFLAGS", "MAKELEVEL")


class CommandFailed(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    """What bench/stopwatch.c writes. The tree is the command with all that it started."""

    seconds: float
    own_cpu: float
    tree_cpu: float
    kernel_cpu: float  # the part of the tree's that is system time
    stopwatch_cpu: float
    peak_bytes: int

    @staticmethod
    def read(path: Path) -> "Cost":
        return Cost(**json.loads(path.read_text()))


def downloaded(name: str, remedy: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = Path(os.environ.get("SONDE_DOWNLOADS") or cache / "sonde-build") / name
    if not path.exists():
        raise Unavailable(f"there is no {path}; {remedy}")
    return path


def read_line(stream: IO[bytes]) -> bytes:
    if not select.select([stream], [], [], PATIENCE_SECONDS)[0]:
        raise CommandFailed(f"no answer in {PATIENCE_SECONDS} s")
    return stream.readline()


def say(doing: str) -> None:
    print(f"bench: {doing}", file=sys.stderr, flush=True)


@dataclass
class Rig:
    sonde: Path
    # The working and home directory of every command, so that no settings or caches take part.
    scratch: Path
    is_quick: bool = False
    chosen_runs: int | None = None
    chosen_workloads: Sequence[str] = ()
    serial_numbers: Iterator[int] = field(default_factory=itertools.count)

    def size(self, usual: Size, quick: Size) -> Size:
        return quick if self.is_quick else usual

    def runs(self, usual: int, quick: int = 1) -> int:
        return self.chosen_runs or self.size(usual, quick)

    def wants(self, workload: str) -> bool:
        """"sqlite" also chooses "sqlite, short", and "make" chooses "make -j"."""
        first_word = workload.split()[0].rstrip(",")
        return not self.chosen_workloads or first_word in self.chosen_workloads

    def fresh(self, name: str) -> Path:
        return self.scratch / f"{next(self.serial_numbers)}-{name}"

    def tool(self, name: str) -> Path:
        path = self.sonde.parent / "tests" / name
        if not path.exists():
            raise Unavailable(f"there is no {path}; `make test-programs` builds it")
        return path

    @cached_property
    def stopwatch(self) -> Path:
        """Static, because perf loses the bottom of stacks after a launcher that mapped libc."""
        path = self.scratch / "stopwatch"
        self.output("gcc", "-O2", "-static", Path(__file__).with_name("stopwatch.c"), "-o", path)
        return path

    def environment(self, cache: Path | None) -> dict[str, str]:
        places = {"HOME": self.scratch, "XDG_CONFIG_HOME": self.scratch / "config",
                  "XDG_CACHE_HOME": cache or self.scratch / "cache"}
        kept = {name: value for name, value in os.environ.items() if name not in UNWANTED_VARIABLES}
        return kept | {name: str(place) for name, place in places.items()}

    @contextlib.contextmanager
    def started(self, command: Command, cache: Path | None = None,
                stdin: Stream = subprocess.DEVNULL, stdout: Stream = subprocess.DEVNULL,
                patience: float | None = PATIENCE_SECONDS) -> Iterator["subprocess.Popen[bytes]"]:
        """Awaits the command after the block. If either fails, nothing of it is left running."""
        with tempfile.TemporaryFile() as errors, subprocess.Popen(
            command, cwd=self.scratch, env=self.environment(cache), stdin=stdin, stdout=stdout,
            stderr=errors, start_new_session=True,
        ) as process:
            try:
                yield process
                if process.stdin:
                    process.stdin.close()
                # Popen.wait polls when it has a time limit, which would disturb what is timed.
                with open(os.pidfd_open(process.pid), "rb", buffering=0) as end:
                    if not select.select([end], [], [], patience)[0]:
                        raise CommandFailed(f"{in_brief(command)} took over {patience} s")
            except BaseException:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
            if process.wait() != 0:
                errors.seek(0)
                words = " ".join(errors.read().decode(errors="replace").split())[-400:]
                raise CommandFailed(f"{in_brief(command)} gave {process.returncode}: {words}")

    def output(self, *command: str | Path, cache: Path | None = None,
               patience: float | None = PATIENCE_SECONDS) -> str:
        with tempfile.TemporaryFile() as output:
            with self.started(command, cache, stdout=output, patience=patience):
                pass
            output.seek(0)
            return output.read().decode(errors="replace")

    def time(self, *command: str | Path, cache: Path | None = None,
             stdin: Stream = subprocess.DEVNULL, stdout: Stream = subprocess.DEVNULL) -> Cost:
        cost = self.fresh("cost")
        with self.started([self.stopwatch, cost, *command], cache, stdin, stdout):
            pass
        return Cost.read(cost)

    def report(self, result: Path, *arguments: str, cache: Path | None = None) -> Any:
        return json.loads(self.output(self.sonde, "report", *arguments, "-r", result,
                                      "--format=json", cache=cache))


def in_brief(command: Command) -> str:
    return "`" + " ".join(word.name if isinstance(word, Path) else word for word in command) + "`"
