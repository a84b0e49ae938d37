"""These tests read other projects' test files, from the folder that FLAME_CORPUS names."""

import os
from pathlib import Path

import pytest


def pytest_generate_tests(metafunc):
    """A test marked corpus("folder/*.txt") runs once for each such file, as its `path`."""
    marker = metafunc.definition.get_closest_marker("corpus")
    if not marker:
        return
    if folder := os.environ.get("FLAME_CORPUS"):
        paths = sorted(path for pattern in marker.args for path in Path(folder).glob(pattern))
        assert paths, f"FLAME_CORPUS has no {marker.args}"
        metafunc.parametrize("path", paths, ids=[path.name for path in paths])
    else:
        skip = pytest.mark.skip("FLAME_CORPUS is not set")
        metafunc.parametrize("path", [pytest.param(None, marks=skip)])
