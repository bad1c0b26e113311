"""Settings files, projects, and managing results."""

import json
import shutil

import pytest

from tests.support.live import collecting

ODD = ["a b", "it's", '"quoted"', "; x", " # y", "two\nlines", "back\\n", "$HOME", "", "x" * 500]


def write_project(sonde, text):
    (sonde.cwd / "sonde.ini").write_bytes(text if isinstance(text, bytes) else text.encode())


def write_config(sonde, text):
    (sonde.home / ".config/sonde").mkdir(parents=True, exist_ok=True)
    (sonde.home / ".config/sonde/config.ini").write_text(text)


def listed(sonde):
    return json.loads(sonde.run("results", "--format", "json").stdout)["rows"]


@pytest.mark.parametrize("is_project", [True, False])
def test_a_bare_collect_repeats_the_run_byte_for_byte(sonde, target, is_project):
    if is_project:
        sonde.run("project", "create")
    command = ["sh", "-c", 'printf "<%s>" "$WHO" "$@"', "sh", *ODD]
    first = sonde.collect(*command, options=[*target, "--env", "WHO='me' ; too", "--no-summary"])
    again = sonde.run("collect", "--no-summary")
    assert again.stdout == first.collected.stdout == "".join(
        f"<{word}>" for word in ["'me' ; too", *ODD]
    )
    assert [row["target"] for row in listed(sonde)] == 2 * [target[1] if target else "local"]
    assert (sonde.cwd / "sonde.ini").exists() == is_project


def test_only_a_project_keeps_its_target_for_another_program(sonde, sshd):
    sonde.collect("true", options=["-t", sshd.target])
    sonde.run("project", "create")
    assert sshd.target in sonde.collect("false").collected.stderr
    (sonde.cwd / "sonde.ini").unlink()
    sonde.collect("false")
    assert [row["target"] for row in listed(sonde)] == [sshd.target, sshd.target, "local"]


def test_a_project_keeps_search_directories_and_its_owners_lines(sonde, scratch):
    mine = "; mine\r\n[Report]\r\nlimit = 3\r\n[collect]\r\nknob = sampling-interval=2 # slow\r\n"
    write_project(sonde, mine)
    for directory in scratch, sonde.home:
        sonde.collect("true", options=["--search-dir", directory, "--start-paused"])
    assert (sonde.cwd / "sonde.ini").read_bytes().decode().startswith(mine)
    sonde.run("collect")
    manifest = json.loads((sonde.cwd / "r002hs/result.sonde").read_text())
    assert manifest["search"]["binary_directories"] == [str(scratch), str(sonde.home)]
    summary = sonde.result("r002hs").summary()
    assert (summary["events"][0]["period"], summary["paused_time"]) == (2_000_000, 0)


def test_the_command_line_wins_over_the_project_and_that_over_the_user(sonde, profile_of):
    def rows(*options):
        path = profile_of("family.c").path
        return len(json.loads(sonde.run("report", "hotspots", "-r", path, *options).stdout)["rows"])

    write_config(sonde, "[report]\nformat = json\nlimit = 1\nsort-asc = samples\n")
    assert rows() == 1
    write_project(sonde, "[report]\nlimit = 2\n")
    assert (rows(), rows("--limit", "3", "--sort-desc", "samples")) == (2, 3)


PLAIN = "[report]\nformat = csv\ncsv-delimiter = semicolon\ncolumn = function,samples\nlimit = 2\n"


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        "\ufeff" + PLAIN.rstrip(),
        PLAIN.encode("utf-16"),
        PLAIN.upper(),
        PLAIN.replace("semicolon", '";"').replace("= csv", "= 'csv'").replace("2", '"2" ; two'),
        "# mine\n\n" + PLAIN.replace("\n", " ; why\n  ").replace(" = ", "\t=").replace("-", "_"),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "upper-case", "quotes", "comments-and-spacing"],
)
def test_any_editors_settings_read_the_same(sonde, profile_of, text):
    outcomes = []
    for variant in PLAIN, text:
        write_project(sonde, variant)
        outcomes.append(sonde.run("report", "hotspots", "-r", profile_of("family.c").path))
    assert outcomes[0].stdout.startswith("samples;function\n")
    assert outcomes[0] == outcomes[1]


def test_what_is_not_understood_is_reported_with_its_line(sonde):
    write_project(sonde, "limit = 1\n[report]\n\nlimt = 2\n[reprot]\nlimit = 3\n[oops\n")
    lines = sonde.collect("true").collected.stderr.splitlines()
    for number, words in (1, "section"), (4, "did you mean limit"), (6, "report?"), (7, "ignored"):
        assert [line for line in lines if f"sonde.ini:{number}:" in line and words in line]
    write_project(sonde, "[report]\n\nlimit = many\n")
    assert "sonde.ini:3" in sonde.refuses("report", "hotspots", status=2)


