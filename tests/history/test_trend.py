"""`flame trend`, from files. tests/unit/history_test.c has the rates."""

import json
import os
import random
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.flame import ROOT, SANITIZED, flame, record
from support.tools import require

STORED = Path(__file__).with_name("version-1.history")
REPOSITORY = "https://github.localhost/octo/widget"


def hash_of(index):
    return f"{index + 0xA00:x}".ljust(40, "e")


def profiles(count, parse=lambda index: 1, everything=lambda index: 1, name="parse"):
    """Runs that differ by 2% as a whole, and by 1% in each function."""
    noise = random.Random(1)
    paths = [Path(f"app.{hash_of(index)}.folded") for index in range(count)]
    for index, path in enumerate(paths):
        speed = everything(index) * noise.gauss(1, 0.02)
        weights = {name: 3000 * parse(index), "emit": 6000, "check": 1000}
        lines = [f"main;{f} {w * speed * noise.gauss(1, 0.01):.0f}\n" for f, w in weights.items()]
        path.write_text("".join(lines))
    return paths


def results(values, model=lambda index: "EPYC 7763"):
    paths = [Path(f"{index:03}.txt") for index in range(len(values))]
    for index, (path, value) in enumerate(zip(paths, values, strict=True)):
        path.write_text(f"cpu: {model(index)}\nBenchmarkParse-4 \t 1000 \t {value:.1f} ns/op\n")
    return paths


def trend(*arguments):
    return json.loads(flame("trend", "--json", *arguments).stdout)


def test_a_step_has_its_commit_and_its_function():
    paths = profiles(40, parse=lambda index: 2 if index >= 25 else 1)
    whole, function = trend(*paths)["steps"]
    assert (whole["index"], whole["commit"], whole["name"]) == (25, hash_of(25), "total")
    assert whole["low"] < 0.3 < whole["high"] and whole["function"] == "parse"
    assert (function["index"], function["name"]) == (25, "parse")
    assert function["change"] == pytest.approx(1, abs=0.05)
    table = flame("trend", *paths).stdout
    assert table.startswith("40 commits: a step at 1 commit, no drift found.\n\nStep at a19eeee\n")
    assert "parse went from 30% to 46% of the profile\n\n" in table


def test_no_function_is_named_when_all_change_alike():
    steps = trend(*profiles(40, everything=lambda index: 1.3 if index >= 20 else 1))["steps"]
    assert steps and all(step["index"] == 20 and "function" not in step for step in steps)


def test_drift_has_its_size_and_its_function():
    found = trend(*profiles(100, parse=lambda index: 1.006**index))
    assert not found["steps"] and found["drift"]["name"] == "parse"
    assert found["drift"]["low"] < 1.006**99 - 1 < found["drift"]["high"]
    assert found["series"][0]["drift"]["function"] == "parse"


def test_another_runner_model_is_no_step():
    noise = random.Random(2)
    values = [noise.gauss(1300 if index >= 20 else 1000, 20) for index in range(40)]
    found = trend(*results(values, lambda index: "Xeon" if index >= 20 else "EPYC"))
    assert not found["steps"] and not found["drift"]["significant"]
    assert [step["index"] for step in trend(*results(values))["steps"]] == [20]


@pytest.mark.parametrize(
    ("levels", "indices"),
    [
        ("aaabbb", [3]),
        ("a" * 30 + "bb", []),
        ("a" * 30 + "bbb", [30]),
        ("a" * 10 + "b" + "a" * 10, []),
        ("a" * 100 + "b" * 6 + "a" * 100, [100, 106]),
        ("a" * 8 + "b" * 8 + "c" * 8, [8, 16]),
        ("a", []),
    ],
)
def test_a_level_takes_three_commits(levels, indices):
    noise = random.Random(3)
    values = [{"a": 1000, "b": 1500, "c": 2200}[each] * noise.gauss(1, 0.01) for each in levels]
    assert [step["index"] for step in trend(*results(values))["steps"]] == indices


def test_a_count_that_wavers_is_no_step():
    for seed, (low, high) in enumerate([(5, 6), (0, 1)] * 4):
        values = random.Random(seed).choices([low, high], [0.6, 0.4], k=100)
        assert not trend(*results(values))["steps"]


