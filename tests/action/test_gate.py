"""fail-on-regression and accept-label: what fails the step, and what the comment says of it."""

import re

import pytest
from action.rig.github import NO_PERMISSION, Run
from action.rig.markdown import Page
from action.rig.profiles import folded

pytestmark = pytest.mark.slow

LABEL = "slower on purpose"


@pytest.fixture
def slower(commit):
    """The inputs of a use that is past its limit."""
    profiles = {"input": folded(parse=9000), "baseline": folded("base")}
    return profiles | {"fail_on_regression": "10%", "accept_label": LABEL}


def test_a_failed_gate_shows_with_its_limit_and_the_label_that_accepts_it(job, github, slower):
    github.pulls[7]["labels"] = [github.label("bug")]
    use = job().comment(status=1, **slower)
    page = Page(github.comment)
    assert re.search(rf"❌ The check failed: .* limit of 10%.* label {LABEL} and", page.in_sight)
    assert page.rows["test"]["Status"] == "❌ past the limit"
    (error,) = use.annotations("error")
    assert "limit of 10%" in error and f"'{LABEL}'" in error


def test_a_label_that_came_after_the_event_accepts_the_slowdown(job, github, slower):
    again = job(attempt=2)
    github.pulls[7]["labels"] = [github.label(LABEL.title())]
    use = again.comment(**slower)
    page = Page(github.comment)
    assert f"accepted with the label {LABEL}" in page.in_sight and "❌" not in page.text
    assert use.outputs["verdict"] == "slower" and not use.annotations("error")


def test_a_label_that_was_taken_off_since_the_event_accepts_nothing(job, github, slower):
    github.pulls[7]["labels"] = [github.label(LABEL)]
    again = job(attempt=2)
    github.pulls[7]["labels"] = []
    again.use(status=1, **slower)


def test_the_label_holds_in_the_merge_queue_and_after_the_merge(job, github, commit, slower):
    github.pulls[7]["labels"] = [github.label(LABEL)]
    queue = {"merge_group": {"head_ref": f"refs/heads/gh-readonly-queue/main/pr-7-{commit}"}}
    job("merge_group", payload=queue).use(**slower)
    github.pulls[7]["state"] = "closed"
    job("push", run=Run(1001, "main", commit)).use(status=1, **slower)
    github.pulls[7]["merged_at"] = "2026-01-01T00:00:00Z"
    job("push", run=Run(1002, "main", commit)).use(**slower)


def test_labels_that_cannot_be_read_accept_nothing(job, github, slower):
    github.inject("pulls/7$", NO_PERMISSION)
    (warning,) = job().use(status=1, **slower).warnings
    assert "'accept-label'" in warning and "pull-requests: read" in warning


def test_labels_are_not_asked_for_while_the_gate_passes(job, github, slower):
    job().use(**slower | {"input": folded()})
    assert not github.requested("pulls/7$")


def test_a_limit_that_cannot_be_judged_is_a_warning(job, slower):
    (warning,) = job().use(**slower | {"fail_on_regression": "peak-memory 10%"}).warnings
    assert "'fail-on-regression'" in warning and "memory" in warning


@pytest.mark.parametrize(("labels", "cell"), [([], "❌ past the limit"), ([LABEL], "☑️ accepted")])
def test_the_report_holds_each_bundle_to_its_own_limits(job, github, slower, labels, cell):
    job().use(name="strict", status=1, **slower)
    job().use(name="lax", **slower | {"fail_on_regression": "500%"})
    github.pulls[7]["labels"] = [github.label(name) for name in labels]
    rows = Page(job().use("report").summary).rows
    assert (rows["strict"]["Status"], rows["lax"]["Status"]) == (cell, "")
