import subprocess

import pytest
from support.tools import require


@pytest.fixture
def run():
    """Runs a tool that has to succeed."""
    return lambda tool, *arguments: subprocess.run([require(tool), *arguments], check=True)
