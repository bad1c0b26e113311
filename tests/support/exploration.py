"""General exploration of three_to_one.c on a described machine, with simulated counters.

The collector's own code chooses and encodes the events, from a made-up /sys and /proc/cpuinfo. A
counter answers only to its vendor's encoding. `heavy` waits for memory, `light` does not, and
`run_rounds` has too few samples to tell.
"""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from .cpu_families import CACHE, HARDWARE, MACHINES, RAW

CYCLES_A_SAMPLE, NS_A_SAMPLE = 2_000_000, 1_000_000
# On a machine's first, second and third kind of core.
SAMPLES = {"heavy": (900, 600, 100), "light": (600, 100, 100), "run_rounds": (2, 0, 0)}
ABSENT, NANOSECONDS = 2, 1
FIRST_OTHER_TYPE = 8


@dataclass
class Planned:
    name: str
    pmu: str
    encoding: tuple
    group: int
    is_sampled: bool


def samples_of(machine, pmu, function):
    return SAMPLES[function][list(machine).index(pmu)]


def counts_of(machine, pmu, functions):
    """What those functions truly cause on one kind of core, by the vendor's names."""
    return SimpleNamespace(**{
        name: sum(samples_of(machine, pmu, function) * CYCLES_A_SAMPLE
                  * (heavy if function == "heavy" else light) for function in functions)
        for name, (_, heavy, light) in machine[pmu][1].counters.items()})


def pmu_type(machine, pmu):
    return RAW if pmu in ("cpu", "cpu_core") else FIRST_OTHER_TYPE + list(machine).index(pmu)


def describe(machine, directory):
    """Each PMU has one CPU, unless its description is a list."""
    files, cpus = {}, []
    for pmu, (description, core) in machine.items():
        own = description if isinstance(description, list) else [description]
        folder = f"sys/bus/event_source/devices/{pmu}"
        files |= {f"{folder}/type": pmu_type(machine, pmu), f"{folder}/format/event": "config:0-7",
                  f"{folder}/format/umask": "config:8-15"}
        files |= {f"{folder}/events/{name}": terms for name, terms in core.named.items()}
        if pmu != "cpu":
            files[f"{folder}/cpus"] = f"{len(cpus)}-{len(cpus) + len(own) - 1}"
        cpus += own
    files["cpuinfo"] = "\n".join(f"processor\t: {n}\n{text}" for n, text in enumerate(cpus))
    for path, text in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(f"{text}\n")


def plan(build_tree, machine):
    """The properties cpu_id and cpu_cores, and the events."""
    with tempfile.TemporaryDirectory() as directory:
        describe(machine, Path(directory))
        ids, cores, *lines = subprocess.check_output(
            [build_tree / "tests/plan_exploration", "sys", "cpuinfo"], cwd=directory, text=True
        ).splitlines()
    events = []
    for name, pmu, *numbers in map(str.split, lines):
        kind, config, group, is_sampled = map(int, numbers)
        if kind in (HARDWARE, CACHE):
            assert config >> 32 == (pmu_type(machine, pmu) if len(machine) > 1 else 0)
            encoding = kind, config & 0xffffffff
        else:
            assert kind == pmu_type(machine, pmu)
            encoding = RAW, config
        events.append(Planned(name, pmu, encoding, group, bool(is_sampled)))
    return ids, cores, events


def hot_addresses(program):
    """An address in each function; for the two that spin, of the loop's multiplication."""
    addresses = {}
    for function in SAMPLES:
        code = subprocess.check_output(["objdump", f"--disassemble={function}", program], text=True)
        lines = [line for line in code.splitlines() if ":\t" in line]
        addresses[function] = next((line for line in lines if "mul" in line or "madd" in line),
                                   lines[0]).split(":")[0].strip()
    return addresses


def running_share(event, number):
    """Cycles, instructions and `slots` have counters of their own; the rest take turns."""
    is_fixed = event.encoding in ((HARDWARE, 0), (HARDWARE, 1)) or not event.is_sampled
    return 1 if is_fixed else (0.5, 0.8, 0.25)[number % 3]


def read_counter(machine, event, number, addresses, faults):
    """The event's declaration, then its count and samples, in the words of sample_at."""
    counters = machine[event.pmu][1].counters
    name = next((name for name, row in counters.items() if row[0] == event.encoding), None)
    fault = faults.get((event.pmu, name), faults.get(name)) if name else "refused"
    if fault == "refused":
        return f"event {event.name} 0 {ABSENT} 0", []
    share = 0 if fault == "unscheduled" else running_share(event, number)
    lines, total, enabled_ns = [], 0, 0
    for function, address in addresses.items():
        samples = samples_of(machine, event.pmu, function)
        count = getattr(counts_of(machine, event.pmu, [function]), name) * (fault != "stuck")
        total += count * share
        enabled_ns += samples * NS_A_SAMPLE
        if event.is_sampled and count * share:
            cpu = list(machine).index(event.pmu)
            line = f"{address} {number} {round(count * share / samples)} {cpu}"
            lines += [line] * (samples // 4 if fault == "undersampled" else samples)
    lines.append(f"count {number} {round(total)} {enabled_ns} {round(enabled_ns * share)}")
    return f"event {event.name} 0 0 {int(event.is_sampled)}", lines


def explore(sonde, build_tree, program, machine, faults=None):
    """Imports the capture of a machine of MACHINES, or of one like them, and gives the result.

    `faults` makes counters, or (PMU, counter) pairs, "refused", "unscheduled", "stuck" at zero or
    "undersampled".
    """
    machine = MACHINES[machine] if isinstance(machine, str) else machine
    ids, cores, events = plan(build_tree, machine)
    addresses = hot_addresses(program)
    head = ["property analysis general-exploration", f"property command {program.name}",
            f"property cpu_id {ids}", f"property cpu_cores {cores}",
            f"property cpu_count {len(machine)}"]
    body = []
    for number, event in enumerate(events):
        declaration, lines = read_counter(machine, event, number, addresses, faults or {})
        head.append(declaration)
        body += lines
    head.append(f"event cpu-clock {NANOSECONDS} 0 {NS_A_SAMPLE}")
    for cpu, pmu in enumerate(machine):
        for function, address in addresses.items():
            sample = f"{address} {len(events)} {NS_A_SAMPLE} {cpu}"
            body += [sample] * samples_of(machine, pmu, function)
    return import_lines(sonde, build_tree, program, head + body)


def import_lines(sonde, build_tree, program, lines):
    before = sonde.results()
    capture = sonde.cwd / f"capture{len(before)}"
    subprocess.run([build_tree / "tests/sample_at", program, capture], input="\n".join(lines),
                   text=True, check=True)
    sonde.run("import", capture, "--search-dir", program.parent)
    [name] = set(sonde.results()) - set(before)
    return sonde.result(name)
