"""The packages, and the builds that an SDK, Yocto and RPM make from the source archive."""

import hashlib
import os
import re
import shutil
import subprocess
import tarfile

import pytest

from tests.support.machine import DOWNLOADS, PROJECT

VERSION = re.search(r'"(.*)"', (PROJECT / "src/base/version.h").read_text())[1]
ARCHITECTURES = {row.split()[0]: row.split()[2]
                 for row in (PROJECT / "cmake/architectures.txt").read_text().splitlines()
                 if row[:1].isalpha()}
RECIPE = f"packaging/meta-sonde/recipes-devtools/sonde/sonde-collector_{VERSION}.bb"

pytestmark = pytest.mark.xdist_group("packaging")


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


@pytest.fixture(scope="module")
def collectors(build_tree):
    if not (build_tree / "collectors").is_dir():
        pytest.skip("this tree borrows its collectors from another")
    return {path.parent.name: path for path in build_tree.glob("collectors/*/sonde-collector")}


@pytest.fixture(scope="module")
def dist(build_tree, collectors, tmp_path_factory):
    if set(collectors) != set(ARCHITECTURES):
        pytest.skip("a cross compiler is missing")
    directory = tmp_path_factory.mktemp("dist")
    output_of(PROJECT / "scripts/dist", build_tree, directory)
    return directory


@pytest.fixture(scope="module")
def source(dist, tmp_path_factory):
    directory = tmp_path_factory.mktemp("source")
    output_of("tar", "-xf", dist / f"sonde-{VERSION}.tar.gz", "-C", directory)
    return directory / f"sonde-{VERSION}"


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_musl_collector_is_at_most_200_kb(collectors, arch):
    if arch not in collectors or not list(DOWNLOADS.glob(f"musl/{ARCHITECTURES[arch]}/**/libc.a")):
        pytest.skip(f"there is no musl for {arch}")
    assert collectors[arch].stat().st_size <= 200_000


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_target_package_holds_its_collector_and_its_terms(dist, collectors, arch):
    name = f"sonde-collector-{VERSION}-{arch}"
    with tarfile.open(dist / f"{name}.tar.gz") as package:
        assert {(member.name, member.mode, member.uid) for member in package} == {
            (f"{name}/bin/sonde-collector", 0o755, 0),
            *((f"{name}/{text}", 0o644, 0) for text in ("LICENSE", "LICENSE.libc", "README")),
        }
        content = package.extractfile(f"{name}/bin/sonde-collector").read()
    assert content == collectors[arch].read_bytes()


def test_the_source_archive_makes_the_same_packages_again(dist, source, build_tree, scratch):
    output_of("sha256sum", "--check", "SHA256SUMS", cwd=dist)
    output_of(source / "scripts/dist", build_tree, scratch)
    assert (scratch / "SHA256SUMS").read_text() == (dist / "SHA256SUMS").read_text()


def test_the_recipes_own_commands_cross_compile_and_install(source, scratch):
    """With only the files that it fetches, and a compiler given as bitbake gives it."""
    require("arm-linux-gnueabihf-gcc", "qemu-arm")
    recipe = (source / RECIPE).read_text()
    for name in re.findall(r"file://([^;]+);subdir", recipe):
        (scratch / "S").mkdir(exist_ok=True)
        output_of("cp", "-r", "--parents", name, scratch / "S", cwd=source)
    assert f"md5={hashlib.md5((scratch / 'S/LICENSE').read_bytes()).hexdigest()}" in recipe
    (scratch / "B").mkdir()
    tasks = "\n".join(re.findall(r"^do_\w+\(\) \{$.*?^\}$", recipe, re.MULTILINE | re.DOTALL))
    environment = {
        "PATH": os.environ["PATH"],
        "CC": "arm-linux-gnueabihf-gcc -mthumb -fstack-protector-strong -Wformat "
              "-Werror=format-security -D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64",
        "CFLAGS": "-O0 -pipe -frecord-gcc-switches",
        "LDFLAGS": "-Wl,--hash-style=gnu -Wl,--as-needed -Wl,--build-id=0x50de50de",
        "bindir": "/usr/bin",
    } | {name: str(scratch / name) for name in "SBD"}
    script = f'oe_runmake() {{ make -j2 "$@"; }}\n{tasks}\ndo_compile\ndo_install'
    output_of("sh", "-ec", script, cwd=scratch / "B", env=environment)

    [installed] = [path for path in (scratch / "D").rglob("*") if path.is_file()]
    assert installed == scratch / "D/usr/bin/sonde-collector"
    said = output_of("qemu-arm", "-L", "/usr/arm-linux-gnueabihf", installed, "version")
    assert said == f"sonde-collector {VERSION} (armv7)\n"
    marks = output_of("readelf", "-n", "-p", ".GCC.command.line", installed)
    assert "50de50de" in marks and "-O0" in marks


def test_the_rpm_holds_a_collector_that_records(dist, source, sonde, build, scratch):
    require("rpmbuild", "rpm2cpio")
    settings = {"_topdir": scratch / "rpm", "_sourcedir": dist, "_tmppath": scratch,
                "_dbpath": scratch / "db", "optflags": "-O0"}
    # Debian's packages are not in RPM's database.
    output_of("rpmbuild", "-bb", "--quiet", "--nodeps", source / "packaging/sonde-collector.spec",
              *(f"--define={name} {value}" for name, value in settings.items()),
              env=sonde.environment)
    [package] = scratch.glob(f"rpm/RPMS/*/sonde-collector-{VERSION}-1.*.rpm")
    output_of("sh", "-c", 'rpm2cpio "$0" | cpio -id --quiet', package, cwd=scratch)
    output_of(scratch / "usr/bin/sonde-collector", "record", "-q", "--no-files", "-o", "run",
              build("three_to_one.c"), "0.2", cwd=sonde.cwd)
    sonde.run("import", "run")
    assert sonde.result("r000hs").shares()["heavy"] > 50
