"""How large the HTML page of a large profile is, and how soon it answers a click."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

from measuring import COMPILE, MEBIBYTE, ROUNDS, report, run, spread, with_flame
from support.flame import FLAME

STACKS = 200_000


def write_wide(file, generator):
    """Every stack ends in a function of its own."""
    for n in range(STACKS):
        stack = f"main;module_{n % 7};part_{n % 701};piece_{n % 9001};function_{n}"
        file.write(f"{stack} {generator.randint(1, 9)}\n")


def write_deep(file, generator):
    """Each stack leaves the one before it somewhere, and goes on through a random call graph."""
    names = [f"{'std::' * (n % 4 == 0)}function_{n}" for n in range(5000)]
    callees = {name: generator.sample(names, 4) for name in names}
    stack = [names[1]]
    for n in range(STACKS):
        del stack[max(len(stack) - int(generator.expovariate(1 / 8)), 1) :]
        for _ in range(generator.randint(1, 14) if len(stack) < 50 else 0):
            stack.append(generator.choice(callees[stack[-1]]))
        file.write(f"{';'.join(stack)};leaf_{n % 997} {generator.randint(1, 9)}\n")


def measure_page(label, profile, browser):
    run([FLAME, "render", profile, "-o", "page.html"])
    report(label, f"{Path('page.html').stat().st_size / MEBIBYTE:.2f} MiB")
    command = ["node", Path(__file__).parent / "page_clicks.mjs", "page.html", str(ROUNDS)]
    output = subprocess.check_output(command, env={**os.environ, "BROWSER": browser})
    for step, times in json.loads(output).items():
        report(f"  {step}", spread(times, " ms", 0))


def page():
    """The page's size, and the CPU time of Chromium's main thread from a click to the next frame"""
    if not (browser := shutil.which("chromium")):
        return report("not measured", "chromium is not on PATH")
    for name, write in ("wide", write_wide), ("deep", write_deep):
        with open(f"{name}.folded", "w") as file:
            write(file, random.Random(1))
        measure_page(f"{STACKS:,} stacks, {name}", file.name, browser)
    run(with_flame(COMPILE, "-F", "10000", "-o", "compile.flame"))
    return measure_page("g++ at 10,000 Hz", "compile.flame", browser)