STRANGERS = [
    "program = touch {trap}",
    "target-system = ssh:127.0.0.1\nssh-command = sh -c 'touch {trap}'",
    "env = BASH_ENV={script}",
    "result-dir = {trap}",
    "[report]\nreport-output = {trap}",
]


@pytest.mark.parametrize("entries", STRANGERS, ids=lambda entries: entries.split()[0])
def test_a_strangers_project_runs_and_writes_nothing(sonde, scratch, entries):
    trap, script = scratch / "trap", scratch / "script"
    script.write_text(f"touch {trap}\n")
    text = "[collect]\nanalysis = hotspots\n" + entries.format(trap=trap, script=script)
    write_project(sonde, text)
    sonde.run("collect", status=2 if "report" in entries else 1)
    warned = sonde.collect("bash", "-c", "true").collected.stderr
    warned += sonde.run("report", "summary").stderr
    assert "sonde project approve" in warned
    assert not trap.exists()
    assert (sonde.cwd / "sonde.ini").read_text() == text


def test_approval_holds_for_one_content_in_one_directory(sonde):
    write_project(sonde, "[collect]\nprogram = echo ran\nno-summary\n")
    assert "sonde project approve" in sonde.refuses("collect")
    assert "echo ran" in sonde.run("project", "approve").stdout
    write_project(sonde, '[COLLECT]\r\nProgram = "echo ran" ; the same\r\nsummary = no\r\n')
    assert sonde.run("collect").stdout == "ran\n"
    here, sonde.cwd = sonde.cwd, sonde.home
    shutil.copy(here / "sonde.ini", sonde.cwd)
    sonde.refuses("collect")
    sonde.cwd = here
    write_project(sonde, "[collect]\nprogram = echo other\n")
    sonde.refuses("collect")


def test_a_strangers_search_directories_count_only_inside_the_project(sonde):
    (sonde.cwd / "bin").mkdir()
    (sonde.cwd / "link").symlink_to(sonde.home)
    write_project(sonde, "[collect]\nsearch-dir = bin\nsource-search-dir = link\n")
    search = json.loads((sonde.collect("true").path / "result.sonde").read_text())["search"]
    assert search["binary_directories"] == [str(sonde.cwd / "bin")]
    assert search["source_directories"] == []


def test_every_action_uses_the_default_result_location(sonde):
    write_config(sonde, "[collect]\nresult-dir = ~/runs/try@@-{at}\n")
    sonde.run("collect", "hotspots", "false")
    sonde.run("import", sonde.home / "runs/try00-hs")
    assert "try01-hs" in sonde.run("report", "summary").stdout
    sonde.run("results", "rename", "try00-hs", "baseline")
    assert "exit status 1" in sonde.run("report", "summary", "-r", "baseline").stdout
    assert [row["name"] for row in listed(sonde)] == ["baseline", "try01-hs"]
    assert list(sonde.cwd.iterdir()) == []


def test_results_are_listed_alphabetically_with_their_state(sonde, build):
    for name in "beta", "Gamma", "alpha":
        sonde.collect("true", options=["-r", name])
    with collecting(sonde, build("phases.c"), name="delta"):
        rows = listed(sonde)
        assert "sonde command stop" in sonde.run("results", "delete", "delta", status=1).stderr
        sonde.run("results", "rename", "delta", "other", status=1)
    assert [(row["name"], row["state"]) for row in rows] == [
        ("alpha", "complete"), ("beta", "complete"), ("delta", "collecting"), ("Gamma", "complete")
    ]
    assert {(row["analysis"], row["target"]) for row in rows} == {("hotspots", "local")}
    assert rows[0]["date"][:10] in sonde.run("results", "list").stdout


def test_rename_and_delete_lose_nothing_else(sonde):
    for name in "one", "two":
        sonde.collect("true", options=["-r", name])
    (sonde.cwd / "photos").mkdir()
    (sonde.cwd / "two/notes.txt").write_text("mine")
    for taken in "two", "photos":
        assert "already exists" in sonde.refuses("results", "rename", "one", taken)
    assert "not a result" in sonde.refuses("results", "delete", "photos")
    sonde.run("results", "delete", "one")
    assert "stays" in sonde.run("results", "delete", "two").stderr
    left = sorted(str(path.relative_to(sonde.cwd)) for path in sonde.cwd.rglob("*"))
    assert left == ["photos", "two", "two/notes.txt"]
