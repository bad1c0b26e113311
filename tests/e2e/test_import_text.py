"""Importing text: folded stacks, perf script, pmcstat, DTrace, VTune and Visual Studio."""

import csv
import gzip
import io
import lzma
import re
import subprocess
from collections import Counter

import pytest

from tests.e2e.test_perf_recordings import RECORDINGS

FOLDED = "main;parse file;read 1200\nmain;draw 34\nmain 5\nmain;draw 1\n"

PERF_SCRIPT = """\
# hostname : board
my worker 7   100/101   [001]    10.000000:    2000000 cpu-clock:u:
\t            1140 mix+0x10 (inlined)
  mix.h:4
\t            1140 _Z4workv+0x20 (/opt/my app)
  work.cpp:12
\t            1200 main+0x8 (/opt/my app)
  main.cpp:3

app   100/100   [000]    10.500000:    1000000 cpu-clock:u:
\t            2000 [unknown] (/lib/libz.so (deleted))
  libz.so[2000]
\t            1200 main+0x8 (/opt/my app)
  main.cpp:3

app   100/100   [000]    11.000000:          7 page-faults:
\t            1200 main+0x8 (/opt/my app)
  main.cpp:3

"""

PMCSTAT = """\
@ cycles [10 samples]

70.00%  [7]        copy @ /lib/libc.so.7
 57.14%  [4]         load @ /bin/app
  100.0%  [4]          main
 28.57%  [2]         save

30.00%  [3]        main @ /bin/app

@ instructions [2 samples]

100.0%  [2]        main @ /bin/app
"""

DTRACE = """\
CPU     ID                    FUNCTION:NAME
  0  64091                        :tick-60s

  app                                                    42
              libc.so.7`read+0xa
              app`main+0x10

              kernel`copyout+0x4
              kernel`amd64_syscall+0x100
                3
  sh                                                     43
              0x4005d0
              sh`main+0x1

                5
"""

VTUNE = """\
Function Stack,CPU Time:Self,Module
Total,0.0,[Unknown]
 main,0.25,app.exe
  "sort<int, less>",1234.5,app.exe
   memcpy,0.01,ntdll.dll
  draw,2.0,app.exe
"""

VISUAL_STUDIO = """\
Level,Function Name,Inclusive Samples,Exclusive Samples,Exclusive Samples %,Module Name,
0,"app.exe","8,735",0,0.00,"",
1,"main","8,735",35,0.40,"app.exe",
2,"sort<int,less>","8,700","8,700",99.60,"app.exe",
"""

STACKS = {
    FOLDED: {"main;parse file;read": 1200, "main;draw": 35, "main": 5},
    PERF_SCRIPT: {"main;work();mix": 2000, "main;[libz.so (deleted)]": 1000},
    PMCSTAT: {"main;load;copy": 4, "save;copy": 2, "copy": 1, "main": 3},
    DTRACE: {"main;read;amd64_syscall;copyout": 3, "main;[unknown]": 5},
    VTUNE: {
        "main": 250_000,
        "main;sort<int, less>": 1_234_500_000,
        "main;sort<int, less>;memcpy": 10_000,
        "main;draw": 2_000_000,
    },
    VISUAL_STUDIO: {"main": 35, "main;sort<int,less>": 8700},
}
NAMES = ["folded", "perf-script", "pmcstat", "dtrace", "vtune-csv", "visual-studio-csv"]


