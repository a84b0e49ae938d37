"""The filters, --split, recursion and `flame top`."""

import re
import subprocess
from pathlib import Path

import pytest
from support.flame import Stacks, collapse, flame, info, record
from support.pprof import build
from support.svg import Picture
from support.text import fold, script_sample

FOLDED = "cc;main;parse 1\napp;main;parse;lex 2\napp;main;emit 4\napp;cc 8\n"


@pytest.mark.parametrize(
    ("flags", "total"),
    [
        (["--focus", "parse"], 3),
        (["--focus", "^(lex|emit)$"], 6),
        (["--focus", "(?i)^PARSE"], 3),
        (["--ignore", "parse"], 12),
        (["--focus", "main", "--ignore", "lex"], 5),
        (["--process", "^cc"], 1),
        (["--focus", ""], 15),
        (["--focus", "^lex$", "--focus", "(?i)^EMIT$"], 6),
        (["--ignore", "^lex$", "--ignore", "^emit$"], 9),
        (["--process", "^cc", "--process", "nothing"], 1),
    ],
)
def test_filters_keep_whole_stacks(flags, total):
    kept = Stacks.parse(fold(FOLDED, *flags).stdout)
    assert kept.total == total and kept.items() <= Stacks.parse(FOLDED).items()


def test_filtering_everything_away_is_explained():
    assert "the filters removed all 15" in fold(FOLDED, "--focus", "nothing").stderr


@pytest.mark.perf_events
@pytest.mark.statistical
def test_focus_sees_inlined_functions_and_counts_what_goes(split_profile):
    whole = collapse(split_profile)
    assert collapse(split_profile, "--focus", "inlined_step") == whole.through("inlined_step")
    facts = info(split_profile, "--focus", "inlined_step")
    assert facts["samples"] + facts["filtered"] == whole.total


def test_skip_drops_the_start():
    text = "".join(script_sample(name, time=100 + n) for n, name in enumerate("abcd"))
    assert fold(text, "--skip", "2s").stdout == "app;c 10\napp;d 10\n"


def test_skip_is_refused_without_times():
    assert "needs the time" in fold(FOLDED, "--skip", "1s", status=1).stderr


def test_skip_after_cuts_off_the_callers():
    text = script_sample("_start", "main", "f") + script_sample("clone", "g")
    assert fold(text, "--skip-after", "main").stdout == "app;clone;g 10\napp;main;f 10\n"
    assert fold(text, "--skip-after=f", "--skip-after=g").stdout == "app;f 10\napp;g 10\n"


def test_threads_are_merged_or_split_and_recursion_folded():
    text = "".join(script_sample(*["fib"] * n, comm="fib", ids=f"1/{n}") for n in range(1, 5))
    assert fold(text, "--collapse-recursion").stdout == "fib;fib 40\n"
    expected = "".join(f"fib-1/{n};fib 10\n" for n in range(1, 5))
    assert fold(text, "--collapse-recursion", "--tid").stdout == expected


def record_suite(folder, split, threads):
    flags = ["--split", "command", "--split-limit", "2", "-o", folder / "suite.folded"]
    script = f"{split} 1; {split} 4; {threads} 200 1"
    record("sh", "-c", script, flags=flags, output=folder / "suite.flame")
    return folder


@pytest.fixture
def suite(workload, shared):
    """The folder of a recording, split by command, of three runs of two programs."""
    return shared(record_suite, workload("split.c"), workload("threads.c"))


@pytest.mark.perf_events
@pytest.mark.statistical
def test_process_goes_by_the_executable_not_the_thread(suite):
    stacks = collapse(suite / "suite.flame", "--process", "/threads$")
    assert stacks.share("worker_0:x") > 80 and not stacks.through("heavy")


@pytest.mark.perf_events
@pytest.mark.statistical
def test_split_by_command_writes_the_heaviest_and_the_rest(suite):
    parts = sorted(suite.glob("suite.*.folded"))
    names = ["suite.1-split-4.folded", "suite.2-threads-200-1.folded", "suite.3-other.folded"]
    assert [part.name for part in parts] == names
    assert sum(collapse(part).total for part in parts) == info(suite / "suite.flame")["samples"]
    assert any(stack[0].endswith("split 1") for stack in collapse(suite / "suite.folded"))


def test_split_by_file_gives_a_root_and_a_table_for_each():
    Path("light").write_text("main;f 1\n")
    Path("heavy").write_text("main;g 2\n")
    arguments = ["--split", "file", "light", "heavy"]
    assert flame("collapse", *arguments).stdout == "heavy;main;g 2\nlight;main;f 1\n"
    heavy, light = flame("top", *arguments).stdout.split("\n\n")
    assert heavy.startswith("heavy: 2 samples") and light.startswith("light: 1 sample")


def test_parts_are_ranked_by_the_metric_that_is_shown():
    for name, values in ("small", [64, 100]), ("big", [1, 9000]):
        Path(name).write_bytes(build(["objects/count", "space/bytes"], [("f", values)]))
    for metric, first in ("objects", "small"), ("space", "big"):
        table = flame("top", "--split", "file", "--sample-index", metric, "small", "big").stdout
        assert table.startswith(f"{first}: ")


