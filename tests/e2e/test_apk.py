"""Libraries that are mapped straight from an APK."""

import re
import struct
import subprocess
import zipfile

import pytest

from tests.support.checks import from_main
from tests.support.programs import build_id, line_of, strip_into

ALIGNMENT = 1 << 16
LOCAL_HEADER_SIZE = 30


def library_named(build, name, *flags):
    return build("archived.c", "-shared", "-fPIC", f"-DNAME={name}", *flags)


def offset_of(library, name):
    listing = subprocess.check_output(["objdump", "-dF", library], text=True)
    return re.search(rf"<{name}> \(File Offset: (\w+)\)", listing)[1]


def add_aligned(archive, name, data):
    """As zipalign does: the padding is in the local header, and not in the directory."""
    entry = zipfile.ZipInfo(name)
    unpadded = archive.fp.tell() + LOCAL_HEADER_SIZE + len(name) + 4
    padding = -unpadded % ALIGNMENT
    entry.extra = struct.pack("<2H", 0xD935, padding) + bytes(padding)
    archive.writestr(entry, data)
    entry.extra = b""
    return str(unpadded + padding)


def make_apk(path, members):
    """Returns where each member starts. The directory is too long to be read at once."""
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(1500):
            archive.writestr(f"res/{number:0200}.xml", "text" * 50, zipfile.ZIP_DEFLATED)
        starts = [add_aligned(archive, name, data) for name, data in members.items()]
        archive.writestr("classes.dex", "after the libraries")
        archive.comment = b"a comment"
    return starts


def test_each_library_in_an_apk_is_a_module_with_symbols(sonde, build, scratch):
    libraries = {
        "physics": library_named(build, "physics"),
        "audio": library_named(build, "audio", "-Wl,--build-id=none"),
    }
    apk = scratch / "base.apk"
    starts = make_apk(apk, {f"lib/abi/lib{name}.so": path.read_bytes()
                            for name, path in libraries.items()})
    places = [(start, offset_of(libraries[name], name)) for start, name in zip(starts, libraries)]
    result = sonde.collect(build("from_archive.c"), apk, *places[0], *places[1])

    for name in libraries:
        module = f"base.apk!/lib/abi/lib{name}.so"
        assert result.module(module)["symbols"] == "debug-info"
        assert result.shares("module")[module] > 30
        assert result.shares("function", "--filter", f"module={module}") == {name: 100}
        stacks = {from_main(stack) for stack in result.stacks() if stack[-1] == name}
        assert stacks == {("main", "call_library", name)}
    assert result.module("base.apk!/lib/abi/libphysics.so")["build_id"] == build_id(
        libraries["physics"]
    )


def test_a_stripped_library_in_an_apk_gets_its_lines_from_the_build(sonde, build, scratch):
    library = library_named(build, "physics")
    stripped = strip_into(scratch / "stripped", library)
    [start] = make_apk(scratch / "base.apk", {"lib/abi/libphysics.so": stripped.read_bytes()})
    result = sonde.collect(
        build("from_archive.c"), scratch / "base.apk", start, offset_of(library, "physics"),
        options=["--search-dir", library.parent],
    )
    hottest = result.rows("hotspots", "--group-by", "source-line")[0]
    assert (hottest["source_file"], hottest["source_line"]) == (
        "archived.c", line_of("archived.c", "the library's hot line")
    )


@pytest.mark.parametrize("damage", ["no directory", "no library"])
def test_code_that_no_member_explains_belongs_to_the_apk(sonde, build, scratch, damage):
    library = library_named(build, "physics")
    apk = scratch / "base.apk"
    data = library.read_bytes()
    data = b"BLOB" + data[4:] if damage == "no library" else data
    [start] = make_apk(apk, {"lib/abi/x.so": data})
    if damage == "no directory":
        apk.write_bytes(apk.read_bytes()[:-100])
    result = sonde.collect(build("from_archive.c"), apk, start, offset_of(library, "physics"))
    assert result.shares("module")["base.apk"] > 80
    assert result.module("base.apk")["symbols"] == "none"
