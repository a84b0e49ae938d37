"""What the manual points to exists: pages, headings, files and the options of its commands."""

import functools
import re

import pytest
from support.flame import ROOT, flame

pytestmark = pytest.mark.unsanitized

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("dist/*.md")])
for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda it: str(it.relative_to(ROOT)))


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors_of(page):
    """As GitHub derives them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@functools.cache
def options_of(command):
    return {"--help", *re.findall(r"--[\w-]+", flame(command, "--help").stdout)}


@for_each_page
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


@for_each_page
def test_files_of_the_project_exist(page):
    """A path may leave out src/ or tests/. One such as src/a.c is of the reader's own project."""
    for path in re.findall(r"`(?!src/\w+\.)([a-z_]+/[a-z_/]+\.(?:[ch]|py|txt))`", prose_of(page)):
        assert any((ROOT / top / path).exists() for top in ("", "src", "tests")), path


@for_each_page
def test_commands_have_the_options_that_they_are_shown_with(page):
    commands = re.findall(r"(?m)^  (\w+)", flame("--help").stdout)
    uses = re.findall(rf"(?m)(?:^|`|\$ )flame ({'|'.join(commands)}) ([^`\n]*)", page.read_text())
    for command, arguments in uses:
        own_arguments = re.sub(r"'.*?'|(^| )-- .*", "", arguments)
        assert set(re.findall(r"(?<!\S)--[\w-]+", own_arguments)) <= options_of(command), arguments