def test_top_counts_recursion_once():
    assert flame("top", "-n", "2", input="main;r;r;r 6\nmain;r;leaf 3\nmain 1\n").stdout == (
        "10 samples\n"
        "      flat   flat%    sum%        cum    cum%\n"
        "         6  60.00%  60.00%          9  90.00%  r\n"
        "         3  30.00%  90.00%          3  30.00%  leaf\n"
        "and 1 more\n"
    )


@pytest.mark.perf_events
@pytest.mark.statistical
def test_top_marks_inlined_functions(split_profile):
    table = flame("top", split_profile).stdout
    assert "  inlined_step (inline)\n" in table and "  medium\n" in table


def top_rows(*arguments, **options):
    """{function: [flat, flat%, sum%, cum, cum%]}"""
    rows = [line.split() for line in flame("top", *arguments, **options).stdout.splitlines()[2:]]
    return {row[5]: row[:5] for row in rows}


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("flags", [[], ["--cum"], ["--mean", "--sample-index", "off-cpu"]])
def test_top_names_the_call_that_blocks(flags):
    rows = top_rows(*flags, record("sh", "-c", "sleep 0.3 | cat", flags=["--off-cpu"]))
    assert re.fullmatch(r"[\d.]+m?s", rows["read"][0])
    assert float(rows["read"][1].rstrip("%")) > 10 * float(
        rows.get("schedule", "00")[1].rstrip("%")
    )


def test_top_shows_means_beside_shares_of_the_sum():
    heap = build(["objects/count", "space/bytes"], [("big", [1, 3 << 20]), ("many", [64, 1 << 20])])
    Path("heap").write_bytes(heap)
    assert top_rows("--mean", "heap") == {
        "big": ["3.00MiB", "75.00%", "75.00%", "3.00MiB", "75.00%"],
        "many": ["16.0KiB", "25.00%", "100.00%", "16.0KiB", "25.00%"],
    }


@pytest.mark.parametrize(
    ("unit", "total", "shown"),
    [
        ("microseconds", 2_448_133, "2.45 s"),
        ("nanoseconds", 31_250, "31.3 µs"),
        ("bytes", 5 << 19, "2.50 MiB"),
        ("kilobytes", 300, "300 KiB"),
        ("bytes", 12, "12 B"),
    ],
)
def test_people_get_times_and_sizes_and_programs_get_numbers(unit, total, shown):
    Path("in").write_bytes(build([f"cost/{unit}"], [("main", [total])]))
    picture = Picture(flame("render", "in").stdout.encode())
    assert shown in picture.lines[1]
    beside = f" = {shown}" if unit.endswith("bytes") else ""
    assert (picture["main"].count, picture["main"].unit) == (total, unit + beside)
    assert f"cost: {shown}" in flame("info", "in").stdout
    assert f"main ({total:,} ticks," in flame("render", "--countname", "ticks", "in").stdout
    assert collapse("in").total == info("in")["events"][0]["total"] == total


NAMES = ["a", "aa", "ab", "a b", "A", "a+", "a)", "a.b", "abab", "n", "w", "\\", "]", "x_a", "é"]


@pytest.mark.parametrize(
    "pattern",
    r"""^a+?$ ^a++$ ^a{,1}$ ^a{2}{1,}$ ^(|a)b a) a\+ a\.b ^(ab)\1$ \<a\> \Ba a\b \`a\' \s \W ^\n
    [\w] []] [^]a] ^[[:upper:]]$ [[.a.]-b]{2} ^..$ (?i)^[^a]$ (?i)^A$ ^(\w+_?)+$""".split(),
)
def test_patterns_mean_what_they_mean_to_grep(pattern):
    flags = "-Ei" if pattern.startswith("(?i)") else "-E"
    found = subprocess.run(
        ["env", "LC_ALL=C", "grep", flags, pattern.removeprefix("(?i)")],
        input="\n".join(NAMES).encode(),
        capture_output=True,
        check=True,
    )
    Path("in").write_text("".join(f"{name} 1\n" for name in NAMES))
    kept = {name for (name,) in collapse("in", "--focus", pattern)}
    assert kept == set(found.stdout.decode().splitlines())


@pytest.mark.parametrize("pattern", ["0.*b", "0+[bc]", r"^(\w+_?)+::expand$", "(0|00)*0{2,}[bc]"])
def test_backtracking_does_not_keep_a_pattern_from_its_answer(pattern):
    zeros = "0" * 50_000
    Path("in").write_text(f"{zeros} 1\n{zeros}b::expand 2\n")
    assert collapse("in", "--focus", pattern).total == 2


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("a{32767}{32767}", "too large"),
        ("(" * 300 + ")" * 300, "too large"),
        ("(" * 30_000, "longer than 16 KiB"),
        (r"^(0*)*\1[bc]", "takes too long"),
        (r"\1(a)", "before its group"),
        ("(?:a)", "nothing to repeat"),
        ("[b-a]", "not valid"),
    ],
    ids=lambda text: text[:20],
)
def test_a_pattern_is_refused_with_the_cause(pattern, words):
    refusal = flame("collapse", "--ignore", pattern, input="0" * 5000 + " 1\n", status=2)
    assert words in refusal.stderr and not refusal.stdout
