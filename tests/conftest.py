import signal
import subprocess

import pytest
from support.flame import WORKLOADS
from support.tools import require
from support.users import unprivileged_user

# A script's background job starts with SIGINT ignored, and our commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def workload(tmp_path_factory):
    """workload("split.c", *flags) builds a program of tests/workloads once and gives its path."""
    built = {}

    def build(source, *flags, compiler=None):
        compiler = compiler or ("g++" if source.endswith(".cpp") else "gcc")
        key = (source, flags, compiler)
        if key not in built:
            path = WORKLOADS / source
            program = tmp_path_factory.mktemp("workload") / path.stem
            command = [require(compiler), "-O2", "-g", "-pthread", path, *flags, "-o", program]
            subprocess.run(command, check=True, cwd=program.parent)
            built[key] = program
        return built[key]

    return build


@pytest.fixture
def nobody():
    with unprivileged_user() as user:
        yield user
