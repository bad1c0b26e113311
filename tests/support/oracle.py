"""Compares Sonde's functions, lines and inline chains with llvm-symbolizer's."""

import os
import random
import re
import subprocess
import tempfile

ADDRESS_COUNT = 2000


def code_addresses(binary, count=ADDRESS_COUNT):
    """The same addresses in every run, spread evenly over the bytes of the functions."""
    listing = subprocess.check_output(["nm", "-S", "--defined-only", binary], text=True)
    functions = sorted({
        (int(start, 16), int(size, 16))
        for start, size in re.findall(r"^(\w+) (\w+) [tTwW] ", listing, re.MULTILINE)
    })
    chance = random.Random(1)
    addresses = set()
    weights = [size for _, size in functions]
    assert sum(weights) > 2 * count
    while len(addresses) < count:
        for start, size in chance.choices(functions, weights, k=count - len(addresses)):
            addresses.add(start + chance.randrange(size))
    return sorted(addresses)


def chains(command, addresses, **options):
    """For each address, (function, file, line) of each frame, innermost first."""
    asked = "".join(f"{address:#x}\n" for address in addresses)
    output = subprocess.check_output(command, input=asked, text=True, **options)
    found = []
    for block in output.strip().split("\n\n"):
        lines = block.splitlines()
        places = (re.fullmatch(r"(.*?):(\d+)(:\d+)?", place) for place in lines[1::2])
        found.append([
            (name, os.path.normpath(place[1]), int(place[2]))
            for name, place in zip(lines[::2], places)
        ])
    assert len(found) == len(addresses)
    return found


def llvm_chains(binary, addresses):
    """Its demangler spells some names otherwise, so binutils demangles for it."""
    # It would take gcc's marks in LTO's debug sections, such as text.c.1f2e, for functions.
    with tempfile.NamedTemporaryFile() as copy:
        subprocess.run(["objcopy", "--wildcard", "-N", "*.c.*", binary, copy.name], check=True)
        found = chains(["llvm-symbolizer", "--no-demangle", f"--obj={copy.name}"], addresses)
    names = sorted({name for chain in found for name, _, _ in chain})
    # What gcc splits off or specialises, as work.cold or work.isra.0, is still work.
    bare = "\n".join(name.partition(".")[0] for name in names)
    plain = subprocess.check_output(["c++filt", "--no-verbose"], input=bare, text=True)
    spelling = dict(zip(names, plain.splitlines()))
    # For code without DWARF it gives a bare file name from the symbol table.
    return [
        [(spelling[name], file if "/" in file else "??", line) for name, file, line in chain]
        for chain in found
    ]


def is_same_frame(ours, theirs):
    """Where DWARF has no mangled name, Sonde adds the scopes that llvm-symbolizer leaves out."""
    name = ours[0].partition(".")[0] if ours[1] == "??" else ours[0]  # no DWARF: the symbol's
    return ours[1:] == theirs[1:] and (name == theirs[0] or name.endswith(f"::{theirs[0]}"))


def differences(addresses, ours, theirs):
    return [
        (hex(address), own, other)
        for address, own, other in zip(addresses, ours, theirs)
        if len(own) != len(other) or not all(map(is_same_frame, own, other))
    ]
