"""Checks that each folder of src/ includes only from itself and from the folders before it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "base", "stream", "events", "collector", "os", "capture", "image", "unwind", "symbols",
    "profile", "result", "query", "target", "finalize", "collect", "formats", "server", "cli",
]
# It is built for the target alone.
NEVER_INCLUDED = "collector"

INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')


def may_include(folder: str, header: str) -> bool:
    other = header.partition("/")[0]
    if other == folder:
        return True
    return other != NEVER_INCLUDED and other in LAYERS[:LAYERS.index(folder)]


def violations(source_root: Path) -> Iterator[str]:
    for path in sorted(source_root.rglob("*.[ch]")):
        folder = path.relative_to(source_root).parts[0]
        if folder not in LAYERS:
            yield f"{path}: {folder} has no place among the layers of {Path(__file__).name}"
            continue
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            include = INCLUDE.match(line)
            if include and not may_include(folder, include[1]):
                yield f"{path}:{number}: {folder} may not include {include[1]}"


def main() -> int:
    found = list(violations(Path(__file__).resolve().parent.parent / "src"))
    for violation in found:
        print(violation, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
