"""The versions of Python that --python serves, as far as they are on PATH."""

import functools
import shutil
import subprocess
from itertools import pairwise

VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
# In tests/workloads/mixed.py.
ONLY_CALLERS = {"left_leaf": "left", "right_leaf": "right", "left": "spin", "right": "spin"}


@functools.cache
def find_python(version):
    """Debian's stripped build is preferred. A version manager's stand-in may not run."""
    for path in (f"/usr/bin/python{version}", f"python{version}"):
        found = shutil.which(path)
        ask = [found, "-IS", "-c", "import sys; print(end=sys.executable)"]
        if found and not (answer := subprocess.run(ask, capture_output=True, text=True)).returncode:
            return answer.stdout
    return None


def build_setting(python, name):
    ask = f"import sysconfig; print(end=str(sysconfig.get_config_var({name!r})))"
    return subprocess.check_output([python, "-I", "-c", ask], text=True)


def python_frames(stack):
    return [frame.removeprefix("py::") for frame in stack if frame.startswith("py::")]


def shares_of_mixed(stacks, frames_of=python_frames):
    """The percentages of mixed.py's heavy, medium and light, which should be 60, 30 and 10."""
    parts = [
        stacks.where(lambda stack, it=name: it in frames_of(stack)).total
        for name in ("heavy", "medium", "light")
    ]
    return [100 * part / sum(parts) for part in parts]


def invented_stacks(stacks, frames_of=python_frames):
    """Those with a call that mixed.py never makes."""
    return stacks.where(
        lambda stack: any(ONLY_CALLERS.get(b, a) != a for a, b in pairwise(frames_of(stack)))
    )
