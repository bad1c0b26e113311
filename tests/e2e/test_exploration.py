"""From a described CPU and its counters' readings to the reports. No real counter is involved."""

import csv
import re

import pytest

from tests.support import exploration
from tests.support.cpu_families import CORTEX_A53, GOLDEN_COVE, MACHINES, Core, arm_cpu, x86_cpu
from tests.support.exploration import SAMPLES, counts_of
from tests.support.programs import line_of

TOP_DOWN = ["retiring", "front_end_bound", "bad_speculation", "back_end_bound"]


@pytest.fixture
def explore(sonde, build_tree, build):
    return lambda machine, faults=None: exploration.explore(
        sonde, build_tree, build("three_to_one.c"), machine, faults)


@pytest.fixture
def import_lines(sonde, build_tree, build):
    program = build("three_to_one.c")
    addresses = exploration.hot_addresses(program)
    return lambda lines: exploration.import_lines(
        sonde, build_tree, program, [line.format(**addresses) for line in lines])


def expected_metrics(machine, functions, is_whole_run=False):
    """Several kinds of core each have their own, and together their mean by cycles."""
    by_pmu, counts = {}, {pmu: counts_of(machine, pmu, functions) for pmu in machine}
    for pmu, (_, core) in machine.items():
        formulas = is_whole_run and core.run_formulas or core.formulas
        by_pmu[pmu] = formulas(counts[pmu]) | {"cpi": counts[pmu].CYCLES / counts[pmu].INSTRUCTIONS}
    if len(machine) == 1:
        return next(iter(by_pmu.values()))
    cycles = sum(count.CYCLES for count in counts.values())
    whole = {key: sum(by_pmu[pmu][key] * counts[pmu].CYCLES for pmu in machine) / cycles
             for key in TOP_DOWN if all(key in own for own in by_pmu.values())}
    whole["cpi"] = cycles / sum(count.INSTRUCTIONS for count in counts.values())
    return whole | {f"{pmu}/{key}": value for pmu in machine for key, value in by_pmu[pmu].items()}


def run_metrics(result, *options):
    return {metric["key"]: metric for metric in result.json("summary", *options)["metrics"]}


def run_events(result):
    return {event["name"]: event for event in result.summary()["events"]}


def rows_by(result, key, *options):
    return {row[key]: row for row in result.rows("hw-events", "--group-by", key, *options)}


def assert_values(metrics, expected):
    assert {key: metrics[key]["value"] for key in expected} == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("name", MACHINES)
def test_each_cpu_gives_its_vendors_figures(explore, name):
    result, machine = explore(name), MACHINES[name]
    assert_values(run_metrics(result), expected_metrics(machine, SAMPLES, is_whole_run=True))
    rows = rows_by(result, "function")
    assert list(rows) == ["heavy", "light", "run_rounds"]
    for function in "heavy", "light":
        assert_values(rows[function]["metrics"], expected_metrics(machine, [function]))
        assert rows[function]["events"]["cycles"] == sum(
            counts_of(machine, pmu, [function]).CYCLES for pmu in machine)


def test_figures_worked_out_by_hand(explore):
    # 4 slots a cycle: 0.48 retire, 0.2 lack work, 0.56 - 0.48 + 4 * 0.01 are wasted.
    assert_values(rows_by(explore("skylake"), "function")["heavy"]["metrics"],
                  dict(zip(TOP_DOWN, (12, 5, 3, 80)), cpi=2.5))
    # 5 slots, 0.6 of them used and five sixths of those retired; 0.002 mispredictions a cycle.
    assert_values(rows_by(explore("neoverse-n2-r0p2"), "function")["heavy"]["metrics"],
                  dict(zip(TOP_DOWN, (10, 9.8, 2.8, 77.4))))