def write(sonde, data, name="input"):
    (sonde.cwd / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def imported(sonde, data, *options):
    name = f"result{len(sonde.results())}"
    sonde.run("import", write(sonde, data), "-r", name, *options)
    return sonde.result(name)


def stacks_of(result, *options):
    return {";".join(stack): weight for stack, weight in result.stacks(*options).items()}


def saved_again(text, delimiter, change=lambda cell: cell):
    """As a spreadsheet would, which takes a quote after a space for part of the name."""
    out = io.StringIO()
    rows = [[change(cell) for cell in row] for row in csv.reader(io.StringIO(text))]
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def with_decimal_comma(cell):
    is_number = re.fullmatch(r"[\d.,]+", cell)
    return cell.translate(str.maketrans(".,", ",.")) if is_number else cell


@pytest.mark.parametrize("text, name", zip(STACKS, NAMES), ids=NAMES)
def test_each_format_gives_its_stacks_in_any_encoding(sonde, text, name):
    clean = imported(sonde, text)
    assert clean.summary()["imported_format"] == name
    assert stacks_of(clean) == STACKS[text]
    assert not [warning for warning in clean.summary()["warnings"] if "left out" in warning]
    half = len(text) // 2
    for data in [
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        text.encode("utf-16-be"),
        "Profile of the nightly build\n\n" + text.rstrip("\n"),
        gzip.compress(text[:half].encode()) + gzip.compress(text[half:].encode()),
        lzma.compress(text.encode(), preset=0),
        subprocess.run(["zstd", "-c"], input=text.encode(), capture_output=True, check=True).stdout,
    ]:
        assert stacks_of(imported(sonde, data)) == STACKS[text]


@pytest.mark.parametrize("text", [VTUNE, VISUAL_STUDIO], ids=NAMES[4:])
def test_a_table_may_have_passed_through_a_spreadsheet(sonde, text):
    for data in [
        saved_again(text, ","),
        saved_again(text, "\t"),
        "sep=;\nRun 7;;\n;;\n" + saved_again(text, ";", with_decimal_comma) + ";;\n",
    ]:
        assert stacks_of(imported(sonde, data)) == STACKS[text]


def test_vtunes_text_report_has_aligned_columns_and_units(sonde):
    text = """\
Function Stack      CPU Time:Total  CPU Time:Self  Module
------------------  --------------  -------------  ---------
Total                       100.0%             0s  [Unknown]
  main                      100.0%         0.250s  app
    operator new             10.0%           30ms  libc.so.6
"""
    assert stacks_of(imported(sonde, text)) == {"main": 250_000, "main;operator new": 30_000}


def test_instrumented_times_come_from_the_finer_figure(sonde):
    text = """\
Level,Function Name,Number of Calls,Elapsed Inclusive Time %,Elapsed Exclusive Time %,\
Avg Elapsed Inclusive Time,Avg Elapsed Exclusive Time,Module Name,
0,"app.exe",0,100.00,0.00,0.00,0.00,"",
1,"main",1,100.00,60.00,"1,000.00",600.04,"app.exe",
2,"tiny","2,000,000",40.00,40.00,0.00,0.00,"app.exe",
"""
    result = imported(sonde, text)
    assert stacks_of(result) == {"main": 600_040, "main;tiny": 400_000}
    assert stacks_of(result, "--event", "calls") == {"main": 1, "main;tiny": 2_000_000}
    assert "rounded" in result.summary()["warnings"][0]


def test_perf_script_keeps_threads_times_events_and_lines(sonde):
    result = imported(sonde, PERF_SCRIPT)
    summary = result.summary()
    assert (summary["samples"], summary["cpu_time"], summary["lacks"]) == (3, 0.003, ["code"])
    assert summary["target"]["hostname"] == "board"
    assert stacks_of(result, "--event", "page-faults") == {"main": 7}
    assert stacks_of(result, "--time-filter", "0:0.2", "--inline-mode", "off") == {
        "main;work()": 2000
    }
    row = result.rows("hotspots", "--group-by", "thread,cpuid,source-line")[0]
    keys = "thread tid process pid cpuid source_file source_line module".split()
    assert [row[key] for key in keys] == ["my worker 7", 101, "app", 100, 1, "mix.h", 4, "my app"]


@pytest.mark.parametrize(
    "line, event, count, thread",
    [
        ("      dd  12 [000] 1.5: 9 cycles:              4005 f+0x1 (/a)", "cycles", 9, "dd"),
        ("     Web Content  1234 cycles:u:              4005 f (/a)", "cycles:u", 1, "Web Content"),
        ("             app          9 cycles:              4005 f", "cycles", 9, "app"),
        ("             4005 f", "samples", 1, ""),
        ("a 12 1.5: irq:softirq: vec=1 [action=TIMER]\n\t4005 f (/a)", "irq:softirq", 1, "a"),
        ("java 19983 cycles:\n4005 f ([kernel.kallsyms])", "cycles", 1, "java"),
    ],
)
def test_perf_script_takes_any_fields(sonde, line, event, count, thread):
    [row] = imported(sonde, line + "\n").rows("hotspots", "--group-by", "function,thread")
    assert (row["function"], row["events"], row["thread"]) == ("f", {event: count}, thread)


def test_sample_counts_without_periods_give_no_ratios(sonde):
    result = imported(sonde, PMCSTAT)
    assert result.summary()["metrics"] == []
    assert stacks_of(result, "--event", "instructions") == {"main": 2}
    assert result.samples_by("module") == {"libc.so.7": 7, "app": 3}


def test_dtraces_other_keys_name_the_process(sonde):
    assert imported(sonde, DTRACE).samples_by("process") == {"app 42": 3, "sh 43": 5}


def test_source_is_found_for_imported_lines_and_kept(sonde, scratch):
    (scratch / "sources").mkdir()
    (scratch / "sources/mix.h").write_text("\n\n\nsum += next();\n")
    result = imported(sonde, PERF_SCRIPT, "--source-search-dir", scratch / "sources")
    (scratch / "sources/mix.h").unlink()
    [hot] = [row for row in result.rows("source", "--function", "mix") if row["samples"]]
    assert hot["text"] == "sum += next();"


def test_exporting_and_importing_folded_changes_no_total(sonde, profile_of):
    original = profile_of("three_to_one.c")
    folded = sonde.run("export", "--format=folded", "-r", original.path, "-o", "-").stdout
    assert imported(sonde, folded).stacks() == original.stacks()
    as_time = imported(sonde, folded, "--unit", "us")
    assert as_time.stacks() == original.stacks()
    half_a_microsecond_a_line = 5e-7 * len(folded.splitlines())
    assert as_time.summary()["cpu_time"] == pytest.approx(
        original.summary()["cpu_time"], abs=half_a_microsecond_a_line
    )
    assert as_time.summary()["samples"] is None


def test_a_pipe_is_imported(sonde):
    sonde.run("import", "-", "-r", "piped", stdin=PERF_SCRIPT.encode())
    assert stacks_of(sonde.result("piped")) == STACKS[PERF_SCRIPT]


def test_a_weight_counts_as_that_many_samples(sonde):
    summary = imported(sonde, "a;b 6000000000\na 1\n").summary()
    assert summary["samples"] == 6_000_000_001
    assert [row["samples"] for row in summary["hotspots"]] == [6_000_000_000, 1]
    assert "--unit" in summary["warnings"][0]


def test_reports_say_what_the_format_did_not_carry(sonde):
    result = imported(sonde, FOLDED)
    summary = result.summary()
    assert summary["lacks"] == "time threads lines modules addresses cpus code".split()
    unknown = "elapsed_time cpu_time thread_count process_count lost_samples complete_stacks"
    assert [key for key in unknown.split() if summary[key] is not None] == []
    assert "Not in the file: timestamps, threads" in result.report("summary")
    for kind in ["hotspots", "top-down", "callstacks", "gprof-cc", "hw-events"]:
        assert "1,200" in result.report(kind)
    for key, field in [("thread", "tid"), ("address", "address"), ("cpuid", "cpuid")]:
        report = result.json("hotspots", "--group-by", key)
        assert {row[field] for row in report["rows"]} == {None}
        assert "to group by" in report["warnings"][-1]
    assert "imported" in result.json("tasks")["warnings"][-1]
    for words, missing in [
        (["source"], "no source lines"),
        (["assembly"], "no machine code"),
        (["waits"], "no waits"),
        (["hotspots", "--time-filter", "0:1"], "no timestamps"),
        (["hotspots", "--filter", "module=app"], "no modules"),
    ]:
        assert missing in sonde.refuses("report", *words, "-r", result.path)


def test_an_imported_result_is_finalized_archived_and_exported(sonde):
    result = imported(sonde, VTUNE)
    sonde.run("finalize", "-r", result.path)
    sonde.run("archive", "-r", result.path, "-o", "packed")
    assert stacks_of(imported(sonde, (sonde.cwd / "packed").read_bytes())) == STACKS[VTUNE]
    listed = sonde.run("help", "export").stdout.split("Formats:\n")[1].split("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listed, re.MULTILINE):
        export = ("export", "--format", name, "-r", result.path, "-o", name)
        if name == "perfetto":
            assert "had no times" in sonde.run(*export, status=1).stderr
            assert not (sonde.cwd / name).exists()
        else:
            sonde.run(*export)
            assert (sonde.cwd / name).stat().st_size


def test_vtunes_event_columns_become_events(sonde):
    titles = "Function Stack,Clockticks:Self,Hardware Event Count:L1D.REPLACEMENT:Self"
    result = imported(sonde, f"{titles}\nTotal,0,0\n main,900,0\n  copy,100,7\n")
    assert stacks_of(result) == {"main": 900, "main;copy": 100}
    assert stacks_of(result, "--event", "L1D.REPLACEMENT") == {"main;copy": 7}


@pytest.mark.parametrize(
    "data, words",
    [
        ("a;b 1\na;c\n", ["line 2", "no weight"]),
        ("a;b 1\na;c 1,234\n", ["line 2", "'1,234'", "--decimal-mark"]),
        ("a;b 1.000\n", ["line 1", "--decimal-mark"]),
        ("a;b 1.5\n", ["line 1", "--unit"]),
        ("a;b -3\n", ["line 1", "'-3'"]),
        ("a;b 1 2\na;c 3 4\n", ["two weights"]),
        (f"a;b {2**63 - 1}\na;c 1\n", ["2^63"]),
        ("a;b 0\n", ["no samples"]),
        (PERF_SCRIPT.replace("1200 main", "main"), ["line 7", "address"]),
        ("app 12 1.5: cycles:\n", ["ip, sym"]),
        (PMCSTAT.replace("[2]  ", "[5]  ", 1), ["line 6", "count"]),
        (DTRACE.replace("      5\n", ""), ["line 11", "no count"]),
        (VTUNE.replace("0.25", "12%"), ["line 3", "'12%'"]),
        (VTUNE.replace("   memcpy", "    memcpy"), ["line 5", "depth"]),
        (VTUNE.replace("2.0,", "2,0,"), ["line 6", "3 columns"]),
        (VTUNE.replace(":Self", ":Total"), ["CPU Time:Self", "vtune -R top-down"]),
        ("Function Stack;CPU Time:Self\nmain;1,234\n", ["line 2", "--decimal-mark"]),
        (gzip.compress(FOLDED.encode())[:-9], ["gzip", "cut off"]),
        ("Dear reader,\nthis is no profile.\n", ["folded stacks", "pmcstat", "Visual Studio"]),
        (b"\x10\x01\x03\xee" + bytes(300), ["pmcstat -R"]),
        (bytes(400) + "C:\\trace.etl\0".encode("utf-16-le"), ["ETL", "export"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_file_that_cannot_be_read_gets_its_cause(sonde, data, words):
    message = sonde.refuses("import", write(sonde, data))
    assert [word for word in words if word not in message] == [], message


def test_the_user_settles_an_ambiguous_number(sonde):
    table = "Function Stack;CPU Time:Self\nmain;1,234\n"
    assert imported(sonde, table, "--decimal-mark", "comma").summary()["cpu_time"] == 1.234
    assert imported(sonde, table, "--decimal-mark", "point").summary()["cpu_time"] == 1234
    assert "own units" in sonde.refuses("import", "input", "--unit", "ms", status=2)


def test_what_is_left_out_or_missing_gets_a_warning(sonde):
    for text, words in [
        (FOLDED + "Done.\n", "line 5 of the imported file is no sample"),
        (PMCSTAT.replace("[10 ", "[12 "), "states 12 samples"),
        (VISUAL_STUDIO.replace(",35,", ",30,"), "its rows hold 8730"),
    ]:
        assert words in imported(sonde, text).summary()["warnings"][0]


def test_native_results_are_told_how_to_export(sonde):
    (sonde.cwd / "r000hs").mkdir()
    project = write(sonde, "<?xml version='1.0'?>\n", "r000hs/r000hs.vtune")
    for path in ["r000hs", project]:
        assert "vtune -R top-down" in sonde.refuses("import", path)
    assert "Call Tree" in sonde.refuses("import", write(sonde, b"PK\3\4\0", "a.diagsession"))
    assert "DTrace" in sonde.run("help", "import").stdout


@pytest.mark.skipif(not RECORDINGS.is_dir(), reason="there are no recordings beside the checkout")
def test_speedscopes_files_import_with_their_totals(sonde):
    def read(name):
        data = (RECORDINGS / "speedscope" / name).read_bytes()
        return data, imported(sonde, data)

    for name in ["stackcollapse.simple-crlf.txt", "stackcollapse.simple-utf16-le.txt"]:
        assert stacks_of(read(name)[1]) == {"a;b;c": 5, "a;b;d": 4, "a;b": 5}
    data, result = read("pmcstat.simple.txt")
    roots = re.findall(r"^\S+% +\[(\d+)\] +(\w+)", data.decode(), re.MULTILINE)
    assert result.samples_by("function") == {name: int(count) for count, name in roots}
    data, result = read("linux-perf.forks.linux-perf.txt")
    samples = re.findall(r"^\w+ +(\d+) .* (\d+) cpu-clock:", data.decode(), re.MULTILINE)
    assert result.summary()["events"][0]["count"] == sum(int(period) for _, period in samples)
    rows = result.rows("hotspots", "--group-by=thread")
    threads = {row["tid"] or 0: row["samples"] for row in rows}
    assert threads == Counter(int(tid) for tid, _ in samples)
