"""The flame graph and the offline page, as Chromium shows them from a file."""

import re
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from tests.support.gui import drive

SVG = "{http://www.w3.org/2000/svg}"
SCRIPT = "</script><script>alert(1)</script>"
AWKWARD = {
    SCRIPT.encode(): SCRIPT,
    b"]]><img src=x>&amp<!--": "]]><img src=x>&amp<!--",
    b"</metadata>\"'\\": "</metadata>\"'\\",
    b"a\x01\x1b\xff\xef\xbf\xbf\xc3\xa9": r"a\x01\x1b\xff\xef\xbf\xbfé",
}
# 1,000 in all. Only a zoom or a search shows the needle.
STACKS = (b"main;parse;lex 300\nmain;parse;parse;lex 100\nmain;parse 99\nmain;parse;needle 1\n"
          b"main;draw;lex 100\nidle 200\n" + b"".join(b"main;%s 50\n" % name for name in AWKWARD))
SEARCHES = "PARSE", "lex", "needle", "absent", "</script>"
FORMATS = {".svg": "flamegraph", ".html": "html"}


def export(result, name, *options):
    path = result.sonde.cwd / name
    outcome = result.sonde.run(
        "export", "--format", FORMATS[path.suffix], "-r", result.path, "-o", path, *options)
    return SimpleNamespace(path=path, stderr=outcome.stderr)


def imported(sonde, stacks, name="run"):
    (sonde.cwd / "in.folded").write_bytes(stacks)
    sonde.run("import", "in.folded", "-r", name)
    return sonde.result(name)


def name_of(tooltip):
    return tooltip.rpartition(" (")[0]


def shares_of(boxes):
    return [(name_of(tooltip), round(share, 3)) for tooltip, share in boxes]


def open_each(*files):
    """Each is an export's path, the function to zoom to or None, and texts to find."""
    files = [{"key": path.name, "url": path.as_uri(), "name": name, "searches": searches}
             for path, name, searches in files]
    found = drive("about:blank", "pages", "openEach", files=files)
    assert found["requests"] == [file["url"] for file in files]
    return [found[file["key"]] for file in files]


@pytest.mark.browser
def test_both_graphs_zoom_and_search_and_are_the_same_without_scripts(sonde):
    result = imported(sonde, STACKS, "<b>&")
    paths = [export(result, name).path for name in ("made.svg", "made.html")]
    specks = b"".join(b"main;speck%d 20\n" % number for number in range(2000))
    cut = export(imported(sonde, specks + b"main;wide 3960000\n"), "cut.svg").path
    svg, html, cut = open_each(*((path, "parse", SEARCHES) for path in paths), (cut, None, ["ck1"]))
    assert cut["matched"]["ck1"][0] == (
        "No match; calls that this file leaves out may add up to 1.0%")
    for graph in svg, html:
        shares = shares_of(graph["boxes"])
        assert shares == shares_of(graph["still"]) == shares_of(graph["reset"])
        assert {("all", 1), ("main", 0.8), ("parse", 0.5), ("thin calls", 0.001)} <= set(shares)
        assert {name for name, share in shares if share == 0.05} == set(AWKWARD.values())
        assert graph["hovered"] == "parse (500, 50.0%, self 99)"
        assert shares_of(graph["zoomed"]) == [
            ("all", 1), ("main", 1), ("parse", 1), ("lex", 0.6), ("needle", 0.002),
            ("parse", 0.2), ("lex", 0.2)]
        assert [(name, round(share, 3)) for name, share in graph["keys"]] == [
            ("all", 1), ("main", 0.8), ("parse", 0.5), ("parse", 1), ("main", 1), ("all", 1)]
        assert {text: (said, shares_of(chosen))
                for text, (said, chosen) in graph["matched"].items()} == {
            "PARSE": ("Matched 500, 50.0% of the total", [("parse", 0.5)]),
            "lex": ("Matched 500, 50.0% of the total", [("lex", 0.3)]),
            "needle": ("Matched 1, 0.1% of the total", [("needle", 1)]),
            "absent": ("No match", []),
            "</script>": ("Matched 50, 5.0% of the total", [(SCRIPT, 0.05)])}
    assert ElementTree.parse(paths[0]).findtext(f"{SVG}title").startswith("<b>& ")
    assert html["scripts"] == 1 and html["text"].startswith("<b>&\n")
    assert {row[2] for row in html["hotspots"] if row[0] == "50"} == set(AWKWARD.values())
    assert html["hotspots"][-1][:3] == ["1,000", "100.0%", "Total"]
    assert "had no source lines" in html["text"] and "Elapsed" not in html["text"]
    light, dark, printed = html["backgrounds"]
    assert light == printed != dark and not html["printsTools"]


