import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import needs
from support.flame import SANITIZED, WORKLOADS
from support.tools import require
from support.turns import wait_for_quiet_host, wait_for_turn
from support.users import unprivileged_user

# A script's background job starts with SIGINT ignored, and our commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

# No test may ask a distribution's server for debug files.
os.environ["DEBUGINFOD_URLS"] = ""

sys.addaudithook(needs.catch_unmarked_recording)

TURN = pytest.StashKey()
SHARED = {}


def pytest_collection_modifyitems(config, items):
    if SANITIZED:
        left_out = [item for item in items if item.get_closest_marker("unsanitized")]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if not item.get_closest_marker("unsanitized")]
    if os.environ.get("FLAME_SECOND_TRY"):
        for item in items:
            if item.get_closest_marker("statistical"):
                item.add_marker(pytest.mark.flaky(reruns=1))
    # Otherwise one worker would be left alone with a long file at the end.
    items.sort(key=lambda item: not item.get_closest_marker("first"))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    yield  # so that this comes below the list of skipped tests
    report_first_tries(terminalreporter)
    needs.report_skipped_recordings(terminalreporter)


def report_first_tries(terminal):
    """A second try also forgives a fault that is real but rare, so the first has to be seen."""
    for report in terminal.stats.get("rerun", []):
        terminal.write_sep("_", f"first try of {report.nodeid}")
        lines = report.longreprtext.splitlines()
        for line in [line for line in lines if line.startswith((">", "E "))][:5]:
            terminal.write_line(line[:400])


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
    if is_retry(item):
        wait_for_quiet_host()
    needs.check(item)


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
