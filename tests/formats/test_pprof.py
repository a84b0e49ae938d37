"""Reading pprof, and writing it for `go tool pprof`."""

import gzip
import re
from pathlib import Path

import pytest
from support.flame import collapse, flame, info, record
from support.pprof import build, go_pprof, message
from support.text import fold

HEAP_TYPES = ["objects/count", "space/bytes"]
HEAP = [
    ("main;a>b>c", [2, 100], {"thread": "one"}),
    ("main;a>b>c", [3, 400], {"thread": "two"}),
    ("main;_ZN2ns1fEi", [1, 7]),
]


def top_rows(table):
    """{name: (flat, cum)} from our table or pprof's."""
    rows = re.findall(r"^ *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+% +(.*)$", table, re.MULTILINE)
    return {name: (int(flat), int(cum)) for flat, cum, name in rows}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], "main;a;b;c 500\nmain;ns::f 7\n"),
        (["--sample-index", "objects"], "main;a;b;c 5\nmain;ns::f 1\n"),
        (["--sample-index", "0", "--no-inline"], "main;a 5\nmain;ns::f 1\n"),
        (["--mean"], "main;a;b;c 100\nmain;ns::f 7\n"),
    ],
)
def test_inlined_lines_are_frames_and_labels_part_no_stacks(flags, expected):
    assert fold(build(HEAP_TYPES, HEAP), *flags).stdout == expected


def test_the_file_may_name_its_default_type():
    data = gzip.compress(gzip.compress(build(HEAP_TYPES, HEAP, default="objects")))
    assert fold(data).stdout == "main;a;b;c 5\nmain;ns::f 1\n"


def test_info_leaves_out_what_pprof_cannot_know():
    Path("heap").write_bytes(build(HEAP_TYPES, HEAP))
    assert info("heap") == {
        "events": [
            {"name": "objects", "unit": "count", "total": 6},
            {"name": "space", "unit": "bytes", "total": 507},
        ],
        "advice": [],
    }


def test_different_sample_types_are_not_added():
    Path("heap").write_bytes(build(HEAP_TYPES, HEAP))
    Path("cpu").write_bytes(build(["cpu/nanoseconds"], [("main", [1])]))
    assert "cannot add cpu to heap" in flame("collapse", "heap", "cpu", status=1).stderr


def test_plain_samples_are_added_whatever_their_format():
    Path("text").write_text("main 2\n")
    Path("pprof").write_bytes(build(["samples/count"], [("main", [3])]))
    assert flame("collapse", "text", "pprof").stdout == "main 5\n"
    assert flame("collapse", "pprof", "text").stdout == "main 5\n"


def test_an_event_is_added_at_any_precision_but_not_across_privilege_levels():
    for event in "cycles", "cycles:ppp", "cycles:P", "cycles:u":
        Path(event).write_bytes(build([f"{event}/count"], [("main", [1])]))
    assert flame("collapse", "cycles:ppp", "cycles", "cycles:P").stdout == "main 3\n"
    assert "sample types differ" in flame("collapse", "cycles", "cycles:u", status=1).stderr


def test_negative_values_are_left_out_with_a_warning():
    result = fold(build(["cpu/nanoseconds"], [("a", [-5]), ("b", [2])]))
    assert result.stdout == "b 2\n" and "negative" in result.stderr


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (build(HEAP_TYPES, HEAP)[:-3], "cut short"),
        (build(HEAP_TYPES, [("a", [1])]), "do not match"),
        (
            build(HEAP_TYPES, []) + message((2, message((1, 9), (2, 1), (2, 1)))),
            "location is missing",
        ),
    ],
    ids=["cut", "values", "location"],
)
def test_damage_is_named_with_its_place(data, words):
    assert re.search(rf"damaged pprof data at byte \d+: .*{words}", fold(data, status=1).stderr)


def test_an_empty_profile_keeps_its_sample_types():
    flame("convert", "-o", "out.pb.gz", input=build(HEAP_TYPES, []), text=False)
    assert "objects/count space/bytes" in go_pprof("-raw", "out.pb.gz")


@pytest.mark.parametrize("flag", ["--no-inline", "--mean", "--cum"])
def test_top_agrees_with_pprof_on_a_rewritten_file(flag):
    samples = [*HEAP[:2], ("main;r;r;r", [4, 9]), ("main;b", [1, 50])]
    flame("convert", "-o", "out.pb.gz", input=build(HEAP_TYPES, samples), text=False)
    theirs = flag.replace("no-inline", "noinlines")
    expected = top_rows(go_pprof("-top", "-nodefraction=0", "-unit=B", theirs, "out.pb.gz"))
    assert expected and top_rows(flame("top", flag, "out.pb.gz").stdout) == expected
    assert "thread:[two]" in go_pprof("-raw", "out.pb.gz")


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_recording_opens_in_pprof_with_all_that_it_holds(split_profile):
    flame("convert", split_profile, "-o", "out.pb.gz")
    (event,) = info(split_profile)["events"]
    assert f"of {event['samples']} total" in go_pprof("-top", "out.pb.gz")
    nanoseconds = go_pprof("-top", "-sample_index=cpu-clock", "-unit=ns", "out.pb.gz")
    assert f"of {event['total']}ns total" in nanoseconds
    raw = go_pprof("-raw", "out.pb.gz")
    assert re.search(r"inlined_step \S+split.c:13\S* s=11\S*\n +medium \S+split.c:19", raw)
    assert re.search(r"\n1: \S+ \S+/split [0-9a-f]{40} ", raw)
    assert "flame_thread:[split]" in raw
    for flags in ([], ["--tid", "--granularity", "addresses"]):
        assert collapse("out.pb.gz", *flags) == collapse(split_profile, *flags)


@pytest.mark.perf_events
@pytest.mark.statistical
def test_each_line_of_generated_code_keeps_its_file(workload):
    profile = record(workload("lines.c"))
    flame("convert", profile, "-o", "one.pb.gz")
    flame("convert", profile, "-o", "two.pb.gz")
    assert Path("one.pb.gz").read_bytes() == Path("two.pb.gz").read_bytes()
    lines = collapse("one.pb.gz", "--granularity", "lines")
    table = go_pprof("-top", "-lines", "one.pb.gz")
    for place in ("a.y:10", "b.y:20", "c.y:30", "d.y:40"):
        here = lines.where(lambda stack, place=place: any(f.endswith(place) for f in stack))
        assert 100 * here.total / lines.total == pytest.approx(25, abs=8)
        assert re.search(rf"generated \S*{place}", table)
    assert collapse("one.pb.gz").share("main", "generated") > 95
