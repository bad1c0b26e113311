"""Times the page on a large made-up result. Exits with 1 if a goal is missed."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SCENARIO = Path(__file__).resolve().parent.parent / "gui/tests/browser/speed.mjs"
FIRST_VIEW_GOAL_MS, CHANGE_GOAL_MS = 1000, 100
THREADS, SAMPLES_A_SECOND = 1000, 16_000


def measure(sonde: Path, directory: str, samples: int, extras: list[str]) -> dict[str, float]:
    subprocess.run([sonde.parent / "tests/synthesize", "large", str(samples), str(THREADS),
                    f"stacks={samples // 10}", *extras],
                   cwd=directory, check=True)
    with subprocess.Popen([sonde, "gui", "--no-browser", "-q"], cwd=directory,
                          stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            facts = {"url": server.stdout.readline().strip(), "result": "large",
                     "chromium": shutil.which("chromium"), "timeout_ms": 60_000,
                     "seconds": samples / SAMPLES_A_SECOND}
            times: dict[str, float] = json.loads(subprocess.check_output(
                ["node", SCENARIO, "measure"], env=os.environ | {"SONDE_FACTS": json.dumps(facts)}
            ))
            return times
        finally:
            server.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.gui", description=__doc__)
    parser.add_argument("--sonde", type=Path, default=Path("build/sonde"))
    parser.add_argument("--samples", type=int, default=10_000_000,
                        help="with a tenth as many distinct stacks")
    parser.add_argument("extras", nargs="*", help="waits=N, tasks=N or events=N, to add those")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="sonde-bench-") as directory:
        times = measure(arguments.sonde.resolve(), directory, arguments.samples, arguments.extras)
    goals = {name: FIRST_VIEW_GOAL_MS if name == "first view" else CHANGE_GOAL_MS for name in times}
    print(f"\nThe page, on {arguments.samples:,} samples, {THREADS:,} threads and "
          f"{arguments.samples // 10:,} stacks")
    for name, time in times.items():
        verdict = "MISSED" if time > goals[name] else "met"
        print(f"  {name:<36}{time:>6.0f} ms  at most {goals[name]}: {verdict}")
    return any(times[name] > goal for name, goal in goals.items())


if __name__ == "__main__":
    sys.exit(main())
