"""What colours mean: by default, in the named palettes, and in a differential graph."""

from pathlib import Path

import pytest
from support.flame import flame, record
from support.svg import Picture, render


def colours(*flags, names):
    picture = render(*flags, text="".join(f"{name} 100\n" for name in names))
    return picture, [picture[name.split("_[")[0]].colour for name in names]


def test_a_name_has_one_colour_everywhere_and_similar_names_differ():
    names = [f"com.example.very.long.common.prefix.Class.method{number}" for number in range(40)]
    _, all_colours = colours(names=names)
    assert len(set(all_colours)) > 15
    assert colours(names=["other", names[7]])[1][1] == all_colours[7]


def test_suffixes_choose_the_colour_and_are_not_shown():
    picture = render(text="b_[j];c_[i];d_[k];a 5\nw_[w] 5\n")
    assert picture.names == {"all", "a", "b", "c", "d", "w"}
    assert {"code", "JIT", "inlined", "kernel", "waker"} <= set(picture.legend)
    assert [picture[name].hue for name in "abdw"] == ["red", "green", "blue", "blue"]
    assert sum(picture["c"].colour) > sum(picture["a"].colour)


def test_plain_names_still_tell_the_standard_library_and_the_kernel():
    text = "main;std::sort 5\nmain;read;entry_SYSCALL_64_after_hwframe;vfs_read 5\n"
    picture = render(text=text)
    assert picture.legend == ["code", "libraries", "kernel"]
    hues = [picture[name].hue for name in ("main", "std::sort", "vfs_read")]
    assert hues == ["red", "green", "blue"]
    assert {frame.hue for frame in render("--reverse", text=text).all("main", "read")} == {"red"}


@pytest.mark.perf_events
@pytest.mark.statistical
def test_waiting_has_a_colour_of_its_own(workload):
    picture = render(record(workload("sleepy.c"), flags=["--off-cpu"]))
    assert "waiting" in picture.legend
    assert max(picture.all("waiting"), key=lambda frame: frame.count).hue == "blue"
    assert max(picture.all("computing"), key=lambda frame: frame.count).hue == "red"


@pytest.mark.parametrize(
    ("palette", "holds"),
    [
        ("hot", lambda r, g, b: r >= 205 and b <= 55),
        ("mem", lambda r, g, b: r == 0 and g >= 190),
        ("io", lambda r, g, b: r == g < b),
        ("wakeup", lambda r, g, b: r < g == b),
        ("red", lambda r, g, b: r > g == b),
        ("green", lambda r, g, b: g > r == b),
        ("blue", lambda r, g, b: b > r == g),
        ("aqua", lambda r, g, b: r < g == b),
        ("yellow", lambda r, g, b: b < r == g),
        ("purple", lambda r, g, b: g < r == b),
        ("orange", lambda r, g, b: r > g > b == 0),
    ],
)
def test_plain_palettes(palette, holds):
    _, found = colours("--colors", palette, names=[f"f{number}" for number in range(20)])
    assert all(holds(*colour) for colour in found)
    assert len(set(found)) > 5


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        (
            "--color=java",
            {
                "a_[j]": "green",
                "Lorg/x/Y.z": "green",
                "b_[i]": "aqua",
                "C::d": "yellow",
                "e_[k]": "orange",
                "write": "red",
            },
        ),
        ("--colors=JS", {"f /a.js": "green", "RegExp:x": "aqua", "v8::g": "yellow", "h": "red"}),
        ("--colors=perl", {"Perl_run": "green", "A::b": "yellow", "e_[k]": "orange"}),
        ("--palette=rust", {"core::ptr::read": "orange", "app::run": "aqua", "memcpy": "yellow"}),
        ("--palette=python", {"f (site-packages/a.py)": "aqua", "<built-in x>": "yellow"}),
        ("--colors=chain", {"sleeper": "blue", "waker_[w]": "aqua"}),
    ],
)
def test_language_palettes(flag, expected):
    _, found = colours(flag, names=expected)
    for (name, hue), colour in zip(expected.items(), found, strict=True):
        assert [colour] == colours("--colors", hue, names=[name])[1], name


def test_separators_are_grey_and_start_the_waker_in_a_chain_graph():
    picture = render("--colors=chain", text="sleeper;-;schedule;--;waker 1\n")
    assert picture["-"].hue == picture["--"].hue == "grey"
    assert picture["schedule"].hue == "blue"
    assert picture["waker"].colour[1] == picture["waker"].colour[2]


CHANGES = """\
main;parent;left 100 300
main;parent;right 100 300
main;steady 300 300
main;shrunk 200 100
main;deleted;below 250 0
"""


def test_a_parent_whose_callees_tripled_is_red_by_its_inclusive_change():
    picture = render(text=CHANGES)
    parent = picture["parent"]
    assert (parent.count, parent.share, parent.change) == (600, 60, 40)
    assert (parent.hue, picture["shrunk"].hue, picture["steady"].hue) == ("red", "blue", "grey")
    assert picture["main"].colour[1] > parent.colour[1], "a small change is paler"
    assert picture.lines[1] == "950 → 1,000 samples"
    assert picture.legend == ["more", "less", "unchanged", "removed"]


def test_removed_code_keeps_its_former_width():
    picture = render(text=CHANGES)
    deleted = picture["deleted"]
    assert (deleted.count, deleted.change, deleted.label) == (0, -25, "deleted")
    assert deleted.width == picture["below"].width == pytest.approx(picture["shrunk"].width * 2.5)
    assert render(text="a 5 0\nb 5 0\n")["a"].change == -50


def test_negate_swaps_the_colours_and_signs():
    picture = render("--negate", text=CHANGES)
    assert (picture["parent"].hue, picture["parent"].change) == ("blue", -40)
    assert picture["shrunk"].hue == picture["deleted"].hue == "red"


def test_a_comparison_colours_what_changed_with_its_callers_and_callees_and_no_noise():
    steady = "".join(f"main;steady_{number};work 40000\n" for number in range(5))
    Path("base.folded").write_text(steady + "main;noisy;work 9000\nmain;grown;work 20000\n")
    Path("head.folded").write_text(steady + "main;noisy;work 9050\nmain;grown;work 60000\n")
    flame("diff", "base.folded", "head.folded", "-o", "diff.svg")
    picture = Picture(Path("diff.svg").read_bytes())
    assert [picture[name].hue for name in ("all", "main", "grown")] == ["red"] * 3
    assert picture["noisy"].hue == "grey"
    assert [frame.hue for frame in picture.all("work")] == ["red"] + ["grey"] * 6
    assert picture.legend == ["more", "within noise"]


def test_one_new_sample_is_paler_than_a_thousand():
    picture = render(text="main;slight 0 1\nmain;doubled 1000 2000\n")
    assert picture["slight"].colour[1] > picture["doubled"].colour[1]
