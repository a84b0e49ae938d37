"""`flame compare --results` on real processes."""

import json
import os
from pathlib import Path

import pytest
from support.comparison import Result, diff_files
from support.flame import flame, info
from support.results import WRITTEN, benchmarks, listed, verdicts, writes
from support.tools import git, require

pytestmark = pytest.mark.records


def compare(*arguments, results="out.json", repeat=4, **options):
    flags = ["--json", "--results", results, *(["--repeat", repeat] if repeat else [])]
    return Result(json.loads(flame("compare", *flags, *arguments, **options).stdout))


@pytest.mark.perf_events
@pytest.mark.statistical
def test_the_function_that_slowed_a_benchmark_is_named(workload):
    harness = f"{workload('harness.c')} out.json 40"
    result = compare(f"{harness} 30", f"{harness} 130", repeat=6)
    assert (result["verdict"], result["workload"]) == ("slower", "timed")
    first = result["benchmarks"][0]
    assert (first["name"], first["function"]) == ("format", "quote")
    quote = result.function("quote")
    assert quote["head"] - quote["base"] == pytest.approx(first["head"] - first["base"], rel=0.25)
    assert quote["file"].endswith("harness.c")


@pytest.mark.perf_events
@pytest.mark.statistical
def test_no_function_is_blamed_for_a_sleep(workload):
    harness = f"{workload('harness.c')} out.json 20 30"
    result = compare(harness, f"{harness} 1000", repeat=5)
    assert result["verdict"] == "slower" and not result.blamed
    assert "it waits" in benchmarks(result)["format"]["unexplained"]


@pytest.mark.perf_events
@pytest.mark.parametrize(
    ("name", "beside", "milliseconds"),
    [
        ("a", "true", 2),
        ("a/manual_time", "true", 3),
        ("a", "sleep 0.6", 3),
    ],
)
def test_google_benchmarks_wait_for_a_cpu_is_taken_out_but_not_its_own_waiting(
    workload, name, beside, milliseconds
):
    entry = {"name": name, "iterations": 1000, "real_time": 3, "cpu_time": 2, "time_unit": "ms"}
    Path("written").write_text(json.dumps({"benchmarks": [entry]}))
    text = f"{workload('threads.c')} 20 1; {beside}; cp written out.json"
    flame("compare", "--results", "out.json", "false", text, "-o", "head.flame")
    figure = benchmarks(diff_files("head.flame", "head.flame"))[name]["head"]
    assert figure == pytest.approx(milliseconds * 1e6, rel=0.1)


def test_both_sides_may_write_one_file_and_take_turns_whatever_was_asked():
    result = compare(writes(a=10, b=5), writes(a=12, b=5), "--pairing", "together", repeat=None)
    assert verdicts(result) == {"a": "slower", "b": "same"}
    assert (result["pairing"], result["pairs"]) == ("turns", 4)


def test_a_larger_budget_is_not_advised_where_it_would_go_unused():
    noisy = f"echo >>runs; echo '{listed(a=7)}' | sed s/7/$(($(wc -l <runs) % 3 + 1))/ >out.json"
    result = compare(noisy, noisy, repeat=None)
    assert result["pairs"] == 50 and "more pairs with --repeat, or" in result["reason"]


def test_equal_benchmarks_make_a_timed_workload_the_same():
    assert compare(writes(a=10), writes(a=10))["verdict"] == "same"


def test_fixed_work_keeps_its_verdict_and_the_gate_still_holds_the_benchmarks():
    flags = ["--workload", "fixed", "--fail-on-regression", "50%"]
    result = compare(writes(a=10), writes(a=20), *flags, status=1)
    assert result["workload"] == "fixed" and verdicts(result) == {"a": "slower"}


def test_a_file_from_an_earlier_run_is_never_taken():
    Path("out.json").write_text(listed(a=1))
    failed = flame("compare", "--results", "out.json", "true", "true", status=1)
    assert "--results: the command did not write out.json, which is left from" in failed.stderr
    assert "base left no results" in compare("true", writes(a=1))["reason"]
    once = f"test -e ran || {writes(a=2)}; touch ran"
    result = compare(once, writes(a=1))
    assert (
        result["pairs"] == 0 and "ended early, because base left no results" in result["notes"][-1]
    )


def test_of_a_folder_only_what_the_run_wrote_counts():
    everything = f"cp -rp {WRITTEN / 'criterion'} ."
    result = compare(everything, f"cp -rp {WRITTEN}/criterion/sort criterion", results="criterion")
    presences = {name: each["presence"] for name, each in benchmarks(result).items()}
    assert presences == {"sort/stable/64": "both", "fib 10": "vanished"}


def test_a_base_that_is_checked_out_writes_its_own_file():
    require("git")
    Path("times").write_text(listed(a=10))
    git(".", "init", "--template=")
    git(".", "add", "times")
    git(".", "commit", "--message=Start")
    Path("times").write_text(listed(a=5))
    assert compare("--against", "HEAD", "cp times out.json")["verdict"] == "faster"


def test_a_recording_keeps_its_results_within_its_bound():
    for name, value in ("old", 10), ("new", 30):
        compare("true", writes(a=value), "-o", f"{name}.flame", "--max-size", "16K")
    assert verdicts(diff_files("old.flame", "new.flame")) == {"a": "slower"}
    assert info("new.flame")["finished"]
    Path("many").write_text(listed(**{os.urandom(20).hex(): 1 for _ in range(500)}))
    words = ["--results", "out.json", "--max-size", "16K", "true", "cp many out.json"]
    assert "raise max-size" in flame("compare", *words, status=1).stderr
