"""Each viewpoint in a real browser. The page's figures are the command line's."""

import json
from decimal import ROUND_HALF_UP, Decimal

import pytest


from tests.support.exploration import explore
from tests.support.gui import serving
from tests.support.runner import Sonde


pytestmark = pytest.mark.browser

# One of each family of formulas.
MACHINES = ("skylake-smt", "ice-lake", "sierra-forest", "alder-lake", "zen-4", "zen-5",
            "neoverse-v2", "neoverse-n1", "big-little", "riscv")
HEADINGS = {"cpi": "CPI", "retiring": "Retiring", "front_end_bound": "Front End",
            "bad_speculation": "Bad Spec.", "back_end_bound": "Back End"}
SLOTS = ("retiring", "front_end_bound", "bad_speculation", "back_end_bound", "smt_contention")


def drive(sonde, scenario, *opened, **facts):
    with serving(sonde, *opened) as gui:
        return gui.drive("viewpoints", scenario, **facts)


def seconds(time):
    """As the page rounds: a tie goes up."""
    return "<0.001s" if 0 < time < 0.0005 else (
        f"{Decimal(time).quantize(Decimal('0.001'), ROUND_HALF_UP)}s")


def count(value):
    return "absent" if value is None else f"{value:,}"


def assert_shows(text, metric):
    """The report has three decimals, of which the page shows one or two."""
    if metric is None or metric["value"] is None:
        assert text == "–"
        return
    assert text.startswith("~") == metric["is_uncertain"]
    tolerance = 0.051 if text.endswith("%") else 0.0056
    assert float(text.strip("~%")) == pytest.approx(metric["value"], abs=tolerance)


def by_name(rows, key="name"):
    return {row[key]: row for row in rows}


@pytest.fixture(scope="module")
def made_up(binary, build, build_tree, session_scratch):
    """What the page shows of those machines, in one visit, with the results."""
    sonde = Sonde(binary, session_scratch / "viewpoints")
    program = build("three_to_one.c")
    results = {name: explore(sonde, build_tree, program, name) for name in MACHINES}
    faulty = explore(sonde, build_tree, program, "zen-4", {"BRANCH_MISSES": "refused"})
    found = drive(sonde, "madeUp", counted=faulty.path,
                  explored={name: result.path for name, result in results.items()})
    return found, results, faulty


@pytest.mark.parametrize("machine", MACHINES)
def test_general_exploration_shows_the_reports_figures(made_up, machine):
    found, result = made_up[0]["explored"][machine], made_up[1][machine]
    summary = result.summary()
    assert found["viewpoint"] == "general-exploration"
    assert found["offered"] == ["Hotspots", "Hardware Events", "General Exploration"]
    assert found["findings"] == [item["text"].replace("`", "") for item in summary["findings"]]

    whole = by_name((metric for metric in summary["metrics"] if "/" not in metric["key"]), "title")
    assert len(whole) > 1 and {title for title, _, _ in found["metrics"]} == set(whole)
    for title, text, remark in found["metrics"]:
        assert_shows(text, whole[title])
        assert remark.startswith("Over") == whole[title]["is_flagged"]
        assert not whole[title]["is_flagged"] or remark.endswith(whole[title]["advice"])
    slots = [metric for metric in whole.values() if metric["key"] in SLOTS and metric["value"]]
    assert len(found["slots"]) == len(slots)
    for (title, width), metric in zip(found["slots"], slots):
        assert title.startswith(metric["title"])
        assert width / sum(width for _, width in found["slots"]) == pytest.approx(
            metric["value"] / sum(metric["value"] for metric in slots), abs=0.01)

    reported = by_name(result.rows("hw-events"), "function")
    assert [row["name"] for row in found["rows"]] == list(reported)
    for row in found["rows"]:
        metrics = reported[row["name"]]["metrics"]
        assert row["cycles"] == count(reported[row["name"]]["events"]["cycles"])
        for key in set(HEADINGS) & set(metrics):
            assert_shows(row[HEADINGS[key]], metrics[key])
            assert (HEADINGS[key] in row["flagged"]) == metrics[key]["is_flagged"]
    assert by_name(found["rows"])["run_rounds"]["CPI"].startswith("~")


def test_hardware_events_shows_scaled_and_absent_events_and_sorts(made_up):
    found, result = made_up[0]["counted"], made_up[2]
    events = result.summary()["events"]
    assert [event["name"] for event in events if event["is_absent"]] == ["branch-misses"]
    for event, row in zip(events, found["events"], strict=True):
        assert (row["name"], row["Count"]) == (event["name"], count(event["count"]))
        assert event["is_absent"] or row["Share of time run"] == f"{event['running_share']:.1%}"
    assert "ran 50.0%" in found["notes"]

    reported = by_name(result.rows("hw-events"), "function")
    for row in found["rows"]:
        assert row["branch-misses"] == "absent"
        for name, value in reported[row["name"]]["events"].items():
            assert row[name] == count(value)
    for name in "byCpi", "byCpiAscending", "byInstructions":
        first = ["heavy", "light"] if name == "byCpi" else ["light", "heavy"]
        assert [row["name"] for row in found[name]] == [*first, "run_rounds"]
    line = max(result.rows("source", "--function", "heavy"), key=lambda row: row["samples"])
    assert (found["line"]["text"], found["line"]["branch-misses"]) == (line["text"], "absent")
    assert found["line"]["instructions"] == count(line["events"]["instructions"])
    assert_shows(found["line"]["CPI"], line["metrics"]["cpi"])


