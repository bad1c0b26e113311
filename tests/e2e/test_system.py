"""Whole systems and cgroups. These run only on the emulated board, never on this machine."""

import subprocess
from pathlib import Path

import pytest

from tests.support.attaching import collected, collecting, stopped

OWN_TIME = ("--call-stack-mode", "user-only")
CONTAINER_ID = "4f1c" + "0123456789" * 6
NO_CONTROLLER = "cgroup -o none,name=systemd"
OWN_CODE = "[sonde-collector]"
SLOWLY = ("-k", "sampling-interval=4")


@pytest.fixture
def board(arm64_board):
    return arm64_board


@pytest.fixture
def options(board, sonde, session_scratch):
    # The board takes seconds to send its kernel's symbols, so these tests fetch them once.
    sonde.environment["XDG_CACHE_HOME"] = str(session_scratch / "system-cache")
    return [*board.options(), *SLOWLY]


def mounted(board, *mounts):
    """Mounts hierarchies under /run/cg, and afterwards ends and removes all that is in them."""
    for name, kind in mounts:
        board.shell(f"mkdir -p /run/cg/{name} && mount -t {kind} none /run/cg/{name}")
    yield
    board.shell(
        "for group in $(find /run/cg -mindepth 2 -depth -type d); do"
        "  until rmdir $group 2>/dev/null; do kill -9 $(cat $group/cgroup.procs); sleep 0.1; done;"
        "done; umount /run/cg/* && rm -r /run/cg"
    )


@pytest.fixture
def version_2(board):
    yield from mounted(board, ("unified", "cgroup2"))


@pytest.fixture
def version_1(board):
    yield from mounted(board, ("perf", "cgroup -o perf_event"), ("systemd", NO_CONTROLLER))


def inside(group, command):
    return f"sh -c 'echo $$ >{group}/cgroup.procs && exec {command}'"


@pytest.mark.cold_cache
def test_a_whole_system_has_user_and_kernel_names_and_no_idle_time(sonde, board, options, build):
    in_user = board.install(build("three_to_one.c", compiler=board.compiler))
    # Each new network namespace is work for a kernel thread, which takes it apart.
    script = f"{in_user} 0.5; for i in 1 2 3 4 5 6; do unshare -n true; done; sleep 0.3"
    result = sonde.collect("sh", "-c", script, options=[*options, "--analyze-system"])
    assert "the whole system, while running sh -c" in result.report("summary")
    assert result.samples_by("function", *OWN_TIME)["heavy"] > 0
    kernel = result.shares("function", "--filter", "module=vmlinux")
    symbols = set(board.shell("cut -d' ' -f3 /proc/kallsyms").split())
    assert sum(share for name, share in kernel.items() if name in symbols) > 90
    processes = result.samples_by("process")
    assert any(name.startswith("kworker/") for name in processes), processes
    assert processes["sonde-collector"] > 0
    assert [name for name in result.samples_by("module") if "sonde" in name] == [OWN_CODE]

    # Now that there are no files left to send, the board has nothing to do.
    result = sonde.collect("sleep", "1.5", options=[*options, "--analyze-system"])
    assert not any("do_idle" in stack for stack in result.stacks())
    summary = result.summary()
    assert summary["cpu_time"] + summary["unsampled_cpu_time"] < summary["elapsed_time"] - 0.5


def test_a_bare_duration_watches_what_was_already_running(sonde, board, options, build):
    program = board.install(build("until_stopped.c", compiler=board.compiler))
    pid = board.shell(f"{program} >/dev/null 2>&1 & echo $!").strip()
    try:
        result = collected(sonde, *options, "--duration=2", "--resume-after=0.4")
    finally:
        board.shell(f"kill {pid}")
    assert ("_start", "work") in {(stack[0], stack[-1]) for stack in result.stacks()}
    summary = result.summary()
    assert summary["paused_time"] >= 0.4
    assert summary["cpu_time"] < summary["elapsed_time"] - 0.3


