"""`make install` and the .deb, both from the build under test."""

import os
import re
import shutil
import subprocess

import pytest

from tests.support import machine, runner
from tests.support.gui import serving
from tests.support.machine import DOWNLOADS, PROJECT
from tests.support.programs import build_id
from tests.support.standalone import imported, runner_for

pytestmark = pytest.mark.xdist_group("install")


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def files_in(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def tree(build_tree):
    if not (build_tree / "collectors").is_dir() or not (build_tree / "gui").is_dir():
        pytest.skip("this tree lacks the page, or borrows its collectors from another")
    return build_tree


def make(tree, *arguments):
    """`-o built` leaves the tree alone, which other tests are using."""
    return subprocess.run(["make", "-s", "-C", PROJECT, "-o", "built", f"BUILD={tree}", *arguments],
                          capture_output=True, text=True, umask=0o077,
                          env={"PATH": os.environ["PATH"], "HOME": "/home/user"})


@pytest.fixture(scope="module")
def package(tree, session_scratch):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("dpkg-dev is not installed")
    return output_of(PROJECT / "scripts/deb", tree, session_scratch / "deb").strip()


@pytest.fixture(scope="module")
def unpacked(package, session_scratch):
    output_of("dpkg-deb", "-x", package, session_scratch / "unpacked")
    return session_scratch / "unpacked/usr"


def test_install_puts_everything_under_the_prefix_and_uninstall_takes_only_that(tree, scratch):
    stage = scratch / "a stage"
    prefix = stage / "home/user/.local"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/other").touch()
    for _ in "first", "over it":
        made = make(tree, "install", f"DESTDIR={stage}", "PREFIX=~/.local")
        assert made.returncode == 0, made.stderr
    architectures = output_of(tree / "sonde", "version").partition("collectors:")[2].split()
    assert files_in(prefix) == {
        "bin/other", "bin/sonde", "bin/sonde-collector", "include/sonde.h",
        "share/man/man1/sonde.1", "share/man/man1/sonde-collector.1",
        "share/bash-completion/completions/sonde", "share/zsh/site-functions/_sonde",
        "share/fish/vendor_completions.d/sonde.fish",
        *(f"lib/sonde/collectors/{arch}/sonde-collector" for arch in architectures),
        *(f"share/doc/sonde/{name}" for name in [
            "README.md", "LICENSE", "licences/libiberty", "licences/preact",
            *(f"licences/libc-{arch}" for arch in architectures),
            *(f"docs/{page}" for page in os.listdir(PROJECT / "docs"))])}
    assert {path.stat().st_mode & 0o777 for path in prefix.rglob("*")} == {0o644, 0o755}
    assert make(tree, "uninstall", f"DESTDIR={stage}", "PREFIX=~/.local").returncode == 0
    assert files_in(stage) == {"home/user/.local/bin/other"}


def test_a_relative_prefix_is_refused(tree, scratch):
    made = make(tree, "install", f"DESTDIR={scratch}/", "PREFIX=opt")
    assert made.returncode and "PREFIX must be an absolute path" in made.stderr
    assert files_in(scratch) == set()


def test_the_package_has_the_same_bytes_again_and_no_path_of_the_checkout(tree, package, unpacked,
                                                                          scratch):
    again = output_of(PROJECT / "scripts/deb", tree, scratch, umask=0o077,
                      env=os.environ | {"TZ": "Asia/Tokyo", "LC_ALL": "C"}).strip()
    assert subprocess.run(["cmp", package, again]).returncode == 0
    for program in unpacked / "bin/sonde", *unpacked.glob("lib/sonde/collectors/*/*"):
        assert f"{PROJECT}/src/".encode() not in program.read_bytes()


@pytest.mark.parametrize("variables, maintainer", [
    ({}, "The Sonde authors <nobody@sonde.invalid>"),
    ({"DEBFULLNAME": "Lab", "DEBEMAIL": "lab@example.org"}, "Lab <lab@example.org>"),
    ({"DEBEMAIL": "Build Team <lab@example.org>"}, "Build Team <lab@example.org>"),
    ({"DEBFULLNAME": "Lab", "DEBEMAIL": "Build Team <lab@example.org>"}, "Lab <lab@example.org>"),
])
def test_the_builder_names_the_maintainer(variables, maintainer):
    assert output_of("bash", "-c", ". scripts/common.sh; debian_maintainer", cwd=PROJECT,
                     env={"PATH": os.environ["PATH"]} | variables) == f"{maintainer}\n"


def test_stripping_keeps_every_segment_and_gives_a_build_id_of_its_own(tree, unpacked):
    built, packed = tree / "sonde", unpacked / "bin/sonde"
    segments = [re.findall(r"^  ([A-Z_]+) +(?:0x\w+ ){5}", output_of("readelf", "-lW", path), re.M)
                for path in (built, packed)]
    assert segments[0] == segments[1] and "GNU_RELRO" in segments[1]
    assert build_id(packed) != build_id(built) and len(build_id(packed)) == 40


def test_the_package_depends_on_every_library_that_it_needs(package, unpacked):
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", output_of("dpkg-deb", "-f", package, "Depends"))
    linked = re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "-d", unpacked / "bin/sonde"))
    provided = {os.path.basename(path) for path in output_of("dpkg", "-L", *depends).split()}
    assert {*linked, "libmicrohttpd.so.12"} <= provided
    assert "libdebuginfod1" in output_of("dpkg-deb", "-f", package, "Suggests")


