"""--group-by, --filter and --time-filter."""

import os
import re

import pytest

KEYS = ["function", "module", "process", "thread", "cpuid", "source-file", "source-line", "address"]


@pytest.fixture
def result(profile_of):
    return profile_of("family.c")


def filters(*conditions):
    return [word for condition in conditions for word in ("--filter", condition)]


@pytest.mark.parametrize("keys", [*KEYS, "thread,function", "module,source-file,address"])
def test_every_grouping_keeps_every_sample(result, keys):
    rows = result.rows("hotspots", "--group-by", keys)
    assert sum(row["samples"] for row in rows) == result.summary()["samples"]
    assert all(set(keys.replace("-", "_").split(",")) <= set(row) for row in rows)


def test_grouping_keys_have_their_documented_forms(result):
    row = result.rows("hotspots", "--group-by", ",".join(KEYS))[0]
    assert (row["module"], row["process"], row["source_file"]) == ("family", "family", "family.c")
    assert re.fullmatch(r"0x[0-9a-f]+", row["address"])
    assert isinstance(row["source_line"], int)
    assert int(row["cpuid"]) in os.sched_getaffinity(0)


def test_processes_of_one_name_stay_apart(result):
    rows = result.rows("hotspots", "--group-by", "process")
    assert len({row["pid"] for row in rows if row["process"] == "family"}) == 3


@pytest.mark.parametrize("key", KEYS)
def test_a_filter_and_its_opposite_split_the_samples(result, key):
    samples = result.samples_by(key)
    [(value, count)] = samples.most_common(1)
    assert result.samples_by(key, *filters(f"{key}={value}")) == {value: count}
    del samples[value]
    assert result.samples_by(key, *filters(f"{key}!={value}")) == samples


def test_filters_on_one_key_are_alternatives(result):
    threads = result.samples_by("thread", *filters("thread=first", "thread=second"))
    assert set(threads) == {"first", "second"}


def test_filters_on_different_keys_must_all_hold(result):
    conditions = filters("function=first_thread", "function=forked_child", "thread=first")
    assert set(result.samples_by("function", *conditions)) == {"first_thread"}


@pytest.mark.parametrize("kind", ["top-down", "callstacks", "gprof-cc"])
def test_filters_apply_to_trees(result, kind):
    functions = {row["function"] for row in result.rows(kind, *filters("thread=first"))}
    assert "first_thread" in functions
    assert not functions & {"second_thread", "forked_child"}


def test_a_filter_that_matches_nothing_gives_no_rows(result):
    assert result.rows("hotspots", *filters("function=no_such_function")) == []


def test_time_filters_split_the_run(result):
    summary = result.summary()
    middle = round(summary["elapsed_time"] / 2, 3)
    first = result.samples_by("module", "--time-filter", f"0:{middle}").total()
    second = result.samples_by("module", "--time-filter", f"{middle}:1000").total()
    assert first > 0 and second > 0
    assert first + second == summary["samples"]
