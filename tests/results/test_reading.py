"""Each harness's format. The files in written/ come from Google Benchmark 1.7.1, Go 1.19,
Criterion 0.3.6, pytest-benchmark 3.2.2 and hyperfine 1.15, with only the machine's name changed."""

import gzip
import json
import shutil
from pathlib import Path
from statistics import median

import pytest
from support.comparison import diff_files
from support.flame import flame
from support.results import WRITTEN, benchmarks, listed


def read(path):
    return benchmarks(diff_files(path, path))


def figures(path):
    return {name: benchmark["head"] for name, benchmark in read(path).items()}


def load(name):
    return json.loads((WRITTEN / name).read_text())


def test_google_benchmark_gives_the_median_of_its_repetitions():
    entries = {entry["name"]: entry for entry in load("google.json")["benchmarks"]}
    assert "NaN" in (WRITTEN / "google.json").read_text()
    assert figures(WRITTEN / "google.json") == pytest.approx(
        {
            "BM_Format": entries["BM_Format_median"]["real_time"] * 1000,
            "BM_Sort/8": entries["BM_Sort/8_median"]["real_time"],
        }
    )
    assert "3 failed or skipped" in flame("diff", *[WRITTEN / "google.json"] * 2).stdout


def test_google_benchmarks_aggregates_stand_for_repetitions_that_it_left_out():
    middle = load("google-aggregates.json")["benchmarks"][1]
    assert middle["name"] == "BM_Sort/8_median"
    expected = {"BM_Sort/8": middle["real_time"]}
    assert figures(WRITTEN / "google-aggregates.json") == pytest.approx(expected)


def test_go_has_a_row_for_each_unit_and_tells_packages_apart():
    found = read(WRITTEN / "go.txt")
    times = {name: each["head"] for name, each in found.items() if each["unit"] == "nanoseconds"}
    assert times == pytest.approx(
        {
            "example.com/shop/a.BenchmarkJoin-2": (3874 + 735.1) / 2,
            "example.com/shop/b.BenchmarkJoin-2": (28.46 + 32.98) / 2,
            "BenchmarkSort/size=10-2": (66.54 + 62.67) / 2,
            "BenchmarkSort/size=100-2": (337.3 + 342.8) / 2,
            "BenchmarkTalks-2": (92 + 90.78) / 2,
        }
    )
    assert found["BenchmarkTalks-2 (B/op)"]["head"] == 14
    directions = {each["unit"]: each["bigger_is_better"] for each in found.values()}
    assert directions == {"nanoseconds": False, "B/op": False, "allocs/op": False, "rows/s": True}


def test_a_go_unit_line_says_which_way_is_better():
    Path("out").write_text("Unit hits better=higher\nBenchmarkA 10 5 ns/op 7 hits 3 misses\n")
    assert {name: each["bigger_is_better"] for name, each in read("out").items()} == {
        "BenchmarkA": False,
        "BenchmarkA (hits)": True,
    }


def test_criterion_gives_its_newest_samples():
    def newest(folder):
        sample = load(f"criterion/{folder}/new/sample.json")
        return median(t / n for t, n in zip(sample["times"], sample["iters"], strict=True))

    folder = shutil.copytree(WRITTEN / "criterion", "criterion")
    Path("criterion/fib 10/base").mkdir()
    Path("criterion/fib 10/base/sample.json").write_text('{"iters": [1], "times": [1e9]}')
    expected = {name: newest(name) for name in ("fib 10", "sort/stable/64")}
    assert figures(folder) == pytest.approx(expected)


