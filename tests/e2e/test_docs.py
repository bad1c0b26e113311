"""The manual names only what exists, and leaves no option out."""

import re

import pytest

from scripts.check_layers import LAYERS
from tests.support.machine import PROJECT

PAGES = {path: path.read_text() for path in [PROJECT / "README.md", *PROJECT.glob("docs/*.md")]}
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]+")


def without_blocks(text):
    return re.sub(r"^```.*?^```", "", text, flags=re.MULTILINE | re.DOTALL)


def anchors(text):
    headings = re.findall(r"^#+ (.*)", without_blocks(text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    broken = []
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", without_blocks(text)):
            target = (page.parent / name).resolve() if name else page
            if not target.exists() or (anchor and anchor not in anchors(PAGES[target])):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[PROJECT / "README.md"]))
    assert listed == {page.name for page in PAGES if page.parent.name == "docs"}


def test_every_file_of_the_project_that_a_page_names_exists():
    folders = "src|tests|scripts|bench|cmake|packaging|gui|include|examples"
    named = {name for text in PAGES.values()
             for name in re.findall(rf"`((?:{folders})/[a-z\d_./*-]+)`", text)}
    assert len(named) > 20
    assert not [name for name in named if not list(PROJECT.glob(name.rstrip("/")))]


def test_the_architecture_page_has_the_layers_in_order_and_real_files():
    page = PAGES[PROJECT / "docs/architecture.md"]
    layers = re.findall(r"^\| `src/(\w+)` \|.*\| (.*) \|$", page, re.MULTILINE)
    assert [folder for folder, _ in layers] == LAYERS
    named = [f"src/{folder}/{name}" for folder, names in layers
             for name in re.findall(r"`(.*?)`", names)] + re.findall(r"`(gui/[^`]*)`", page)
    assert not [name for name in named if not (PROJECT / name).exists()]


@pytest.fixture
def options_of(sonde):
    listed = sonde.run("help").stdout.split("Actions")[1].split("\n\n")[0]
    return {action: set(OPTION.findall(sonde.run("help", action).stdout))
            for action in re.findall(r"^  (\w+)", listed, re.MULTILINE)}


def test_the_examples_use_real_actions_and_options(options_of):
    examples = [example for text in PAGES.values() for example in re.findall(
        r"(?:^ *|\$ +|`|build/)sonde ([a-z]+)([^`#|\n]*)", text.replace("\\\n", ""), re.MULTILINE)]
    assert len(examples) > 100
    assert not {action for action, _ in examples} - set(options_of)
    assert not [(action, option) for action, rest in examples
                for option in OPTION.findall(rest.split(" -- ")[0])
                if option not in options_of[action]]


def test_every_option_is_in_the_manual(options_of):
    documented = set(OPTION.findall("\n".join(PAGES.values())))
    assert sorted(set().union(*options_of.values()) - documented) == []
