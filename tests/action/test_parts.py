"""With `split`, each part is compared with the same part of the base."""

import re
import shutil
from pathlib import Path

import pytest
from action.rig.gallery import figures
from action.rig.github import Run
from action.rig.markdown import Page
from action.rig.profiles import folded

pytestmark = pytest.mark.slow

USUAL = {}
SUITE = dict.fromkeys("abcdef", USUAL)


@pytest.fixture
def suite(job, commit):
    """suite(tests) profiles tests whose shares are given by name; `run` is one on main."""

    def profile(tests, run=None, **inputs):
        paths = "\n".join(folded(name, **shares).name for name, shares in tests.items())
        runner = job("push", run=Run(run, "main", commit)) if run else job()
        return runner.use(input=paths, split="file", **inputs)

    return profile


def changes(use):
    rows = Page(use.summary).rows
    return {name.strip("↳ ").split(".")[0]: row["Change"] for name, row in rows.items()}


@pytest.mark.parametrize("shares", [{"parse": 9000}, {"parse": 9000, "emit": 18000, "check": 3000}])
def test_one_slower_test_fails_the_gate(suite, job, shares):
    suite(SUITE, run=900)
    use = suite(SUITE | {"b": shares}, fail_on_regression="40%", status=1)
    assert [name for name in SUITE if "slower" in changes(use)[name]] == ["b"]
    page = Page(use.summary)
    assert page.rows["↳ b.folded"]["Status"] == "❌ past the limit"
    assert page.rows["↳ b.folded"]["Total"].startswith("10,000 → ")
    assert "b.folded · Slower" in page.in_sight and "limit of 40%" in page.in_sight
    assert changes(job().use("report")) == changes(use)


def test_a_new_test_is_no_regression_and_a_removed_one_no_gain(suite):
    suite(SUITE | {"gone": {"emit": 90000}}, run=900)
    use = suite(SUITE | {"added": {"parse": 90000}}, fail_on_regression="5%")
    page = Page(use.summary)
    assert use.outputs["verdict"] in ("same", "inconclusive") and changes(use)["added"] == "new"
    assert page.rows["test"]["Total"] == "60,000 → 60,000"
    assert "New: 'added.folded'. Gone: 'gone.folded'." in page.in_sight


def test_a_new_test_hides_no_regression(suite):
    suite({"a": USUAL}, run=900)
    use = suite({"a": {"parse": 9000}, "added": USUAL}, fail_on_regression="10%", status=1)
    assert use.outputs["verdict"] == "slower"


def test_parts_past_the_limit_of_rows_are_compared_together(suite):
    suite(SUITE, run=900)
    use = suite(SUITE | {"added": {"emit": 10}}, args="--split-limit 2")
    assert Page(use.summary).rows["↳ [other]"]["Total"] == "40,000 → 40,000"


def test_older_baselines_of_another_suite_are_left_out(suite):
    suite({"a": USUAL}, run=900)
    suite(SUITE, run=901)
    suite(SUITE, run=902)
    assert "(2 runs)" in suite(SUITE).summary


def test_without_a_shared_part_the_whole_is_compared(suite):
    suite({"before": USUAL}, run=900)
    use = suite({"after": {"parse": 9000}})
    assert use.outputs["verdict"] == "slower" and changes(use)["after"] == ""


@pytest.mark.perf_events
@pytest.mark.statistical
def test_commands_match_across_checkouts_and_temporary_files(job, github, program):
    for checkout in (".", "../base"):
        Path(checkout).mkdir(exist_ok=True)
        shutil.copy(program, checkout)
    script = '"$PWD/split" 1 0 "$PWD/data"; ./split 1 1 "/tmp/run$$/out"; true'
    use = job().use(run=script, base_directory="../base", split="command", repeat=1)
    parts = [row for name, row in Page(use.summary).rows.items() if "split 1" in name]
    assert len(parts) == 2 and all("→" in part["CPU"] for part in parts)
    assert "both sides have" not in use.summary
    # A part's graph says how long the part lasted.
    (gallery,) = github.named(r".*\.graphs\.html")
    assert all(re.search(r">[\d.]+ m?s · ", picture) for picture in figures(gallery).values())
