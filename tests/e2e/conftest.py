"""The fixtures. $SONDE names the program under test."""

import os
import shutil
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import boards, machine, programs, runner, sshd as ssh_server  # noqa: E402
from tests.support.recordings import recording, recording_of  # noqa: E402, F401

BOARD_FIXTURES = {"arm64_board", "arm64_signing_board", "armhf_board", "riscv64_board"}


def pytest_configure():
    # What one user builds or writes here, another must be able to run.
    os.umask(0o022)
    # A background job ignores these, and every program that a test starts would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    if not machine.IS_ROOT and machine.PERF_EVENT_PARANOID > 2:
        pytest.exit(
            "this kernel lets only root profile; run: sudo sysctl kernel.perf_event_paranoid=2", 1
        )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for name in BOARD_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.board)
            item.add_marker(pytest.mark.xdist_group(name))


def temporary_directory():
    directory = machine.make_public_directory()
    yield directory
    shutil.rmtree(directory)


scratch = pytest.fixture(temporary_directory, name="scratch")
session_scratch = pytest.fixture(temporary_directory, name="session_scratch", scope="session")


@pytest.fixture(scope="session")
def build_tree():
    binary = Path(os.environ.get("SONDE", machine.PROJECT / "build/sonde")).resolve()
    if not binary.exists():
        pytest.fail(f"there is no {binary}: run make, or set SONDE", pytrace=False)
    return binary.parent


@pytest.fixture(scope="session")
def binary(build_tree, session_scratch):
    """A lone copy: any user can reach it, and it has only the collectors that it embeds."""
    name = Path(os.environ.get("SONDE", "sonde")).name
    return programs.copy_into(session_scratch / "bin", build_tree / name)


@pytest.fixture(scope="session")
def build(session_scratch):
    """build("name.c", *flags, compiler=...) gives the path of a program of tests/programs."""
    return programs.Builder(session_scratch / "programs")


@pytest.fixture
def sonde(binary, scratch, session_scratch, request):
    sonde = runner.Sonde(binary, scratch / "user")
    # An emulated board takes seconds to send its kernel's symbols, so its tests pass them on.
    shares_symbols = request.node.get_closest_marker("board")
    if shares_symbols and not request.node.get_closest_marker("cold_cache"):
        boards.copy_kernel_symbols(session_scratch / "kernels", sonde.cache)
    yield sonde
    if shares_symbols:
        boards.copy_kernel_symbols(sonde.cache, session_scratch / "kernels")


@pytest.fixture(scope="session")
def profile_of(binary, build, session_scratch):
    """profile_of("name.c") gives a result that many tests share, and that none may change."""
    sonde = runner.Sonde(binary, session_scratch / "user")
    results = {}

    def profile(source):
        if source not in results:
            results[source] = sonde.collect(build(source))
        return results[source]

    return profile


@pytest.fixture(scope="session")
def unprivileged_profiling():
    if machine.PERF_EVENT_PARANOID > 2:
        pytest.skip("kernel.perf_event_paranoid lets only root profile")


@pytest.fixture
def unprivileged_sonde(binary, scratch, unprivileged_profiling):
    sonde = runner.Sonde(binary, scratch / "unprivileged")
    machine.give_to_unprivileged(scratch / "unprivileged")
    sonde.wrapper = machine.AS_UNPRIVILEGED
    return sonde


@pytest.fixture(scope="session")
def sshd_programs(session_scratch):
    return ssh_server.copy_server_into(session_scratch / "openssh")


@pytest.fixture
def start_sshd(sonde, scratch, sshd_programs, unprivileged_profiling):
    """Starts a server for this test alone, and makes it known to the sonde fixture's ssh."""
    config = scratch / "ssh_config"
    sonde.environment["SONDE_SSH"] = f"ssh -F {config}"
    servers = []

    def start(name="target", client_settings=(), **options):
        server = ssh_server.Sshd(name, sshd_programs, scratch / name, **options)
        servers.append(server)
        server.start()
        with config.open("a") as file:
            file.write(server.client_config(*client_settings))
        return server

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def sshd(start_sshd):
    return start_sshd()


@pytest.fixture(params=["local", "ssh"])
def target(request):
    """collect's options for each transport: a test that takes this runs once for each."""
    if request.param == "local":
        return []
    return ["-t", request.getfixturevalue("sshd").target]


def running_board(name, session_scratch):
    board = boards.Board(boards.MODELS[name], session_scratch / f"board-{name}")
    board.up()
    yield board
    board.down()


@pytest.fixture(scope="session")
def arm64_board(session_scratch):
    yield from running_board("arm64", session_scratch)


@pytest.fixture(scope="session")
def armhf_board(session_scratch):
    yield from running_board("armhf", session_scratch)


@pytest.fixture(scope="session")
def arm64_signing_board(session_scratch):
    yield from running_board("arm64_signing", session_scratch)


@pytest.fixture(scope="session")
def riscv64_board(session_scratch):
    yield from running_board("riscv64", session_scratch)


@pytest.fixture(scope="session")
def refilter(build_tree):
    return build_tree / "tests/refilter"
