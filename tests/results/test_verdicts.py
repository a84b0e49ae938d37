"""What `flame diff` says of results. tests/unit/benchmarks_test.c has the rates of errors."""

from pathlib import Path

import pytest
from support.comparison import diff_files
from support.flame import flame
from support.results import benchmarks, results_file, verdicts

USUAL = {"a": 53, "b": 20, "c": 7}
GO = "testing.(*B).launch;testing.(*B).runN"


def single(base, head, unit="us"):
    return [results_file("base.json", unit, **base), results_file("head.json", unit, **head)]


def paired(base, head, unit="us", pairs=6):
    words = []
    for number in range(pairs):
        for side, values, sign in ("base", base, 1), ("head", head, -1):
            noise = 1 + sign * 0.002 * (number % 3 - 1)
            noisy = {name: value * noise for name, value in values.items()}
            words += [f"--{side}", results_file(f"{side}-{number}.json", unit, **noisy)]
    return words


def with_profiles(words, base, head):
    Path("base.folded").write_text("".join(f"{stack} {n}\n" for stack, n in base.items()))
    Path("head.folded").write_text("".join(f"{stack} {n}\n" for stack, n in head.items()))
    return words + ["--base", "base.folded", "--head", "head.folded"] * (len(words) // 4)


def test_pairs_give_each_benchmark_a_verdict():
    result = diff_files(*paired(USUAL, {"a": 53 * 1.05, "b": 18, "c": 7}))
    assert verdicts(result) == {"a": "slower", "b": "faster", "c": "same"}
    assert (result["verdict"], result["pairing"], result["pairs"]) == ("slower", "turns", 6)
    first = result["benchmarks"][0]
    assert 0.03 < first["low"] < first["change"] == pytest.approx(0.05) and first["high"] < 0.07
    assert (first["base"], first["unit"]) == (pytest.approx(53000), "nanoseconds")


def test_equal_benchmarks_are_the_same_and_a_new_one_is_no_regression():
    words = paired(USUAL | {"old": 1}, USUAL | {"young": 900})
    result = diff_files(*words, "--fail-on-regression", "0%")
    assert result["verdict"] == "same" and result["ruled_out"] < 0.02
    found = benchmarks(result)
    assert (found["young"]["presence"], found["old"]["presence"]) == ("new", "vanished")


def test_more_benchmarks_widen_each_interval():
    many = {f"n{number}": 5 for number in range(50)}
    alone = diff_files(*paired({"n0": 5}, {"n0": 5}))["benchmarks"][0]
    assert diff_files(*paired(many, many))["benchmarks"][0]["high"] > 1.5 * alone["high"]


@pytest.mark.parametrize(("unit", "power"), [("us", 1), ("ops/s", -1)])
def test_a_third_of_the_runs_may_be_disturbed(unit, power):
    words = []
    for number in range(12):
        for side, change, phase in ("base", 1, 0), ("head", 1.05, 1):
            noise = (1.25 if number % 3 == phase else 1) * (1 + 0.002 * (number % 4))
            values = {"a": (change * noise) ** power, "b": noise**power}
            words += [f"--{side}", results_file(f"{side}-{number}.json", unit, **values)]
    result = diff_files(*words)
    assert verdicts(result) == {"a": "slower", "b": "same"}
    assert result["benchmarks"][0]["change"] == pytest.approx(1.05**power - 1, abs=0.002)


def test_a_rate_that_falls_is_slower():
    words = paired({"down": 100, "up": 100}, {"down": 80, "up": 130}, "ops/s")
    assert verdicts(diff_files(*words)) == {"down": "slower", "up": "faster"}
    failed = flame("diff", *words, "--fail-on-regression", "15%", status=1)
    assert "down fell by 20%, past the limit of 15%" in failed.stderr and "up" not in failed.stderr
    flame("diff", *words, "--fail-on-regression", "21%")


@pytest.mark.parametrize(
    ("base", "head", "verdict"),
    [
        (USUAL, USUAL | {"a": 91}, "slower"),
        ({"a": 53}, {"a": 91}, "slower"),
        (USUAL, USUAL | {"a": 60}, "inconclusive"),
        ({"a": 53}, {"a": 75}, "inconclusive"),
        (USUAL, {name: 1.8 * value for name, value in USUAL.items()}, "inconclusive"),
        (USUAL, {"a": 53 * 3, "b": 20 * 1.5, "c": 7 * 1.5}, "slower"),
        (USUAL, USUAL, "same"),
        ({"a": 1}, {"b": 1}, "inconclusive"),
    ],
)
def test_single_runs_allow_for_a_bad_day_and_another_machine(base, head, verdict):
    assert diff_files(*single(base, head))["verdict"] == verdict


def test_repeats_in_one_process_are_not_pairs():
    for side, time in ("base", 100), ("head", 110):
        Path(side).write_text(f"BenchmarkA 1000 {time} ns/op\nBenchmarkB 1000 7 ns/op\n" * 30)
    result = diff_files("base", "head")
    assert (result["verdict"], result["pairing"]) == ("inconclusive", "none")
    assert "flame compare --results" in result["reason"]


def test_another_processor_is_never_the_same():
    for side in "base", "head":
        Path(side).write_text(f"cpu: {side} 9000\nBenchmarkA 1000 5 ns/op\n")
    result = diff_files("base", "head")
    assert result["verdict"] == "inconclusive" and "CPU model differs" in result["notes"][0]


@pytest.mark.parametrize(
    ("limits", "status"),
    [("10%", 1), ("25%", 0), ("wall 10%", 1), ("cpu 10%", 1), ("cpu 5%, wall 25%", 0)],
)
def test_the_gate_holds_each_benchmark(limits, status):
    words = paired(USUAL, USUAL | {"b": 24})
    result = flame("diff", *words, "--fail-on-regression", limits, status=status)
    assert ("b grew by 20%" in result.stderr) == bool(status)


def test_a_first_allocation_is_a_regression_on_any_machine():
    for side, count in ("base", 0), ("head", 1):
        Path(side).write_text(f"BenchmarkA 1000 5 ns/op {count} B/op {count} allocs/op\n")
    assert verdicts(diff_files("base", "head")) == {
        "BenchmarkA": "same",
        "BenchmarkA (B/op)": "same",
        "BenchmarkA (allocs/op)": "slower",
    }
    flame("diff", "base", "head", "--fail-on-regression", "allocations 1%", status=1)


def test_names_and_units_stay_text():
    name = "a|b <img> `c` @octocat\n##[error]"
    words = paired({name: 1}, {name: 2}, unit="<b>|x")
    markdown = flame("diff", "--markdown", *words).stdout
    (row,) = [line for line in markdown.splitlines() if "**slower**" in line]
    assert row.replace("\\|", "").count("|") == 6 and "<b>" not in markdown
    assert "##[" not in flame("diff", *words).stdout


def test_the_table_stays_aligned_with_a_long_unit():
    files = single({"a": 1, "b": 123456}, {"a": 1, "b": 123456}, "requêtes/second")
    heading, *rows = flame("diff", *files).stdout.splitlines()[2:5]
    assert {row.index("+0.0%") for row in rows} == {heading.index("change")}


def test_results_go_with_results():
    base, _ = single(USUAL, USUAL)
    Path("stacks").write_text("main 5\n")
    assert "give the same kind" in flame("diff", base, "stacks", status=1).stderr
    assert "no stacks to draw" in flame("diff", base, base, "-o", "a.svg", status=2).stderr


def go_stacks(quote, prefix=GO):
    return {
        f"{prefix};shop.BenchmarkFormat;shop.quote": round(4000 * quote / (quote + 70)),
        f"{prefix};shop.BenchmarkFormat;shop.join": round(4000 * 70 / (quote + 70)),
        f"{prefix};shop.BenchmarkSort.func1;shop.quote": 3000,
    }


def test_a_profile_is_scaled_to_its_benchmarks_time_per_iteration():
    base = {"BenchmarkFormat-2": 100, "BenchmarkSort/8-2": 5}
    words = paired(base, base | {"BenchmarkFormat-2": 130})
    words = with_profiles(words, go_stacks(30), go_stacks(60))
    result = diff_files(*words)
    assert result.blamed == {"shop.quote": "slower"}
    assert result["benchmarks"][0]["function"] == "shop.quote"
    quote, join = result.function("shop.quote"), result.function("shop.join")
    assert (quote["benchmark"], quote["per_iteration"]) == ("BenchmarkFormat-2", True)
    amounts = [quote["base"], quote["head"], join["base"], join["head"]]
    assert amounts == pytest.approx([30e3, 60e3, 70e3, 70e3], rel=0.001)
    assert flame("diff", *words).stdout.startswith(
        "Slower: BenchmarkFormat-2 100 µs → 130 µs (+30%); of 2 benchmarks, 1 is slower. "
        "shop.quote takes 30 µs more per iteration of BenchmarkFormat-2."
    )


def test_a_share_that_grew_because_the_rest_got_faster_is_not_blamed():
    base = {"BenchmarkFormat": 100, "BenchmarkSort": 5}
    words = with_profiles(
        paired(base, base | {"BenchmarkFormat": 65}), go_stacks(30), go_stacks(60)
    )
    assert diff_files(*words).blamed == {"shop.join": "faster"}


def test_a_function_that_is_its_whole_benchmark_is_blamed_though_no_share_moved():
    base = {"BenchmarkFormat": 100, "BenchmarkSort": 100}
    words = with_profiles(paired(base, base | {"BenchmarkSort": 105}), go_stacks(30), go_stacks(30))
    result = diff_files(*words)
    assert result.blamed == {"shop.quote": "slower"}
    assert result.function("shop.quote")["benchmark"] == "BenchmarkSort"


@pytest.mark.parametrize(
    ("changed", "why"),
    [("BenchmarkSort/8", "run shop.BenchmarkSort.func1 too"), ("other", "no function has its")],
)
def test_samples_that_cannot_be_assigned_are_said_to_be_so(changed, why):
    base = {"BenchmarkFormat": 100, "BenchmarkSort/8": 5, "BenchmarkSort/64": 50, "other": 1}
    words = paired(base, base | {changed: 2 * base[changed]})
    words = with_profiles(words, go_stacks(30), go_stacks(30))
    result = diff_files(*words)
    assert result["verdict"] == "slower" and not result.blamed
    assert why in benchmarks(result)[changed]["unexplained"]
    assert "no samples can be assigned" in flame("diff", *words).stdout.splitlines()[0]


def test_benchmarks_that_run_one_function_are_explained_by_shares_and_say_so():
    base = {"BenchmarkFormat/8": 100, "BenchmarkFormat/64": 800, "BenchmarkSort": 5}
    words = paired(base, base | {"BenchmarkFormat/8": 130, "BenchmarkFormat/64": 1040})
    headline = flame("diff", *with_profiles(words, go_stacks(30), go_stacks(60))).stdout
    assert "gives no time per iteration: no samples can be assigned to it" in headline
    assert "shop.quote takes 100% more against the rest of its benchmark" in headline


def test_a_shifted_share_settles_what_single_runs_leave_open():
    base = {"BenchmarkFormat": 100, "BenchmarkSort": 5}
    files = single(base, base | {"BenchmarkFormat": 130})
    assert diff_files(*files)["verdict"] == "inconclusive"
    words = ["--base", files[0], "--head", files[1]]
    result = diff_files(*with_profiles(words, go_stacks(10), go_stacks(34)))
    assert (result["verdict"], result.blamed) == ("slower", {"shop.quote": "slower"})


def test_a_figure_that_is_no_time_leaves_the_verdict_to_the_run_and_blames_nothing():
    stacks = {"main;work": 5000}
    result = diff_files(*with_profiles(paired({"errors": 2}, {"errors": 3}, "%"), stacks, stacks))
    assert (result["workload"], result["verdict"]) == ("fixed", "same")
    assert verdicts(result) == {"errors": "slower"} and not result.blamed


@pytest.mark.parametrize(
    ("names", "stack", "functions"),
    [
        (
            ("Table/Insert", "Table/Find"),
            "main;benchmark::RunSpecifiedBenchmarks;{}",
            ("Table_Insert_Benchmark::BenchmarkCase", "Table_Find_Benchmark::BenchmarkCase"),
        ),
        (
            ("fib 10", "sort/stable/64"),
            "main;criterion::Bencher<M>::iter;{}",
            ("shop::bench_fib::{{closure}}", "shop::bench_sort::{{closure}}"),
        ),
        (
            ("test_shop.py::test_sort[10]", "test_shop.py::test_join"),
            "py::pytest_pyfunc_call;{};py::BenchmarkFixture.__call__",
            ("py::test_sort", "py::test_join"),
        ),
    ],
)
def test_samples_are_assigned_by_each_harnesss_names(names, stack, functions):
    first, second = (stack.format(function) for function in functions)
    words = paired(dict.fromkeys(names, 100), {names[0]: 150, names[1]: 100})
    base = {f"{first};quote": 1500, f"{first};join": 1500, f"{second};quote": 3000}
    result = diff_files(*with_profiles(words, base, base | {f"{first};quote": 3000}))
    assert result.blamed == {"quote": "slower"}
    assert result.function("quote")["head"] == pytest.approx(100e3, rel=0.001)
