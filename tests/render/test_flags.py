"""The flags of flamegraph.pl and cargo flamegraph."""

import pytest
from support.flame import flame
from support.svg import SVG, render

STACKS = "main;parse;read 300\nmain;draw;read 690\nmain;tiny 10\n"


def test_title_subtitle_and_notes():
    flags = ["--title", "A & B", "--subtitle=second <line>", "--notes", "run -- 7"]
    picture = render(*flags, text=STACKS)
    assert picture.lines[:2] == ["A & B", "second <line>"]
    assert picture.root.findtext(SVG + "desc") == "run -- 7"


@pytest.mark.parametrize(
    ("flags", "title"),
    [([], "Flame Graph"), (["--inverted"], "Icicle Graph"), (["--flamechart"], "Flame Chart")],
)
def test_a_profile_without_a_name_is_titled_by_its_kind_of_picture(flags, title):
    assert render(*flags, text=STACKS).lines[0] == title


@pytest.mark.parametrize("flag", ["--width", "--image-width", "--WIDTH"])
def test_width_and_height(flag):
    picture = render(flag, 820, "--height=24", text=STACKS)
    assert (picture.root.get("width"), picture["main"].width) == ("820", 800)
    assert (picture["main"].height, picture["main"].y - picture["draw"].y) == (23, 24)


@pytest.mark.parametrize("flag", ["--minwidth=12", "--min-width=12.0", "--minwidth=1.5%"])
def test_narrow_frames_are_left_out_of_the_file_but_not_out_of_the_totals(flag):
    picture = render(flag, text=STACKS)
    assert b"tiny" not in picture.data
    assert picture["main"].count == 1000
    assert "tiny" in render("--minwidth=11", text=STACKS).names


def test_a_least_width_of_zero_draws_everything():
    text = "".join(f"main;f{number} 1\n" for number in range(15_000))
    assert len(render(text=text).frames) == 2
    assert len(render("--minwidth", 0, text=text).frames) == 15_002


def test_font():
    picture = render("--fonttype", "Fira Sans", "--fontsize", 14.5, text=STACKS)
    frames = picture.root.find(SVG + "g")
    assert (frames.get("font-family"), frames.get("font-size")) == ("Fira Sans", "14.5")


def test_the_narrowest_font_fits_every_name():
    assert render("--fontwidth=1e-300", text=STACKS)["tiny"].label == "tiny"


def test_countname_and_factor_change_the_counts_but_not_the_shares():
    draw = render("--countname", "bytes", "--factor", 4096, text=STACKS)["draw"]
    assert (draw.count, draw.unit, draw.share) == (690 * 4096, "bytes", 69)


def test_total_sets_the_scale_unless_it_is_too_small():
    main = render("--total", 2000, text=STACKS)["main"]
    assert (main.count, main.share, main.width) == (1000, 50, 590)
    assert render("--total", 500, text=STACKS)["main"].share == 100
    assert "--total" in flame("render", "--total", 500, "-", input=STACKS).stderr


def test_reverse_merges_from_the_leaves():
    picture = render("--reverse", text=STACKS)
    assert (picture["read"].count, picture["read"].y) == (990, picture["all"].y - 16)


@pytest.mark.parametrize("flag", ["--inverted", "-i"])
def test_inverted_puts_the_root_at_the_top(flag):
    picture = render(flag, text=STACKS)
    assert picture["all"].y + 32 == picture["main"].y + 16 == picture["draw"].y


@pytest.mark.parametrize("flag", ["--hash", "--deterministic", "--cp", "--random"])
def test_flags_that_ask_for_steady_colours_have_them_already(flag):
    assert render(flag, text=STACKS).data == render(text=STACKS).data


@pytest.mark.parametrize(
    ("value", "colours", "theme"),
    [("Blue", ["#eeeeee", "#e0e0ff"], "light"), ("#102030", ["#102030", "#102030"], "dark")],
)
def test_a_chosen_background_gets_text_that_reads_on_it(value, colours, theme):
    root = render("--bgcolors", value, text=STACKS).root
    assert [stop.get("stop-color") for stop in root.iter(SVG + "stop")] == colours
    assert root.get("class") == theme


@pytest.mark.parametrize(
    ("flag", "remedy"),
    [
        ("--colors=pink", "hot|mem"),
        ("--bgcolors=#12345", "#rrggbb"),
        ("--minwidth=wide", "1.5"),
        ("--width=3", "50 or more"),
        ("--height=0", "1 or more"),
        ("--factor=0", "more than 0"),
        ("--fontsize=-1", "0 or more"),
    ],
)
def test_a_bad_value_is_refused_with_a_remedy(flag, remedy):
    result = flame("render", flag, "-", input=STACKS, status=2)
    assert flag.split("=")[0] in result.stderr
    assert remedy in result.stderr
    assert not result.stdout


def test_a_picture_of_means_says_that_it_adds_them_up():
    assert "sum of those means" in " ".join(render("--mean", text=STACKS).lines)
    assert "mean" not in " ".join(render(text=STACKS).lines)
