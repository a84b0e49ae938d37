"""The input `results`, with each kind of base and through report/."""

from pathlib import Path

import pytest
from action.rig.github import Run
from action.rig.markdown import Page
from action.rig.profiles import folded
from support.results import listed, results_file, writes

pytestmark = pytest.mark.records


def rows(github):
    (table,) = [table for table in Page(github.comment).tables if table[0][0] == "Benchmark"]
    return {row[0]: row[1].split(";")[0] for row in table[1:]}


def test_a_stored_baseline_carries_the_results(job, github, commit):
    job("push", run=Run(900, "main", commit)).use(run=writes(a=53, b=5), results="out.json")
    use = job().comment(run=writes(a=91, b=5, c=1), results="out.json")
    page = Page(github.comment)
    assert use.outputs["verdict"] == "slower" and not use.warnings
    assert "Slower: a 53 µs → 91 µs (+72%); of 2 benchmarks, 1 is slower." in page.in_sight
    assert page.rows["test"]["Change"] == "🔴 slower +72%"
    assert rows(github) == {"a": "slower", "b": "same", "c": "new"}


def test_a_baseline_from_before_the_input_is_no_regression(job, github, commit):
    job("push", run=Run(900, "main", commit)).use(run="true")
    use = job().comment(run=writes(a=91), results="out.json", fail_on_regression="1%")
    assert use.outputs["verdict"] == "inconclusive" and rows(github) == {"a": "new"}
    assert "No results of benchmarks came with base" in use.log


@pytest.mark.parametrize("more", [{}, {"pairing": "auto"}, {"pairing": "auto", "split": "command"}])
def test_pairs_fail_the_gate_and_the_report_says_the_same(job, github, more):
    inputs = {"run": writes(a=12, b=5), "base_run": writes(a=10, b=5), "repeat": 4}
    use = job().use(results="out.json", fail_on_regression="10%", status=1, **inputs, **more)
    assert "a grew by 20%25, past the limit of 10%25" in use.annotations("error")[0]
    job().comment("report")
    assert rows(github) == {"a": "slower", "b": "same"}
    assert Page(github.comment).rows["test"]["Status"] == "❌ past the limit"


def test_merged_shards_keep_all_of_their_benchmarks(job, github, commit):
    def run_shards(event, run, **values):
        for name, value in values.items():
            results = results_file("out.json", **{name: value})
            shard = job(event, run=run, matrix={"shard": name})
            shard.use(input=folded(), results=results, compare=False)
        job(event, run=run).comment("report", merge=True, name="suite")

    run_shards("push", Run(900, "main", commit), a=5, b=5)
    run_shards("pull_request", Run(1000, sha=commit), a=5, b=15)
    assert rows(github) == {"a": "same", "b": "slower"}


@pytest.mark.parametrize("more", [{}, {"base_run": "true", "pairing": "auto"}])
def test_stale_results_are_a_warning_and_fail_a_step_that_has_a_gate(job, more):
    Path("out.json").write_text(listed(a=1))
    use = job().use(run="true", results="out.json", **more)
    assert "input 'results': the command did not write out.json" in use.warnings[0]
    assert Path(use.outputs["svg"]).exists()
    use = job().use(run="true", results="out.json", fail_on_regression="5%", status=1, **more)
    assert "input 'results'" in use.annotations("error")[0]
