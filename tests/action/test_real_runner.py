"""What GitHub's runner does that a simple one would not: uploads that fail by chance, folders that
outlive a job, container jobs, reusable workflows and merge queues."""

import os
import time
from pathlib import Path

import pytest
from action.rig.github import NO_PERMISSION, GitHub, Run
from action.rig.job import Job
from action.rig.markdown import Page
from action.rig.profiles import folded
from action.rig.tls import make_certificate
from support.flame import info

pytestmark = pytest.mark.slow


def leave_baseline(job, github, commit, run, path):
    job("push", run=Run(run.id, "main", commit)).use(input=path)
    (baseline,) = github.named("baseline.*", run.id)
    baseline.run = run


def test_an_upload_that_fails_by_chance_does_not_open_the_gate(job, github, commit):
    leave_baseline(job, github, commit, Run(900, "main", "b" * 40), folded())
    runner = job(failing_uploads=["graph"])
    use = runner.use(input=folded(parse=6000), fail_on_regression="10%", status=1)
    assert use.outputs["verdict"] == "slower" and use.outputs["url"]
    assert list(Page(use.summary).rows) == ["test"]


def test_a_folder_that_an_earlier_job_left_does_not_change_the_name(job, github, commit):
    first = job()
    first.use(input=folded(), name="bench")
    kept = {"RUNNER_TEMP": str(first.folder)}
    for later in (
        job(environment=kept, run=Run(1001, sha=commit)),
        job(environment=kept, attempt=2),
        job(environment=kept | {"GITHUB_JOB": "other"}, attempt=2),
    ):
        assert not later.use(input=folded(), name="bench").warnings
    assert not github.named(".*~.*")


def test_the_runner_can_delete_what_a_container_job_leaves(job, nobody):
    runner = job()
    os.chown(runner.folder, nobody.uid, -1)
    runner.use(input=folded())
    folders = [path for path in runner.folder.rglob("*") if path.is_dir()]
    assert len(folders) > 1 and {path.stat().st_uid for path in folders} == {nobody.uid}


@pytest.mark.records
def test_a_closed_pipe_names_the_shell_of_a_plain_step(job):
    script = "seq 1 200000 | head -1"
    (notice,) = job().use(run=script, upload=False, status=141).annotations("notice")
    assert "shell: bash -e {0}" in notice
    job().use(run=script, upload=False, shell="bash -e {0}")


def test_a_comment_that_is_refused_leaves_no_red_annotation(job, github):
    github.inject("POST", NO_PERMISSION)
    use = job().comment(input=folded())
    assert use.warnings and not use.annotations("error")


@pytest.mark.parametrize(("file", "differs"), [("app", False), ("other-leg", True)])
def test_a_baseline_of_other_inputs_is_pointed_out(job, github, commit, file, differs):
    leave_baseline(job, github, commit, Run(900, "main", "b" * 40), folded(file))
    use = job().use(input=folded("app"))
    assert use.outputs["verdict"] != "no-baseline"
    assert ("recorded with other inputs" in Page(use.summary).text) == differs


@pytest.mark.records
@pytest.mark.statistical
def test_cancelling_a_container_job_stops_the_recording(job, github):
    def cancel(client):
        while not Path("started").exists() and client.poll() is None:
            time.sleep(0.02)
        client.kill()

    use = job(in_container=True).begin(run="echo $$ >pid; touch started; exec sleep 60")
    use.while_running["record"] = cancel
    use.finish(-9)
    assert not Path("/proc", Path("pid").read_text().strip()).exists()
    assert use.outputs["exit-code"] == "143" and "cancelled" in use.summary
    assert info(use.outputs["profile"])["finished"]


def test_a_merge_queue_is_compared_with_its_own_base(job, github, commit):
    leave_baseline(job, github, commit, Run(900, "main", "a" * 40), folded())
    leave_baseline(job, github, commit, Run(901, "main", "c" * 40), folded())

    def summary(branch):
        group = {"base_ref": f"refs/heads/{branch}", "base_sha": "a" * 40}
        use = job("merge_group", payload={"merge_group": group}).use(input=folded(), upload=False)
        return Page(use.summary).text

    assert "Compared with main at aaaaaaa" in summary("main")
    assert "the base is release" in summary("release")


@pytest.mark.parametrize("trusted_by", ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"])
def test_nodes_extra_certificates_are_trusted_beside_the_usual_ones(
    openapi, action, commit, tmp_path, trusted_by
):
    (tmp_path / "other").mkdir()
    other, _ = make_certificate(tmp_path / "other", subject="other")
    certificate, context = make_certificate(tmp_path)
    github = GitHub(openapi, tls=context)
    github.open_pull(7, head=commit, base="b" * 40)
    files = {"NODE_EXTRA_CA_CERTS": other, "SSL_CERT_FILE": other, trusted_by: certificate}
    use = Job(github, action, commit, environment=files).comment(input=folded())
    github.close()
    assert not use.warnings and github.comment
    assert {each.headers["x-github-api-version"] for each in github.requests} == {"2026-03-10"}