def test_pytest_benchmark_and_hyperfine_give_seconds():
    tests = {each["fullname"]: each["stats"] for each in load("pytest.json")["benchmarks"]}
    commands = {each["command"]: each for each in load("hyperfine.json")["results"]}
    for name, entries in ("pytest.json", tests), ("hyperfine.json", commands):
        expected = {key: entry["median"] * 1e9 for key, entry in entries.items()}
        assert figures(WRITTEN / name) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("unit", "value", "kept", "bigger_is_better"),
    [
        ("ms", 2e6, "nanoseconds", False),
        ("µs/iter", 2e3, "nanoseconds", False),
        ("Seconds", 2e9, "nanoseconds", False),
        ("ops/sec", 2, "ops/sec", True),
        ("requests per second", 2, "requests per second", True),
        ("Megabytes", 2, "Megabytes", False),
    ],
)
def test_a_custom_unit_says_what_it_is(unit, value, kept, bigger_is_better):
    Path("out").write_text(listed(unit, a=2))
    found = read("out")["a"]
    assert (found["head"], found["unit"]) == (value, kept)
    assert found["bigger_is_better"] == bigger_is_better


@pytest.mark.parametrize("name", ["google.json", "go.txt", "hyperfine.json", "pytest.json"])
def test_a_file_reads_the_same_however_it_was_saved(name):
    text = (WRITTEN / name).read_text()
    expected = figures(WRITTEN / name)
    for contents in (
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        gzip.compress(text.encode()),
        f'[ 50%] Built target\n{{"level": "info"}}\n{{"half\n\n{text}\nDone [ok]\n'.encode(),
    ):
        Path("saved").write_bytes(contents)
        assert figures("saved") == expected


def test_a_number_may_be_quoted():
    Path("out").write_text(listed(a="12.5"))
    assert figures("out") == {"a": 12500}


def test_several_programs_may_share_a_file_or_a_folder():
    Path("folder").mkdir()
    for name in "ab":
        Path("folder", name).write_text(listed(**{name: 1}))
    Path("folder/README").write_text("Our results")
    Path("both").write_text(listed(a=1) + "\n" + listed(b=1))
    assert figures("folder") == figures("both") == {"a": 1000, "b": 1000}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('ran\n[\n{"name": "a", "unit": "s", "value": 1},\n{"name": "b', "bad:4: the JSON is"),
        ('[{"name": "a", "unit": "s", "value": 1},\n\n{"name": "b"}]', "bad:3: b has no number"),
        ('[{"name": "a", "unit": "s", "value": NaN}]', "bad:1: a has no number"),
        ('[\n{"name": "a", "unit": "s", "value": -1}]', "bad:2: a has the value -1e+09"),
        (listed(a="1,5"), "bad:1: a has no number"),
        (listed("s", a=1) + "\n" + listed("MB", a=1), "bad:2: two different measures"),
        ("goarch: amd64\n\nBenchmarkA 10 1,5 ns/op\n", "bad:3: '1,5' is no number"),
        ("BenchmarkA 10 5 ns/op\nBenchmarkB 10 5 ns/op 12", "bad:2: '12' is no number with a unit"),
        ("goarch: amd64\n--- FAIL: BenchmarkA\n", "bad holds no benchmark that ran"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_its_line(text, message):
    Path("bad").write_text(text)
    assert message in flame("diff", "bad", "bad", status=1).stderr


def test_folded_stacks_of_benchmarks_stay_a_profile():
    Path("stacks").write_text("BenchmarkA 100\nBenchmarkA;work 200\n")
    assert "benchmarks" not in diff_files("stacks", "stacks")


@pytest.mark.parametrize(
    "producer",
    [
        "cat go.txt",
        "gzip <go.txt",
        "head -c 3 go.txt; sleep 0.05; tail -c +4 go.txt",
        "cat go.txt; seq 100000",
    ],
)
def test_results_may_come_through_pipes(producer):
    shutil.copy(WRITTEN / "go.txt", ".")
    shell = ["bash", "-c", f'({producer}) | "$@" <({producer})', "bash"]
    result = json.loads(flame("diff", "--json", "-", prefix=shell).stdout)
    assert benchmarks(result) == read("go.txt")


def test_looking_for_results_takes_nothing_from_a_profile_in_a_pipe():
    shell = ["bash", "-c", '"$@" <(echo "main 7") <(yes "main;work 1" | head -n 50000)', "bash"]
    whole = json.loads(flame("diff", "--json", prefix=shell).stdout)["whole"]
    assert (whole["base"], whole["head"]) == (7, 50000)
