"""Each form and each place that debug information can have."""

import functools
import http.server
import lzma
import os
import re
import shutil
import threading

import pytest

from tests.support.programs import C_FLAGS, SOURCES, build_id, line_of
from tests.support.recordings import (
    check_inlined, hottest, place, run, split_debug, verdicts, warnings,
)

NO_BUILD_ID = ("gcc", "-Wl,--build-id=none")
HOT_LINE = line_of("inlined.c", "inner's hot line")


@pytest.fixture
def found(scratch, recording):
    """A search directory that has the stripped program."""
    return place(scratch / "found/bin/inlined", recording.stripped).parents[1]


def test_code_comes_from_the_stripped_file_and_names_from_the_debug_file(sonde, recording, found):
    debug = place(found / "any/where/any-name", recording.debug)
    result = recording.finalize(sonde, "--search-dir", found)
    check_inlined(result)
    assert verdicts(result)[str(recording.ran)] == "not found"
    assert verdicts(result)[str(found / "bin/inlined")] == "matches, but is stripped"
    assert verdicts(result)[str(debug)] == "matches: debug information"
    rows = result.rows("assembly", "--function", "outer")
    assert max(rows, key=lambda row: row["samples"])["source_line"] == HOT_LINE


def test_a_debug_file_alone_gives_names_and_lines(sonde, recording, scratch):
    place(scratch / "found/symbols.dbg", recording.debug)
    result = recording.finalize(sonde, "--search-dir", scratch / "found")
    assert hottest(result) == ("inner", HOT_LINE)


def test_a_sysroots_build_id_tree_is_used_though_its_links_are_absolute(sonde, recording, found):
    identity = build_id(recording.stripped)
    link = found / f"usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug"
    link.parent.mkdir(parents=True)
    link.symlink_to("/usr/lib/debug/usr/bin/inlined-1.0.debug")
    debug = place(found / "usr/lib/debug/usr/bin/inlined-1.0.debug", recording.debug)
    check_inlined(recording.finalize(sonde, "--search-dir", found))
    debug.replace(link)
    result = recording.finalize(sonde, "--search-dir", found)
    assert verdicts(result)[str(link)] == "matches: debug information"


@pytest.mark.parametrize("where, flags", [(".", []), (".debug", ["-Wl,--build-id=none"])])
def test_a_debug_link_needs_no_option(sonde, build, scratch, where, flags):
    program = place(scratch / "bin/inlined", build("inlined.c", *flags))
    debug = program.parent / where / "symbols.dbg"
    split_debug(program, debug, f"--add-gnu-debuglink={debug}")
    check_inlined(sonde.collect(program))


def test_without_a_build_id_the_debug_links_checksum_decides(sonde, recording_of, scratch):
    recording = recording_of(*NO_BUILD_ID)
    place(scratch / "bin/inlined", recording.stripped)
    other = place(scratch / "bin/symbols.dbg", recording.debug.read_bytes() + b"\0")
    result = recording.finalize(sonde, "--search-dir", scratch / "bin")
    assert result.module("inlined")["symbols"] == "none"
    assert re.match(r"another build: its checksum is \w{8}, .* \w{8}", verdicts(result)[str(other)])

    # The result remembers the link.
    shutil.rmtree(scratch / "bin")
    place(scratch / "debug/symbols.dbg", recording.debug)
    sonde.run("finalize", "-r", result.path, "--search-dir", scratch / "debug")
    check_inlined(result)


def test_the_hosts_debug_packages_are_used(sonde, recording):
    result = recording.finalize(sonde, "--search-dir", recording.tree)
    libc = result.module("libc.so.6")
    packaged = f"/usr/lib/debug/.build-id/{libc['build_id'][:2]}/{libc['build_id'][2:]}.debug"
    if not os.path.exists(packaged):
        pytest.skip("the C library's debug package is not installed")
    assert verdicts(result, "libc.so.6")[packaged] == "matches: debug information"
    assert libc["symbols"] == "debug-info"


@pytest.mark.parametrize("where", ["build-id", "path"])
def test_a_targets_debug_packages_are_used(sonde, arm64_board, build, scratch, where):
    board = arm64_board
    flags = [] if where == "build-id" else ["-Wl,--build-id=none"]
    # The flag keeps this build apart from those that other tests put on the board.
    built = build("inlined.c", "-fno-ident", *flags, compiler=board.compiler)
    program, debug = place(scratch / "inlined", built), scratch / "inlined.debug"
    objcopy = f"{board.model.triplet}-objcopy"
    run(objcopy, "--only-keep-debug", program, debug)
    run(objcopy, "--strip-all", f"--add-gnu-debuglink={debug}", program)
    installed = board.install(program)
    name = installed if flags else re.sub("^(..)", r"/.build-id/\1/", build_id(built))
    path = f"/usr/lib/debug{name}.debug"
    board.shell(f"mkdir -p {os.path.dirname(path)} && cat >{path}", debug.read_bytes())
    result = sonde.collect(installed, options=board.options())
    assert result.module("inlined")["symbols"] == "debug-info"
    assert result.shares("function", "--filter", "module=inlined")["inner"] > 80


def test_minidebuginfo_names_functions(sonde, recording, found, scratch):
    mini = scratch / "mini"
    run("objcopy", "--strip-debug", recording.debug, mini)
    mini.write_bytes(lzma.compress(mini.read_bytes()))
    run("objcopy", f"--add-section=.gnu_debugdata={mini}", found / "bin/inlined")
    result = recording.finalize(sonde, "--search-dir", found)
    assert hottest(result) == ("outer", None)
    assert result.module("inlined")["symbols"] == "symbol-table"


