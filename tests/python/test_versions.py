"""Each version's frames are read whole, in order and with their lines."""

import re
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from support.flame import ROOT, WORKLOADS, collapse, flame
from support.python import VERSIONS, build_setting, find_python, python_frames

FEATURES = WORKLOADS / "python_features.py"
ONLY_CALLERS = {"left_leaf": "left", "right_leaf": "right", "left": "spin", "right": "spin"}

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
    parts = [stacks.through(f"py::{name}").total for name in ("heavy", "medium", "light")]
    assert [100 * part / sum(parts) for part in parts] == pytest.approx([60, 30, 10], abs=5)
    invented = stacks.where(
        lambda stack: any(ONLY_CALLERS.get(b, a) != a for a, b in pairwise(python_frames(stack)))
    )
    assert invented.total <= 1, invented
    assert stacks.through("py::pack").share("deflate") > 70
    assert stacks.where(lambda stack: stack[-1].startswith("py::")).total > 0.8 * stacks.total


@pytest.mark.perf_events
@pytest.mark.statistical
def test_every_way_of_running_python_code_is_followed(version):
    command = [require_python(version), "-IS", FEATURES]
    messages = flame("record", "--python", "-F", 997, "-o", "out.flame", *command).stderr
    assert "Python frames" not in messages
    stacks = collapse("out.flame")
    method = "__init__" if version == "3.10" else "Größe.__init__"
    for caller in "generator", "coroutine", method, "in_forked_process", "in_subprocess":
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