def test_an_ordinary_user_is_told_what_a_whole_system_needs(sonde, board):
    message = sonde.refuses("collect", "hotspots", *board.options("user"), "--analyze-system")
    assert "--sudo" in message and "kernel.perf_event_paranoid=0" in message


def test_the_collector_does_not_find_itself(sonde, board):
    options = [*board.options(), "--target-process=sonde-collector"]
    assert "no running process" in sonde.refuses("collect", "hotspots", *options)


def check_restart_is_followed(sonde, board, options, build, group, name):
    program = board.install(build("service.c", compiler=board.compiler))
    stranger = board.install(build("three_to_one.c", compiler=board.compiler))
    board.shell(f"mkdir -p {group}")
    with collecting(sonde, *options, "--target-cgroup", name) as process:
        board.shell(
            f"echo | {inside(group, f'{program} phases')} && rmdir {group} && {stranger} 0.1 && "
            f"mkdir {group} && printf '\\n\\n' | {inside(group, f'{program} phases')}"
        )
        result = stopped(sonde, process)
    rows = result.rows("hotspots", "--group-by=process,function", *OWN_TIME)
    assert len([row for row in rows if row["function"] == "first_phase"]) == 2, rows
    assert result.samples_by("function", *OWN_TIME)["second_phase"] > 0
    assert "three_to_one" not in result.samples_by("module")
    return result


def test_a_container_is_named_from_its_own_libraries(sonde, board, options, build, version_2):
    def library(name):
        flags = ["-shared", "-fPIC", "-DLIBRARY", f"-DWORK={name}"]
        return board.install(build("contained.c", *flags, compiler=board.compiler))

    program = board.install(build("contained.c", compiler=board.compiler))
    root = Path(program).parent
    group = f"/run/cg/unified/system.slice/docker-{CONTAINER_ID}.scope"
    board.shell(
        f"mkdir -p {root}/lib {group} && cp {library('in_container')} {root}/lib/libservice.so && "
        f"cp {library('outside')} /lib/libservice.so && "
        f"cp /lib/ld-linux* /lib/{board.model.triplet}/libc.so.6 {root}/lib"
    )
    command = [*board.ssh, "board", inside(group, f"{program} 300 {root}")]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as container:
        try:
            assert container.stdout.readline() == b"1\n"
            result = collected(sonde, *options, "--target-cgroup", CONTAINER_ID[:12], "-d", "0.6")
        finally:
            container.kill()
            board.shell("rm /lib/libservice.so")
    assert result.shares("function", *OWN_TIME)["in_container"] > 80
    [(stack, _)] = result.stacks().most_common(1)
    assert (stack[0], *stack[-3:]) == ("_start", "main", "library_entry", "in_container")


def test_a_unit_is_followed_across_a_restart(sonde, board, options, build, version_2):
    # As systemd does. Until some controller is enabled, the kernel leaves out perf_event too.
    board.shell("echo +pids >/run/cg/unified/cgroup.subtree_control")
    group = "/run/cg/unified/system.slice/web.service"
    result = check_restart_is_followed(sonde, board, options, build, group, "web")
    assert "cgroup /system.slice/web.service" in result.report("summary")


def test_a_missing_or_ambiguous_cgroup_is_refused(sonde, board, version_2):
    board.shell("mkdir -p /run/cg/unified/a/web.service /run/cg/unified/b/web.scope")
    command = ["collect", "hotspots", *board.options(), "--target-cgroup"]
    assert "/a/web.service, /b/web.scope" in sonde.refuses(*command, "web")
    assert "no cgroup" in sonde.refuses(*command, "/c/web.service")


@pytest.mark.parametrize("group", ["/run/cg/perf/web", "/run/cg/systemd/web.service"])
def test_version_1_is_followed_across_a_restart(sonde, board, options, build, version_1, group):
    check_restart_is_followed(sonde, board, options, build, group, group)
