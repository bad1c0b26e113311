"""Comparing results in the page and over HTTP. The figures are the command line's."""

import json
from urllib.parse import urlencode

import pytest

from tests.support.gui import serving

# In milliseconds.
BEFORE = {"main;parse;lex": 2000, "main;parse": 500, "main;render;<b>draw": 3000,
          "main;render;old_blur": 1500, "main;save": 1000}
AFTER = {"main;parse;lex": 4000, "main;parse": 501, "main;render;<b>draw": 2000,
         "main;save": 1002, "main;save;compress": 2497}
SIDES = {"baseline": "before", "candidate": "after"}


def bring(sonde, name, stacks, unit="ms"):
    path = sonde.home / f"{name}.folded"
    path.write_text("".join(f"{stack} {weight}\n" for stack, weight in stacks.items()))
    sonde.run("import", path, "--unit", unit, "-r", name)


@pytest.fixture
def gui(sonde):
    bring(sonde, "before", BEFORE)
    bring(sonde, "after", AFTER)
    bring(sonde, "heap", BEFORE, "bytes")
    with serving(sonde) as server:
        yield server


def report(sonde, *options, kind="hotspots", status=0):
    return sonde.run("report", kind, "-r", "before", "-r", "after", "--format", "json", *options,
                     status=status).stdout


def ask(gui, route, **parameters):
    status, _, body = gui.request(f"/api/{route}?{urlencode(parameters, doseq=True)}")
    return status, body.decode()


def test_the_verdict_the_table_and_the_export_are_the_command_lines(sonde, gui):
    text = report(sonde, "--fail-on-regression", "10", status=3)
    expected = json.loads(text)
    overview = gui.get("comparison", **SIDES, threshold=10)
    assert overview["gate"]["verdict"] == "regression" and overview["total"]["difference"] == 2
    assert all(overview[key] == value for key, value in expected.items() if key != "rows")
    assert gui.get("comparison/table", **SIDES)["rows"] == expected["rows"]
    assert ask(gui, "comparison/export", **SIDES, threshold=10, format="json") == (200, text)
    assert ask(gui, "comparison/export", **SIDES, format="csv") == (
        200, report(sonde, "--format", "csv"))

    def names(**parameters):
        table = gui.get("comparison/table", **SIDES, **parameters)
        return [row["function"] for row in table["rows"]], table["row_count"]

    assert names(significant=1, sort="difference", ascending=1, limit=3) == (
        ["old_blur", "<b>draw", "lex"], 4)
    assert names(search="PAR") == (["parse"], 1)


@pytest.mark.parametrize("kind", ["top-down", "callstacks"])
def test_the_flame_graphs_of_both_sides_make_the_command_lines_tree(sonde, gui, kind):
    figures = "baseline", "candidate", "difference", "significant"
    shown = set()
    for side, hidden, matched in ("baseline", 2.497, 1.5e9), ("candidate", 1.5, 0):
        flame = gui.get("comparison/flame", **SIDES, widths=side, search="BLUR",
                        inverted="on" if kind == "callstacks" else "")
        assert (flame["hidden"], flame["matched"]) == (hidden, matched)
        for (depth, function, weight), change in zip(flame["nodes"][1:], flame["changes"][1:]):
            assert weight == round(change["total"][side] * 1e9)
            shown.add((depth - 1, flame["functions"][str(function)]["function"],
                       *(change["total"][key] for key in figures)))
    assert shown == {(row["depth"], row["function"], *(row[key] for key in figures))
                     for row in json.loads(report(sonde, kind=kind))["rows"]}


def test_many_runs_a_side_stay_loaded_and_a_replaced_one_is_read_again(sonde, gui):
    for number in range(3):
        bring(sonde, f"b{number}", {"main": 1000 + number})
        bring(sonde, f"c{number}", {"main": 2000 + number})
    sides = {"baseline": ["b0", "b1", "b2"], "candidate": ["c0", "c1", "c2", "c1"]}
    assert gui.get("comparison", **sides)["total"]["candidate"] == 2.001
    gui.get("overview", result="heap")
    assert gui.get("comparison/table", **sides)["rows"][0]["baseline"] == 1.001
    sonde.run("results", "delete", "b0")
    bring(sonde, "b0", {"main": 4000})
    assert gui.get("comparison", **sides)["total"]["baseline"] == 2.001


