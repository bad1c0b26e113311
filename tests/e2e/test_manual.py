"""The manual page, through man, and the completions, through each shell at a terminal."""

import os
import re
import select
import shutil
import subprocess

import pytest

from tests.support.machine import TIMEOUT_SECONDS

# Ctrl-T prints the line as it stands and clears it. The program is reached only through PATH.
SHELLS = {
    "bash": (["bash", "--norc", "-i"], r"""
        eval "$(sonde completions bash)"
        show() { printf '\n<<%s>>\n' "$READLINE_LINE"; READLINE_LINE=; }
        bind -x '"\C-t": show'"""),
    "zsh": (["zsh", "-f", "-i"], r"""
        sonde completions zsh >~/_sonde; fpath=(~ $fpath); autoload -U compinit; compinit -u -D
        show() { printf '\n<<%s>>\n' "$BUFFER"; BUFFER=; }; zle -N show; bindkey -e '^T' show"""),
    "fish": (["fish", "--no-config", "-i"], r"""
        sonde completions fish | source; set fish_autosuggestion_enabled 0; bind \t complete
        bind \ct 'printf "\n<<%s>>\n" (commandline); commandline ""'"""),
}
# With this library loaded, it completes the profiled command in the script's place.
BASH_LIBRARY = "/usr/share/bash-completion/bash_completion"
SHELLS["bash-completion"] = SHELLS["bash"][0], f". {BASH_LIBRARY}{SHELLS['bash'][1]}"
COMPLETED = {
    "sonde rep": "sonde report ",
    "sonde -rep": "sonde -report ",
    "sonde collect thr": "sonde collect threading ",
    "sonde report --format csv top": "sonde report --format csv top-down ",
    "sonde collect hotspots --no-fol": "sonde collect hotspots --no-follow-child ",
    "sonde collect hotspots -t ss": "sonde collect hotspots -t ssh:",
    "sonde collect hotspots -k stack-f": "sonde collect hotspots -k stack-filter=",
    "sonde collect hotspots --knob=sampler=pt": "sonde collect hotspots --knob=sampler=ptrace ",
    "sonde export --format=spe": "sonde export --format=speedscope ",
    "sonde report --group-by thread,mod": "sonde report --group-by thread,module ",
    "sonde report -r twin": "sonde report -r twin-directory/",
    "sonde report --search-dir=twin": "sonde report --search-dir=twin-directory/",
    "sonde import per": r"sonde import perf\ run.data ",
    "sonde collect hotspots -- only-comm": "sonde collect hotspots -- only-command ",
    "sonde collect hotspots only-command per":
        r"sonde collect hotspots only-command perf\ run.data ",
    "sonde version twin": "sonde version twin",
}


def require(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def read_line_shown(screen):
    seen = b""
    while not (shown := re.search(rb"\n<<([^%\n]*)>>", seen)):
        assert select.select([screen], [], [], TIMEOUT_SECONDS)[0], seen
        seen += os.read(screen, 65536)
    return shown[1].decode()


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_the_shell(sonde, shell):
    command, setup = SHELLS[shell]
    require(command[0])
    if BASH_LIBRARY in setup and not os.path.exists(BASH_LIBRARY):
        pytest.skip("bash-completion is not installed")
    (sonde.home / "setup").write_text(setup)
    (sonde.home / "only-command").symlink_to("/bin/true")
    (sonde.home / "sonde").symlink_to(sonde.binary)
    # Without this, fish starts to parse every manual page of the machine.
    (sonde.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    (sonde.cwd / "twin-directory").mkdir()
    (sonde.cwd / "twin-file").touch()
    (sonde.cwd / "perf run.data").touch()
    screen, terminal = os.openpty()
    environment = sonde.environment | {"PATH": f"{sonde.home}:/usr/bin:/bin"}
    with subprocess.Popen(["setsid", "--ctty", *command], cwd=sonde.cwd, env=environment,
                          stdin=terminal, stdout=terminal, stderr=terminal) as process:
        try:
            os.write(screen, b"source ~/setup; printf '\\n<<%s>>\\n' ready\n")
            assert read_line_shown(screen) == "ready"
            found = {}
            for typed in COMPLETED:
                os.write(screen, f"{typed}\t\x14".encode())
                found[typed] = read_line_shown(screen)
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
    assert found == COMPLETED


def offered(sonde, *words):
    _, *lines = sonde.run("completions", "bash", "--", *words).stdout.splitlines()
    return [line.partition("\t")[0] for line in lines]


def help_entries(sonde, *topic):
    """Each term of the help with its text, on one line."""
    entries = re.findall(r"^  \S.*(?:\n {20,}.*)*", sonde.run("help", *topic).stdout, re.M)
    return [" ".join(entry.split()) for entry in entries if not entry.startswith("  sonde ")]


def test_the_completions_offer_the_actions_and_options_of_the_help(sonde):
    actions = offered(sonde, "")
    assert actions == [entry.split()[0] for entry in help_entries(sonde)]
    for action in actions:
        assert offered(sonde, action, "--") == [
            re.search(r"--[a-z-]+", entry)[0] for entry in help_entries(sonde, action)
            if entry.startswith("-")]


@pytest.mark.parametrize("line, words", [
    ("target check --format", "text json"), ("target events --format", "text csv json"),
    ("report --call-stack-mode", "all user-only user-plus-one"), ("report --inline-mode", "on off"),
    ("collect --target-duration-type", "veryshort short medium long"), ("report --limit", ""),
    ("collect -t", "local ssh: android: tizen: exec:"), ("help results", "list delete rename"),
    ("import --unit", "samples s ms us ns bytes count"), ("nothing", ""), ("report summary", ""),
])
def test_values_come_from_the_parsers_tables(sonde, line, words):
    assert offered(sonde, *line.split(), "") == words.split()


@pytest.mark.parametrize("action", ["command", "report", "results", "target", "export"])
def test_the_help_promises_only_the_formats_that_an_action_takes(sonde, action):
    [entry] = [entry for entry in help_entries(sonde, action) if entry.startswith("--format")]
    tables = {"text", "csv", "json"}
    assert tables & set(entry.replace(",", " ").replace(";", " ").split()) \
        == tables & set(offered(sonde, action, "--format", ""))


def test_an_unknown_shell_is_refused(sonde):
    assert "bash, zsh, fish" in sonde.refuses("completions", "powershell", status=2)


def test_the_manual_page_formats_cleanly_and_has_all_of_the_help(sonde):
    require("man")
    shown = subprocess.run(
        ["man", "--warnings=w", "-l", "-"], input=sonde.run("manual").stdout, text=True,
        env=sonde.environment | {"MANWIDTH": "80"}, capture_output=True, check=True)
    assert shown.stderr == ""
    page = "".join(shown.stdout.split())
    entries = help_entries(sonde, "collect", "hotspots")
    for action in offered(sonde, ""):
        assert f"\n   sonde {action}\n" in shown.stdout
        entries += help_entries(sonde, action)
    assert len(entries) > 100
    assert [entry for entry in entries if entry.replace(" ", "") not in page] == []
    assert "Keys:" + ",".join(offered(sonde, "report", "--group-by", "")) in page
