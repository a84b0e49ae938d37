"""Each version's frames are read whole, in order and with their lines."""

import re
import subprocess
from pathlib import Path

import pytest
from support.flame import ROOT, WORKLOADS, collapse, flame
from support.python import (
    VERSIONS,
    build_setting,
    find_python,
    invented_stacks,
    python_frames,
    shares_of_mixed,
)

FEATURES = WORKLOADS / "python_features.py"

pytestmark = pytest.mark.parametrize("version", VERSIONS)


def require_python(version):
    return find_python(version) or pytest.skip(f"python{version} is not installed")


@pytest.mark.unsanitized
def test_our_offsets_are_those_of_the_headers(version):
    headers = Path(build_setting(require_python(version), "INCLUDEPY"))
    if not (headers / "internal").is_dir():
        pytest.skip(f"the headers of Python {version} are not installed")
    sources = [Path(__file__).with_name("layout_check.c"), ROOT / "src/python/layout.c"]
    subprocess.run(["gcc", "-w", "-I", headers, "-I", ROOT / "src", *sources], check=True)
    assert re.fullmatch(r"[23]\d checked\n", subprocess.check_output("./a.out", text=True))


@pytest.mark.records
@pytest.mark.unsanitized
@pytest.mark.statistical
def test_shares_are_true_and_no_stack_is_invented(version):
    command = [require_python(version), "-IS", WORKLOADS / "mixed.py", 12]
    messages = flame("record", "--python", "-F", 1999, "-o", "out.flame", *command).stderr
    assert "Python frames" not in messages
    stacks = collapse("out.flame").through("py::<module>", "py::main")
    assert stacks.total > 0.9 * collapse("out.flame").total
    assert shares_of_mixed(stacks) == pytest.approx([60, 30, 10], abs=5)
    assert invented_stacks(stacks).total <= 1, invented_stacks(stacks)
    assert stacks.through("py::pack").share("deflate") > 70
    assert stacks.where(lambda stack: stack[-1].startswith("py::")).total > 0.8 * stacks.total


@pytest.mark.perf_events
@pytest.mark.statistical
def test_every_way_of_running_python_code_is_followed(version):
    command = [require_python(version), "-IS", FEATURES]
    messages = flame("record", "--python", "-F", 997, "-o", "out.flame", *command).stderr
    assert "Python frames" not in messages
    stacks = collapse("out.flame")
    for caller in "generator", "coroutine", "Größe.__init__", "in_forked_process", "in_subprocess":
        called = stacks.where(lambda stack, it=caller: python_frames(stack)[-2:] == [it, "burn"])
        assert called.total == pytest.approx(40, abs=15), caller
    assert stacks.through("py::in_thread", "py::burn").total == pytest.approx(80, abs=30)

    sorting = stacks.through("py::through_c", "py::callback", "py::burn")
    assert sorting.total > 20
    for stack in sorting:
        between = stack[stack.index("py::through_c") : stack.index("py::callback")]
        assert any("qsort" in frame for frame in between), stack

    collector = {"gc_collect_main", "_PyGC_Collect", "[garbage collector]"}
    collecting = stacks.through("py::collect_garbage")
    assert collecting.where(collector.intersection).total > collecting.total / 2
    assert not stacks.through("py::burn").where(collector.intersection).total > 2

    lines = FEATURES.read_text().splitlines()
    hot = next(number for number, line in enumerate(lines, 1) if "the hot line" in line)
    by_line = collapse("out.flame", "--granularity", "lines")
    in_loop = sum(by_line.through(f"py::burn {FEATURES}:{line}").total for line in (hot, hot + 1))
    assert in_loop > 0.6 * stacks.through("py::burn").total


@pytest.mark.records
@pytest.mark.statistical
def test_code_that_takes_the_place_of_other_code_has_its_own_name(version):
    script = """
import time
def burn():
    end = time.thread_time() + 0.001
    while time.thread_time() < end:
        for _ in range(5000): pass
def caller_a(f): f()
def caller_b(f): f()
for i in range(200):
    name = "ab"[i % 2]
    space = {"burn": burn}
    exec(compile(f"def made_{name}(): burn()", "made.py", "exec"), space)
    globals()["caller_" + name](space.pop("made_" + name))"""
    command = [require_python(version), "-IS", "-c", script]
    flame("record", "--python", "-F", 997, "-o", "out.flame", *command)
    stacks = collapse("out.flame")
    assert stacks.through("py::caller_a", "py::made_a").total > 40
    assert not stacks.through("py::caller_a", "py::made_b")
    assert not stacks.through("py::caller_b", "py::made_a")


@pytest.mark.records
@pytest.mark.statistical
def test_a_subinterpreter_stands_on_the_thread_that_runs_it(version):
    command = [require_python(version), "-IS", WORKLOADS / "subinterpreter.py"]
    messages = flame("record", "--python", "-F", 997, "-o", "out.flame", *command).stderr
    stacks = collapse("out.flame")
    for caller in "in_its_maker", "in_another_thread":
        calls = [caller, "<module>", "inside"]
        inside = stacks.where(lambda stack, it=calls: python_frames(stack)[-3:] == it)
        assert inside.total == pytest.approx(80, abs=20), caller
    assert "debug information" not in messages  # of the libraries that came with Python
    assert stacks.through("py::beside").total > 20
    assert not stacks.through("py::beside", "py::inside")


@pytest.mark.records
@pytest.mark.statistical
def test_each_greenlet_has_its_own_frames(version):
    python = require_python(version)
    if subprocess.run([python, "-Ic", "import greenlet"], capture_output=True).returncode:
        pytest.skip(f"greenlet is not installed for Python {version}")
    flame("record", "--python", "-F", 997, "-o", "out.flame", python, WORKLOADS / "greenlets.py")
    stacks = collapse("out.flame")
    for name, samples in ("first", 150), ("second", 50):
        own = stacks.where(lambda stack, it=name: python_frames(stack) == [it, "burn"])
        assert own.total == pytest.approx(samples, abs=20), name
