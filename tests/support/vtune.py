"""For the tests of VTune's spelling."""

import csv
import shlex

TEMPLATE = "pair<int, char>::swap"
# In milliseconds.
STACKS = {
    "main": 50,
    "main;parse": 200,
    "main;parse;copy": 300,
    "main;draw;copy": 100,
    f"main;draw;{TEMPLATE}(pair<int, char>&)": 250,
    "main;walk;walk;walk": 75,
    "main;walk": 25,
}


def run(sonde, line, *more, **expectations):
    """Runs a line as a script has it."""
    return sonde.run(*shlex.split(line), *more, **expectations)


def import_stacks(sonde, stacks=STACKS, name="made"):
    path = sonde.home / f"{name}.folded"
    path.write_text("".join(f"{stack} {cost}\n" for stack, cost in stacks.items()))
    sonde.run("import", path, "--unit=ms", "-r", name)


def cells(sonde, line, *more):
    """The lines of a report in VTune's default CSV, split at its tabs."""
    lines = run(sonde, line, *more, "-format", "csv").stdout.splitlines()
    return list(csv.reader(lines, delimiter="\t"))


def records(sonde, line, *more):
    header, *rows = cells(sonde, line, *more)
    return [dict(zip(header, row, strict=True)) for row in rows]