def test_the_file_that_dwz_shares_is_asked_for_and_then_found(sonde, recording, found, scratch):
    debug, twin = (place(path, recording.debug) for path in (found / "a.debug", scratch / "twin"))
    shared = scratch / "dwz/shared"
    shared.parent.mkdir()
    run("dwz", "-m", shared, "-M", "/usr/lib/debug/.dwz/app.debug", debug, twin)
    result = recording.finalize(sonde, "--search-dir", found)
    assert hottest(result) == ("outer", None)
    assert "dwz" in warnings(result) and build_id(shared) in warnings(result)
    assert verdicts(result)["/usr/lib/debug/.dwz/app.debug"] == "not found"
    sonde.run("finalize", "-r", result.path, "--search-dir", shared.parent)
    check_inlined(result)
    assert "dwz" not in warnings(result)


def test_a_supplementary_file_is_refused_by_name(sonde, recording, found, scratch):
    debug, twin = (place(path, recording.debug) for path in (found / "a.debug", scratch / "twin"))
    run("dwz", "-5", "-m", found / "shared", debug, twin)
    result = recording.finalize(sonde, "--search-dir", found)
    assert hottest(result) == ("outer", None)
    assert verdicts(result)[str(debug)].startswith("unsupported")
    assert ".debug_sup" in warnings(result) and "without -5" in warnings(result)


def test_split_dwarf_is_asked_for_then_found_and_never_lost(sonde, recording_of, scratch):
    recording = recording_of("gcc", "-gsplit-dwarf", "-gdwarf-4")
    [split] = recording.tree.glob("out/*.dwo")
    place(scratch / "bin/inlined", recording.unstripped)
    result = recording.finalize(sonde, "--search-dir", scratch / "bin")
    assert hottest(result) == ("outer", HOT_LINE)
    assert split.name in warnings(result)

    package = scratch / "packages/inlined.dwp"
    package.parent.mkdir()
    run("dwp", split, "-o", package)
    sonde.run("finalize", "-r", result.path, "--search-dir", package.parent)
    check_inlined(result)
    assert verdicts(result)[str(package)].startswith("matches")
    assert split.name not in warnings(result)

    package.unlink()
    sonde.run("finalize", "-r", result.path)
    check_inlined(result)


@pytest.mark.parametrize("suffix", ["dwo", "dwp"])
def test_an_archive_carries_split_dwarf(sonde, recording_of, found, suffix):
    recording = recording_of("gcc", "-gsplit-dwarf", "-gdwarf-4")
    [split] = recording.tree.glob("out/*.dwo")
    place(found / "inlined", recording.unstripped)
    if suffix == "dwp":
        run("dwp", split, "-o", found / "inlined.dwp")
    else:
        place(found / split.name, split)
    result = recording.finalize(sonde, "--search-dir", found)
    sonde.run("archive", "-r", result.path, "-o", "packed")
    shutil.rmtree(found)
    shutil.rmtree(sonde.cache)
    sonde.run("import", "packed", "-r", "whole")
    # A bare capture has no names of its own, only the files that the archive left in the cache.
    sonde.run("import", result.path / "capture.sondecap", "-r", "bare")
    check_inlined(sonde.result("bare"))


def test_a_split_unit_is_added_while_another_is_still_missing(sonde, scratch):
    compile_split = ["gcc", *C_FLAGS, "-gsplit-dwarf", "-c"]
    run(*compile_split, SOURCES / "calls_library.c", cwd=scratch)
    run(*compile_split, SOURCES / "inlined.c", "-Dmain=library_work", cwd=scratch)
    unused = "-Wl,--defsym=exported_neighbour=outer"
    run("gcc", *C_FLAGS, "calls_library.o", "inlined.o", unused, "-o", "program", cwd=scratch)
    (scratch / "calls_library.dwo").unlink()
    (scratch / "later").mkdir()
    (scratch / "inlined.dwo").rename(scratch / "later/inlined.dwo")
    result = sonde.collect(scratch / "program")
    assert hottest(result) == ("outer", HOT_LINE)
    assert hottest(result, "--search-dir", scratch / "later") == ("inner", HOT_LINE)
    assert verdicts(result, "program")["calls_library.dwo"].startswith("missing")


@pytest.fixture
def debuginfod(sonde, scratch):
    """The directory of the served files, by build id. The protocol is plain GET."""
    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=scratch / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        sonde.environment["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
        yield scratch / "served/buildid"
        server.shutdown()


def test_debuginfod_gives_code_debug_information_and_source(sonde, recording, debuginfod):
    served = debuginfod / build_id(recording.stripped)
    place(served / "executable", recording.stripped)
    place(served / "debuginfo", recording.debug)
    shutil.copytree(recording.tree / "app", f"{served}/source{recording.built_in}/app")
    result = recording.finalize(sonde)
    check_inlined(result)
    rows = result.rows("source", "--function", "inner")
    assert "inner's hot line" in max(rows, key=lambda row: row["samples"])["text"]


def test_what_debuginfod_sends_is_checked(sonde, recording, build, debuginfod):
    place(debuginfod / build_id(recording.stripped) / "debuginfo", build("three_to_one.c"))
    result = recording.finalize(sonde)
    assert result.module("inlined")["symbols"] == "none"
    assert verdicts(result)["debuginfod"] == "not found"
    assert any(verdict.startswith("another build") for verdict in verdicts(result).values())
