"""Standard output that takes nothing."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from support.flame import FLAME, info

COMMANDS = ["collapse", "info", "render", "top"]


def run(*arguments, stdout):
    Path("in.folded").write_text("main;work 10\n")
    return subprocess.run([FLAME, *arguments], stdout=stdout, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_is_an_error_that_names_it(command):
    with open("/dev/full", "w") as full:
        result = run(command, "in.folded", stdout=full)
    assert result.returncode == 1
    assert "standard output: No space left on device" in result.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_a_closed_pipe_ends_us_quietly_like_any_filter(command, closed_pipe):
    result = run(command, "in.folded", stdout=closed_pipe)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, "")


@pytest.mark.records
def test_a_command_that_a_closed_pipe_ends_keeps_its_status_and_profile(closed_pipe):
    assert run("record", "yes", stdout=closed_pipe).returncode == 128 + signal.SIGPIPE
    assert info("profile.flame")["finished"]
