"""Made-up captures: a very large one, and pairs of which one is ten times the other."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from statistics import median

from ..estimates import in_turns
from ..goals import Check, at_least, at_most, number
from ..rig import MB, CommandFailed, Cost, Rig, say
from ..tables import Findings, Table

Recipe = dict[str, int]
MAKER_SOURCE = Path(__file__).resolve().parents[2] / "tests/tools/make_capture.c"

PACE_GOAL = at_least(1, " million")
MEMORY_GOAL = at_most(1000, " MB")
REPORT_GOAL = at_most(1, " s")
GROWTH_GOAL = at_most(12, "×")
# A command is not run again once it has taken this long in all.
REPEATING_SECONDS = 2

# A terminal's 40 rows: a tree of a million stacks is gigabytes of text.
REPORTS = [f"{kind} --limit 40" for kind in (
    "hotspots", "top-down", "callstacks", "gprof-cc", "hw-events", "hotspots --group-by thread",
    "hotspots --group-by source-line", "hotspots --time-filter 0:125",
)] + ["hotspots --format json", "summary", "modules", "source", "assembly"]
REPORTS_OF_INTERVALS = ["waits --limit 40", "tasks --limit 40"]


def large_recipe(rig: Rig) -> Recipe:
    return rig.size({"samples": 10_000_000, "threads": 1000, "stacks": 1_000_000},
                    {"samples": 5000, "threads": 100, "stacks": 1000})


def growth_recipes(rig: Rig) -> dict[str, tuple[Recipe, Recipe]]:
    """By what grows. The samples always do, or most of the new threads would never run."""
    samples, count = rig.size((25_000, 2000), (500, 20))
    smaller = {"samples": {"samples": 4 * samples}}
    smaller |= {key: {"samples": samples, key: count}
                for key in ("threads", "mappings", "processes")}
    return {name: (recipe, {key: 10 * value for key, value in recipe.items()})
            for name, recipe in smaller.items()}


def words_of(recipe: Recipe) -> list[str]:
    return [f"{key}={value}" for key, value in recipe.items()]


def capture_of(rig: Rig, recipe: Recipe) -> Path:
    """Making one takes longer than finalizing it, so they are kept until their maker changes.

    A capture's code is its maker's own, so that build of the maker is kept too.
    """
    kept = rig.sonde.parent / "bench/captures"
    directory = kept / hashlib.sha256(MAKER_SOURCE.read_bytes()).hexdigest()[:16]
    maker, capture = directory / "make_capture", directory / ",".join(words_of(recipe))
    if not maker.exists():
        shutil.rmtree(kept, ignore_errors=True)
        directory.mkdir(parents=True)
        shutil.copy(rig.tool("make_capture"), maker)
    if not capture.exists():
        say(f"making a capture of {capture.name}")
        unfinished = directory / "unfinished"
        unfinished.unlink(missing_ok=True)
        rig.output(maker, unfinished, *words_of(recipe), patience=None)
        unfinished.rename(capture)
    return capture


def prepare(rig: Rig) -> None:
    for recipes in [large_recipe(rig)], *growth_recipes(rig).values():
        for recipe in recipes:
            capture_of(rig, recipe)


def repeat(rig: Rig, run: Callable[[], Cost]) -> list[Cost]:
    costs = [run()]
    while len(costs) < rig.runs(3) and sum(cost.seconds for cost in costs) < REPEATING_SECONDS:
        costs.append(run())
    return costs


def check_whole(rig: Rig, recipe: Recipe, result: Path) -> None:
    whole = rig.report(result, "summary")["complete_stacks"]
    if whole != recipe["samples"]:
        raise CommandFailed(f"{whole:,} whole stacks came of {recipe['samples']:,} samples")


def time_import(rig: Rig, recipe: Recipe, result: Path, *options: str) -> Cost:
    shutil.rmtree(result, ignore_errors=True)
    cost = rig.time(rig.sonde, "import", capture_of(rig, recipe), *options, "-r", result,
                    cache=rig.fresh("cache"))
    check_whole(rig, recipe, result)
    return cost


def time_finalizing(rig: Rig, result: Path) -> Cost:
    """From the bare capture, as after a deferred collection."""
    (result / "profile.db").unlink()
    shutil.rmtree(result / "modules")
    (result / "modules").mkdir()
    return rig.time(rig.sonde, "finalize", "--no-summary", "-r", result, cache=rig.fresh("cache"))


def time_reports(rig: Rig, findings: Findings, table: Table, result: Path,
                 reports: list[str]) -> None:
    for report in reports:
        with findings.attempt(report):
            words = report.split()
            costs = repeat(rig, lambda: rig.time(rig.sonde, "report", *words, "-r", result))
            seconds = median(cost.seconds for cost in costs)
            table.add(f"`{report}`", seconds, median(cost.tree_cpu for cost in costs),
                      median(cost.kernel_cpu for cost in costs),
                      max(cost.peak_bytes for cost in costs) / MB,
                      check=Check(REPORT_GOAL, seconds))


def measure_large(rig: Rig, findings: Findings) -> None:
    recipe, result = large_recipe(rig), rig.fresh("result")
    samples, threads, stacks = recipe["samples"], recipe["threads"], recipe["stacks"]
    finalizing = findings.table(
        f"Finalizing {samples:,} samples, {threads:,} threads, {stacks:,} stacks", "Sonde")
    reports = findings.table("`sonde report`", "Seconds", "CPU seconds", "In the kernel",
                             "Peak MB")
    with findings.attempt("finalizing"):
        importing = time_import(rig, recipe, result, "--no-summary")
        costs = [time_finalizing(rig, result) for _ in range(rig.runs(3))]
        check_whole(rig, recipe, result)
        seconds = median(cost.seconds for cost in costs)
        pace, peak = samples / seconds / 1e6, max(cost.peak_bytes for cost in costs) / MB
        finalizing.add("Seconds", seconds)
        finalizing.add("CPU seconds", median(cost.tree_cpu for cost in costs))
        finalizing.add("Of those, in the kernel", median(cost.kernel_cpu for cost in costs))
        finalizing.add("Million samples a second", pace, check=Check(PACE_GOAL, pace))
        finalizing.add("Peak memory, MB", peak, check=Check(MEMORY_GOAL, peak))
        finalizing.add("The capture, MB", capture_of(rig, recipe).stat().st_size / MB)
        finalizing.add("Importing it, which also copies it, seconds", importing.seconds)
        time_reports(rig, findings, reports, result, REPORTS)
    # A made-up capture has no waits or tasks, and a made-up result may.
    result = rig.fresh("result")
    rig.output(rig.tool("synthesize"), result, str(samples), str(threads),
               *words_of({"stacks": stacks, "waits": samples // 10, "tasks": samples // 10}))
    time_reports(rig, findings, reports, result, REPORTS_OF_INTERVALS)


def measure_growth(rig: Rig, findings: Findings) -> None:
    times = findings.table("Import and summary, s", "Before", "After", "Ratio")
    peaks = findings.table("Peak memory, MB", "Before", "After", "Ratio")
    result = rig.fresh("result")
    for key, (small, large) in growth_recipes(rig).items():
        with findings.attempt(f"ten times the {key}"):
            sides = in_turns(rig.runs(3), lambda: time_import(rig, small, result),
                             lambda: time_import(rig, large, result))
            for table, (before, after) in (
                (times, [median(cost.seconds for cost in costs) for costs in sides]),
                (peaks, [median(cost.peak_bytes for cost in costs) / MB for costs in sides]),
            ):
                table.add(f"From {small[key]:,} to {large[key]:,} {key}", before, after,
                          f"{number(after / before)}×", check=Check(GROWTH_GOAL, after / before))
