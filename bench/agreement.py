"""Compares Sonde's shares with perf's, both taken from the same run of a program."""

import re
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

# perf at its quickest: no BPF side band, and no pass over the recording for build ids.
PERF_RECORD = ["perf", "record", "-q", "--no-bpf-event", "-B", "-N", "-e", "cpu-clock"]
COMPARED_FUNCTIONS = 10

PERF_SAMPLE = re.compile(r"\s*[0-9a-f]+ (.+) \((.+)\)")
# A compiler's specialised copies, a symbol's version, and the mark of a PLT entry.
NAME_SUFFIX = re.compile(r"(\.(isra|part|constprop|cold|lto_priv|llvm)\b|@| \[clone ).*")


@dataclass(frozen=True)
class Difference:
    points: float
    function: str


def under_perf(command: list[str], recording: Path, rate_hz: int = 1777) -> list[str]:
    """The command for Sonde to launch. An odd rate keeps the two timers out of step."""
    return [*PERF_RECORD, "-F", str(rate_hz), "-o", str(recording), "--", *command]


def output_of(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, capture_output=True, text=True, check=True).stdout


def plain_name(name: str) -> str:
    return NAME_SUFFIX.sub("", name)


def perf_samples(recording: Path) -> Counter[tuple[str, str]]:
    """Samples by symbol and binary, which is what `perf report --no-children` adds up."""
    script = output_of("perf", "script", "-i", recording, "-F", "ip,sym,dso", "--no-demangle")
    matches = map(PERF_SAMPLE.fullmatch, script.splitlines())
    return Counter((plain_name(match[1]), match[2]) for match in matches if match)


@cache
def symbols_by_address(binary: str) -> list[set[str]]:
    if not Path(binary).is_file():
        return []
    tables = [["--dynamic", binary], [binary]]
    if build_id := re.search(r"Build ID: (..)(\w+)", output_of("readelf", "-n", binary)):
        debug_file = Path(f"/usr/lib/debug/.build-id/{build_id[1]}/{build_id[2]}.debug")
        if debug_file.exists():
            tables.append([str(debug_file)])
    names = defaultdict(set)
    for table in tables:
        for line in output_of("nm", "--defined-only", *table).splitlines():
            address, _, name = line.split(maxsplit=2)
            names[address].add(plain_name(name))
    return list(names.values())


def spellings(symbol: str, binary: str) -> set[str]:
    """The demangled names of all symbols at this one's address: either tool may pick any."""
    aliases = {symbol}.union(*(names for names in symbols_by_address(binary) if symbol in names))
    return set(output_of("c++filt", "--no-verbose", stdin="\n".join(aliases)).splitlines())


def largest_difference(recording: Path, sonde_rows: list[dict[str, Any]]) -> Difference:
    """Over perf's hottest named functions. The rows are by process and function, not inlined."""
    ours: Counter[str] = Counter()
    for row in sonde_rows:
        if row["process"] not in ("perf", "perf-exec"):
            ours[plain_name(row["function"])] += row["samples"]
    theirs = perf_samples(recording)
    named = [place for place, _ in theirs.most_common() if place[0] != "[unknown]"]

    def difference(symbol: str, binary: str) -> Difference:
        our_share = sum(ours[name] for name in spellings(symbol, binary)) / ours.total()
        return Difference(100 * abs(our_share - theirs[symbol, binary] / theirs.total()), symbol)

    differences = [difference(*place) for place in named[:COMPARED_FUNCTIONS]]
    return max(differences, key=lambda found: found.points)
