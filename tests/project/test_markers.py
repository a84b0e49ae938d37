"""Runs pytest on small files of tests, to see that the markers have their effects."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.flame import ROOT

pytestmark = [pytest.mark.unsanitized, pytest.mark.slow]

TESTS = """
import os, pytest
from support import needs
from support.flame import record

def test_unmarked():
    record("true")

@pytest.mark.statistical
def test_unlucky(request):
    assert request.node.execution_count == 2

def test_broken(request):
    assert getattr(request.node, "execution_count", 1) == 2

@pytest.mark.perf_events
def test_refused():
    pass

os.geteuid = lambda: 1000
needs.refusal_of_perf_events = lambda: "perf_event_paranoid is 4"
"""


def run_pytest(text):
    Path("test_inner.py").write_text(text)
    options = ["-c", ROOT / "pyproject.toml", "-p", "conftest", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", *options, "--basetemp=inner", "test_inner.py"]
    settings = {"FLAME_SECOND_TRY": "1", "PYTEST_ADDOPTS": "", "PYTHONPATH": ROOT / "tests"}
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True).stdout


def test_second_tries_skipped_recordings_and_missing_markers():
    output = run_pytest(TESTS)
    assert "2 failed, 1 passed, 1 skipped, 1 rerun in" in output.splitlines()[-1]
    assert "This test records, and has no marker" in output
    assert "RECORDING TESTS SKIPPED: 1" in output and "sudo sysctl" in output


def test_an_unknown_marker_is_an_error():
    output = run_pytest("import pytest\n@pytest.mark.statistic\ndef test_it(): pass\n")
    assert "'statistic' not found in `markers`" in output