def test_flags_come_with_advice_and_few_samples_with_a_mark(explore):
    result = explore("zen-4")
    rows = rows_by(result, "function")

    def marked(function, mark):
        return {key for key, metric in rows[function]["metrics"].items() if metric[mark]}

    assert marked("heavy", "is_flagged") == {"cpi", "back_end_bound", "cache_mpki"}
    assert marked("light", "is_flagged") == {"front_end_bound"}
    assert not marked("heavy", "is_uncertain") | marked("light", "is_uncertain")
    assert marked("run_rounds", "is_uncertain") == set(rows["run_rounds"]["metrics"])
    assert not marked("run_rounds", "is_flagged")
    text = result.report("hw-events")
    assert re.search(r"2\.50! +7\.5% +8\.3% +2\.5% +76\.7%! .* heavy", text)
    assert re.search(r"0\.50\? .* run_rounds", text)
    assert "! Back-end bound: over 20%. The core waits for data" in text
    assert "? rests on too few samples" in text and "Bad speculation: over" not in text
    back_end = run_metrics(result)["back_end_bound"]
    assert back_end["is_flagged"] and (back_end["threshold"], back_end["unit"]) == (20, "percent")
    assert " ".join(result.report("summary").split()).count(back_end["advice"]) >= 1
    page = result.sonde.run("export", "--format=html", "-r", result.path, "-o", "-").stdout
    assert back_end["advice"] in page and '<td class="number flagged">2.50!</td>' in page
    heavy, _, rounds = csv.DictReader(result.report("hw-events", "--format=csv").splitlines())
    assert (heavy["metrics.cpi"], heavy["uncertain"]) == ("2.5000", "")
    assert "back_end_bound" in heavy["flagged"].split() and "cpi" in rounds["uncertain"].split()
    assert [row["function"] for row in result.rows("hw-events", "--sort-asc", "cpi")] == [
        "light", "heavy", "run_rounds"]


def test_a_narrow_terminal_keeps_the_names_and_the_top_down_shares(explore, sonde):
    explore("skylake")
    text = re.sub(r"\x1b\[\d*m", "", sonde.run_on_terminal("report", "hw-events", columns=100))
    assert max(map(len, text.splitlines())) <= 100
    assert re.search(r"12\.0% +5\.0% +3\.0% +80\.0%! +heavy +three_to_one", text)
    assert "too narrow for 3 more columns" in text


def test_the_mark_follows_the_sampling_error(import_lines):
    # The ratio of two counts of N samples is good to about sqrt(2 / N): 32% at 20, 10% at 200.
    rows = import_lines(["event cycles 0 0 1000", "event instructions 0 0 1000"]
                        + ["{heavy} 0 1000", "{heavy} 1 1000"] * 200
                        + ["{light} 0 1000", "{light} 1 1000"] * 20).rows("hotspots")
    assert [row["metrics"]["cpi"]["is_uncertain"] for row in rows] == [False, True]


def test_multiplexed_counts_are_scaled_everywhere(explore):
    result, machine = explore("skylake"), MACHINES["skylake"]
    issued = run_events(result)["uops_issued.any"]
    assert issued["running_share"] == 0.25
    assert issued["count"] == pytest.approx(counts_of(machine, "cpu", SAMPLES).ISSUED)
    assert re.search(r"uops_issued.any .* ran 25.0% of the time", result.report("summary"))
    in_heavy = pytest.approx(counts_of(machine, "cpu", ["heavy"]).ISSUED)
    assert rows_by(result, "function")["heavy"]["events"]["uops_issued.any"] == in_heavy
    assert result.stacks("--event", "uops_issued.any")[("heavy",)] == in_heavy


@pytest.mark.parametrize("fault, warning", [
    ("refused", None), ("unscheduled", "never got a counter"), ("stuck", "stayed at zero")])
def test_what_cannot_be_counted_is_absent_with_all_that_needs_it(explore, sonde, fault, warning):
    result = explore("neoverse-v2", {"OP_SPEC": fault})
    event = run_events(result)["op_spec"]
    assert (event["is_absent"], event["count"]) == (True, None)
    heavy = rows_by(result, "function")["heavy"]
    assert heavy["events"]["op_spec"] is None
    for metrics in run_metrics(result), heavy["metrics"]:
        assert {key for key, metric in metrics.items() if metric["value"] is None} == {
            "retiring", "bad_speculation"}
    text = result.report("summary")
    assert re.search(r"^op_spec +- +- +not counted$", text, re.MULTILINE)
    assert re.search(r"^Retiring +-$", text, re.MULTILINE)
    assert not warning or warning in text
    assert "could not be counted" in sonde.refuses(
        "report", "hotspots", "-r", result.path, "--event", "op_spec", status=2)


def test_an_event_that_truly_never_happens_is_zero(explore):
    assert run_metrics(explore("zen-5", {"SMT": "stuck"}))["smt_contention"]["value"] == 0


