"""dist/flame is a shell script, and the profiled command must not be able to tell."""

import os
import platform
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.flame import FLAME, ROOT
from support.tools import require
from support.users import require_mount_namespaces

pytestmark = pytest.mark.unsanitized

RECORD = ["record", "-q", "-o", "out.flame", "--"]


@pytest.fixture
def launcher():
    folder = Path("a folder").resolve()
    folder.mkdir()
    (folder / f"flame-linux-{platform.machine()}").symlink_to(FLAME)
    return Path(shutil.copy(ROOT / "dist" / "flame", folder))


@pytest.fixture(params=["dash", "bash", "busybox sh"])
def shell(request):
    program, *arguments = request.param.split()
    return [require(program), *arguments]


def output(command, **options):
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, timeout=60, **options)


@pytest.mark.perf_events
@pytest.mark.parametrize(
    "environment",
    [
        {},
        {"PATH": "", "a-b": "1", "BASH_FUNC_f%%": "() { :; }", "binary": "x\ny", "IFS": "/"},
        {"PWD": "/stale", "SHLVL": "7", "_": "z", **{f"LARGE{n}": "x" * 99_000 for n in range(9)}},
    ],
    ids=["empty", "odd", "large"],
)
def test_the_environment_arrives_unchanged(launcher, shell, environment):
    command = [require("env"), "-0"]
    launched = output([*shell, launcher, *RECORD, *command], env=environment)
    assert launched == output(command, env=environment)


@pytest.mark.perf_events
def test_no_descriptor_is_added_or_lost(launcher, shell):
    # Shells keep their script on 10 or 255.
    opened = " ".join(f"{fd}</dev/zero" for fd in (3, 9, 10, 255))
    caller = ["bash", "-c", f'exec "$@" {opened}', "bash"]
    command = ["find", "/proc/self/fd/", "-type", "l", "-printf", "%f %Y\\n"]
    assert output([*caller, *shell, launcher, *RECORD, *command]) == output([*caller, *command])


@pytest.mark.perf_events
def test_blocked_and_ignored_signals_stay_so(launcher, shell):
    def prepare():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    launched = output([*shell, launcher, *RECORD, *command], preexec_fn=prepare)
    assert launched == output(command, preexec_fn=prepare)


def test_it_runs_through_a_chain_of_links_with_an_empty_path(launcher, shell):
    Path("bin").mkdir()
    Path("first").symlink_to(os.path.relpath(launcher))
    Path("bin/flame").symlink_to("../first")
    assert output([*shell, "flame", "--version"], cwd="bin", env={"PATH": ""}).startswith(b"flame ")


@pytest.mark.perf_events
@pytest.mark.parametrize("through_link", [False, True])
def test_a_new_pid_namespace_is_left_to_the_command(launcher, shell, through_link):
    require_mount_namespaces()
    Path("link").symlink_to(launcher)
    script = "./link" if through_link else launcher
    command = ["sh", "-c", "sh -c 'echo $$'; :"]
    assert output(["unshare", "--pid", *shell, script, *RECORD, *command]) == b"1\n"


def test_it_becomes_flame_and_leaves_no_process(launcher):
    process = subprocess.Popen([launcher, "no-such-command"], start_new_session=True)
    assert process.wait(60) == 2
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_a_missing_binary_is_named(launcher):
    next(launcher.parent.glob("flame-linux-*")).unlink()
    result = subprocess.run([launcher, "--version"], capture_output=True, text=True)
    assert result.returncode == 125
    assert f"cannot run {launcher}-linux-{platform.machine()}" in result.stderr


def test_only_a_child_is_ever_ended():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        output([FLAME, "--environment-of-child", str(other.pid), "--version"])
    assert other.returncode == 0
