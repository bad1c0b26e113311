"""The commands that `sonde gui` runs for its page, asked for over HTTP."""

import json
import os
import signal
import subprocess

import pytest

from tests.support import machine
from tests.support.gui import Gui, serving

ENDS = "done", "failed", "cancelled"


def post(gui, route, status=200, **body):
    found, _, reply = gui.request(f"/api/{route}", "POST", json.dumps(body, default=str))
    assert found == status, reply
    return json.loads(reply)


def collect(gui, *words):
    return post(gui, "jobs", arguments=["collect", "hotspots", *words])["id"]


def awaited(gui, job, condition=lambda found: found["state"] in ENDS):
    def is_met():
        found = gui.get("job", id=job)
        assert condition(found) or found["state"] not in ENDS, found
        return condition(found)

    machine.wait_until(is_met, "the job gets there")
    return gui.get("job", id=job)


def test_ctrl_c_stops_the_run_and_keeps_its_result(sonde, build):
    with sonde.start("gui", "--no-browser", bufsize=0) as process:
        gui = Gui(process)
        job = collect(gui, "--", build("until_stopped.c"))
        found = awaited(gui, job, lambda found: found["output"] and found["progress"]["samples"])
        assert found["progress"]["cpu_time"] == pytest.approx(found["progress"]["samples"] / 1000)
        status = json.loads(sonde.run("command", "status", "--format", "json").stdout)
        assert status["cpu_time"] == pytest.approx(status["samples"] / 1000)
        refusal = post(gui, "jobs", 422, arguments=["collect", "hotspots", "true"])
        assert "running already" in refusal["error"]
        os.killpg(process.pid, signal.SIGINT)
        sonde.finish(process)
    assert not machine.is_running(int(found["output"]))
    assert (sonde.cwd / "r000hs/profile.db").exists()
    assert sonde.result("r000hs").summary()["state"] == "complete"


@pytest.mark.parametrize("events", ["page-faults:sa=1", "page-faults:sa=1,cpu-clock"])
def test_the_live_cpu_time_is_of_the_clocks_samples_alone(sonde, build, events):
    words = ["collect", "events", "-k", f"event-config={events}", "--", build("until_stopped.c")]
    has_clock = "cpu-clock" in events
    with serving(sonde) as gui:
        job = post(gui, "jobs", arguments=words)["id"]
        progress = awaited(gui, job, lambda found: found["output"] and found["progress"][
            "cpu_time" if has_clock else "samples"])["progress"]
    assert progress["has_cpu_time"] == has_clock
    # Any program faults dozens of times as it starts.
    assert 0 <= progress["cpu_time"] <= has_clock * (progress["samples"] - 10) / 1000


def test_only_the_end_of_the_output_is_kept(sonde):
    with serving(sonde) as gui:
        job = collect(gui, "--", "sh", "-c", r"yes | head -c 3000000; printf '\0é\377end'")
        found = awaited(gui, job)
        assert found["state"] == "done" and found["output"].endswith("y\né\ufffdend")
        assert (found["output_start"], found["output_end"]) == (3000007 - 128 * 1024, 3000007)
        assert gui.get("job", id=job, **{"output-from": 3000004})["output"] == "end"


def test_the_program_has_the_command_lines_environment_descriptors_and_signals(sonde):
    command = "sh", "-c", "env | sort; ls /proc/self/fd; cat; yes | head -1"
    with serving(sonde) as gui:
        found = awaited(gui, collect(gui, "--", *command))
    assert found["output"] == sonde.collect(*command, options=["--no-summary"]).collected.stdout


def test_sudo_gets_its_password_from_the_page(sonde, scratch):
    imitation, heard = scratch / "sudo", scratch / "heard"
    imitation.write_text(
        f'#!/bin/sh\nprintf %s "$3" >&2; read -r word; printf %s "$word" >{heard}\n'
        'echo "1 incorrect password attempt" >&2; exit 1\n')
    imitation.chmod(0o755)
    with serving(sonde) as gui:
        job = collect(gui, f"--sudo={imitation}", "--", "true")
        prompt = awaited(gui, job, lambda found: found["prompt"])["prompt"]
        assert prompt["kind"] == "secret" and prompt["text"].startswith("[sudo] password")
        post(gui, "job/answer", 400, id=job, prompt=prompt["id"], answer="two\nlines")
        post(gui, "job/answer", 422, id=job, prompt=prompt["id"] + 1, answer="stale")
        post(gui, "job/answer", id=job, prompt=prompt["id"], answer="open $esame")
        found = awaited(gui, job)
        assert "not accepted" in found["error"] and "esame" not in json.dumps(found)
        assert heard.read_text() == "open $esame"


def test_a_run_that_waits_at_a_prompt_can_be_cancelled(sonde, sshd):
    (sshd.client / "known_hosts").write_text("")
    with serving(sonde) as gui:
        job = collect(gui, "-t", sshd.target, "--", "true")
        assert awaited(gui, job, lambda found: found["prompt"])["prompt"]["kind"] == "question"
        post(gui, "job/command", id=job, command="cancel")
        assert awaited(gui, job)["state"] == "cancelled"
    assert list(sonde.cwd.iterdir()) == [] and sshd.login_count() == 0


def test_wrong_requests_change_nothing(sonde):
    project, text = sonde.cwd / "sonde.ini", "[collect]\nprogram = ./theirs\n"
    project.write_text(text)
    with serving(sonde) as gui:
        for arguments in [], ["gui"], ["project", "approve"], "collect", ["collect", 1]:
            post(gui, "jobs", 400, arguments=arguments)
        post(gui, "job/command", 400, id="1", command="stop")
        post(gui, "job/command", 422, id=99, command="stop")
        post(gui, "results/rename", 400, result="r000hs")
        assert "not a result" in post(gui, "results/delete", 422, result=sonde.home)["error"]
        post(gui, "project", 422, settings={"result-dir": ["x@@"]})
        assert post(gui, "project", approve="[collect] program = ./other\n")["unapproved"]
        assert gui.get("project")["settings"]["project"] == {}
        assert "sonde project approve" in awaited(gui, collect(gui))["error"]
    assert list(sonde.cwd.iterdir()) == [project] and project.read_text() == text


def test_the_process_list_is_not_fooled_by_a_name(sonde, target, scratch, build):
    link = scratch / "a) b\nself *"
    link.symlink_to(build("until_stopped.c"))
    with subprocess.Popen([link, "x\nprocess 7654321 0 1 1 1 y"], stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            listing = sonde.run("target", "processes", "--format", "json", *target).stdout
        finally:
            child.kill()
    rows = {row["pid"]: row for row in json.loads(listing)["rows"]}
    row = rows[child.pid]
    assert (row["name"], row["threads"]) == ("a) bself *", 1) and row["cpu_time"] >= 0.2
    assert row["command"] == f"{scratch}/a) b self * x process 7654321 0 1 1 1 y"
    assert 7654321 not in rows
