"""Whole workflows under act, with the real artifact client."""

import json
import subprocess
import textwrap
from pathlib import Path

import pytest
from action.rig.act import UPLOAD_ACTION, build_stand_in, start_act
from action.rig.github import TOKEN, Run
from action.rig.job import event_payload, inherited_variables, runner_variables
from action.rig.markdown import Page
from action.rig.profiles import folded
from action.rig.project import Repository
from support.tools import require

pytestmark = [pytest.mark.records, pytest.mark.statistical, pytest.mark.unsanitized]


@pytest.fixture(scope="session")
def stand_in(openapi, tmp_path_factory):
    return build_stand_in(tmp_path_factory.mktemp("upload-artifact"))


@pytest.fixture
def act(github, action, stand_in, commit, tmp_path):
    """act(jobs) runs a workflow in which the action is org/flame-action@v1, and gives its log."""
    program = require("act")
    require("ip")
    if subprocess.run([require("unshare"), "--net", "--map-root-user", "true"]).returncode:
        pytest.skip("network namespaces are not allowed here")
    actions = {"org/flame-action@v1": action}
    actions[UPLOAD_ACTION.search((action / "action.yml").read_text())[0]] = stand_in

    def run_workflow(jobs, event="pull_request", run=None, status=0):
        run = run or Run(sha=commit)
        github.runs[run.id] = run
        workflow = f"on: {event}\njobs:\n" + textwrap.indent(textwrap.dedent(jobs), "  ")
        payload = event_payload(github, event) | {"ref": f"refs/heads/{run.branch}"}
        variables = inherited_variables() | runner_variables(github, run, event) | {"OUT": tmp_path}
        home = tmp_path / "home"
        process = start_act(program, github, home, actions, event, payload, variables, workflow)
        log = process.communicate(timeout=300)[0]
        assert process.returncode == status, log
        return log

    return run_workflow


@pytest.mark.perf_events
def test_a_failing_command_is_drawn_and_uploaded(act, github, commit, workload, tmp_path):
    log = act(
        f"""
        test:
          runs-on: ubuntu-latest
          env: {{a-b: kept}}
          steps:
            - uses: actions/checkout@v4
            - id: flame
              uses: org/flame-action@v1
              with:
                name: large_confirmation
                working-directory: src
                frequency: 397
                retention-days: 3
                run: |
                  {workload("split.c")} 3
                  env >$OUT/environment
                  echo answer=42 >>$GITHUB_OUTPUT
                  exit 3
            - if: failure()
              env: {{OUTPUTS: "${{{{ toJSON(steps.flame.outputs) }}}}"}}
              run: printenv OUTPUTS >$OUT/outputs
        """,
        status=1,
    )
    assert "exit status 3" in log
    graph, _, bundle = github.artifacts
    assert graph.name == f"large_confirmation.{commit}.svg"
    assert b"<title>heavy (" in graph.data and graph.expires_at
    assert f"large_confirmation.{commit}.flame" in bundle.files

    outputs = json.loads((tmp_path / "outputs").read_text())
    assert (outputs["url"], outputs["exit-code"]) == (graph.url, "3")
    assert json.loads(outputs["command-outputs"]) == {"answer": "42"}
    assert Path(outputs["svg"]).name == graph.name

    environment = (tmp_path / "environment").read_text()
    assert "\na-b=kept\n" in f"\n{environment}"
    assert not any(text in environment for text in (TOKEN, "FLAME_", "INPUT_"))


def test_a_matrix_is_compared_commented_on_and_merged(act, github, commit):
    inputs = folded("base"), folded(parse=6000)
    act(
        f"""
        test:
          runs-on: ubuntu-latest
          strategy:
            matrix: {{shard: [1, 2]}}
          steps:
            - uses: org/flame-action@v1
              with: {{baseline: "{inputs[0]}", input: "{inputs[1]}"}}
        report:
          needs: test
          runs-on: ubuntu-latest
          steps:
            - uses: org/flame-action/report@v1
              with: {{merge: "test (2)", name: merged}}
        """
    )
    page = Page(github.comment)
    assert list(page.rows) == ["test (1)", "merged"]
    assert page.links["test (1)"] == github.named(rf"test-1\.{commit}\.svg")[0].url
    assert page.links["differential graph"] == github.named(r"test-1\..*\.diff\.svg")[0].url
    assert page.links["merged"] == github.named(r"merged\..*\.svg")[0].url


@pytest.mark.perf_events
def test_the_base_is_fetched_built_and_paired(act, github, tmp_path, monkeypatch):
    origin = Repository(tmp_path / "origin")
    base, head = (origin.commit({"version": f"{side}\n"}) for side in ("base", "head"))
    github.open_pull(7, head=head, base=base)
    monkeypatch.chdir(origin.check_out(head, tmp_path / "widget"))
    log = act(
        """
        test:
          runs-on: ubuntu-latest
          steps:
            - uses: actions/checkout@v4
            - uses: org/flame-action@v1
              with:
                build: cat version >>$OUT/built; env >>$OUT/environment
                run: for ((i = 0; i < 20000; i++)); do true; done
                repeat: 2
                budget: 1ms
        """,
        run=Run(sha=head),
    )
    assert (tmp_path / "built").read_text() == "base\nhead\n", log
    assert not any(text in (tmp_path / "environment").read_text() for text in (TOKEN, "INPUT_"))
    assert f"main at {base[:7]}" in github.comment


def test_a_name_that_is_taken_is_replaced(act, github, commit):
    run = Run(sha=commit, branch="main")
    github.add_artifact(f"test.{commit}.svg", b"another job's", run)
    steps = f"""
        test:
          runs-on: ubuntu-latest
          steps:
            - uses: org/flame-action@v1
              with: {{input: "{folded()}", comment: false}}
        """
    assert "a 'name' of its own" in act(steps, "push", run)
    assert [each.data[:5] for each in github.named(r"test.*\.svg")] == [b"anoth", b"<?xml"]
    assert github.named(r"test~\w+\.\w+\.profile")
