"""Time from left to right."""

from pathlib import Path

import pytest
from support.flame import flame, record
from support.svg import Picture, render


def chart(text):
    return render("--flamechart", "--width=1020", text=text)


def blocks(picture, *names):
    return [(frame.name, round(frame.x - 10), round(frame.width)) for frame in picture.all(*names)]


def test_folded_text_is_drawn_in_the_order_of_its_lines():
    picture = chart("main;b 10\nmain;b 10\nmain;a 50\nmain;b 30\n")
    assert blocks(picture, "a", "b") == [("b", 0, 200), ("a", 200, 500), ("b", 700, 300)]
    assert picture["main"].count == 100


@pytest.mark.parametrize(("event", "period"), [("cpu-clock", 1_000_000), ("cycles", 2_400_000)])
def test_phases_are_blocks_in_real_time_whatever_the_event(perf_script, event, period):
    phases = [(0, 200, "main;a"), (200, 100, "main;b"), (800, 200, "main;a")]
    picture = chart(perf_script(*(("app", 1, *p) for p in phases), event=event, period=period))
    assert blocks(picture, "a", "b") == [("a", 0, 200), ("b", 200, 100), ("a", 800, 200)]
    assert [frame.share for frame in picture.all("a", "b")] == [40, 20, 40]
    assert "500 ms" in picture.lines


def test_a_call_goes_on_through_a_short_pause_but_not_a_long_one(perf_script):
    phases = [("app", 1, start, 100, "main;a") for start in (0, 150, 900)]
    picture = chart(perf_script(*phases))
    assert blocks(picture, "a") == [("a", 0, 250), ("a", 900, 100)]
    assert blocks(picture, "app") == [("app", 0, 1000)]


def test_threads_that_overlap_get_lanes_and_later_ones_reuse_them(perf_script):
    picture = chart(
        perf_script(
            ("long", 1, 0, 1000, "x"), ("early", 2, 100, 300, "y"), ("late", 3, 500, 200, "z")
        )
    )
    assert blocks(picture, "x", "y", "z") == [("x", 0, 1000), ("y", 100, 300), ("z", 500, 200)]
    assert picture["early"].y == picture["late"].y < picture["x"].y


def test_threads_beyond_the_lanes_are_counted(perf_script):
    picture = chart(perf_script(*((f"t{tid}", tid, 0, 10 + tid, "f") for tid in range(1, 41))))
    assert len(picture.all("f")) == 32
    assert "t40" in picture.names
    assert any("leaves out the lightest 8" in line for line in picture.lines)


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_recording_of_phases_a_b_a_gives_three_blocks(workload):
    record(workload("a_b_a.c"), flags=["--flamechart"], output="chart.svg")
    picture = Picture(Path("chart.svg").read_bytes())
    names = [frame.name for frame in picture.all("phase_a", "phase_b")]
    # A machine busy enough to stop the program for 200 ms splits a block.
    order = [name for index, name in enumerate(names) if names[index - 1 : index] != [name]]
    assert order == ["phase_a", "phase_b", "phase_a"]
    assert len(names) <= 6


def test_a_comparison_has_no_order_and_is_drawn_as_a_graph_with_a_warning():
    result = flame("render", "--flamechart", "-", input=b"b 1 1\na 1 1\nb 1 1\n", text=False)
    assert b"--flamechart" in result.stderr
    assert Picture(result.stdout)["b"].count == 2


def test_a_long_chart_stays_small():
    picture = chart("".join(f"main;f{number % 5};g{number % 3} 1\n" for number in range(200_000)))
    assert len(picture.data) <= 3 << 20
    assert picture["main"].count == 200_000


def test_every_lane_has_room_for_an_ordinary_stack(perf_script):
    stack = ";".join(f"level_{depth}" for depth in range(55))
    text = perf_script(*((f"t{tid}", tid, 0, 5, stack) for tid in range(1, 33)))
    picture = render("--flamechart", "--sample-index=samples", text=text)
    assert len(picture.all("level_40")) == 32


@pytest.mark.perf_events
def test_memory_has_no_order_to_chart(workload):
    profile = record(workload("changes.c"), 5, flags=["--memory"])
    result = flame("render", "--flamechart", "--sample-index=alloc_space", profile)
    assert "does not say in which order" in result.stderr
