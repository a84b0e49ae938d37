import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from action.rig.github import GitHub
from action.rig.job import Job
from action.rig.openapi import OpenApi
from support.flame import FLAME, ROOT, WORKLOADS
from support.tools import git, require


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
    folder.chmod(0o755)
    return folder


@pytest.fixture(scope="session")
def quick_action(action, tmp_path_factory):
    """The same without the launcher, which takes as long as most stages do."""
    folder = shutil.copytree(action, tmp_path_factory.mktemp("quick") / "action")
    (folder / "dist" / f"flame-linux-{platform.machine()}").replace(folder / "dist/flame")
    return folder


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    require("git")
    folder = tmp_path_factory.mktemp("checkout")
    (folder / "src").mkdir()
    for name in ("split.c", "burn.h"):
        shutil.copy(WORKLOADS / name, folder / "src")
    git(folder, "init", "--initial-branch=feature", "--template=")
    git(folder, "add", ".")
    git(folder, "commit", "--message=Start")
    return folder


@pytest.fixture
def commit(in_scratch_folder, checkout, monkeypatch):
    """Enters a workspace with a checkout, and gives its commit."""
    monkeypatch.chdir(shutil.copytree(checkout, "workspace"))
    return Path(".git/refs/heads/feature").read_text().strip()


@pytest.fixture
def github(openapi, commit):
    """The mock, with pull request 7 open. Every exchange must fit GitHub's description."""
    mock = GitHub(openapi)
    mock.open_pull(7, head=commit, base="b" * 40)
    yield mock
    mock.close()
    assert mock.faults + openapi.faults(mock.exchanges) == []


@pytest.fixture
def job(github, quick_action, commit):
    """job(...) starts a job of the pull request's run."""
    return lambda *event, **settings: Job(github, quick_action, commit, *event, **settings)


@pytest.fixture
def program(commit):
    """split.c, built from the checkout."""
    subprocess.run([require("gcc"), "-O2", "-g", "src/split.c", "-o", "../split"], check=True)
    return Path("../split").resolve()