@pytest.mark.browser
def test_the_page_has_the_figures_of_the_reports(sonde, build, profile_of):
    def seconds(rows, key):
        return [pytest.approx(row[key], abs=0.00051) for row in rows]

    def figures(cells):
        return [float(cell.rstrip("s")) for cell in cells]

    def totals(page):
        return figures(re.match(r"all \(([\d.]+)s", graph)[1] for graph in page["graphs"])

    def waited(result):
        return [pytest.approx(sum(row["wait_time"] for row in result.rows("waits")), abs=0.00051)]

    result = sonde.result(profile_of("three_to_one.c").path)
    options = "--filter", f"module={result.rows('hotspots')[0]['module']}"
    sleeper = build("waits.c"), "lock-and-sleep"
    sonde.run("collect", "threading", "-r", "waits", "--", *sleeper, "work")
    sonde.run("collect", "threading", "-r", "idle", "--knob", "sampling-interval=1000",
              "--", *sleeper)
    waiting, unsampled = sonde.result("waits"), sonde.result("idle")
    page, threads, idle = open_each((export(result, "run.html", *options).path, None, []),
                                    (export(waiting, "waits.html").path, None, []),
                                    (export(unsampled, "idle.html").path, None, []))

    rows, summary = result.rows("hotspots", *options), result.json("summary", *options)
    _, *shown, total = page["hotspots"]
    assert [row[2] for row in shown] == [row["function"] for row in rows]
    assert figures(row[0] for row in shown + [total]) == seconds(rows + [summary], "cpu_time")
    assert page["graphs"][0].startswith(f"all ({total[0]}, 100.0%")
    lines = [row for row in result.rows("source", *options) if row["samples"]]
    assert [(int(row[3]), row[4]) for row in page["source"]] == [
        (row["source_line"], row["text"]) for row in lines] != []
    assert figures(row[0] for row in page["source"]) == seconds(lines, "cpu_time")
    for said in (*options, summary["target"]["kernel"], summary["findings"][0]["text"]):
        assert said.replace("`", "") in page["text"]

    waits = waiting.rows("waits", "--group-by", "function,source-line,wait-kind,wait-object")
    assert figures([threads["waits"][0][0]]) == seconds(waits[:1], "wait_time")
    assert totals(threads) == seconds([waiting.json("summary")], "cpu_time") + waited(waiting)
    assert totals(idle) == waited(unsampled)


def test_a_huge_profile_gives_a_small_file_that_says_what_it_leaves_out(sonde):
    # 50,000 calls of equal weight, of which 30,000 fit with the root, main and wide.
    stacks = b"".join(b"main;f%d 2\n" % number for number in range(50000))
    exported = export(imported(sonde, stacks + b"main;wide 100000\n"), "huge.svg")
    said = "leaves out 20,003 calls too thin or too deep to keep, with 20.0% of the total"
    assert said in exported.stderr and said in exported.path.read_text()
    assert exported.path.stat().st_size < 2 << 20
    assert [title.text for title in ElementTree.parse(exported.path).iter(f"{SVG}title")][1:] == [
        "all (200,000, 100.0%)", "main (200,000, 100.0%)", "thin calls (100,000, 50.0%)",
        "wide (100,000, 50.0%)"]


def test_deep_stacks_and_long_names_are_cut_and_no_samples_are_said_so(sonde):
    result = imported(sonde, b"down;" * 3000 + b"bottom 5\n" + b"<" * 100000 + b" 5\n")
    for name in "deep.svg", "deep.html":
        exported = export(result, name)
        assert "leaves out 2,001 calls" in exported.stderr
        assert exported.path.stat().st_size < 400000
    assert len(ElementTree.parse(sonde.cwd / "deep.svg").findall(f".//{SVG}g/{SVG}svg")) == 1003
    options = "--filter", "function=down"
    empty = ElementTree.parse(export(result, "empty.svg", *options).path)
    assert "No samples to draw" in [text.text for text in empty.iter(f"{SVG}text")]
    assert "No samples pass the filters" in export(result, "empty.html", *options).path.read_text()
