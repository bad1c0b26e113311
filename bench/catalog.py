"""The workloads and the goals that Sonde must meet on them."""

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
    # Either a command, or a source file to build and run.
    command: tuple[str, ...] = ()
    source: str = ""
    whole_stacks_goal: int = 99
    size_goal: SizeGoal | None = None

    def prepare(self, directory: Path) -> list[str]:
        """Builds what the workload needs in the directory, and returns its command."""
        if self.command:
            return list(self.command)
        program = directory / self.name
        compiler = "g++" if self.source.endswith(".cpp") else "gcc"
        flags = ["-O2", "-g", "-fomit-frame-pointer", "-pthread"]
        subprocess.run([compiler, *flags, SOURCES / self.source, "-o", program], check=True)
        return [str(program)]


SMALL = SizeGoal(wire=120, capture=40)
COMPILE = ("-std=c++17", "-O2", "-c", f"{SOURCES}/templates.cpp", "-o", "/dev/null")

WORKLOADS = [
    Workload("sqlite", ("sqlite3", ":memory:", "-init", f"{SOURCES}/query.sql", ".quit"),
             size_goal=SMALL),
    Workload("python", ("/usr/bin/python3", f"{SOURCES}/script.py"), size_goal=SMALL),
    Workload("templates", source="templates.cpp"),
    Workload("server", source="server.c"),
    Workload("recursion", source="recursion.c"),
    Workload("g++", ("g++", *COMPILE), whole_stacks_goal=95),
    Workload("clang++", ("clang++", *COMPILE), whole_stacks_goal=95),
]