def test_events_are_picked_from_the_targets_list_and_need_no_clock(sonde, build):
    program = build("touches_memory.c")
    found = drive(sonde, "events", program=program, pages="20000")
    assert found["obstacle"] == "Choose at least one event."
    assert "sampling-mode" not in found["knobs"] and "stack-size" in found["knobs"]
    check = json.loads(sonde.run("target", "check", "--format", "json").stdout)
    support = check["analyses"]["general-exploration"]
    assert bool(found["refusal"]) != support["supported"]
    assert support["supported"] or support["reason"] in found["refusal"]
    assert found["command"] == (
        f"sonde collect events --knob event-config=page-faults,minor-faults -- {program} 20000")

    result = sonde.result("r000ev")
    assert found["viewpoint"] == "hardware-events" and "CPU time" not in found["figures"]
    assert [(row["name"], row["Count"]) for row in found["events"]] == [
        (event["name"], count(event["count"])) for event in result.summary()["events"]]
    top = result.rows("hw-events")[0]
    assert top["function"] == found["rows"][0]["name"] == "touch_new_memory"
    assert all(found["rows"][0][name] == count(value) for name, value in top["events"].items())
    line = max(result.rows("source"), key=lambda row: row["samples"])
    assert found["line"] == {"text": line["text"], "self": count(line["events"]["page-faults"]),
                             "minor-faults": count(line["events"]["minor-faults"])}
    assert found["address"] == "hotspots"
    assert found["hotspots"][0]["page-faults"] == count(top["events"]["page-faults"])


def test_threading_shows_waits_from_the_finding_to_the_flame_graph(sonde, build):
    found = drive(sonde, "threading", program=build("bottlenecks.c"))
    result = sonde.result("r000tr")
    summary = result.summary()
    assert found["viewpoint"] == "threading" and "sampler" not in found["knobs"]
    assert found["figures"]["Wait time"] == seconds(summary["wait_time"])
    assert found["concurrency"][:len(summary["concurrency"])] == [
        seconds(time) if time else "" for time in summary["concurrency"]]
    assert found["findings"] == [item["text"].replace("`", "") for item in summary["findings"]]
    assert found["evidence"] == "update_table"

    def waits(keys, label):
        return [(label.format_map(row), seconds(row["wait_time"]), count(row["wait_count"]))
                for row in result.rows("waits", "--group-by", keys)]

    def shown(rows):
        return [(row["name"], row["Wait Time"], row["Waits"]) for row in rows]

    assert shown(found["waits"]) == waits("function,wait-kind,wait-object", "{function}")[:10]
    assert shown(found["function"]) == waits("function", "{function}")
    assert shown(found["thread"]) == waits("thread", "{thread} ({tid})")
    assert shown(found["wait-kind"]) == waits("wait-kind", "{wait_kind}")
    [lock] = [row for row in waits("wait-object", "{wait_object}") if row[0] == "table_lock"]
    assert lock in shown(found["wait-object"])
    assert found["function"][0]["name"] in found["stack"]

    states = {"running": summary["cpu_time"], "preempted": summary["preempted_time"],
              "waiting": summary["wait_time"]}
    for state, time in states.items():
        assert not time or f"{state.title()} {seconds(time)}" in found["readout"]
        # The bar is 19 pixels thick, and those on a band's two edges are a blend.
        assert found["thickness"][state] == pytest.approx(19 * time / sum(states.values()), abs=2)
    top = result.rows("hotspots")[0]
    assert (found["hotspots"][0]["name"], found["hotspots"][0]["CPU Time"]) == (
        top["function"], seconds(top["cpu_time"]))


def test_tasks_are_a_table_a_grouping_and_a_filter(sonde, profile_of):
    result = profile_of("annotated.c")
    found = drive(sonde, "tasks", result.path, task="parse")
    assert found["viewpoint"] == "hotspots" and "Tasks" in found["offered"]
    reported = result.rows("tasks")
    assert len(reported) > 4
    for row, task in zip(found["tasks"], reported, strict=True):
        assert row["name"].startswith(task["task"]) and row["Count"] == count(task["count"])
        number = row["Total Time"].rstrip("mµs")
        unit = {"s": 1, "ms": 1e-3, "µs": 1e-6}[row["Total Time"].removeprefix(number)]
        assert float(number) == pytest.approx(task["total_time"] / unit, abs=0.051)
    assert {row["name"]: row["CPU Time"] for row in found["groups"]} == {
        row["task"] or "(outside any task)": seconds(row["cpu_time"])
        for row in result.rows("hotspots", "--group-by", "task")}
    assert "parse" in found["filter"] and found["filtered"][0]["name"] == "parse"
    assert {row["name"]: row["CPU Time"] for row in found["filtered"]} == {
        row["function"]: seconds(row["cpu_time"])
        for row in result.rows("hotspots", "--filter", "task=parse")}
