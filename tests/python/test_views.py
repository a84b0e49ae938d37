"""Python's frames in views, exports and comparisons."""

import json
import sys
from pathlib import Path

import pytest
from support.flame import collapse, flame

pytestmark = [pytest.mark.records, pytest.mark.statistical]

LOOP = "_PyEval_EvalFrameDefault"
SCRIPT = """import shlex


def steady():
    for _ in range(400_000):
        pass


def quote_all():
    for _ in range({count}):
        shlex.quote("two words")


for _ in range(4):
    steady()
    quote_all()
"""


def write_script(folder, count):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "work.py").write_text(SCRIPT.format(count=count))
    return f"{sys.executable} -IS {folder}/work.py"


def record_script(folder, *flags):
    command = write_script(folder, 20_000).split()
    flame("record", "-F", 1999, *flags, "-o", folder / "out.flame", *command)
    return folder / "out.flame"


@pytest.fixture
def profile(shared):
    return shared(record_script, "--python")


def test_the_interpreter_is_folded_unless_it_is_asked_for(profile):
    folded, whole = collapse(profile), collapse(profile, "--interpreter-frames")
    assert folded.total == whole.total
    assert not folded.through("py::steady").through(LOOP)
    assert whole.through(LOOP, "py::steady").total == folded.through("py::steady").total > 0


def test_converting_folds_all_but_a_flame_file(profile):
    flame("convert", profile, "-o", "copy.flame", "-o", "out.pb.gz")
    whole = collapse(profile, "--interpreter-frames")
    assert collapse("copy.flame", "--interpreter-frames") == whole
    by_line = ["--granularity", "lines", "--threads", "none", "--focus", "py::"]
    exported = collapse("out.pb.gz", "--interpreter-frames", "--sample-index", "samples", *by_line)
    assert exported == collapse(profile, *by_line)


def test_list_shows_a_functions_lines(profile):
    listing = flame("list", "py::steady", profile, "--source-path", profile.parent).stdout
    assert "for _ in range(400_000):" in listing


@pytest.mark.parametrize(("installed", "is_yours"), [(True, False), (False, True)])
def test_a_script_beside_an_environments_interpreter_is_not_your_code(installed, is_yours):
    command = write_script("bin", 100).split()
    if installed:
        Path("bin/python3").symlink_to(sys.executable)
    flame("record", "--python", "-o", "out.svg", *command)
    assert ("your code" in Path("out.svg").read_text().split("<script")[0]) == is_yours


def test_sides_that_differ_in_having_python_frames_blame_nothing(profile, shared):
    result = json.loads(flame("diff", "--json", shared(record_script), profile).stdout)
    assert result["functions"] == []
    assert any("Only head has Python frames" in note for note in result["notes"])


@pytest.mark.unsanitized
def test_time_in_the_standard_library_is_blamed_on_its_caller():
    sides = write_script("base", 10_000), write_script("head", 40_000)
    result = json.loads(flame("compare", "--python", "--json", "--repeat", 3, *sides).stdout)
    blamed = [function for function in result["functions"] if function["blamed"]]
    assert result["verdict"] == "slower"
    assert blamed[0]["name"] == "py::quote_all"
    assert blamed[0]["file"].endswith("work.py")
    assert blamed[0]["line"] in {9, 10, 11}


THROUGH_NATIVE_CODE = """import ctypes, sys, textwrap, timeit

fill = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(textwrap.fill)


def fill_all():
    for _ in range(int(sys.argv[1])):
        fill("two words " * 200)


for _ in range(10_000_000):
    pass
timeit.timeit(fill_all, number=4)
"""


@pytest.mark.unsanitized
def test_a_librarys_glue_and_callers_are_left_out_of_the_result():
    Path("work.py").write_text(THROUGH_NATIVE_CODE)
    sides = [f"{sys.executable} -IS work.py {count}" for count in (100, 400)]
    output = flame("compare", "--python", "--repeat", 3, *sides).stdout
    assert "py::fill_all: slower through py::fill\n" in output
    assert "py::Timer.timeit" not in output
