"""The picture as it is without script."""

import random
import re
import subprocess
import sys
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from support.flame import ROOT, collapse, flame, record
from support.svg import SVG, Picture, render
from support.tools import require

STACKS = "main;parse;read 1234\nmain;parse 766\nmain;draw 2000\n"
MOST_BYTES = 3 << 20


def test_frames_have_the_form_that_other_tools_read():
    data = render(text=STACKS).data.decode()
    assert "<g><title>read (1,234 samples, 30.85%)</title><rect x=" in data
    assert "<g><title>all (4,000 samples, 100%)</title><rect x=" in data
    assert len(re.findall(r"<g><title>[^<]*</title><rect x=[^>]*/>.*?</g>", data)) == 5


def test_callees_stand_on_their_callers_in_the_order_of_their_names():
    picture = render(text=STACKS)
    main, draw, parse, read = (picture[name] for name in ("main", "draw", "parse", "read"))
    assert (main.x, main.width) == (10, 1180)
    assert (draw.x, draw.width, parse.x, parse.width) == (10, 590, 600, 590)
    assert (read.x, read.width) == (600, pytest.approx(1180 * 1234 / 4000, abs=0.01))
    assert read.y + 16 == parse.y == draw.y == main.y - 16


def test_the_same_stacks_give_the_same_bytes_in_any_order():
    backwards = "".join(reversed(STACKS.splitlines(keepends=True)))
    assert render(text=STACKS).data == render(text=STACKS).data == render(text=backwards).data


def test_an_empty_profile_gives_a_picture_that_says_so():
    picture = render("--total", 10, text="")
    assert not picture.frames
    assert any("no samples" in line for line in picture.lines)


def test_the_picture_says_how_to_open_the_live_one():
    assert any("browser" in line for line in render(text=STACKS).lines)


def test_counts_are_exact_however_large_or_small():
    assert render(text="a 9007199254740993\nb 1\n")["a"].count == 9007199254740993
    picture = render(text="a 0.4\nb 1234.25\n")
    assert (picture["b"].count, picture["all"].count) == (1234.25, 1234.65)


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_recording_shows_its_name_duration_quality_and_kinds(workload):
    profile = record(workload("split.c"), 12)
    picture, stacks = render(profile), collapse(profile)
    assert picture.lines[0] == "split"
    assert re.match(rf"[\d.]+ m?s \(.* of CPU\) · {stacks.total:,} samples", picture.lines[1])
    assert {"your code", "libraries", "inlined"} <= set(picture.legend)
    assert sum(frame.count for frame in picture.all("heavy")) == stacks.through("heavy").total
    assert picture.all("heavy")[0].hue == "red"
    assert picture.all("__libc_start_main")[0].hue == "green"


def test_the_picture_in_the_readme_is_small_and_shows_every_kind():
    picture = Picture((ROOT / "docs" / "flame-graph.svg").read_bytes())
    assert {"your code", "libraries", "inlined", "kernel"} <= set(picture.legend)
    assert len(picture.data) < 200 << 10


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        (52, "geometry::Tree<std::pair<int, long>>::Node::balance"),
        (40, "geometry::Tree<…>::Node::balance"),
        (20, "…Node::balance"),
        (9, "balance"),
        (5, "bala…"),
        (2, ""),
    ],
)
def test_a_label_loses_its_least_telling_parts_first(columns, label):
    name = "geometry::Tree<std::pair<int, long>>::Node::balance"
    pixels = columns * 10 + 5
    text = f"{name} {pixels}\nrest {1180 - pixels}\n"
    assert render("--fontsize=20", "--fontwidth=0.5", text=text)[name].label == label


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("py::TestSquareMatrices.test_solve", "test_solve"),
        ("py::SquareMatrices.__init__", "SquareMatri…"),
        ("py::solve_it.<locals>.inner", "inner"),
    ],
)
def test_a_narrow_python_frame_keeps_the_functions_own_name(name, label):
    text = f"{name} 125\nrest 1055\n"
    assert render("--fontsize=20", "--fontwidth=0.5", text=text)[name].label == label


