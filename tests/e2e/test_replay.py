"""Captures of many epochs, threads and processes, which several cores read at once."""

import subprocess

import pytest

from tests.support.call_chains import check_quick_walk

SAMPLES, STACKS, PROCESSES = 35000, 500, 40


@pytest.fixture(scope="module")
def capture(build_tree, session_scratch):
    """One CPU's samples over four epochs."""
    path = session_scratch / "epochs.sondecap"
    shape = [f"samples={SAMPLES}", "threads=1", f"stacks={STACKS}", f"processes={PROCESSES}"]
    subprocess.run([build_tree / "tests/make_capture", path, *shape], check=True)
    return path


def import_with(sonde, path, threads):
    sonde.environment["SONDE_THREADS"] = str(threads)
    sonde.run("import", path, "-q", "--no-summary", "-r", f"threads{threads}")
    return sonde.result(f"threads{threads}")


def stored(result):
    return (result.path / "profile.db").read_bytes()


def test_the_profile_is_the_same_for_any_number_of_threads(sonde, capture, build_tree):
    alone, together = import_with(sonde, capture, 1), import_with(sonde, capture, 4)
    assert stored(alone) == stored(together)
    summary = together.summary()
    assert (summary["state"], summary["thread_count"]) == ("complete", PROCESSES)
    assert summary["samples"] == summary["complete_stacks"] == SAMPLES
    check_quick_walk(together, build_tree / "tests")


def test_damage_costs_the_same_for_any_number_of_threads(sonde, capture, scratch):
    damaged = bytearray(capture.read_bytes())
    damaged[len(damaged) * 2 // 5] ^= 1
    (scratch / "damaged").write_bytes(damaged)
    alone, together = (import_with(sonde, scratch / "damaged", threads) for threads in (1, 3))
    assert stored(alone) == stored(together)
    summary = together.summary()
    assert summary["state"] == "partial"
    assert SAMPLES - 10000 <= summary["samples"] < SAMPLES
