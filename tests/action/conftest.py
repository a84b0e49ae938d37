import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from action.rig.github import GitHub
from action.rig.job import Job
from action.rig.openapi import OpenApi
from support.flame import FLAME, ROOT
from support.tools import require


@pytest.fixture(scope="session")
def openapi():
    if not (ROOT / "node_modules" / "@octokit" / "openapi").exists():
        pytest.skip("node_modules is missing; run `make setup`")
    description = OpenApi(require("node"))
    yield description
    description.close()


@pytest.fixture(scope="session")
def action(tmp_path_factory):
    """A copy of the action whose dist/ holds the program under test."""
    folder = tmp_path_factory.mktemp("action")
    for path in ("action.yml", "report/action.yml", "dist/flame"):
        (folder / path).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / path, folder / path)
    shutil.copy(FLAME, folder / "dist" / f"flame-linux-{platform.machine()}")
    return folder


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    command = [require("git"), *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def commit(in_scratch_folder, monkeypatch):
    """Enters a workspace with a checkout, and gives its commit."""
    Path("workspace/src").mkdir(parents=True)
    monkeypatch.chdir("workspace")
    shutil.copy(ROOT / "tests/workloads/split.c", "src")
    shutil.copy(ROOT / "tests/workloads/burn.h", "src")
    git("init", "--initial-branch=feature")
    git("add", ".")
    git("commit", "--message=Start")
    return git("rev-parse", "HEAD")


@pytest.fixture
def github(openapi, commit):
    """The mock, with pull request 7 open. Every exchange must fit GitHub's description."""
    mock = GitHub(openapi)
    mock.open_pull(7, head=commit, base="b" * 40)
    yield mock
    mock.close()
    assert mock.faults + openapi.faults(mock.exchanges) == []


@pytest.fixture
def job(github, action, commit):
    """job(...) starts a job of the pull request's run."""
    return lambda *event, **settings: Job(github, action, commit, *event, **settings)


@pytest.fixture
def program(commit):
    """split.c, built from the checkout."""
    subprocess.run([require("gcc"), "-O2", "-g", "src/split.c", "-o", "../split"], check=True)
    return Path("../split").resolve()
