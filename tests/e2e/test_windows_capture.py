"""The format has room for Windows: PE modules, GUID-and-age identities and backslash paths."""

import gzip
import json
from collections import Counter
from dataclasses import replace

import pytest

from tests.support import runner
from tests.support.gui import serving
from tests.support.standalone import imported
from tests.support.windows import DRIVER, KERNEL, Image, capture

GUID = "3f2504e0-4f89-41d3-9a0c-0305e82c33%02x"
GAME = Image(r"C:\Program Files (x86)\Spiel Ü\Game.EXE", GUID % 1, 0x140000000, ("main", "update"))
NTDLL = Image(r"C:\Windows\System32\ntdll.dll", GUID % 2, 0x7ffb10000000,
              ("RtlUserThreadStart", "RtlAllocateHeap", "NtReadFile"))
SHARED = Image(r"\\build-01\drop$\new\Physics.dll", GUID % 3, 0x7ffb20000000, ("collide",), age=2)
LONG = Image(r"\\?\D:\tools/mixed\render.dll", GUID % 4, 0x7ffb30000000)
NT = Image(r"\SystemRoot\system32\ntoskrnl.exe", GUID % 5, 0xfffff80010000000,
           ("KiSystemCall64",), kind=KERNEL)
NTFS = Image(r"\SystemRoot\System32\Drivers\Ntfs.sys", GUID % 6, 0xfffff80020000000, kind=DRIVER)
TOOL = Image(r"\Device\HarddiskVolume3\tools\tool.exe", GUID % 7, 0x140000000, ("wmain",))
# The second process spells ntdll another way, and has an older build of the shared library.
LOUD_NTDLL = replace(NTDLL, path=r"\Device\HarddiskVolume3\WINDOWS\SYSTEM32\NTDLL.DLL",
                     functions=(*NTDLL.functions, "RtlFreeHeap"))
OLDER = replace(SHARED, path=r"c:\old\Physics.dll", age=1, functions=("collide_slowly",))

START = [NTDLL.at("RtlUserThreadStart"), GAME.at("main")]
CAPTURE = capture([[GAME, NTDLL, SHARED, LONG], [TOOL, LOUD_NTDLL, OLDER]], [NT, NTFS], [
    (0, [*START, GAME.at("update")], 400),
    (0, [*START, GAME.at("update"), SHARED.at("collide")], 200),
    (0, [*START, LONG.at()], 150),
    (0, [*START, GAME.at("update"), NTDLL.at("RtlAllocateHeap")], 60),
    (0, [*START, NTDLL.at("NtReadFile"), NT.at("KiSystemCall64")], 50),
    (0, [*START, NTDLL.at("NtReadFile"), NT.at("KiSystemCall64"), NTFS.at()], 40),
    (1, [START[0], TOOL.at("wmain")], 70),
    (1, [START[0], TOOL.at("wmain"), NTDLL.at("RtlAllocateHeap")], 15),
    (1, [START[0], TOOL.at("wmain"), LOUD_NTDLL.at("RtlFreeHeap")], 5),
    (1, [START[0], TOOL.at("wmain"), OLDER.at("collide_slowly")], 10),
])
BY_MODULE = [("Game.EXE", 400), ("Physics.dll", 200), ("render.dll", 150), ("ntdll.dll", 80),
             ("tool.exe", 70), ("ntoskrnl.exe", 50), ("Ntfs.sys", 40), ("Physics.dll", 10)]


def import_capture(sonde):
    (sonde.cwd / "windows.sondecap").write_bytes(CAPTURE)
    return imported(sonde, "windows.sondecap")


@pytest.fixture(scope="module")
def result(binary, session_scratch):
    return import_capture(runner.Sonde(binary, session_scratch / "windows"))


def by_module(result, *options):
    return [(row["module"], row["samples"])
            for row in result.rows("hotspots", "--group-by", "module", *options)]


def test_it_reports_by_module_under_base_names(result):
    assert by_module(result) == BY_MODULE
    summary = result.summary()
    assert (summary["state"], summary["complete_stacks"]) == ("complete", 1000)


def test_a_module_keeps_its_path_and_its_guid_and_age(result):
    assert {row["path"]: row["build_id"] for row in result.rows("modules")} == {
        image.path: f"pe-{image.identity.hex()}"
        for image in (GAME, NTDLL, SHARED, LONG, NT, NTFS, TOOL, OLDER)}