def test_what_xml_forbids_is_replaced_and_the_rest_is_kept():
    names = {
        b"bell\x01": "bell\ufffd",
        b"latin\xff": "latin\ufffd",
        b"half\xe2\x82": "half\ufffd",
        b'say "\\" ]]> &amp <!--': 'say "\\" ]]> &amp <!--',
        "größe::関数".encode(): "größe::関数",
        b"</title><script>alert(1)</script>": "</title><script>alert(1)</script>",
    }
    picture = render(text=b"main 1\n" * 50 + b"".join(b"main;%s 1\n" % name for name in names))
    assert picture.names == {"all", "main", *names.values()}
    assert len(picture.root.findall(f".//{SVG}script")) == 1
    subprocess.run([require("xmllint"), "--noout", "-"], input=picture.data, check=True)


def columns_of(text):
    return sum(1 + (unicodedata.east_asian_width(character) == "W") for character in text)


@pytest.mark.parametrize("seed", range(30))
def test_any_names_and_flags_give_well_formed_xml_whose_labels_fit(seed):
    generator = random.Random(seed)
    pieces = [b"<", b">", b"&", b'"', b"'", b"]]>", b"--", b"::", b"/", b"\\", b"\x1b", b"\xc3"]
    pieces += [b"\xed\xa0\x80", b"\xef\xbf\xbe", "語😀é".encode(), b"_[k]", b"%s", b" ", b"name"]

    def name():
        return b"f" + b"".join(generator.choices(pieces, k=generator.choice([1, 4, 40, 900])))

    names = [name() for _ in range(12)]
    columns = 2 if seed % 5 == 0 else 1
    text = b""
    for _ in range(30):
        text += b";".join(generator.choices(names, k=generator.randint(1, 6)))
        text += b"".join(b" %d" % generator.randint(0, 500) for _ in range(columns)) + b"\n"
    flags = generator.sample(["--inverted", "--reverse", "--flamechart", "--width=333"], k=2)
    for flag in ("title", "subtitle", "notes", "countname", "nametype", "fonttype"):
        flags.append(f"--{flag}={name()[:50].decode(errors='surrogateescape')}")
    picture = render(*flags, text=text)
    assert len(picture.frames) > 10
    for frame in picture.frames:
        assert columns_of(frame.label) * 11 * 0.6 <= frame.width


@pytest.mark.parametrize("seed", range(12))
def test_every_frame_stands_on_its_caller_and_counts_the_stacks_through_it(seed):
    generator = random.Random(seed)
    stacks = [
        (("all", *generator.choices("abc", k=generator.randint(1, 5))), generator.randint(1, 99))
        for _ in range(40)
    ]
    text = "".join(f"{';'.join(stack[1:])} {weight}\n" for stack, weight in stacks)
    picture = render(*["--flamechart"][: seed % 2], text=text)
    expected, drawn, path = Counter(), Counter(), []
    for stack, weight in stacks:
        expected.update({stack[: depth + 1]: weight for depth in range(len(stack))})
    for frame in picture.frames:
        path[round((picture["all"].y - frame.y) / 16) :] = [frame]
        caller = path[max(len(path) - 2, 0)]
        assert caller.x <= frame.x and frame.x + frame.width <= caller.x + caller.width + 0.02
        assert frame.width == pytest.approx(1180 * frame.count / expected["all",], abs=0.01)
        drawn[tuple(each.name for each in path)] += frame.count
    assert drawn == expected


def test_two_hundred_thousand_stacks_stay_small_with_exact_totals(wide_profile):
    path, totals = wide_profile
    flame("render", path, "-o", "wide.svg", "-o", "wide.html")
    picture = Picture(Path("wide.svg").read_bytes())
    assert len(picture.data) <= MOST_BYTES
    assert Path("wide.html").stat().st_size <= MOST_BYTES
    assert picture["all"].count == sum(totals.values())
    assert {name: picture[name].count for name in totals} == totals
    assert "too small to draw" in picture.legend