def test_ratios_of_an_event_that_lacks_samples_are_not_trusted(explore):
    result = explore("cortex-a72", {"INSTRUCTIONS": "undersampled"})
    cpi = rows_by(result, "function")["heavy"]["metrics"]["cpi"]
    assert cpi["is_uncertain"] and not cpi["is_flagged"]
    assert "75% of instructions had no samples" in " ".join(result.summary()["warnings"])
    assert_values(run_metrics(result), expected_metrics(MACHINES["cortex-a72"], SAMPLES))


@pytest.mark.parametrize("cpu_count, remedies", [
    (4, ["longer"]), (64, ["shorter", "longer"]), (128, ["shorter"]),
])
def test_short_threads_are_blamed_only_for_what_they_can_leave(import_lines, cpu_count, remedies):
    # 100 periods lack samples, and the one thread can leave one on each CPU.
    result = import_lines([f"property cpu_count {cpu_count}", "event cycles 0 0 1000",
                           *["{heavy} 0 1000"] * 100, "count 0 200000 1000 1000"])
    [warning] = [text for text in result.summary()["warnings"] if "50% of cycles had no" in text]
    assert re.findall(r"with a (\w+) --knob sampling-interval", warning) == remedies


def test_smt_without_privilege_uses_the_threads_own_recovery_cycles(explore):
    metrics = rows_by(explore("skylake-smt", {"RECOVERY_ANY": "refused"}), "function")
    # The thread owns 0.7 of the core: (0.56 - 0.48 + 4 * 0.01 * 0.7) / 2.8.
    assert_values(metrics["heavy"]["metrics"], {"bad_speculation": 100 * 0.108 / 2.8})


def test_slots_leads_a_counted_group_only_where_the_kernel_names_it(explore, build_tree):
    _, cores, events = exploration.plan(build_tree, MACHINES["alder-lake"])
    assert cores == "cpu_atom=gracemont cpu_core=golden-cove"
    group = [event for event in events if event.group]
    assert [event.encoding[1] for event in group] == [0x400, 0x8000, 0x8100, 0x8200, 0x8300]
    assert group == [event for event in events if not event.is_sampled]
    guest = {"cpu": (x86_cpu(0x8f), Core(GOLDEN_COVE.counters, GOLDEN_COVE.formulas))}
    result = explore(guest)
    assert "slots" not in run_events(result)
    assert_values(run_metrics(result), expected_metrics(guest, SAMPLES))


@pytest.mark.parametrize("machine", [
    {"armv8_pmuv3": ([arm_cpu(0xd03), arm_cpu(0xd08), arm_cpu(0xd03)], CORTEX_A53)},
    {"cpu": (x86_cpu(0x97), Core({}, None))},
], ids=["big.LITTLE", "Alder Lake on an old kernel"])
def test_one_pmu_for_unlike_cores_gets_no_cores_own_events(build_tree, machine):
    _, cores, events = exploration.plan(build_tree, machine)
    assert cores.endswith("=generic")
    assert all(event.encoding[0] != exploration.RAW for event in events)


def test_kinds_of_core_add_up_to_the_weight(explore):
    result, machine = explore("alder-lake"), MACHINES["alder-lake"]
    heavy = result.rows("hotspots")[0]
    assert (heavy["samples"], heavy["cpu_time"]) == (1500, 1.5)
    assert heavy["percent"] == pytest.approx(100 * 1500 / 2202, abs=0.001)
    assert result.stacks()[("heavy",)] == 1500 * exploration.CYCLES_A_SAMPLE
    assert run_events(result)["cycles"]["count"] == 2202 * exploration.CYCLES_A_SAMPLE
    assert result.rows("hotspots", "--event", "cpu_atom/cycles/")[0]["samples"] == 600
    on_atom = machine["cpu_atom"][1].formulas(counts_of(machine, "cpu_atom", SAMPLES))
    assert_values(rows_by(result, "cpuid")[1]["metrics"], on_atom | {"cpu_core/retiring": None})
    assert re.search(r"^Metric +All +cpu_atom +cpu_core$", result.report("summary"), re.MULTILINE)


def test_a_core_without_an_event_leaves_no_total_of_it(explore):
    result = explore("alder-lake", {("cpu_atom", "CACHE_MISSES"): "refused",
                                    ("cpu_atom", "FRONT"): "unscheduled"})
    assert run_events(result)["cache-misses"]["count"] is None
    metrics = run_metrics(result)
    for key in "cache_mpki", "front_end_bound":
        assert metrics[key]["value"] is None and metrics[f"cpu_core/{key}"]["value"] > 0


