"""What the build and its scripts promise."""

import os
import shutil
import subprocess

import pytest

from scripts.check_layers import violations
from tests.support.machine import PROJECT
from tests.support.programs import NATIVE_ARCH

EMULATORS = {
    "x86_64": "qemu-x86_64",
    "i686": "qemu-i386",
    "aarch64": "qemu-aarch64",
    "armv7": "qemu-arm",
    "riscv64": "qemu-riscv64",
}


def path_without(directory, *unwanted):
    """Fills the directory with links to the system's programs, except those named."""
    directory.mkdir()
    for name in os.listdir("/usr/bin"):
        if name not in unwanted:
            (directory / name).symlink_to(f"/usr/bin/{name}")
    return str(directory)


@pytest.mark.parametrize("arch", EMULATORS)
def test_each_collector_is_static_runs_and_is_embedded(build_tree, binary, arch):
    # A sanitized tree lies inside the tree whose collectors it embeds.
    [collectors] = [tree / "collectors" for tree in (build_tree, build_tree.parent)
                    if (tree / "collectors").is_dir()]
    collector = collectors / arch / "sonde-collector"
    if arch != NATIVE_ARCH and not (collector.exists() and shutil.which(EMULATORS[arch])):
        pytest.skip(f"there is no cross compiler or emulator for {arch}")
    emulator = [] if arch == NATIVE_ARCH else [EMULATORS[arch]]
    assert arch in subprocess.check_output([*emulator, collector, "version"], text=True)
    assert "INTERP" not in subprocess.check_output(["readelf", "-l", collector], text=True)
    assert collector.read_bytes() in binary.read_bytes()


def test_plain_make_names_a_missing_tool(scratch):
    environment = {"PATH": path_without(scratch / "bin", "ninja"), "HOME": scratch}
    make = subprocess.run(
        ["make", "-C", PROJECT, f"BUILD={scratch}/build"],
        env=environment, capture_output=True, text=True,
    )
    assert make.returncode != 0
    assert "apt-get install ninja-build" in make.stderr


def test_the_build_goes_on_without_a_cross_compiler(scratch):
    environment = {"PATH": path_without(scratch / "bin", "riscv64-linux-gnu-gcc"), "HOME": scratch}
    make = subprocess.run(
        ["make", "-C", PROJECT, f"BUILD={scratch}/build", "configure"],
        env=environment, capture_output=True, text=True,
    )
    assert make.returncode == 0, make.stderr
    assert "No riscv64 collector" in make.stderr and "gcc-riscv64-linux-gnu" in make.stderr
    plan = (scratch / "build/build.ninja").read_text()
    assert f"collectors/{NATIVE_ARCH}/" in plan and "collectors/riscv64/" not in plan


def test_the_demo_prints_the_examples_hot_line(sonde, scratch):
    (scratch / "sonde").symlink_to(sonde.binary)
    printed = subprocess.check_output(
        [PROJECT / "scripts/demo", scratch], env=sonde.environment, text=True
    )
    hot_lines = printed.rpartition("--group-by source-line")[2]
    assert "word_count.c" in hot_lines
    assert sonde.result(scratch / "demo/result").shares().most_common(1)[0][0] == "find_entry"


@pytest.mark.parametrize(
    "folder, header, is_allowed",
    [
        ("query", "profile/model.h", True),
        ("collector", "collector/run.h", True),
        ("profile", "query/filter.h", False),
        ("cli", "collector/run.h", False),
        ("unlisted", "base/io.h", False),
    ],
)
def test_the_layer_check_allows_only_earlier_folders(scratch, folder, header, is_allowed):
    (scratch / folder).mkdir()
    (scratch / folder / "file.c").write_text(f'#include "{header}"\n')
    assert (list(violations(scratch)) == []) == is_allowed
