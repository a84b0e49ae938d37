"""The HTML page, the source in it, and hidden frames."""

from pathlib import Path

import pytest
from action.rig.github import REPOSITORY_ID, Run
from action.rig.markdown import Page
from action.rig.profiles import folded
from support.flame import collapse
from support.listing import embedded_source, write_profile
from support.tools import git

pytestmark = pytest.mark.slow

FILES = ("committed", "untracked", "staged", "rewritten")


def page_of(github, run=None):
    (page,) = github.named(r".*[0-9a-f]{40}\.html", run)
    return page


def files_in(page):
    return {name for name in FILES if f"text_of_{name}" in str(embedded_source(page.data))}


@pytest.fixture
def profile(commit):
    """Its functions are in files that git knows in different ways."""
    for name in FILES:
        Path(f"src/{name}.c").write_text(f"void {name}(void) {{ text_of_{name}(); }}\n")
    git(".", "add", "src/committed.c", "src/rewritten.c")
    git(".", "commit", "--message=Add")
    git(".", "add", "src/staged.c")
    Path("src/rewritten.c").write_text("void rewritten(void) { text_of_rewritten(SECRET); }\n")
    stacks = {f"{name}@{Path.cwd()}/src/{name}.c:1:1": 1000 for name in FILES}
    return write_profile("app.pb", stacks)


def test_the_comment_links_a_page_without_source(job, github, profile):
    assert not job().comment(input=profile).warnings
    page = page_of(github)
    assert Page(github.comment).links["explore"] == page.url
    assert page.data.startswith(b"<!doctype html>") and not files_in(page)
    job().comment("report")
    assert Page(github.comment).links["explore"] == page.url


def test_source_is_only_what_is_committed(job, github, profile):
    job().use(input=profile, source=True, formats="html", args="--source-path /")
    page = page_of(github)
    assert files_in(page) == {"committed"}
    (bundle,) = github.named(r".*\.profile")
    assert bundle.files[page.name] == page.data


def test_a_report_embeds_source_in_the_merged_page(job, github, profile):
    job().use(input=profile, name="shard")
    job().comment("report", merge=True, source=True, name="merged")
    assert files_in(*github.named(r"merged\..*\.html")) == {"committed"}


def test_a_report_embeds_no_source_for_a_fork_and_links_none_of_its_pages(
    job, github, commit, profile
):
    job().use(input=profile, source=True)
    github.open_pull(7, head=commit, base="b" * 40, repository="fan/widget")
    trigger = {"id": 1000, "run_attempt": 1, "path": ".github/workflows/ci.yml"}
    trigger |= {"head_sha": commit, "head_branch": "feature"}
    trigger["head_repository"] = {"id": REPOSITORY_ID + 1, "full_name": "fan/widget"}
    runner = job("workflow_run", run=Run(2000, "main"), payload={"workflow_run": trigger})
    runner.comment("report")
    assert "test" in Page(github.comment).rows and page_of(github, 1000).url not in github.comment
    (warning,) = runner.comment("report", merge=True, source=True, name="fork").warnings
    assert "fork" in warning and not files_in(page_of(github, 2000))


def test_hide_and_show_shape_the_profile_and_the_row(job):
    use = job().use(input=folded(), hide="^parse$\r\n^typo$\n", show="main|parse")
    assert collapse(use.outputs["profile"]) == {("main",): 10000}
    assert Page(use.summary).rows["test"]["Hottest function"] == "main 100%"
    assert use.log.count("'^typo$' matches no") == 1
