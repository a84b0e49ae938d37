"""Runs each cmocka program of this folder."""

import subprocess
from pathlib import Path

import pytest
from support.flame import BUILD

pytestmark = pytest.mark.first


@pytest.mark.parametrize("name", sorted(p.stem for p in Path(__file__).parent.glob("*_test.c")))
def test_unit(name):
    result = subprocess.run([BUILD / "tests" / "unit" / name], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
