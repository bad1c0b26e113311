"""Waits, tasks and events on the timeline, in a made-up result."""

import subprocess

import pytest

from tests.support.gui import serving


@pytest.fixture
def server(sonde, build_tree, tmp_path):
    path = tmp_path / "server"
    subprocess.run([build_tree / "tests/synthesize", path, "4000", "3", "waits=30", "tasks=18",
                    "events=2"], check=True)
    with serving(sonde, path) as gui:
        yield gui, path


def test_the_lanes_add_up_to_the_summary(server):
    gui, path = server
    run = gui.get("summary", result=path)["run"]
    timeline = gui.get("timeline", result=path, cells=77, open="[events]")
    lanes = {kind: [lane for lane in timeline["lanes"] if lane["kind"] == kind]
             for kind in ("threads", "event", "tasks", "frames")}
    keys = {"running": "running_time", "preempted": "preempted_time", "waiting": "wait_time"}
    for state, key in keys.items():
        assert run[key] > 0
        by_thread = sum(sum(lane["states"][state]) for lane in lanes["threads"])
        for total in (by_thread, sum(timeline["states"][state])):
            assert total / 1e9 == pytest.approx(run[key], abs=1e-6)
    assert sum(run["concurrency"]) == pytest.approx(run["elapsed_time"])
    assert {lane["name"]: sum(lane["cells"]) for lane in lanes["event"]} == pytest.approx(
        {event["name"]: event["count"] for event in run["events"]}, rel=1e-6)
    assert [[span[2] for span in lane["spans"]] for lane in lanes["tasks"]] == 3 * [
        2 * ["request"], 2 * ["parse", "query"]]
    assert [len(lane["spans"]) for lane in lanes["frames"]] == [2]


@pytest.mark.browser
def test_the_page_names_a_wait_its_waker_and_a_task(server):
    gui, path = server
    found = gui.drive("timeline", "pointAndAsk")
    assert found["legend"] == ["running", "preempted", "waiting"]
    # Every thread begins with a stall and with a request.
    timeline = gui.get("timeline", result=path, event="wait-time", cells=100)
    first = next(lane for lane in timeline["lanes"] if lane["kind"] == "threads")
    wait = timeline["waits"][first["states"]["waits"][0]]
    assert found["thread"][1:3] == ["100.0% waiting", f"Longest wait: {wait['text']}"]
    assert found["task"][1] == "request: 75.3 ms"
    wakers = gui.get("stacks", result=path, event="wait-time", wakers=1)
    assert found["wakers"] == [wakers["functions"][str(frame)]["label"]
                               for frame in wakers["stacks"][0]["frames"]]
    [row, *_] = gui.get("export", result=path, format="json", report="waits",
                        **{"group-by": "waker"})["rows"]
    assert found["wakers"][0] == row["waker"]
