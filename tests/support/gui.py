"""`sonde gui`, asked over HTTP or driven through its page in Chromium."""

import contextlib
import http.client
import json
import os
import shutil
import signal
import subprocess
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

from .machine import PROJECT, TIMEOUT_SECONDS


class Gui:
    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().decode().strip()
        assert self.url, process.stderr.read()
        self.port = urlsplit(self.url).port
        self.token = parse_qs(urlsplit(self.url).fragment)["token"][0]

    def request(self, path, method="GET", body=None, **headers):
        """Returns the status, the headers and the body. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)
        ) as connection:
            given = {name: value for name, value in headers.items() if value is not None}
            connection.request(method, path, body, given)
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def get(self, route, **parameters):
        status, _, body = self.request(f"/api/{route}?{urlencode(parameters, doseq=True)}")
        assert status == 200, body
        return json.loads(body)

    def drive(self, script, scenario, **facts):
        return drive(self.url, script, scenario, **facts)


def drive(url, script, scenario, **facts):
    """Runs a scenario of gui/tests/browser/SCRIPT.mjs, and returns what it found."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    facts |= {"url": url, "chromium": chromium, "timeout_ms": 500 * TIMEOUT_SECONDS}
    outcome = subprocess.run(
        ["node", PROJECT / f"gui/tests/browser/{script}.mjs", scenario],
        env=os.environ | {"SONDE_FACTS": json.dumps(facts, default=str)},
        capture_output=True, text=True, timeout=2 * TIMEOUT_SECONDS,
    )
    assert outcome.returncode == 0, outcome.stderr
    return json.loads(outcome.stdout)


@contextlib.contextmanager
def serving(sonde, *arguments):
    with sonde.start("gui", "--no-browser", *arguments, bufsize=0) as process:
        yield Gui(process)
        process.send_signal(signal.SIGINT)
        sonde.finish(process)
