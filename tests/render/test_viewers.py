"""Draws profiles, and has browser/*.test.mjs use them in Chromium."""

import os
import subprocess
from pathlib import Path

import pytest
from support.flame import ROOT, SANITIZED, flame, record
from support.tools import require

pytestmark = [pytest.mark.slow, pytest.mark.statistical]

STACKS = """\
main;parse;read_token 200
main;parse;Table::operator[] 100
main;draw;fill;fill;blend 500
main;draw 100
main;</script><b>&"bold" 100
"""


@pytest.fixture
def run_in_browser():
    if not (ROOT / "node_modules" / "playwright-core").exists():
        pytest.skip("node_modules is missing; run `make setup`")
    node, environment = require("node"), {**os.environ, "CHROMIUM": require("chromium")}

    def run(name):
        if SANITIZED:  # flame's part is done, and the plain run uses the same pictures
            return
        command = [node, Path(__file__).parent / "browser" / name]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    return run


@pytest.mark.perf_events
def test_the_svg_viewer(run_in_browser, workload, wide_profile):
    flame("render", "-", "-o", "small.svg", input=STACKS)
    flame("render", "-", "-o", "fine.svg", input="main;big 100000\nmain;small;rare 1\n")
    flame("render", wide_profile[0], "-o", "wide.svg")
    record(workload("a_b_a.c"), output="recorded.svg")
    Path("image.html").write_text('<body style="margin:0"><img src="small.svg">')
    run_in_browser("svg.test.mjs")


def test_the_html_page(run_in_browser, perf_script):
    threads = perf_script(
        ("app", 1, 0, 500, "main;load;copy"),
        ("app", 1, 500, 500, "main;save;copy"),
        ("helper", 2, 0, 200, "start;zip;zip"),
    )
    flame("render", "--sample-index=samples", "-", "-o", "threads.html", input=threads)
    flame("render", "--title", "</title>&", "-", "-o", "small.html", input=STACKS)
    flame("render", "-", "-o", "changes.html", input="main;a 100 300\nmain;gone 50 0\n")
    phases = [("app", 1, time, 1, f"main;f{time % 1999};g{time % 47}") for time in range(120_000)]
    flame("render", "--sample-index=samples", "-", "-o", "long.html", input=perf_script(*phases))
    assert Path("long.html").stat().st_size <= 3 << 20
    flame("render", "-", "-o", "empty.html", input="")
    run_in_browser("page.test.mjs")
