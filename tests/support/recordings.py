"""A run that is collected once, and finalized afresh by each test that arranges its files."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from .programs import C_FLAGS, SOURCES, line_of
from .runner import Sonde

DEFERRED = ["--finalization-mode", "deferred"]


def run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True)


def place(path, source):
    """Copies a file, or writes bytes, making the directories."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(source, bytes):
        path.write_bytes(source)
    else:
        shutil.copy(source, path)
    return path


def split_debug(program, debug, *options):
    debug.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, debug)
    run("objcopy", "--strip-all", *options, program)


class Recording:
    """
    inlined.c, built out of tree, stripped, and run. Then its tree is moved to `tree`, so nothing
    is where the result or the debug information says.
    """

    def __init__(self, sonde, directory, compiler, *flags):
        self.built_in = directory / "project"
        for name in "inlined.c", "spin.h":
            place(self.built_in / "app/src" / name, SOURCES / name)
        output = self.built_in / "out"
        output.mkdir()
        run(compiler, *C_FLAGS, *flags, "../app/src/inlined.c", "-o", "unstripped", cwd=output)
        self.ran = place(output / "inlined", output / "unstripped")
        split_debug(self.ran, output / "symbols.dbg", f"--add-gnu-debuglink={output}/symbols.dbg")
        self.result = sonde.collect(self.ran, options=DEFERRED).path
        self.tree = self.built_in.rename(directory / "moved")
        self.stripped, self.unstripped, self.debug = (
            self.tree / "out" / name for name in ("inlined", "unstripped", "symbols.dbg")
        )

    def finalize(self, sonde, *options):
        """A copy of the result, in this runner's directory and with its cache."""
        name = f"copy{len(sonde.results())}"
        shutil.copytree(self.result, sonde.cwd / name)
        sonde.run("finalize", "-r", name, *options)
        return sonde.result(name)


def hottest(result, *options):
    row = result.rows("hotspots", "--group-by", "function,source-line", *options)[0]
    return row["function"], row["source_line"]


def check_inlined(result):
    """inlined.c has its inlined functions, its lines and its whole stack."""
    assert hottest(result) == ("inner", line_of("inlined.c", "inner's hot line"))
    [(stack, _)] = result.stacks().most_common(1)
    assert (stack[0], *stack[-4:]) == ("_start", "main", "outer", "middle", "inner")


def verdicts(result, module="inlined"):
    """By path; the last where a path has several."""
    return {attempt["path"]: attempt["verdict"] for attempt in result.module(module)["tried"]}


def warnings(result):
    return "\n".join(result.summary()["warnings"])


@pytest.fixture(scope="session")
def recording_of(binary, session_scratch):
    """recording_of(compiler, *flags) makes each Recording once."""
    directory = Path(tempfile.mkdtemp(dir=session_scratch))
    directory.chmod(0o755)
    sonde = Sonde(binary, directory)
    made = {}

    def record(*command):
        if command not in made:
            made[command] = Recording(sonde, directory / str(len(made)), *command)
        return made[command]

    return record


@pytest.fixture
def recording(recording_of):
    return recording_of("gcc")