def test_a_failed_program_gets_figures_on_request_but_never_a_verdict(sonde, gui):
    sonde.run("collect", "hotspots", "-r", "failed", "--", "sh", "-c",
              "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; exit 7")
    sides = {"baseline": "before", "candidate": "failed", "threshold": 10}
    assert "exit status 7" in gui.get("comparison", **sides)["reason"]
    for candidate, kind in ("failed", "incomplete"), ("heap", "incomparable"):
        refusal = gui.get("comparison", **sides | {"candidate": candidate})
        status, body = ask(gui, "comparison/table", **sides | {"candidate": candidate})
        assert refusal["kind"] == kind and status == 422
        assert json.loads(body) == {"error": f"not comparable: {refusal['reason']}", "kind": kind}
    allowed = gui.get("comparison", **sides, **{"allow-incomplete": 1})
    assert allowed["total"]["baseline"] == 8 and allowed["gate"] is None
    assert gui.get("comparison", **SIDES, threshold=10, filter="function=old_blur")["gate"] is None


def test_bad_questions_are_refused_by_name(gui):
    for route, parameters, status, words in [
        ("", {"baseline": ""}, 400, "'baseline' is missing"),
        ("", {"candidate": []}, 400, "'candidate' is missing"),
        ("", {"candidate": "nowhere"}, 422, "nowhere"),
        ("", {"candidate": 100 * ["after"]}, 400, "at most 100 runs"),
        ("", {"threshold": "nan"}, 400, "percentage"),
        ("", {"threshold": "-1"}, 400, "percentage"),
        ("", {"filter": "colour=red"}, 400, "colour"),
        ("", {"event": "sneezes"}, 400, "sneezes"),
        ("/table", {"group-by": "colour"}, 400, "colour"),
        ("/table", {"sort": "colour"}, 400, "colour"),
        ("/table", {"limit": "many"}, 400, "many"),
        ("/flame", {"widths": "both"}, 400, "both"),
        ("/flame", {"path": "1.x"}, 400, "1.x"),
        ("/flame", {"candidate": "heap"}, 422, "not comparable"),
        ("/export", {}, 400, "'format' is missing"),
        ("/export", {"format": "pprof"}, 400, "pprof"),
    ]:
        found, body = ask(gui, f"comparison{route}", **SIDES | parameters)
        assert found == status and words in json.loads(body)["error"], (route, parameters, body)
    assert gui.get("comparison/flame", **SIDES, path=2**63, resolution=0)["root_depth"] == 0


@pytest.mark.browser
def test_the_page_leads_from_a_result_to_the_changed_functions(sonde, gui):
    found = gui.drive("comparing", "fromResultToFlames", tolerated="willReadFrequently")
    rows = json.loads(report(sonde))["rows"]
    assert [row[:4] for row in found["rows"]] == [
        [row["function"], f"{row['baseline']:.3f}s", f"{row['candidate']:.3f}s",
         f"{row['difference']:+.3f}s".replace("-", "−")] for row in rows]
    assert found["marked"] == [row["function"] for row in rows if row["significant"]]
    assert found["verdict"].startswith(
        "Regression. The total grew by more than 10%, as did compress new")
    assert "+2.000s+25.0%" in found["totals"] and "−2.000s−20.0%" in found["swappedTotals"]
    assert found["narrowed"] == found["reloaded"]
    assert found["narrowed"] == ["old_blur", "<b>draw", "lex", "compress"]
    whole = report(sonde, "--format", "csv", "--sort-asc", "difference").splitlines()
    assert found["exported"].splitlines() == [line for line in whole if ",false," not in line]

    assert found["colours"] == found["expectedColours"]
    assert found["tip"].split()[0] == "lex" and "+100.0%" in found["tip"]
    assert found["hidden"].startswith("1.500s is in stacks that only the baseline has")
    assert "gone" in found["vanished"] and "old_blur" in found["vanished"]
    assert found["zoomedRoot"] and found["matched"] == "18.8% matched"
    assert found["refusal"].startswith("Different events: before measures cpu-clock")
    assert found["injected"] == 0