def test_a_filtered_summary_has_the_metrics_of_its_samples(explore):
    assert_values(run_metrics(explore("ice-lake"), "--filter", "function=light"),
                  expected_metrics(MACHINES["ice-lake"], ["light"]))


def test_cpi_by_function_line_and_instruction(import_lines):
    result = import_lines(
        ["event cycles 0 0 1000", "event instructions 0 0 1000"]
        + ["{heavy} 0 3000", "{heavy} 1 1000", "{light} 0 1000", "{light} 1 2000"] * 200)
    assert [(row["function"], row["metrics"]["cpi"]["value"]) for row in result.rows("hotspots")] \
        == [("heavy", 3), ("light", 0.5)]
    [line], [instruction] = ([row for row in result.rows(kind) if row["metrics"]["cpi"]["value"]]
                             for kind in ("source", "assembly"))
    assert line["source_line"] == line_of("three_to_one.c", "heavy's hot line")
    assert re.search("mul|madd", instruction["text"])
    for row in line, instruction:
        assert row["events"] == {"cycles": 600000, "instructions": 200000}
        assert row["metrics"]["cpi"]["value"] == 3
    for kind in "hotspots", "source", "assembly":
        assert re.search(r"600,000 +200,000 +75\.0% +3\.00!", result.report(kind))


def test_a_result_without_a_clock_has_no_cpu_time(import_lines):
    result = import_lines(["event context-switches 0 0 0", "event page-faults 0 1 10",
                           *["{light} 1 10"] * 30, "count 0 7 5 5", "count 1 305 5 5"])
    summary = result.summary()
    assert summary["cpu_time"] is summary["unsampled_cpu_time"] is summary["average_cpus"] is None
    assert [event["count"] for event in summary["events"]] == [7, 305]
    assert any("only user code was counted for page-faults" in text for text in summary["warnings"])
    [row] = result.rows("hw-events")
    assert row["events"] == {"context-switches": None, "page-faults": 300}
    assert "cpu_time" not in row and row["percent"] == 100
    assert "Unsampled       5 (1.6% of the page-faults)" in result.report("summary")
    for kind in ("summary", "hotspots", "hw-events", "top-down", "callstacks", "gprof-cc",
                 "modules", "source", "assembly"):
        text = result.report(kind)
        assert "300" in text and "CPU" not in text and "0.000 s" not in text, text


def test_a_result_with_only_totals_says_so(import_lines):
    result = import_lines(["event page-faults 0 0 0", "count 0 1234 5 5"])
    assert re.search(r"only counted\s+Event .*\npage-faults +1,234 +-", result.report("summary"))
    assert result.rows("hotspots") == result.rows("hw-events") == []


@pytest.mark.parametrize("atom_ms, total", [(5, 100), (50, None)])
def test_a_brief_stay_on_a_core_does_not_cost_the_total(import_lines, atom_ms, total):
    result = import_lines([
        "event cpu_atom/branches/ 0 0 100", "event cpu_core/branches/ 0 0 100", "{heavy} 1 100",
        f"count 0 0 {atom_ms}000000 0", "count 1 100 1000000000 1000000000"])
    assert [event["count"] for event in result.summary()["events"]] == [None, 100, total]


def test_the_board_is_explored_as_the_cortex_a53_that_it_is(sonde, build, arm64_board):
    program = build("three_to_one.c", "-static", compiler=arm64_board.compiler)
    sonde.run("collect", "general-exploration", *arm64_board.options(), "--upload", "-r", "ge",
              "--knob", "enable-stack-collection=false", "--", program, "0.3")
    result = sonde.result("ge")
    summary, events = result.summary(), run_events(result)
    assert summary["target"]["cpu_cores"].endswith("=cortex-a53") and summary["cpu_time"] > 0
    # 21 events take turns on 7 counters, and the emulator counts only cycles.
    assert 0.1 < events["cycles"]["running_share"] < 0.7 and events["cycles"]["count"] > 0
    assert events["l1d_cache"]["is_absent"] and events["ld_dep_stall"]["count"] is None
    assert {metric["value"] for metric in summary["metrics"]} == {None}
    assert "heavy" in rows_by(result, "function")
