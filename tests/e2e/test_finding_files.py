"""Only the build that ran gives names, wherever it is and whatever else is in the way."""

import hashlib
import os
import re
import shutil
import subprocess

import pytest

from bench.yocto_tree import make_tree
from tests.support.machine import give_to_unprivileged, wait_until
from tests.support.programs import build_id
from tests.support.recordings import (
    DEFERRED, check_inlined, hottest, place, verdicts, warnings,
)


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build-id", "no-build-id"])
def test_a_rebuilt_binary_gives_no_names_and_both_identities(sonde, build, scratch, flags):
    def identity(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()[:32] if flags else build_id(path)

    ran, rebuilt = build("three_to_one.c", *flags), build("inlined.c", *flags)
    program = place(scratch / "bin/program", ran)
    result = sonde.collect(program, "0.2", options=DEFERRED)
    shutil.copy(rebuilt, program)
    assert hottest(result) == ("[program]", None)
    for text in verdicts(result, "program")[str(program)], warnings(result):
        assert identity(ran) in text and identity(rebuilt) in text


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]], ids=["build-id", "no-build-id"])
def test_a_binary_that_is_replaced_while_it_runs_is_still_named(
    sonde, build, scratch, target, flags
):
    program = place(scratch / "bin/program", build("replaces_itself.c", *flags))
    successor = place(scratch / "bin/successor", build("inlined.c", *flags))
    give_to_unprivileged(program.parent)
    result = sonde.collect(program, successor, options=target)
    assert not successor.exists()
    assert hottest(result)[0] == "after_the_change"


def test_a_binary_in_another_mount_namespace_is_the_one_that_ran(sonde, build, scratch):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this user may not make a mount namespace")
    outside = place(scratch / "bin/inlined", build("three_to_one.c"))
    inside = build("inlined.c")
    script = f"mount -t tmpfs none {outside.parent} && cp {inside} {outside} && {outside}"
    result = sonde.collect(*unshare, "sh", "-c", script)
    assert result.shares("function", "--filter", "module=inlined")["inner"] > 85
    assert verdicts(result)[str(outside)].startswith("another build")


def test_the_search_goes_past_stubs_and_lesser_copies(sonde, recording, build, scratch):
    expected = {
        b"#!/bin/sh\nexec /opt/inlined\n": "not an ELF file",
        b"": "not an ELF file",
        recording.unstripped.read_bytes()[:3000]: "damaged",
        build("three_to_one.c"): "another build",
        recording.stripped: "matches, but is stripped",
        recording.unstripped: "matches: code and debug information",
    }
    paths = [place(scratch / f"found/{n}/inlined", content) for n, content in enumerate(expected)]
    result = recording.finalize(sonde, "--search-dir", scratch / "found")
    check_inlined(result)
    tried = verdicts(result)
    for path, verdict in zip(paths, expected.values()):
        assert tried[str(path)].startswith(verdict)
    assert "inlined" not in warnings(result)


def test_each_finalization_adds_and_none_loses(sonde, recording, scratch):
    result = recording.finalize(sonde)
    assert hottest(result) == ("[inlined]", None)
    assert result.whole_stack_share() < 20

    def add_then_remove(name, file):
        directory = place(scratch / name / name, file).parent
        sonde.run("finalize", "-r", result.path, "--search-dir", directory)
        before = result.rows("top-down")
        shutil.rmtree(directory)
        shutil.rmtree(sonde.cache)
        sonde.run("finalize", "-r", result.path)
        assert result.rows("top-down") == before

    add_then_remove("inlined", recording.stripped)
    assert re.fullmatch(r"func@0x\w+", hottest(result)[0])
    assert result.whole_stack_share() > 95
    add_then_remove("symbols.dbg", recording.debug)
    check_inlined(result)
    assert any(row["samples"] for row in result.rows("assembly", "--function", "outer"))


def test_loops_pipes_and_dangling_links_end(sonde, recording, scratch):
    tree = scratch / "tree"
    (tree / "a/b").mkdir(parents=True)
    links = {"a/b/up": "../..", "a/b/back": "..", "self": "self", "x": "y", "y": "x",
             "a/inlined": "nowhere", "a/b/out": recording.tree}
    for name, target in links.items():
        (tree / name).symlink_to(target)
    os.mkfifo(tree / "pipe")
    (tree / "inlined").symlink_to("pipe")
    check_inlined(recording.finalize(sonde, "--search-dir", tree))


def test_an_unreadable_directory_is_named_and_searched_once_it_can_be(
    unprivileged_sonde, recording, scratch
):
    sonde = unprivileged_sonde
    closed = place(scratch / "tree/closed/inlined", recording.unstripped).parent
    closed.chmod(0)
    shutil.copytree(recording.result, sonde.cwd / "copy")
    give_to_unprivileged(sonde.cwd)
    result = sonde.result("copy")
    sonde.run("finalize", "-r", result.path, "--search-dir", closed.parent)
    printed = warnings(result)
    closed.chmod(0o755)
    assert f"{closed}: not searched" in printed
    sonde.run("finalize", "-r", result.path)
    check_inlined(result)


def test_names_need_no_cache(sonde, recording):
    sonde.environment["XDG_CACHE_HOME"] = str(place(sonde.home / "a-file", b""))
    check_inlined(recording.finalize(sonde, "--search-dir", recording.tree))


def test_a_yocto_tree_gives_source_and_its_index_is_reused(sonde, scratch):
    tree = scratch / "build"
    program = place(scratch / "target/three_to_one", make_tree(tree, 2000))
    result = sonde.collect(program, "0.2", options=DEFERRED)
    program.unlink()
    rows = result.rows("source", "--function", "heavy", "--search-dir", tree)
    assert "heavy's hot line" in max(rows, key=lambda row: row["samples"])["text"]

    # The index is written whenever anything had to be read. It distrusts what has just changed.
    def finalizes_from_the_index():
        [index] = sonde.cache.glob("index/*")
        with index.open() as before:
            sonde.run("finalize")
            return os.path.samestat(os.fstat(before.fileno()), index.stat())

    wait_until(finalizes_from_the_index, "the index is used as it is")

    # As in a reproducible build, the change leaves the directory's time as it was.
    directory = next(tree.glob("tmp/work/*/recipe1/*/git"))
    times = directory.stat()
    for number, debug in enumerate(list(tree.glob("tmp/work/*/app/1.0-r0/**/.debug/*"))):
        debug.rename(directory / f"renamed{number}")
    os.utime(directory, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert not finalizes_from_the_index()
    tried = verdicts(result, "three_to_one")
    assert tried[str(directory / "renamed0")] == "matches: debug information"