def test_steps_from_and_to_zero():
    noise = random.Random(4)
    paths = results([value * noise.gauss(1, 0.02) for value in [50] * 9 + [0] * 30 + [80] * 9])
    steps = [(each["index"], each["change"], each["worse"]) for each in trend(*paths)["steps"]]
    assert steps == [(9, -1, False), (39, None, True)]
    flame("trend", *paths, "-o", "a.history", "-o", "a.svg")
    table = flame("trend", "a.history").stdout
    assert re.search(r"went from (4|5)\S+ ns to 0\n.*went from 0 to (7|8)\S+ ns", table, re.DOTALL)
    assert {"to 0", "from 0", "0 ns"} <= set(ElementTree.parse("a.svg").getroot().itertext())
    flame("trend", *paths[9:39], "-o", "zeros.svg")
    assert not re.search(
        r"\b(nan|inf)\b", Path("a.svg").read_text() + Path("zeros.svg").read_text()
    )


@pytest.mark.records
def test_a_recording_gives_its_measures():
    profile = record("sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done")
    series = trend(profile, profile)["series"]
    assert {"cpu", "peak_memory"} <= {each["name"] for each in series if each["kind"] == "measure"}


def test_a_record_grows_and_is_never_replaced_unread():
    paths = profiles(12, parse=lambda index: 2 if index >= 6 else 1)
    flame("trend", *paths[:7], "-o", "a.history")
    assert "holds a history" in flame("trend", *paths, "-o", "a.history", status=2).stderr
    flame("trend", "a.history", *paths[7:], "-o", "a.history")
    assert trend("a.history", "a.history") == trend(*paths)
    Path("a.history").write_bytes(Path("a.history").read_bytes()[:-9])
    assert "a.history: the history is damaged" in flame("trend", "a.history", status=1).stderr


def test_one_file_name_can_bring_commit_after_commit():
    for number in range(3):
        Path("new.folded").write_text(f"main {number + 1}\n")
        flame("trend", *["a.history"][:number], "new.folded", "-o", "a.history")
    assert trend("a.history")["commits"] == ["new.folded", "new.folded (2)", "new.folded (3)"]


def test_a_record_of_the_first_version_opens():
    found = trend(STORED)
    assert found["commits"] == [f"{index + 1:040x}" for index in range(12)]
    steps = [(each["index"], each["name"], each["paired"]) for each in found["steps"]]
    assert steps == [(6, "cpu", True), (6, "f", False)]
    assert found["steps"][0]["change"] == pytest.approx(0.13, abs=0.001)


def test_names_stay_text_in_the_picture():
    paths = profiles(12, parse=lambda index: 2 if index >= 6 else 1, name='</text><b a="&')
    flame("trend", *paths, "--repository", REPOSITORY, "--title", "<&>", "-o", "a.svg")
    picture = ElementTree.parse("a.svg").getroot()
    assert {'</text><b a="&', "<&>"} <= set(picture.itertext())
    links = {link.get("href") for link in picture.findall(".//{*}a")}
    assert links == {f"{REPOSITORY}/commit/{hash_of(index)}" for index in (0, 6, 11)}


def test_a_long_path_is_cut_to_fit_under_a_chart():
    path = Path("é" * 40 + ".folded")
    path.write_text("main 1\n")
    flame("trend", path, "-o", "a.svg")
    assert "…" + "é" * 12 + ".folded" in ElementTree.parse("a.svg").getroot().itertext()


@pytest.mark.slow
def test_the_page_in_a_browser():
    paths = profiles(200, parse=lambda index: 2 if index >= 150 else 1, name="</script>parse")
    flame("trend", *paths, "--repository", REPOSITORY, "-o", "trend.html")
    if not (ROOT / "node_modules" / "playwright-core").exists() or SANITIZED:
        pytest.skip("needs node_modules, and the plain run opens the same page")
    command = [require("node"), Path(__file__).with_name("page.test.mjs")]
    environment = os.environ | {"BROWSER": require("chromium")}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
