"""The versions of Python that --python serves, as far as they are on PATH."""

import functools
import shutil
import subprocess

VERSIONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]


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
