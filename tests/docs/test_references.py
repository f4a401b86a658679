"""What the manual names exists: pages and headings, settings and their defaults, make targets, extras and examples."""

import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])}
MANUAL = "\n".join(PAGES.values())


@pytest.fixture(scope="module")
def source():
    return "\n".join(path.read_text() for path in ROOT.glob("src/**/*.py"))


def prose(page):
    return re.sub(r"```.*?```", "", PAGES[page], flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        yield (page.parent / path).resolve() if path else page, anchor


def test_links_lead_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_links_to_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {target for target, _ in links(readme)} == {readme}


def test_the_settings_of_pyrite_exist(source):
    named = set(re.findall(r"spark\.pyrite(?:\.\w+)+", MANUAL))
    assert named
    assert not {key for key in named if key not in source and not key.startswith("spark.pyrite.read.")}


def test_defaults_are_those_of_the_code(source):
    declared = dict(re.findall(r'Setting\(\s*"([\w.]+)",\s*"([^"]*)"', source))
    rows = re.findall(r"^\| `(spark\.[\w.]+)` \| `([^`]*)` \|", MANUAL, flags=re.MULTILINE)
    rows += [(key, f"{int(size[:-1]) << 20}b") for key, size in rows if re.fullmatch(r"\d+m", size)]
    stated = {key for key, _ in rows if key in declared}
    assert stated
    # One of a setting's rows has it. Another may give its default on a cluster.
    assert not {key for key in stated if (key, declared[key]) not in rows}


def test_make_targets_exist():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), flags=re.MULTILINE)
    assert set(re.findall(r"(?:`|^)make ([a-z][\w-]*)(?=`| +[A-Z#]|$)", MANUAL, flags=re.MULTILINE)) == set(targets)


def test_extras_are_those_of_the_package():
    extras = set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"])
    assert set(re.findall(r"extra\s+`(\w+)`", MANUAL)) <= extras
    assert not {extra for extra in extras - {"all", "dev"} if f"`{extra}`" not in PAGES[ROOT / "docs/cli.md"]}


def test_every_example_program_is_listed():
    listed = re.findall(r"`(\w+\.(?:py|R))`", PAGES[ROOT / "docs/cli.md"].partition("## Examples")[2])
    assert sorted(listed) == sorted(path.name for path in ROOT.glob("examples/*.*"))
