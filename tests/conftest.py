import signal
import subprocess
from pathlib import Path

import pytest
from support.flame import WORKLOADS
from support.tools import require
from support.turns import wait_for_turn
from support.users import require_perf_events, unprivileged_user

# A script's background job starts with SIGINT ignored, and our commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

LONGEST = ("tests/guest/", "tests/unit/")
# Elsewhere, a test that builds a workload is taken to need perf events.
WITH_PERF_EVENTS = ("tests/names/", "tests/record/", "tests/stacks/", "tests/ptrace/test_doctor")
WITHOUT_PERF_EVENTS = ("tests/ptrace/", "tests/shipped/")
TURN = pytest.StashKey()
SHARED = {}


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(LONGEST))


def is_retry(item):
    return getattr(item, "execution_count", 1) > 1


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_teardown(item):
    yield
    if TURN in item.stash:
        item.stash[TURN].close()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if hasattr(item.config, "workerinput"):
        alone = item.get_closest_marker("alone") or is_retry(item)
        item.stash[TURN] = wait_for_turn(Path(item.config.option.basetemp).parent, alone)
    is_in = item.nodeid.startswith
    has_workload = {"workload", "program"} & set(item.fixturenames)
    if is_in("tests/record/test_waiting"):
        require_perf_events("--off-cpu")
    elif is_in(WITH_PERF_EVENTS) or (has_workload and not is_in(WITHOUT_PERF_EVENTS)):
        require_perf_events()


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
def shared(request, tmp_path_factory):
    """shared(make, *arguments) is make(folder, *arguments), run once for all the tests that ask. A
    retry runs it anew, or it would only look at the same recording again."""
    if is_retry(request.node):
        SHARED.clear()

    def get(make, *arguments):
        key = (make, arguments)
        if key not in SHARED:
            SHARED[key] = make(tmp_path_factory.mktemp("shared"), *arguments)
        return SHARED[key]

    return get


@pytest.fixture
def nobody():
    with unprivileged_user() as user:
        yield user
