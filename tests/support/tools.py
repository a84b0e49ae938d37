"""Finds the programs that some tests need."""

import shutil

import pytest


def require(program):
    """The program's path; skips the test where it is not installed."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")
