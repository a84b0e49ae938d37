"""Draws profiles, and has browser/*.test.mjs use them in Chromium and in Firefox."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest
from support import pprof
from support.flame import ROOT, SANITIZED, WORKLOADS, collapse, flame, record
from support.needs import refusal_of_perf_events
from support.tools import require

pytestmark = [pytest.mark.slow, pytest.mark.statistical]

STACKS = """\
main;parse;read_token 200
main;parse;Table::operator[] 100
main;draw;fill;fill;blend 500
main;draw 100
main;</script><b>&"bold" 100
"""
NAMES = f"""\
[truncated];f 1
Less::operator() 2
operator< 4
malloc 8
parse 10
Parse 20
cgraph_node::expand 16
{"very_long_name_" * 8} 39
"""
KINDS = """\
main;std::sort;less 20
main;less 30
main;helper_[i];entry_SYSCALL_64_[k] 30
main;std::copy 20
"""
FRAMES = """\
<iframe id="hidden" hidden src="small.svg" width="600" height="300"></iframe>
<iframe id="sandboxed" sandbox="allow-scripts" src="small.svg" width="600" height="300"></iframe>
"""


def draw(text, *outputs, flags=()):
    flame("render", *flags, "-", *(word for name in outputs for word in ("-o", name)), input=text)


def draw_pictures(wide_profile):
    draw(STACKS, "small.svg")
    draw(NAMES, "names.svg", "names.html")
    draw("main;big 100000\nmain;small;rare 1\n", "fine.svg")
    levels = [f"level_{depth}" for depth in range(5000)]
    draw(f"{';'.join(levels)} 5\n{';'.join(levels[:3000])};middle 5\n", "deep.svg")
    path, totals = wide_profile
    flame("render", path, "-o", "wide.svg")
    matched = sum(map(int, re.findall(r";part_1.;.* (\d+)", path.read_text())))
    Path("wide.txt").write_text(f"Matched: {matched / sum(totals.values()):.2%}")
    Path("image.html").write_text('<body style="margin:0"><img src="small.svg">')
    Path("frames.html").write_text("<!doctype html><meta charset=utf-8>" + FRAMES)


def draw_pages(perf_script):
    by_samples = ["--sample-index=samples"]
    threads = perf_script(
        ("app", 1, 0, 500, "main;load;copy"),
        ("app", 1, 500, 500, "main;save;copy"),
        ("helper", 2, 0, 200, "start;zip;zip"),
    )
    draw(threads, "threads.html", flags=by_samples)
    draw(threads, "suite.html", flags=["--split=command"])
    draw(STACKS, "small.html", flags=["--title", "</title>&"])
    draw("main;big 1000000\nmain;rare 20\nmain;rarer 10\n", "light.html")
    draw(KINDS, "kinds.html")
    phases = [("app", 1, time, 1, f"main;f{time % 1999};g{time % 47}") for time in range(120_000)]
    draw(perf_script(*phases), "long.html", flags=by_samples)
    assert Path("long.html").stat().st_size <= 3 << 20
    draw("", "empty.html")
    loader = perf_script(("app", 1, 0, 10, "_start")).replace("/home/me/app", "/usr/lib/ld.so")
    draw(loader + perf_script(("app", 1, 10, 90, "_start;work")), "modules.html", flags=by_samples)
    runner = ";".join(f"runner_{depth}" for depth in range(80))
    tested = perf_script(("app", 1, 0, 10, f"{runner};my_test;callee"))
    draw(re.sub(r"(runner_\d+) \(.*\)", r"\1 (/usr/lib/librunner.so)", tested), "runner.svg")
    types = ["alloc_objects/count", "alloc_space/bytes"]
    heap = [("main;keep", [10, 3 << 20]), ("main;churn", [90, 1 << 20])]
    Path("heap.pb").write_bytes(pprof.build(types, heap))
    flame("render", "heap.pb", "-o", "heap.html")


def draw_comparisons():
    draw("main;a 100 300\nmain;gone 50 0\n", "changes.html")
    draw("main;a 1000 2000\nmain;b 5 5\n", "negated.html", flags=["--negate"])
    draw("".join(f"f{n % 173};g{n};leaf 1 1\n" for n in range(30_000)), "equal.html")
    for side, steady, grown in ("base", 40_000, 20_000), ("head", 44_000, 66_000):
        lines = [f"main;steady_{number} {steady}\n" for number in range(8)]
        Path(f"{side}.folded").write_text("".join(lines) + f"main;grown {grown}\n")
    flame("diff", "base.folded", "head.folded", "-o", "compared.html")


def draw_with_top(profile):
    """The page, and the flat and cumulative weights of `top`."""
    page = Path(profile).with_suffix(".html")
    flame("render", profile, "-o", page)
    assert page.stat().st_size <= 3 << 20
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) ", flame("top", profile).stdout, re.MULTILINE)
    return {"file": page.name, "top": [[int(flat), int(cum)] for flat, cum in rows]}


def draw_with_stacks(profile):
    return draw_with_top(profile) | {"stacks": list(collapse(profile).items())}


def draw_seeded(seed):
    generator = random.Random(seed)
    names = [f"f{n}" + "_[k]" * (n % 5 == 4) for n in range(generator.choice([6, 40, 900]))]
    with open(f"seed-{seed}.folded", "w") as file:
        for _ in range(generator.choice([20, 300, 2000])):
            stack = generator.choices(names, k=generator.randint(1, 14))
            file.write(f"{';'.join(stack)} {generator.choice([1, 1, 7, 2000])}\n")
    return draw_with_stacks(file.name)


def draw_huge():
    """Names that do not compress, so that the page cannot hold them all."""
    generator = random.Random(1)
    stacks = [(generator.randbytes(150).hex(), generator.randint(1, 99)) for _ in range(20_000)]
    total = 2 * sum(weight for _, weight in stacks)
    lines = [f"main;{name};leaf {weight}\n" for name, weight in stacks]
    Path("huge.folded").write_text("".join(lines) + f"main;other {total // 2}\n")
    of_a = sum(weight for name, weight in stacks if name[0] == "a")
    return draw_with_top("huge.folded") | {"leaves": 50, "shareOfA": 100 * of_a / total}


def draw_recordings(workload):
    profile = record(workload("a_b_a.c"))
    flame("render", profile, "-o", "recorded.svg")
    flame("render", profile, "--source", "--source-path", WORKLOADS, "-o", "source.html")
    Path("small.cpp").write_text("#include <map>\nint f(std::map<int, int> m) { return m[1]; }\n")
    return draw_with_stacks(record(require("g++"), "-O2", "-c", "small.cpp", flags=["-F", "5000"]))


def draw_waits(workload):
    """The first rows of `top`; none where this user may not sample waiting."""
    if os.geteuid() and refusal_of_perf_events("--off-cpu"):
        return None
    profile = record(workload("sleepy.c"), flags=["--off-cpu"])
    flame("render", profile, "-o", "waits.html")
    rows = [line.split() for line in flame("top", profile).stdout.splitlines()[2:4]]
    return [[flat, cum, name] for _, flat, _, _, cum, name, *_ in rows]


@pytest.fixture(scope="module")
def pictures(tmp_path_factory, workload, perf_script, wide_profile):
    folder = tmp_path_factory.mktemp("pictures")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        draw_pictures(wide_profile)
        draw_pages(perf_script)
        draw_comparisons()
        figures = {
            "seeded": [draw_seeded(seed) for seed in range(4)],
            "huge": draw_huge(),
            "compile": draw_recordings(workload),
            "waits": draw_waits(workload),
        }
        Path("figures.json").write_text(json.dumps(figures))
    return folder


@pytest.mark.perf_events
@pytest.mark.parametrize("browser", ["chromium", "firefox-esr"])
def test_the_viewers(pictures, browser):
    if not (ROOT / "node_modules" / "playwright-core").exists():
        pytest.skip("node_modules is missing; run `make setup`")
    if SANITIZED:  # flame's part is done, and the plain run uses the same pictures
        return
    result = subprocess.run(
        [require("node"), Path(__file__).parent / "browser" / "all.mjs"],
        cwd=pictures,
        env={**os.environ, "BROWSER": require(browser)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