def test_functions_have_the_captures_names_and_relative_addresses(result):
    assert result.samples_by("function") == {
        "update": 400, "collide": 200, "[render.dll]": 150, "RtlAllocateHeap": 75, "wmain": 70,
        "RtlFreeHeap": 5, "KiSystemCall64": 50, "[Ntfs.sys]": 40, "collide_slowly": 10}
    assert result.samples_by("address", "--filter", "function=update") == {"0x1110": 400}


@pytest.mark.parametrize("value, samples", [
    ("Game.EXE", 400), ("game.exe", 400), (GAME.path, 400), ("NTDLL.DLL", 80), (SHARED.path, 200),
    (r"NEW\physics.dll", 200), ("new/Physics.dll", 200), ("Physics.dll", 210), ("hysics.dll", 0)])
def test_a_filter_takes_a_path_as_windows_would(result, value, samples):
    assert sum(count for _, count in by_module(result, "--filter", f"module={value}")) == samples


def test_windows_own_libraries_fold_into_their_callers(result):
    assert result.samples_by("function", "--call-stack-mode", "user-only") == {
        "update": 460, "collide": 200, "[render.dll]": 150, "main": 90, "wmain": 90,
        "collide_slowly": 10}


def test_the_advice_does_not_send_the_user_after_elf_files(result):
    warnings = "\n".join(result.summary()["warnings"])
    assert "render.dll" in warnings and "PE and PDB" in warnings
    assert "--search-dir" not in warnings and "vmlinux" not in warnings


def test_it_survives_an_archive_and_another_finalization(result, sonde):
    assert "--search-dir" not in sonde.run("archive", "-r", result.path, "-o", "packed").stderr
    copy = imported(sonde, "packed")
    assert by_module(copy) == BY_MODULE
    (sonde.cwd / "Game.EXE").write_bytes(b"MZ" + bytes(200))
    sonde.run("finalize", "-r", copy.path, "--search-dir", ".")
    assert [attempt["path"] for attempt in copy.module("Game.EXE")["tried"]] == ["(this result)"]
    assert (by_module(copy), copy.stacks()) == (BY_MODULE, result.stacks())


def test_two_runs_compare_by_module(result):
    rows = result.rows("hotspots", "-r", result.path, "--group-by", "module")
    assert {row["module"] for row in rows} == dict(BY_MODULE).keys()
    assert not any(row["difference"] for row in rows)


def exported(result, name):
    data = result.sonde.run("export", "-r", result.path, "--format", name, "-o", "-").stdout_bytes
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def test_the_exports_name_the_modules(result, sonde):
    assert result.stacks()[("RtlUserThreadStart", "main", "update", "collide")] == 200_000
    (sonde.cwd / "profile.pb").write_bytes(exported(result, "pprof"))
    assert imported(sonde, "profile.pb").samples_by("module") == result.samples_by("module")
    libraries = json.loads(exported(result, "firefox"))["libs"]
    [shared] = [library for library in libraries if library["path"] == SHARED.path]
    # As a symbol server spells it: the GUID's digits, then the age.
    assert (shared["name"], shared["breakpadId"]) == (
        "Physics.dll", "3F2504E04F8941D39A0C0305E82C33032")
    frames = json.loads(exported(result, "speedscope"))["shared"]["frames"]
    assert "[render.dll]" in [frame["name"] for frame in frames]
    for name in "perfetto", "flamegraph", "html":
        assert b"Physics.dll" in exported(result, name)


def test_the_guis_routes_name_the_modules(result):
    with serving(result.sonde) as gui:
        overview = gui.get("overview", result=result.path)
        outline = gui.get("outline", result=result.path, shape="module")
        flame = gui.get("flame", result=result.path, filter=f"module={SHARED.path}")
        listing = gui.get("listing", result=result.path, function="collide")
    listed = Counter()
    for module in overview["modules"]:
        listed[module["name"]] += module["cost"][0]
    assert listed == result.samples_by("module")
    assert [(row["label"], row["self"][0]) for row in outline["rows"]] == BY_MODULE
    assert flame["nodes"][-1][2] == 200_000_000
    assert listing["function"] == "collide" and "PE and PDB" in json.dumps(listing["source"])