def test_a_stack_five_thousand_deep_keeps_its_root_and_its_leaf():
    picture = render(text=";".join(f"level_{depth}" for depth in range(5000)) + " 7\n")
    assert len(picture.data) <= MOST_BYTES
    assert float(picture.root.get("height")) < 8500
    assert {frame.count for frame in picture.frames} == {7}
    drawn = [name for name in picture.names if name.startswith("level_")]
    assert {"level_0", "level_4999", f"[{5000 - len(drawn):,} frames]"} <= picture.names
    assert len({frame.y for frame in picture.frames}) == len(picture.frames)


def test_many_deep_stacks_of_long_names_stay_small_and_still_show_their_roots():
    def stack(number):
        return ";".join(f"f{number}_{depth}_{'<&' * 100}" for depth in range(200))

    picture = render(text="".join(f"{stack(number)} 1\n" for number in range(40)))
    assert len(picture.data) <= MOST_BYTES
    assert sum("_0_" in name for name in picture.names) == 40


def test_a_leaf_in_the_middle_of_a_deep_stack_is_not_folded_away():
    levels = [f"level_{depth}" for depth in range(5000)]
    picture = render(text=f"{';'.join(levels)} 5\n{';'.join(levels[:3000])} 5\n")
    assert (picture["level_2999"].count, picture["level_4999"].count) == (10, 5)
    folded = [int(name[1:-8].replace(",", "")) for name in picture.names if name[0] == "["]
    assert sum(folded) + sum(name.startswith("level_") for name in picture.names) == 5000


def test_a_tall_picture_has_labels_on_its_first_screen():
    towers = [";".join(f"f{tower}_{depth}" for depth in range(200)) for tower in range(100)]
    picture = render(text="main;wide 500\n" + "".join(f"main;{tower} 5\n" for tower in towers))
    assert picture["wide"].label and picture["wide"].y < 700


def test_a_long_title_is_wrapped_and_whole():
    title = " ".join(["WIDE MEMORY WORM"] * 60)
    lines = [line for line in render("--title", title, text=STACKS).lines if "WORM" in line]
    assert " ".join(lines) == title
    assert max(map(len, lines)) * 17 * 0.85 < 1180


def test_the_heading_agrees_with_the_root(perf_script):
    text = perf_script(("app", 1, 0, 100, "main"))
    for flag, heading, count in (
        ("--factor=2", "200 samples", 200),
        ("--total=400", "100 of 400", 400),
    ):
        picture = render("--sample-index=samples", flag, text=text)
        assert f"· {heading} " in picture.lines[1] and picture["all"].count == count
    assert render(text="a 1\n")["a"].unit == "sample"


def test_a_part_has_its_own_time_span(perf_script):
    text = perf_script(("first", 1, 0, 300, "main"), ("app", 2, 5000, 201, "main"))
    flame("render", "--split=command", "--flamechart", "-", "-o", "all.svg", input=text)
    picture = Picture(Path("all.2-app.svg").read_bytes())
    assert picture.lines[1].startswith("200 ms") and picture["main"].width > 1170


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_part_has_no_advice_about_the_runtime_of_another(workload):
    script = f"{sys.executable} -c 'for _ in range(5_000_000): pass'; {workload('split.c')} 1"
    record("sh", "-c", script, flags=["--split=command"], output="all.svg")

    def speaks_of_python(pattern):
        lines = Picture(next(Path().glob(pattern)).read_bytes()).lines
        return any("Python functions" in line for line in lines)

    assert speaks_of_python("all.svg") and speaks_of_python("all.?-python*-range-*.svg")
    assert not speaks_of_python("all.?-split*.svg")