@pytest.fixture
def without_checkout(tree):
    """Runs a command where the checkout, the build and the downloads are empty directories."""
    hidden = [path for path in (tree, DOWNLOADS, PROJECT) if path.is_dir()]
    as_user = [] if machine.IS_ROOT else ["--map-current-user", "--keep-caps"]
    script = 'until [ "$1" = env ]; do mount -t tmpfs none "$1" || exit; shift; done; exec "$@"'
    wrapper = ["unshare", "--mount", *as_user, "sh", "-c", script, "sh", *hidden, "env"]
    listed = subprocess.run([*wrapper, "ls", "-A", PROJECT], capture_output=True, text=True)
    if listed.returncode:
        pytest.skip(f"this user cannot have a mount namespace: {listed.stderr}")
    assert listed.stdout == ""
    return wrapper


@pytest.fixture
def sonde(unpacked, scratch, without_checkout):
    sonde = runner.Sonde(unpacked / "bin/sonde", scratch / "user")
    sonde.wrapper = without_checkout
    return sonde


def test_the_package_works_without_the_checkout(sonde, unpacked, sshd):
    source = sonde.cwd / "app.c"
    source.write_text("""#include <sonde.h>
        #include <time.h>
        int main(void) {
            sonde_task_begin("spin");
            while (clock() < CLOCKS_PER_SEC / 10)
                for (volatile int i = 0; i < 1000000; i++) {}
            sonde_task_end();
        }""")
    output_of("gcc", "-O2", "-g", "-I", unpacked / "include", source, "-o", sonde.cwd / "app")
    runner_for(sonde, unpacked / "bin/sonde-collector").run("record", "-o", "alone", "--", "./app")
    results = [sonde.collect("./app"), imported(sonde, "alone"),
               sonde.collect("./app", options=["-t", sshd.target, "--upload"])]
    for result in results:
        assert result.shares("source-line")[6] > 50
        assert result.shares("task")["spin"] > 50
    assert sshd.login_count() >= 1
    with serving(sonde) as gui:
        assert gui.get("summary", result=results[-1].path)["run"]["state"] == "complete"
        page = gui.request("/")[2].decode()
        assets = re.findall(r'(?:src|href)="\.?(/[^"]+)"', page)
        assert "/app.js" in assets
        assert [gui.request(asset)[0] for asset in assets] == [200] * len(assets)
