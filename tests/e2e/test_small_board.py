"""An emulated ARMv7 board with 128 MB: recording with no host, and what the collector costs."""

import os
import re
import subprocess

import pytest

from tests.support.checks import from_main
from tests.support.machine import wait_until
from tests.support.programs import build_id
from tests.support.standalone import collectors_of, imported

# Emulation makes a larger file slow. This one is enough to show that none is held in memory.
PULLED_SIZE = 2_500_000
MEMORY_LIMIT = 8_000_000

# Runs the program, and reports when its input ends. Its parent is the keeper.
WATCH_PULL = """
"$0" 0.1
read -r _
read -r _ _ _ collector _ </proc/$PPID/stat
grep VmHWM /proc/$collector/status /proc/$PPID/status; grep perf_event /proc/$collector/maps
"""


@pytest.fixture
def board(armhf_board):
    return armhf_board


@pytest.fixture
def collector(board, build_tree):
    path = board.install(collectors_of(build_tree) / board.model.collector_arch / "sonde-collector")
    yield path
    board.shell(f"rm -r {os.path.dirname(path)}")


@pytest.fixture
def in_kernel(board, build):
    return board.install(build("in_kernel.c", compiler=board.compiler))


def files_on(board):
    return set(board.shell("find / /tmp /dev/shm -xdev -type f 2>/dev/null; true").split())


def take_home(board, sonde, path):
    with open(sonde.cwd / "run", "wb") as file:
        subprocess.run([*board.ssh, "board", f"cat {path} && rm {path}"], stdout=file, check=True)
    return "run"


@pytest.mark.cold_cache
def test_a_capture_names_user_libc_and_kernel_frames_by_itself(sonde, board, collector, in_kernel):
    before = files_on(board)
    board.shell(f"{collector} record -q --analyze-system -k sampling-interval=5 -o /tmp/run "
                f"{in_kernel}")
    assert files_on(board) - before == {"/tmp/run"}
    capture = take_home(board, sonde, "/tmp/run")

    # Nothing tells this Sonde where the board is, or where the program was built.
    assert not sonde.cache.exists()
    result = imported(sonde, capture)
    assert result.summary()["target"]["arch"] == "armv7"
    stacks = [stack for stack in result.stacks() if "read_zero" in stack]
    assert {from_main(stack)[:2] for stack in stacks} == {("main", "read_zeros")}
    assert all("__libc_start_main" in stack and "vfs_read" in stack for stack in stacks)


def test_a_full_disk_leaves_a_capture_that_opens(sonde, board, collector, build):
    program = board.install(build("three_to_one.c", compiler=board.compiler))
    board.shell("mount -t tmpfs -o size=64k tmpfs /tmp")
    try:
        said = board.shell(f"{collector} record -k stack-filter=false -o /tmp/run {program} 300 "
                           "2>&1; echo status $?")
        capture = take_home(board, sonde, "/tmp/run")
    finally:
        board.shell("umount -l /tmp")
    assert "No space left on device" in said and said.endswith("status 1\n")
    result = imported(sonde, capture)
    assert result.summary()["state"] == "partial" and result.shares()["heavy"] > 20


@pytest.fixture
def large_program(board, build):
    """Its padding is a hole, which takes none of the board's memory."""
    path = board.install(build("three_to_one.c", compiler=board.compiler))
    board.shell(f"truncate -s {PULLED_SIZE} {path}")
    yield path
    board.shell(f"rm {path}")


@pytest.fixture
def locked_down(board, large_program):
    board.shell("mkdir /dev/shm && mount -t tmpfs tmpfs /dev/shm && "
                "mount -t tmpfs -o noexec tmpfs /tmp && mount -o remount,bind,ro /")
    yield
    board.shell("mount -o remount,bind,rw / && umount -l /tmp /dev/shm && rmdir /dev/shm")


@pytest.mark.usefixtures("locked_down")
@pytest.mark.cold_cache
def test_a_locked_down_board_needs_no_option_and_8_mb(sonde, board, build, large_program):
    assert int(board.shell("grep MemTotal /proc/meminfo").split()[1]) <= 128 << 10
    assert board.shell("touch /file ~/file 2>&1; true").count("Read-only") == 2
    before = files_on(board)
    pulled = sonde.cache / "by-id" / build_id(build("three_to_one.c", compiler=board.compiler))
    with sonde.start("collect", "hotspots", *board.options(), "sh", "-c", WATCH_PULL, large_program,
                     stdin=subprocess.PIPE) as process:
        wait_until(lambda: pulled.exists() or process.poll() is not None, "the program is pulled")
        said = sonde.finish(process).stdout
    assert pulled.stat().st_size == PULLED_SIZE
    assert sonde.result("r000hs").shares("function", "--filter", "module=three_to_one")["heavy"]
    assert files_on(board) - before == {"/dev/shm/.sonde-collector-0"}

    # Some kernels count the rings as resident too, so this errs on the high side.
    peaks = [int(kilobytes) << 10 for kilobytes in re.findall(r"VmHWM:\s*(\d+)", said)]
    rings = [int(end, 16) - int(start, 16)
             for start, end in re.findall(r"(\w+)-(\w+) .*perf_event", said)]
    assert len(peaks) == 2 and rings
    assert sum(peaks) < PULLED_SIZE
    assert sum(peaks) + sum(rings) < MEMORY_LIMIT
