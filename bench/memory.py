"""The memory of running profilers, from /proc."""

import re
from pathlib import Path

MAPPING_START = re.compile(r"^(?=[0-9a-f]+-[0-9a-f]+ )", re.MULTILINE)


def bytes_in(text: str, *fields: str) -> int:
    sizes = re.findall(rf"^(?:{'|'.join(fields)}):\s+(\d+) kB", text, re.MULTILINE)
    return 1024 * sum(map(int, sizes))


def split_rings(smaps: str) -> tuple[str, str]:
    """The entries of perf's rings, and the others."""
    rings, others = "", ""
    for mapping in MAPPING_START.split(smaps):
        if mapping.partition("\n")[0].endswith("[perf_event]"):
            rings += mapping
        else:
            others += mapping
    return rings, others


def peak_without_rings(status: str, smaps: str) -> int:
    """Rings count as resident on some kernels and not on others; their entries tell."""
    rings, others = split_rings(smaps)
    return max(bytes_in(status, "VmHWM") - bytes_in(rings, "Rss"), bytes_in(others, "Rss"))


def private_without_rings(smaps: str) -> int:
    return bytes_in(split_rings(smaps)[1], "Private_Clean", "Private_Dirty")


def descendants(pid: int) -> list[int]:
    """Each after its parent."""
    pids = [pid]
    for parent in pids:
        for children in Path(f"/proc/{parent}/task").glob("*/children"):
            pids.extend(map(int, children.read_text().split()))
    return pids[1:]


def measure_memory(pids: list[int]) -> tuple[int, int]:
    """Without and in rings: the first process's peak, and what its forks do not share with it."""
    first, *forks = (Path(f"/proc/{pid}/smaps").read_text() for pid in pids)
    peak = peak_without_rings(Path(f"/proc/{pids[0]}/status").read_text(), first)
    return peak + sum(map(private_without_rings, forks)), bytes_in(split_rings(first)[0], "Size")
