"""--python beside py-spy, on tests/workloads/mixed.py."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

from measuring import ROUNDS, cpu_ratios_side_by_side, report, run, spread, with_flame
from support.flame import WORKLOADS, Stacks, collapse
from support.python import VERSIONS, find_python, python_frames

MIXED = WORKLOADS / "mixed.py"
ONLY_CALLERS = {"left_leaf": "left", "right_leaf": "right", "left": "spin", "right": "spin"}
# What is neither running nor waiting for a CPU is the time for which the profiler stopped it.
TIMED = """
import json, os, runpy, sys, time
def clocks():
    queued = int(open("/proc/self/schedstat").read().split()[1]) / 1e9
    return time.monotonic(), time.thread_time(), queued
result, *sys.argv = sys.argv[1:]
before = clocks()
runpy.run_path(sys.argv[0])
wall, cpu, queued = (b - a for a, b in zip(before, clocks()))
json.dump({"cpu": cpu, "stopped": wall - cpu - queued}, open(result, "w"))
"""


def with_py_spy(command, rate):
    flags = ["--native", "--rate", rate, "--format", "raw", "--nolineno", "-o", "spy.txt"]
    # It may report a failure when the command ends first.
    words = ["sh", "-c", '"$@"; test -s spy.txt', "sh", "py-spy", "record", *flags, "--", *command]
    return shutil.which("py-spy") and words


def describe(stacks, names_of):
    def weight(test):
        return stacks.where(lambda stack: test(names_of(stack))).total

    parts = [weight(lambda names, it=name: it in names) for name in ("heavy", "medium", "light")]
    shares = " : ".join(f"{100 * part / sum(parts):.1f}" for part in parts)
    invented = weight(lambda names: any(ONLY_CALLERS.get(b, a) != a for a, b in pairwise(names)))
    whole = 100 * weight(lambda names: "<module>" in names) / stacks.total
    return f"{shares}; of {stacks.total} stacks {whole:.1f}% reach <module>, {invented} invented"


def spy_frames(stack):
    return [frame.split()[0] for frame in stack if frame.endswith("mixed.py)")]


def report_cost(label, interpreter, profiled):
    def command(result):
        return [interpreter, "-IS", "-c", TIMED, result, MIXED, 100]

    if not profiled(command("profiled.json")):
        report(label, "not measured: not on PATH")
        return
    own, in_all = [], []
    for _ in range(ROUNDS):
        in_all += cpu_ratios_side_by_side(
            command("bare.json"), profiled(command("profiled.json")), 1
        )
        bare, seen = (json.loads(Path(f"{it}.json").read_text()) for it in ("bare", "profiled"))
        own.append((seen["cpu"] + seen["stopped"]) / bare["cpu"])
    report(label, f"running or stopped {spread(own, 'x')}; all CPU time {spread(in_all, 'x')}")


def python():
    """Shares of heavy, medium and light (60 : 30 : 10), and the time over that of the bare run"""
    interpreters = {version: path for version in VERSIONS if (path := find_python(version))}
    for version, interpreter in interpreters.items():
        run(with_flame([interpreter, "-IS", MIXED, 100], "--python", "-F", "997"))
        report(f"Python {version}", describe(collapse("profile.flame"), python_frames))
    interpreter = interpreters.get("3.12") or next(iter(interpreters.values()))
    report_cost("flame at 199 Hz", interpreter, lambda it: with_flame(it, "--python"))
    for rate in 100, 199:
        report_cost(f"py-spy at {rate} Hz", interpreter, lambda it, hz=rate: with_py_spy(it, hz))
    if shutil.which("py-spy"):
        report("py-spy's stacks", describe(Stacks.parse(Path("spy.txt").read_text()), spy_frames))
