"""The cache's limit. tests/unit/test_cache.c has the order of eviction."""

import os
import shutil
import time

from tests.support.programs import build_id, copy_into

DAY = 24 * 3600


def trim_everything(sonde, other):
    """Finalizes another result, a day later, with no room in the cache."""
    for path in sonde.cache.rglob("*"):
        if not path.is_symlink():
            os.utime(path, (time.time() - DAY,) * 2)
    sonde.environment["SONDE_CACHE_LIMIT"] = "0"
    sonde.run("finalize", "-r", other.path)


def test_a_trim_takes_a_pulled_binary_only_when_no_result_needs_it(sonde, build, scratch):
    original = build("three_to_one.c")
    program = copy_into(scratch / "bin", original)
    other = sonde.collect("true", options=["--start-paused"])
    deferred = sonde.collect("sh", "-c", f"{program} 0.2; rm {program}",
                             options=["--finalization-mode", "deferred"])
    result = sonde.result(shutil.move(deferred.path, scratch / "moved"))
    pulled = sonde.cache / "by-id" / build_id(original)

    trim_everything(sonde, other)
    assert pulled.exists()
    lines = result.rows("hotspots", "--group-by", "function,source-line")
    assert lines[0]["source_file"] and "heavy" in result.shares()

    trim_everything(sonde, other)
    assert not pulled.is_symlink()
    assert not list(sonde.cache.glob(f"tables/{build_id(original)}*"))
    sonde.run("finalize", "-r", result.path)
    assert result.rows("hotspots", "--group-by", "function,source-line") == lines


def test_a_limit_that_is_no_number_is_refused_before_the_run(sonde):
    sonde.environment["SONDE_CACHE_LIMIT"] = "2G"
    message = sonde.refuses("collect", "hotspots", "--", "true", status=2)
    assert "SONDE_CACHE_LIMIT is '2G'" in message and "megabytes" in message
