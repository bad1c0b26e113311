"""binutils' objdump, as the oracle for assembly listings."""

import re
import subprocess


def instructions(triplet, binary, function):
    """The text at each address of a function. Data, which mapping symbols mark, starts with '.'."""
    syntax = ["-Mintel"] if "86" in triplet else []
    listing = subprocess.check_output(
        [f"{triplet}-objdump", f"--disassemble={function}", "-z", "--no-show-raw-insn", *syntax,
         binary], text=True)
    lines = re.findall(r"^ *([0-9a-f]+):\t(.*)", listing, re.MULTILINE)
    assert lines, f"{binary} has no {function}"
    return {int(address, 16): " ".join(text.split()) for address, text in lines}


def by_address(rows):
    return {int(row["address"], 16): row for row in rows}
