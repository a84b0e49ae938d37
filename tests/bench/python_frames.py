"""--python beside py-spy, on tests/workloads/mixed.py and on NumPy's own tests."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from measuring import (
    ROUNDS,
    cpu_ratios_side_by_side,
    report,
    report_cpu_ratio,
    report_ratios,
    run,
    spread,
    with_flame,
)
from support.flame import WORKLOADS, Stacks, collapse
from support.python import VERSIONS, find_python, invented_stacks, python_frames, shares_of_mixed

MIXED = WORKLOADS / "mixed.py"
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
    shares = " : ".join(f"{share:.1f}" for share in shares_of_mixed(stacks, names_of))
    invented = invented_stacks(stacks, names_of).total
    whole = 100 * stacks.where(lambda stack: "<module>" in names_of(stack)).total / stacks.total
    return f"{shares}; of {stacks.total} stacks {whole:.1f}% reach <module>, {invented} invented"


def spy_frames(stack):
    return [frame.split()[0] for frame in stack if frame.endswith("mixed.py)")]


def timed(interpreter, result):
    return [interpreter, "-sS", "-c", TIMED, result, MIXED, 40]


def clocks(result):
    return json.loads(Path(result).read_text())


def report_stops(label, profiled):
    if not profiled:
        report(label, "not measured: not on PATH")
        return
    shares = []
    for _ in range(ROUNDS):
        run(profiled)
        shares.append(100 * clocks("profiled.json")["stopped"] / clocks("profiled.json")["cpu"])
    report(label, f"stopped for {spread(shares, '%', 1)} of its CPU time")


def report_slowing(bare, profiled):
    """py-spy samples by the clock, so beside the bare run it would take twice its samples."""
    own, in_all = [], []
    for _ in range(ROUNDS):
        in_all += cpu_ratios_side_by_side(bare, profiled, 1)
        own.append(clocks("profiled.json")["cpu"] / clocks("bare.json")["cpu"])
    report(
        "  CPU time over bare", f"Python's {spread(own, 'x')}, with flame's {spread(in_all, 'x')}"
    )


def report_wall_times(command):
    """What a user waits, from the profiler's start to its picture."""
    commands = {
        "bare": command,
        "the bare command again": command,
        "flame at 199 Hz": with_flame(command, "--python", "-o", "profile.svg"),
        "py-spy --native at 100 Hz": with_py_spy(command, 100),
    }
    report_ratios(commands, 3 * ROUNDS)


def report_numpy_tests():
    """Under pytest, stacks are far deeper than in mixed.py, and pass through more libraries."""
    command = ["pytest", "-q", "--pyargs", "numpy.polynomial", "numpy.fft"]
    if not shutil.which("pytest") or subprocess.run(command, capture_output=True).returncode:
        report("NumPy's tests", "not measured: they need pytest, with NumPy and Hypothesis")
        return
    print(" NumPy's tests", flush=True)
    report_wall_times(command)
    report_cpu_ratio("  CPU time over bare, with flame's", command, with_flame(command, "--python"))


def python():
    """Shares of heavy, medium and light (60 : 30 : 10), and the time over that of the bare run"""
    os.environ["PYTHONHASHSEED"] = "0"
    interpreters = {version: path for version in VERSIONS if (path := find_python(version))}
    for version, interpreter in interpreters.items():
        run(with_flame([interpreter, "-IS", MIXED, 100], "--python", "-F", "997"))
        report(f"Python {version}", describe(collapse("profile.flame"), python_frames))
    interpreter = interpreters.get("3.12") or next(iter(interpreters.values()))
    command = timed(interpreter, "profiled.json")
    report_stops("flame at 199 Hz", with_flame(command, "--python"))
    report_slowing(timed(interpreter, "bare.json"), with_flame(command, "--python"))
    report_wall_times([interpreter, "-IS", MIXED, 100])
    for rate in 100, 199:
        report_stops(f"py-spy --native at {rate} Hz", with_py_spy(command, rate))
    if shutil.which("py-spy"):
        report("py-spy's stacks", describe(Stacks.parse(Path("spy.txt").read_text()), spy_frames))
    report_numpy_tests()
