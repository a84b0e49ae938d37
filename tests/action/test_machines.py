"""Runners that allow little, bare containers, and the inputs that choose what is sampled."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from action.rig.github import GitHub
from action.rig.job import Job
from action.rig.markdown import Page
from action.rig.tls import make_certificate
from support.flame import collapse, info
from support.shipped import shipped
from support.tools import require
from support.users import require_mount_namespaces

pytestmark = pytest.mark.records

ENTER_ROOT = """root=$1 shared=$2; shift 2
for folder in /proc /dev "$shared"; do
    mkdir -p "$root$folder" && mount --rbind "$folder" "$root$folder" || exit
done
exec chroot "$root" /bin/sh -c 'cd "$0" && PATH=/bin exec "$@"' "$PWD" "$@" """


@pytest.fixture
def as_root():
    if os.geteuid():
        pytest.skip("needs root")


@pytest.mark.perf_events
@pytest.mark.statistical
def test_where_no_sampler_is_allowed_the_command_still_runs(job, github, workload):
    runner = job(prefix=[workload("refuse.c"), "EPERM", "perf_event_open,ptrace"])
    runner.environment["LSAN_OPTIONS"] = "detect_leaks=0"  # it needs ptrace too
    use = runner.use(run="touch ran; exit 5", sudo=False, status=5)
    (warning,) = use.warnings
    assert "seccomp" in warning and "flame doctor" in use.log
    assert Path("ran").exists() and use.outputs["exit-code"] == "5"
    runner.use(run="true", name="passes", sudo=False, fail_on_regression="5%")


@pytest.mark.perf_events
@pytest.mark.statistical
def test_pid_samples_a_running_process_while_the_command_lasts(job, program):
    with subprocess.Popen([program, "1000"]) as server:
        try:
            use = job().use(run="sleep 0.5", pid=server.pid)
            assert server.poll() is None
        finally:
            server.kill()
    assert collapse(use.outputs["profile"]).share("split", "burn") > 80


def test_a_pid_that_does_not_exist_is_named(job):
    use = job().use(run="true", pid=2**22 - 1)
    assert str(2**22 - 1) in use.warnings[0].replace(",", "")


@pytest.mark.perf_events
@pytest.mark.statistical
def test_all_cpus_sees_what_the_step_did_not_start(job, program, as_root):
    with subprocess.Popen([program, "1000"]) as server:
        try:
            use = job().use(all_cpus=True, process=str(program), args="--duration 500ms")
        finally:
            server.kill()
    assert collapse(use.outputs["profile"]).through("split", "burn")


@pytest.mark.statistical
def test_jit_and_off_cpu_reach_the_recorder(job):
    use = job().use(run="printenv NODE_OPTIONS >seen; sleep 0.3", jit=True, off_cpu=True)
    assert "--perf-basic-prof" in Path("seen").read_text()
    assert collapse(use.outputs["profile"]).through("sleep").total > 250_000


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize(
    "certificates", ["etc/ssl/cert.pem", "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"]
)
def test_a_bare_container_gets_its_graph_and_its_comment_over_tls(
    openapi, action, commit, workload, tmp_path, tmp_path_factory, as_root, certificates
):
    """BusyBox alone, the static binary, no perf events, and Alpine's or Fedora's certificates."""
    require_mount_namespaces()
    static_action = shutil.copytree(action, tmp_path / "action")
    shutil.copy(shipped(platform.machine()), static_action / "dist")
    root = tmp_path_factory.mktemp("root")
    for folder in ("bin", Path(certificates).parent, "tmp"):
        (root / folder).mkdir(parents=True)
    shutil.copy(require("busybox"), root / "bin")
    subprocess.run([root / "bin/busybox", "--install", root / "bin"], check=True)
    shutil.copy(workload("split.c", "-static"), root / "bin/work")
    certificate, context = make_certificate(tmp_path)
    shutil.copy(certificate, root / certificates)
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")

    github = GitHub(openapi, tls=context)
    github.url = github.url.replace("127.0.0.1", "localhost")
    github.open_pull(7, head=commit, base="b" * 40)
    prefix = [workload("refuse.c"), "EPERM", "perf_event_open", "unshare", "--mount"]
    prefix += ["sh", "-c", ENTER_ROOT, "sh", root, tmp_path]
    script = "! command -v bash && ! command -v sudo && ! command -v git && work 4"
    use = Job(github, static_action, commit, prefix=prefix).comment(run=script)
    github.close()
    assert not use.warnings and not github.faults
    assert info(use.outputs["profile"])["sampler"] == "ptrace"
    assert Page(github.comment).rows["test"]["Hottest function"].startswith("burn")
    assert github.named(rf"test\.{commit}\.svg")
