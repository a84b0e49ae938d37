"""Runs the real perf, and skips the test where that does not work."""

import subprocess

import pytest

from support.tools import require


def perf(*arguments):
    result = subprocess.run([require("perf"), *map(str, arguments)], capture_output=True)
    if result.returncode:
        pytest.skip(f"perf does not work here: {result.stderr[-200:]}")
    return result.stdout


def perf_record(*arguments):
    usual = ["--no-bpf-event", "--no-buildid-cache", "-F", "997", "-o", "perf.data"]
    return perf("record", *usual, *arguments)
