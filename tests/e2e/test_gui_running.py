"""Running analyses and managing results in a real browser."""

import json
import subprocess

import pytest

from tests.support import machine
from tests.support.gui import serving
from tests.support.programs import strip_into

pytestmark = pytest.mark.browser

PASSPHRASE = "pa$$ 'phrase'"


def drive(sonde, scenario, **facts):
    with serving(sonde) as gui:
        return gui.drive("running", scenario, **facts)


def test_a_run_over_ssh_asks_starts_paused_and_survives_reloads(sonde, sshd, build):
    known_hosts, key = sshd.client / "known_hosts", sshd.client / "key"
    known_hosts.write_text("")
    subprocess.run(["ssh-keygen", "-q", "-p", "-a", "1", "-N", PASSPHRASE, "-f", key], check=True)
    fingerprint = subprocess.check_output(
        ["ssh-keygen", "-l", "-f", sshd.server / "host_key.pub"], text=True).split()[1]
    program = build("until_stopped.c")

    found = drive(sonde, "overSsh", host=sshd.name, program=program, passphrase=PASSPHRASE)
    assert found["wasDisabled"] and "host" in found["obstacle"]
    assert found["command"] == (
        f"sonde collect hotspots -t ssh:target --upload --knob sampling-interval=2 -- {program}")
    assert fingerprint in found["question"] and known_hosts.read_text()
    assert found["hottest"] == "work" and not machine.is_running(int(found["pid"]))
    summary = sonde.result("r000hs").summary()
    assert summary["state"] == "complete" and summary["events"][0]["period"] == 2_000_000
    assert summary["pauses"][0]["start_time"] == 0 and summary["paused_time"] >= 0.3
    assert [mark["name"] for mark in summary["marks"]] == ["busy"]
    files = [path for path in sonde.home.parent.rglob("*") if path.is_file()]
    assert files and not any(PASSPHRASE.encode() in path.read_bytes() for path in files)


def test_a_failure_is_explained_and_a_changed_hot_key_cancels(sonde, build):
    found = drive(sonde, "failThenCancel", program=build("until_stopped.c"))
    assert "./absent" in found["failure"]
    assert not machine.is_running(int(found["pid"]))
    assert list(sonde.cwd.iterdir()) == []


def test_a_process_is_picked_from_the_list(unprivileged_sonde, build):
    sonde = unprivileged_sonde
    check = json.loads(sonde.run("target", "check", "--format", "json").stdout)
    command = [*machine.AS_UNPRIVILEGED, build("until_stopped.c")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
        try:
            found = drive(sonde, "attach", pid=int(program.stdout.readline()))
            assert program.poll() is None
        finally:
            program.kill()
    assert found["command"] == f"sonde collect hotspots --target-pid {program.pid}"
    assert found["hottest"] == "work"
    system = check["subjects"]["system"]
    assert found["wasDisabled"] != system["supported"] and system["reason"] in found["system"]


def test_results_are_imported_renamed_and_deleted(sonde, sshd, profile_of, scratch):
    original, archive, name = profile_of("three_to_one.c"), scratch / "sent.tar", "a <b>&c"
    sonde.run("archive", "-r", original.path, "-o", archive)
    archive.chmod(0o644)
    found = drive(sonde, "manage", archive=archive, remote=sshd.name, name=name)
    assert found == {
        "first": "kept/in00", "renamed": [name, "in00"], "left": [name], "hottest": "heavy"}
    assert [path.name for path in (sonde.cwd / "kept").iterdir()] == [name]
    assert sonde.result(f"kept/{name}").rows("hotspots") == original.rows("hotspots")


def test_re_resolve_mends_a_result_outside_any_project(sonde, build):
    program, stale, path = build("three_to_one.c"), sonde.home / "stale", sonde.home / "away"
    stale.mkdir()
    sonde.run("collect", "hotspots", "-r", path, "--search-dir", stale, "--",
              strip_into(sonde.home / "bin", program), "0.1")
    found = drive(sonde, "mend", result=path, symbols=program.parent, stale=stale)
    assert found["before"].startswith("func@") and found["after"] == "heavy"
    search = json.loads((path / "result.sonde").read_text())["search"]
    assert search["binary_directories"] == [str(program.parent)]
    assert list(sonde.cwd.iterdir()) == []


def test_a_strangers_project_is_shown_and_runs_nothing(sonde):
    project = sonde.cwd / "sonde.ini"
    project.write_text("[collect]\ntarget-system = ssh:lab\nssh-command = touch ran\n"
                       "program = ./app 'big file'\nenv = A=1\n")
    found = drive(sonde, "strangersProject")
    assert "touch ran" in found["entries"] and found["marked"] == "stack-filter"
    assert found["ignored"] == "sonde collect hotspots --knob stack-filter=false"
    assert found["approved"] == (
        "sonde collect hotspots -t ssh:lab --ssh-command 'touch ran' --env A=1 "
        "--knob stack-filter=false -- ./app 'big file'")
    assert list(sonde.cwd.iterdir()) == [project] and "A=1" not in project.read_text()
    assert "is approved" in sonde.run("project").stdout
