"""What release 1.0 left on GitHub still serves. release-1.0/ holds what that release made: a
baseline, the bundle of a slower run, and a comment with that run's row and two more."""

from pathlib import Path

import pytest
from action.rig.github import BOT, Run
from action.rig.job import zip_of
from action.rig.markdown import Page
from action.rig.profiles import folded

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parent / "release-1.0"
OLD_COMMENT = (RELEASED / "comment.txt").read_text()


def add_old_bundle(github):
    files = {path.name: path.read_bytes() for path in (RELEASED / "bundle").iterdir()}
    github.add_artifact(f"old.{'a' * 40}.profile", zip_of(files), Run())


def test_jobs_of_the_same_run_keep_its_rows(job, github):
    github.add_comment(7, OLD_COMMENT, BOT)
    for name in ("new", "newer"):
        assert not job(attempt=2).comment(input=folded(), name=name).warnings
    old, page = Page(OLD_COMMENT), Page(github.comment)
    assert list(page.rows)[:2] == ["old", "broken"] and {"new", "newer"} < set(page.rows)
    assert all(page.rows[name] == row | {"Page": ""} for name, row in old.rows.items())
    assert old.links.items() <= page.links.items()
    assert "Slower in 1 of 5" in page.text and "Slower: parse +100% (82 to 119%)" in page.in_sight
    assert "Only 1 sample" in page.text


def test_a_later_run_takes_its_comment_over(job, github, commit):
    github.add_comment(7, OLD_COMMENT, BOT)
    job(run=Run(1001, sha=commit)).comment(input=folded(), name="new")
    assert list(Page(github.comment).rows) == ["new"]


def test_a_job_restores_a_row_from_its_bundle(job, github):
    add_old_bundle(github)
    job().comment(input=folded(), name="new")
    assert Page(github.comment).rows["old"]["Change"] == "🔴 slower"


def test_the_report_compares_its_bundle_again(job, github):
    add_old_bundle(github)
    use = job().use("report")
    row = Page(use.summary).rows["old"]
    assert row["Change"].startswith("🔴 slower +") and row["Total"] == "10,000 → 13,000"
    assert "Compared with main at aaaaaaa." in use.summary and not use.warnings


def test_its_baseline_serves(job, github, commit):
    job("push", run=Run(900, "main", commit)).use(input=folded(parse=6000))
    github.named("baseline.*")[0].data = (RELEASED / "baseline.flame").read_bytes()
    assert job().use(input=folded(parse=6000)).outputs["verdict"] == "slower"
