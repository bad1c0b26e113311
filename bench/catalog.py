"""The workloads and the goals that Sonde must meet on them."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "workloads"
# The most by which a share may differ from perf's, in percentage points.
DIFFERENCE_GOAL = 3


@dataclass(frozen=True)
class SizeGoal:
    """The most bytes a sample."""

    wire: int
    capture: int


@dataclass(frozen=True)
class Workload:
    name: str
    # A command; or a source file to build, and the arguments to run it with.
    command: tuple[str, ...] = ()
    source: str = ""
    whole_stacks_goal: int = 99
    size_goal: SizeGoal | None = None

    def prepare(self, directory: Path) -> list[str]:
        """Builds what the workload needs in the directory, and returns its command."""
        if not self.source:
            return list(self.command)
        program = directory / Path(self.source).stem
        compiler = "g++" if self.source.endswith(".cpp") else "gcc"
        flags = ["-O2", "-g", "-fomit-frame-pointer", "-pthread"]
        subprocess.run([compiler, *flags, SOURCES / self.source, "-o", program], check=True)
        return [str(program), *self.command]


def sqlite(name: str, script: str, size_goal: SizeGoal | None = None) -> Workload:
    command = ("sqlite3", ":memory:", "-init", f"{SOURCES}/{script}", ".quit")
    return Workload(name, command, size_goal=size_goal)


def compilation(name: str, compiler: str, source: str) -> Workload:
    command = (compiler, "-std=c++17", "-O2", "-c", f"{SOURCES}/{source}", "-o", "/dev/null")
    return Workload(name, command, whole_stacks_goal=95)


def server(name: str, requests_a_thread: int) -> Workload:
    return Workload(name, (str(requests_a_thread),), source="server.c")


def parallel_build(units: int) -> Workload:
    """It writes to its working directory, and starts five processes for each unit."""
    command = ("make", "--silent", "--always-make", f"-j{cpu_count()}",
               "-f", f"{SOURCES}/many_files.mk", f"UNITS={units}")
    return Workload("make -j", command, whole_stacks_goal=95)


def cpu_count() -> int:
    return len(os.sched_getaffinity(0))


SMALL = SizeGoal(wire=120, capture=40)
COMPILERS = [compilation(name, name, "templates.cpp") for name in ("g++", "clang++")]

WORKLOADS = [
    sqlite("sqlite", "query.sql", SMALL),
    Workload("python", ("/usr/bin/python3", f"{SOURCES}/script.py"), size_goal=SMALL),
    Workload("templates", source="templates.cpp"),
    server("server", 500),
    Workload("recursion", source="recursion.c"),
    *COMPILERS,
]

# Shallow stacks, every CPU busy, and deep stacks, in under half a second each.
SHORT_COMPILER = compilation("clang++, short", "clang++", "containers.cpp")
SHORT_WORKLOADS = [
    sqlite("sqlite, short", "short_query.sql"),
    server("server, short", 300),
    SHORT_COMPILER,
]
