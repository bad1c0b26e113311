"""Measures Sonde beside perf and samply. Exits with 1 if a goal is missed or a part fails."""

import argparse
import contextlib
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from .agreement import output_of
from .catalog import WORKLOADS, cpu_count
from .rig import Rig, downloaded, say
from .sections import collecting, endurance, first_report, gate, page, scale, slowdown, start_up
from .tables import Findings, Unavailable

SECTIONS: dict[str, tuple[str, Callable[[Rig, Findings], None]]] = {
    "collecting": ("Collecting", collecting.measure),
    "endurance": ("A busy machine and a longer run", endurance.measure),
    "slowdown": ("The program's slowdown", slowdown.measure),
    "start-up": ("Start-up", start_up.measure),
    "first-report": ("The first report", first_report.measure),
    "large": ("A large result", scale.measure_large),
    "ten-times": ("Ten times as much", scale.measure_growth),
    "page": ("The page", page.measure),
    "gate": ("The regression gate", gate.measure),
}


def section_names(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in SECTIONS]:
        raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(SECTIONS)}")
    return names


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--sonde", type=Path, default=Path("build/sonde"))
    parser.add_argument("--only", type=section_names, action="extend", metavar="SECTION,...",
                        help=f"of {', '.join(SECTIONS)}")
    parser.add_argument("--workload", action="append", default=[], help="repeatable",
                        choices=[*(workload.name for workload in WORKLOADS), "make"])
    parser.add_argument("--runs", type=int, help="in place of each section's own number")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to try the benchmark out")
    parser.add_argument("--markdown", action="store_true", help="print the tables of the docs")
    parser.add_argument("--prepare", action="store_true", help="only make the made-up captures")
    arguments = parser.parse_args()
    if arguments.runs is not None and arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if not arguments.sonde.is_file():
        parser.error(f"there is no {arguments.sonde}; `make` builds it")
    return arguments


def describe_machine(sonde: Path) -> str:
    tools = [output_of(sonde, "version").splitlines()[0]]
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        tools.append(output_of("perf", "version").strip().replace(" version", ""))
    with contextlib.suppress(OSError, subprocess.CalledProcessError, Unavailable):
        tools.append(output_of(downloaded("samply", ""), "--version").strip())
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (f"{', '.join(tools)}; {'as root' if os.geteuid() == 0 else 'unprivileged'}; Linux "
            f"{platform.release()} on {cpu_count()} CPUs "
            f"({model[1] if model else platform.machine()}); load {os.getloadavg()[0]:.1f}.")


def conclusion(sections: list[Findings]) -> tuple[str, bool]:
    """What to say at the end, and whether all is well."""
    checks = [check for findings in sections for check in findings.checks()]
    missed = [f"  {label}: {check}" for label, check in checks if check.is_missed]
    failed = [f"  FAILED {what}" for findings in sections for what in findings.failed]
    skipped = [f"  Skipped {what}" for findings in sections for what in findings.skipped]
    count = f"{len(checks) - len(missed)} of {len(checks)} measured goals are met."
    return "\n".join([count, *missed, *failed, *skipped]), not missed and not failed


def main() -> int:
    arguments = parse_arguments()
    sonde = arguments.sonde.resolve()

    def rig_in(scratch: str) -> Rig:
        return Rig(sonde, Path(scratch), arguments.quick, arguments.runs, arguments.workload)

    if arguments.prepare:
        with tempfile.TemporaryDirectory(prefix="sonde-bench-") as scratch:
            scale.prepare(rig_in(scratch))
        return 0

    print(describe_machine(sonde), flush=True)
    if arguments.quick:
        print("This is a quick run: its sizes are tiny, and its verdicts mean nothing.")
    saved = sonde.parent / ("bench/quick" if arguments.quick else "bench")
    saved.mkdir(parents=True, exist_ok=True)
    sections = []
    is_interrupted = False
    for name in dict.fromkeys(arguments.only or SECTIONS):
        title, measure = SECTIONS[name]
        findings, start_time = Findings(title), time.monotonic()
        sections.append(findings)
        say(name)
        try:
            with tempfile.TemporaryDirectory(prefix="sonde-bench-") as scratch:
                with findings.attempt(name):
                    measure(rig_in(scratch), findings)
        except KeyboardInterrupt:
            findings.failed.append(f"{name}: interrupted")
            is_interrupted = True
        (saved / f"{name}.md").write_text(findings.render(as_markdown=True) + "\n")
        print(f"\n{findings.render(arguments.markdown)}", flush=True)
        say(f"{name} took {time.monotonic() - start_time:.0f} s")
        if is_interrupted:
            break
    text, is_well = conclusion(sections)
    print(f"\n{text}", file=sys.stderr if arguments.markdown else sys.stdout)
    return 0 if is_well else 1


if __name__ == "__main__":
    sys.exit(main())
