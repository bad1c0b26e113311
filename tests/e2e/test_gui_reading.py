"""Reading a result in a real browser. The page's numbers are the command line's."""

import shutil

import pytest

from tests.support.gui import serving
from tests.support.programs import SOURCES

pytestmark = pytest.mark.browser


def drive(sonde, result, scenario, **facts):
    with serving(sonde, result.path) as gui:
        return gui.drive("reading", scenario, **facts)


def seconds(row, key="cpu_time"):
    return f"{row[key]:.3f}s"


def shown(rows, label=lambda row: row["function"]):
    return sorted([label(row), seconds(row)] for row in rows)


def hot_line(result, function, *options):
    rows = result.rows("source", "--function", function, *options)
    row = max(rows, key=lambda row: row["samples"])
    return {"text": row["text"], "self": seconds(row)}


def test_every_view_shows_the_command_lines_numbers(sonde, profile_of):
    result = profile_of("three_to_one.c")
    found, summary = drive(sonde, result, "everyView"), result.summary()
    assert found["figures"][:2] == [seconds(summary), seconds(summary, "elapsed_time")]
    assert found["figures"][-1] == f"{summary['samples']:,}"

    functions = result.rows("hotspots")
    assert len(found["function"]) >= min(len(functions), 30)
    assert all(row in shown(functions) for row in found["function"])
    assert found["counts"][0] == ["heavy", f"{functions[0]['events']['cpu-clock']:,}"]
    labels = {"module": "{module}", "thread": "{thread} ({tid})", "process": "{process} ({pid})"}
    for key, label in labels.items():
        assert sorted(found[key]) == shown(result.rows("hotspots", "--group-by", key),
                                           label.format_map)
    [file] = result.rows("hotspots", "--group-by", "source-file", "--limit", "1")
    assert found["source"][0] == ["three_to_one.c", seconds(file)]

    tree = shown(result.rows("top-down"))
    assert len(found["topDown"]) >= 7 and all(row in tree for row in found["topDown"])
    assert found["stack"][:3] == ["heavy", "run_rounds", "main"]
    totals = {row["function"]: row for row in result.rows("gprof-cc")}
    for relation in "callers", "callees":
        assert sorted(found[relation]) == shown(totals["run_rounds"][relation])
    matched = float(found["matched"].partition("%")[0])
    assert matched == pytest.approx(totals["light"]["percent"], abs=0.06)
    assert found["zoomed"] == "heavy"
    assert found["line"] == hot_line(result, "heavy")
    assert found["linked"] > 1


def test_a_time_filter_reaches_every_view_the_export_and_the_address(sonde, profile_of):
    result = profile_of("three_to_one.c")
    found = drive(sonde, result, "filterByTime")
    options = ("--time-filter", found["time"])
    assert found["whole"] == found["zoomed"] == found["afterBack"] != found["filtered"]
    expected = shown(result.rows("hotspots", *options))
    assert len(found["filtered"]) > 1 and all(row in expected for row in found["filtered"])
    assert found["exported"] == result.report("hotspots", "--format", "csv", *options)
    assert found["line"] == hot_line(result, "heavy", *options)
    assert "token" not in found["url"]


def test_two_chosen_threads_of_105_lead_to_their_source(sonde, build):
    result = sonde.collect(build(SOURCES.parents[1] / "bench/workloads/server.c"))
    tids = [row["tid"] for row in result.rows("hotspots", "--group-by", "thread")[3:5]]
    options = [word for tid in tids for word in ("--filter", f"thread={tid}")]
    found = drive(sonde, result, "twoThreads", tids=tids)
    hottest = result.rows("hotspots", *options)[0]["function"]
    assert found["offered"] >= 105
    assert found["line"] == hot_line(result, hottest, *options)
    assert found["lanes"] == 2


def test_a_long_list_has_room_for_names_and_grows_on_scrolling(sonde):
    result = sonde.collect("/usr/bin/python3", "-c", "import asyncio, decimal, unittest")
    found = drive(sonde, result, "longList")
    assert found["first"] < len(result.rows("gprof-cc"))
    assert found["nameWidth"] > 150


def test_the_keyboard_alone_reaches_the_source_and_filters(sonde, profile_of):
    result = profile_of("three_to_one.c")
    found = drive(sonde, result, "keyboardAlone")
    assert found["line"] == hot_line(result, "light")
    start, end = map(float, found["time"].split(":"))
    assert end - start == pytest.approx(result.summary()["elapsed_time"] / 2, rel=0.01)
    assert not found["overflows"]


def test_names_are_only_ever_text(sonde, build):
    name = "<img src=x><u>"
    source = sonde.cwd / f"{name}.c"
    text = (SOURCES / "three_to_one.c").read_text().replace("heavy's hot line", "<script>")
    source.write_text(f'void heavy(unsigned long) __asm__("\\"{name}\\"");\n{text}')
    found = drive(sonde, sonde.collect(build(source, f"-I{SOURCES}"), "0.1"), "hostileNames")
    assert found["injected"] == 0
    assert all(name in text for text in found["texts"]) and "<script>" in found["texts"][-1]


def test_missing_source_is_explained_beside_the_assembly(sonde, build):
    source = shutil.copy(SOURCES / "three_to_one.c", sonde.home / "gone.c")
    program = build(source, f"-I{SOURCES}")
    source.unlink()
    found = drive(sonde, sonde.collect(program, "0.1"), "missingSource")
    assert "gone.c" in found["concern"] and "Locate source" in found["concern"]
    assert found["instructions"] > 0
