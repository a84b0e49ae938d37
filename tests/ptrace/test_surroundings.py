"""Wherever flame is started, the command runs and there are samples or the true cause."""

import os
import subprocess
from pathlib import Path

import pytest
from support.flame import FLAME, collapse, flame
from support.tools import require

RECORD = ["record", "--sampler", "ptrace"]
NEW_PIDS = ["unshare", "--pid", "--fork"]

pytestmark = [pytest.mark.records, pytest.mark.usefixtures("no_leak_check")]


@pytest.fixture
def work(workload):
    """A command that uses the CPU in a child, and exits with 7."""
    return ["sh", "-c", f"{workload('split.c')} 2; exit 7"]


@pytest.fixture
def may_unshare():
    if os.geteuid() or subprocess.run([*NEW_PIDS, "--mount-proc", "true"]).returncode:
        pytest.skip("only root with CAP_SYS_ADMIN can make a pid namespace")


@pytest.mark.statistical
@pytest.mark.usefixtures("may_unshare")
@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_a_pid_namespace_without_its_own_proc_is_sampled(work, sampler):
    mounts = Path("/proc/self/mounts").read_text()
    show_mounts = ["sh", "-c", 'cat /proc/self/mounts; exec "$@"', "sh"]
    result = flame("record", "--sampler", sampler, *show_mounts, *work, prefix=NEW_PIDS, status=7)
    assert collapse("profile.flame").share("main", "heavy") > 30
    assert "mostly waited" not in result.stderr
    assert result.stdout.count(" /proc proc ") == mounts.count(" /proc proc ")


@pytest.mark.usefixtures("may_unshare")
def test_where_proc_cannot_be_mounted_that_is_the_cause(work):
    prefix = [*NEW_PIDS, require("setpriv"), "--bounding-set=-sys_admin"]
    assert "another pid namespace" in flame(*RECORD, *work, prefix=prefix, status=7).stderr


@pytest.mark.statistical
def test_under_another_flame_the_inner_one_samples(work):
    subprocess.run(["strip", FLAME, "-o", "stripped"], check=True)
    outer = ["./stripped", *RECORD, "-o", "outer.flame"]
    result = subprocess.run([*outer, "./stripped", *RECORD, *work], capture_output=True, text=True)
    assert result.returncode == 7
    assert collapse("profile.flame").share("main", "heavy") > 30
    assert "users of ptrace, such as stripped" in result.stderr


def test_under_another_tracer_that_is_the_cause(work):
    prefix = [require("strace"), "-f", "-e", "trace=none", "-o", "/dev/null"]
    assert "traces it already" in flame(*RECORD, *work, prefix=prefix, status=7).stderr


def test_an_execute_only_program_is_named_as_such(nobody, workload):
    program = nobody.install(workload("split.c"))
    program.chmod(0o111)
    messages = nobody.run(nobody.flame, *RECORD, program, 1).stderr
    assert "such as split, that may be run but not read" in messages
