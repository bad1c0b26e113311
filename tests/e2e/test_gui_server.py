"""The GUI's server: its guards, and its answers."""

import re
import socket
from collections import Counter
from pathlib import Path

import pytest
from pytest import approx

from tests.support.gui import serving
from tests.support.machine import PROJECT, wait_until
from tests.support.programs import strip_into


@pytest.fixture
def gui(sonde):
    with serving(sonde) as server:
        yield server


def test_every_route_demands_the_token(gui):
    sources = "".join(path.read_text() for path in (PROJECT / "src/server").glob("*.c"))
    routes = re.findall(r'\{"(GET|POST)", "(/api/[^"]+)"', sources)
    manual = (PROJECT / "docs/http.md").read_text()
    assert len(routes) >= 8
    for method, path in routes:
        assert f"{method} {path}" in manual
        for given in None, "Bearer ", f"Bearer {gui.token[:-1]}x", gui.token:
            assert gui.request(f"{path}?token={gui.token}", method, Authorization=given)[0] == 401


@pytest.mark.parametrize("path", ["/", "/api/overview"])
def test_only_this_machines_own_page_is_answered(gui, path):
    for host in "example.test", "127.0.0.1.example.test", f"localhost:{gui.port}.example.test":
        assert gui.request(path, Host=host)[0] == 403
    for origin in "http://example.test", "null", "http://127.0.0.1:1":
        assert gui.request(path, Origin=origin)[0] == 403
    forwarded = gui.request(path, Host="localhost:9000", Origin="http://localhost:9000")
    assert forwarded[0] == gui.request(path)[0] != 403


def test_it_listens_on_loopback_alone(gui):
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
    rows = [line.split() for table in tables if table.exists() for line in table.open()]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{gui.port:04X}")]
    assert listening == [f"0100007F:{gui.port:04X}"]


def test_the_page_comes_with_a_strict_policy_and_no_other_file_does(gui):
    status, headers, page = gui.request("/", Authorization=None)
    assert status == 200 and gui.token.encode() not in page
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "http" not in policy
    for path in "/../../etc/passwd", "/%2e%2e/sonde.ini", "//etc/passwd", "/app.js/..":
        assert gui.request(path)[0] == 404


def test_large_requests_are_refused(gui):
    assert gui.request("/api/overview", **{"Content-Length": str(1 << 30)})[0] == 413
    assert gui.request("/api/overview?result=" + "x" * 140_000)[0] in (414, 431)
    assert gui.request("/")[0] == 200


def test_the_browser_gets_the_token_through_a_private_file(sonde, scratch):
    browser = scratch / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" >{scratch}/new && mv {scratch}/new {scratch}/seen\n')
    browser.chmod(0o755)
    sonde.environment["BROWSER"] = str(browser)
    with serving(sonde, "--browser") as gui:
        wait_until((scratch / "seen").exists, "the browser has started")
        opener = Path((scratch / "seen").read_text().strip())
        assert gui.token not in str(opener) and gui.url in opener.read_text()
        assert opener.stat().st_mode & 0o077 == 0
    assert not opener.exists()


def test_bad_arguments_are_named(sonde):
    assert "absent" in sonde.refuses("gui", "absent")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in sonde.refuses("gui", "--port", str(taken.getsockname()[1]))


def test_odd_parameters_get_an_answer_or_a_reason(gui, profile_of):
    result = profile_of("family.c").path
    odd = ["path=1.2.3.4.5.6.7", f"path={2**64 - 1}", "path=x", "limit=0", "cells=0", "count=999",
           "first=99999", "resolution=0", "range=5000:", "range=2:1", "function=%00", "event=no",
           "filter=thread=none", "time-filter=900:901", "search=%ff", "inverted=on&path=0"]
    routes = ["overview?", "summary?", "listing?", "flame?", "timeline?", "export?format=folded&"]
    shapes = ["function", "thread", "source", "top-down", "callers", "no-such-shape"]
    routes += [f"{route}?shape={shape}&" for route in ("outline", "stacks") for shape in shapes]
    for route in routes:
        for parameter in odd:
            status, _, body = gui.request(f"/api/{route}result={result}&{parameter}")
            assert status == 200 or (status == 400 and b'"error"' in body), (route, parameter)


def test_a_switch_that_says_no_is_off(gui, profile_of):
    result = profile_of("family.c").path
    plain = gui.get("flame", result=result)
    for off in "", "0", "false", "False", "no", "off":
        assert gui.get("flame", result=result, inverted=off) == plain
    for on in "1", "true", "on":
        assert gui.get("flame", result=result, inverted=on) != plain


def test_the_timeline_adds_up_and_shows_no_work_where_there_is_none(gui, sonde, build):
    script = f"sleep 0.3; {build('family.c')}"
    result = sonde.collect("sh", "-c", script)
    summary = result.summary()
    timeline = gui.get("timeline", result=result.path, cells=200, open="family")
    assert sum(timeline["total"]) / 1e9 == approx(summary["cpu_time"], abs=0.002)
    groups = [lane for lane in timeline["lanes"] if not lane["is_member"]]
    assert [lane["weight"] for lane in groups] == sorted((g["weight"] for g in groups))[::-1]
    assert sum(lane["weight"] for lane in groups) == round(summary["cpu_time"] * 1e9)
    for lane in timeline["lanes"]:
        assert sum(lane["cells"]) == approx(lane["weight"], abs=1e6)
    assert timeline["total"].count(0) > 200 * 0.2 / summary["elapsed_time"]
    busy = gui.get("summary", result=result.path)["busy_cpus"]
    assert sum(busy) == approx(summary["elapsed_time"], rel=0.001) and busy[0] > 0.25
    assert len(busy) <= summary["target"]["cpu_count"] + 1


def test_a_result_that_another_command_has_mended_is_read_again(gui, sonde, build):
    program = build("three_to_one.c")
    result = sonde.collect(strip_into(sonde.home / "bin", program), "0.1")
    assert gui.get("outline", result=result.path)["rows"][0]["label"].startswith("func@")
    sonde.run("finalize", "--search-dir", program.parent)
    assert gui.get("outline", result=result.path)["rows"][0]["label"] == "heavy"


def test_a_threads_rows_and_stacks_are_its_own(gui, profile_of):
    result = profile_of("family.c")

    def rows(shape, *ids):
        found = gui.get("outline", result=result.path, shape=shape, path=".".join(map(str, ids)))
        return {row["label"]: row for row in found["rows"]}

    [first] = result.rows("hotspots", "--group-by", "thread", "--filter", "thread=first")
    process = rows("process")[f"family ({first['pid']})"]
    thread = rows("process", process["id"])[f"first ({first['tid']})"]
    assert thread["total"][0] == first["samples"] < process["total"][0]
    functions = Counter()  # libc and the vDSO each have a clock_gettime
    for row in gui.get("outline", result=result.path, shape="thread", path=thread["id"])["rows"]:
        functions[row["label"]] += row["total"][0]
    assert functions == result.samples_by("function", "--filter", "thread=first")
    path = f"{process['id']}.{thread['id']}"
    stacks = gui.get("stacks", result=result.path, shape="process", path=path)
    assert stacks["total"] == thread["total"]
    assert stacks["functions"][str(stacks["stacks"][0]["frames"][0])]["label"] == "first_thread"
