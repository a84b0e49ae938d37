"""The static binaries that users run: those in dist/, or in $FLAME_DIST."""

import os
from pathlib import Path

import pytest

from support.flame import ROOT

DIST = Path(os.environ.get("FLAME_DIST", ROOT / "dist")).absolute()


def shipped(machine):
    path = DIST / f"flame-linux-{machine}"
    return path if path.exists() else pytest.skip(f"{path} is missing; 'make dist' builds it")
