"""A damaged binary or debug file costs its module names, with a warning, and nothing else."""

import os
import random
import re
import subprocess

import pytest

from tests.support.recordings import check_inlined, hottest, place, verdicts, warnings

# More rounds search further: SONDE_DAMAGE_ROUNDS=2000.
ROUNDS = int(os.environ.get("SONDE_DAMAGE_ROUNDS", 12))


def sections_of(path):
    listing = subprocess.run(["readelf", "-SW", path], capture_output=True, text=True).stdout
    rows = re.findall(r"\] (\.\S+) +(?!NOBITS)\S+ +\w{16} (\w+) (\w+)", listing)
    spans = {name: (int(offset, 16), int(size, 16)) for name, offset, size in rows}
    return {name: range(start, start + size) for name, (start, size) in spans.items() if size}


def with_section_spoiled(path, name):
    content, span = bytearray(path.read_bytes()), sections_of(path)[name]
    content[span.start:span.stop] = b"\xfe" * len(span)
    return bytes(content)


def samples_by_module(result):
    return {row["module"]: row["samples"] for row in result.rows("modules") if row["samples"]}


@pytest.mark.parametrize("kept", [0.001, 0.5, 0.999])
def test_a_truncated_file_costs_its_names_and_is_named(sonde, recording, scratch, kept):
    place(scratch / "found/inlined", recording.stripped)
    content = recording.debug.read_bytes()
    debug = place(scratch / "found/symbols.dbg", content[:int(len(content) * kept)])
    result = recording.finalize(sonde, "--search-dir", debug.parent)
    assert hottest(result)[0].startswith("func@")
    assert result.whole_stack_share() > 95
    assert re.search(f"{debug}: .*damaged", warnings(result))


def test_a_program_that_is_cut_short_but_runs_keeps_its_stacks(sonde, build, scratch):
    whole = build("inlined.c")
    program = place(scratch / "bin/inlined", whole)
    os.truncate(program, sections_of(whole)[".debug_info"].start + 100)
    result = sonde.collect(program)
    assert hottest(result)[0].startswith("func@")
    assert result.whole_stack_share() > 95
    assert re.search(f"{program}: .*damaged", result.collected.stdout + result.collected.stderr)
    sonde.run("finalize", "--search-dir", whole.parent)
    check_inlined(result)
    assert "damaged" not in warnings(result)


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line"])
def test_damaged_dwarf_is_named_and_gives_way_to_a_sound_copy(sonde, recording, scratch, section):
    damaged = place(scratch / "found/inlined", with_section_spoiled(recording.unstripped, section))
    result = recording.finalize(sonde, "--search-dir", damaged.parent)
    assert hottest(result)[1] is None
    assert result.shares("function", "--inline-mode", "off")["outer"] > 85
    assert f"{damaged}: damaged" in warnings(result)
    sound = place(scratch / "found/deeper/sound", recording.debug)
    sonde.run("finalize", "-r", result.path)
    check_inlined(result)
    assert verdicts(result)[str(sound)].startswith("matches")


def test_a_damaged_list_of_ranges_costs_nothing(sonde, recording, scratch):
    content = with_section_spoiled(recording.unstripped, ".debug_aranges")
    damaged = place(scratch / "found/inlined", content)
    check_inlined(recording.finalize(sonde, "--search-dir", damaged.parent))


@pytest.mark.parametrize("flags, pattern", [
    ([], "unstripped"),
    (["-gz"], "unstripped"),
    (["-gsplit-dwarf", "-gdwarf-4"], "*.dwo"),
], ids=["plain", "compressed", "split"])
def test_random_damage_loses_no_sample(sonde, recording_of, scratch, flags, pattern):
    recording = recording_of("gcc", *flags)
    [original] = recording.tree.glob(f"out/{pattern}")
    place(scratch / "found/inlined", recording.unstripped)
    victim = scratch / "found" / ("inlined" if original == recording.unstripped else original.name)
    content = original.read_bytes()
    headers = [range(64), range(64, 800), range(len(content) - 2000, len(content))]
    spans = [*headers * 4, *sections_of(original).values()]
    expected = samples_by_module(recording.finalize(sonde))
    for seed in range(ROUNDS):
        chance, damaged = random.Random(seed), bytearray(content)
        for span in chance.sample(spans, 3):
            for _ in range(chance.randint(1, 4)):
                damaged[chance.choice(span)] = chance.choice([0, 0xff, chance.randrange(256)])
        victim.unlink(missing_ok=True)
        victim.write_bytes(damaged)
        result = recording.finalize(sonde, "--search-dir", victim.parent)
        assert samples_by_module(result) == expected, seed
