"""Times the search of a tree shaped like a Yocto build: python3 -m bench.yocto_tree."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[1] / "tests/programs"
WORK = "tmp/work/core2-64-poky-linux"
SOURCES_A_DIRECTORY = 8
DIRECTORIES = ["src", "src/core", "src/util", "include", "lib", "tests"]


def source_directories(recipe: str, version: str) -> list[str]:
    """Where a recipe's work directory has its sources: checked out, packaged and split."""
    installed = f"usr/src/debug/{recipe}/{version}"
    return ["git", f"package/{installed}", f"packages-split/{recipe}-src/{installed}"]


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def add_bystander(tree: Path, number: int, binary: bytes) -> int:
    """A recipe whose sources have the application's names. Returns its number of files."""
    recipe = f"recipe{number}"
    names = ["three_to_one.c", "spin.h", "Makefile", "README"]
    names += [f"part{n}.c" for n in range(SOURCES_A_DIRECTORY - len(names))]
    files = {
        f"{root}/{directory}/{name}": f"/* {name} of {recipe} */\n".encode() * 4
        for root in source_directories(recipe, "1.0-r0")
        for directory in DIRECTORIES
        for name in names
    }
    for root in "package", f"packages-split/{recipe}-dbg":
        files[f"{root}/usr/bin/.debug/{recipe}"] = binary
    for name, content in files.items():
        write(tree / WORK / recipe / "1.0-r0" / name, content)
    return len(files)


def add_application(tree: Path, version: str, header: str) -> Path:
    """Builds, splits and packages three_to_one.c, and returns the stripped program."""
    work = tree / WORK / "app" / version
    for root in source_directories("app", version):
        write(work / root / "src/spin.h", (PROGRAMS / "spin.h").read_bytes())
        write(work / root / "src/three_to_one.c",
              header.encode() + (PROGRAMS / "three_to_one.c").read_bytes())
    program = work / "package/usr/bin/three_to_one"
    debug = program.parent / ".debug" / program.name
    debug.parent.mkdir(parents=True)
    commands: list[list[str | Path]] = [
        ["gcc", "-O2", "-g", "-Wl,--build-id", "src/three_to_one.c", "-o", program,
         f"-fdebug-prefix-map={work}/git=/usr/src/debug/app/{version}"],
        ["objcopy", "--only-keep-debug", program, debug],
        ["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program],
    ]
    for command in commands:
        subprocess.run(command, cwd=work / "git", check=True)
    write(work / "packages-split/app-dbg/usr/bin/.debug" / program.name, debug.read_bytes())
    write(work / "packages-split/app/usr/bin" / program.name, program.read_bytes())
    return program


def make_tree(tree: Path, file_count: int) -> Path:
    """Returns the program to run. An older version of it, with other lines, is in the tree too."""
    older = add_application(tree, "0.9-r0", "/* older */\n" * 3).read_bytes()
    made = number = 0
    while made < file_count:
        made += add_bystander(tree, number, older)
        number += 1
    return add_application(tree, "1.0-r0", "")


def time_report(sonde: Path, result: Path, tree: Path) -> str:
    copy = shutil.copytree(result, Path(tempfile.mkdtemp(dir=result.parent)) / "result")
    before = os.times()
    report = subprocess.check_output(
        [sonde, "report", "source", "-r", copy, "--function=heavy", "--format=json",
         "--search-dir", tree], cwd=copy.parent)
    after = os.times()
    hottest = max(json.loads(report)["rows"], key=lambda row: int(row["samples"]))
    if "heavy's hot line" not in hottest["text"]:
        raise SystemExit(f"the wrong source was found: {hottest}")
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    return f"{after.elapsed - before.elapsed:.2f} s, of which {cpu:.2f} s on a CPU"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.yocto_tree", description=__doc__)
    parser.add_argument("--sonde", type=Path, default=Path("build/sonde"))
    parser.add_argument("--files", type=int, default=500_000)
    arguments = parser.parse_args()
    sonde = arguments.sonde.resolve()
    with tempfile.TemporaryDirectory(prefix="sonde-bench-") as name:
        directory = Path(name).resolve()
        os.environ["XDG_CACHE_HOME"] = str(directory / "cache")
        tree, result = directory / "build", directory / "result"
        program = shutil.copy(make_tree(tree, arguments.files), directory)
        subprocess.run([sonde, "collect", "hotspots", "-q", "-r", result,
                        "--finalization-mode=deferred", "--", program, "0.3"], check=True)
        os.unlink(program)
        for label in "no index", "with its index", "with its index":
            print(f"{label}: {time_report(sonde, result, tree)}", flush=True)
        size = sum(path.stat().st_size for path in directory.glob("cache/sonde/index/*"))
        print(f"the index: {size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
