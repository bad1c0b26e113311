"""For tests that act while a collection runs."""

import contextlib
import json

from .machine import wait_until


def await_state(sonde, process, *states):
    def has_state():
        assert process.poll() is None, process.stderr.read()
        with sonde.start("command", "status", "--format", "json") as asking:
            answer, _ = asking.communicate()
        return asking.returncode == 0 and json.loads(answer)["state"] in states

    wait_until(has_state, f"the collection is {' or '.join(states)}")


@contextlib.contextmanager
def collecting(sonde, *options, state="running", analysis="hotspots"):
    """Gives Sonde's process, once the collection has reached the state."""
    with sonde.start("collect", analysis, *options) as process:
        await_state(sonde, process, state)
        yield process


def finished(sonde, process):
    outcome = sonde.finish(process)
    result = sonde.result(sonde.results()[-1])
    result.collected = outcome
    return result


def stopped(sonde, process):
    sonde.run("command", "stop")
    return finished(sonde, process)


def collected(sonde, *options):
    with sonde.start("collect", "hotspots", *options) as process:
        return finished(sonde, process)
