"""The action's main job: run a command as a `run:` step would, and upload its graph."""

import json
import os
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from action.rig.github import TOKEN
from support.flame import info

pytestmark = pytest.mark.records

SPIN = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"


def graph_of(github):
    (graph,) = github.named(r".*[0-9a-f]{40}\.svg")
    return graph


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.smoke
def test_the_graph_is_uploaded_under_its_name_and_commit(job, github, commit, workload):
    use = job().use(run=f"{workload('split.c')} 3", name="large_confirmation", frequency=397)
    graph = graph_of(github)
    assert graph.name == f"large_confirmation.{commit}.svg"
    assert b"<title>heavy (" in graph.data
    assert use.outputs["url"] == graph.url
    assert Path(use.outputs["svg"]).read_bytes() == graph.data
    assert Path(use.outputs["profile"]).suffix == ".flame"
    assert int(use.outputs["samples"]) > 0
    assert use.outputs["exit-code"] == "0"
    assert sorted(os.listdir()) == [".git", "src"]


def test_the_commit_is_the_one_checked_out_or_else_the_runs(job, github, commit, tmp_path):
    other = {"GITHUB_SHA": "c" * 40}
    job(environment=other).use(run="true", name="a")
    job(environment=other).use(run="true", name="b", working_directory=tmp_path)
    assert github.named(rf"a\.{commit}\.svg") and github.named(r"b\.c{40}\.svg")


@pytest.mark.parametrize(
    ("ending", "status"), [("exit 3", 3), ("kill -ABRT $$", 134), ("no-such-program", 127)]
)
def test_a_failing_command_gets_its_graph_and_fails_the_step(job, github, ending, status):
    use = job().use(run=f"{SPIN}\n{ending}", status=status)
    assert b"<title>bash (" in graph_of(github).data
    assert use.outputs["exit-code"] == str(status)


@pytest.mark.statistical
def test_a_command_that_times_out_gets_its_graph(job, github):
    job().use(run="while :; do :; done", timeout="300ms", status=124)
    assert b"<title>bash (" in graph_of(github).data


@pytest.mark.statistical
@pytest.mark.parametrize("cancellation", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_cancelled_job_gets_its_graph(job, github, cancellation):
    def cancel(process):
        while not Path("started").exists() and process.poll() is None:
            time.sleep(0.02)
        time.sleep(1.5 if cancellation == signal.SIGKILL else 0)
        process.send_signal(cancellation)

    use = job().begin(run=f"{SPIN}; touch started; exec sleep 3", comment=False)
    use.while_running["record"] = cancel
    use.finish(-cancellation if cancellation == signal.SIGKILL else 128 + cancellation)
    assert "cancelled" in use.summary and "is not compared" in use.summary
    assert b"<title>bash (" in graph_of(github).data


def test_the_command_sees_the_environment_of_a_run_step(job):
    unusual = {"a-b": "1", "BASH_FUNC_greet%%": "() { echo hi; }", "EMPTY": "", "LINES_": "a\nb"}
    runner = job(environment=unusual)
    script = "import sys; open('seen', 'wb').write(open('/proc/self/environ', 'rb').read())"
    runner.use(run=script, shell=f"{sys.executable} {{0}}")
    seen = dict(each.split("=", 1) for each in Path("seen").read_text().split("\0")[:-1])
    assert seen.pop("GITHUB_OUTPUT") and seen.pop("GITHUB_STEP_SUMMARY")
    assert seen == runner.environment


def test_the_token_is_in_no_parent_and_no_file(job):
    script = """
        pid=$$
        while [ "$pid" != "$RUNNER_PID" ]; do
            cat /proc/$pid/environ /proc/$pid/cmdline
            pid=$(awk '/^PPid/ { print $2 }' /proc/$pid/status)
        done >seen
        find "$RUNNER_TEMP" -type f -exec cat {} + >>seen"""
    job(environment={"RUNNER_PID": str(os.getpid())}).use(run=script)
    seen = Path("seen").read_bytes()
    assert b"action\0record" in seen and TOKEN.encode() not in seen


def test_the_script_runs_in_its_folder_and_stops_at_a_failed_pipe(job):
    job().use(run="pwd >here\nfalse | cat\ntouch after", working_directory="src", status=1)
    assert Path("src/here").read_text() == f"{Path('src').resolve()}\n"
    assert not Path("src/after").exists()


def test_what_the_command_outputs_is_passed_on(job):
    use = job().use(run="printf 'a=1\\nsvg<<X\\nb\\nc\\nX\\n' >>$GITHUB_OUTPUT")
    assert json.loads(use.outputs["command-outputs"]) == {"a": "1", "svg": "b\nc"}
    assert use.outputs["svg"].endswith(".svg")


def test_no_artifact_holds_the_script_or_the_environment(job, github):
    runner = job(environment={"PASSWORD": "hunter2"})
    runner.use(run=f"sh -c '{SPIN}' hunter2", formats="folded", upload=True)
    (bundle,) = github.named(r".*\.profile")
    assert not any(b"hunter2" in data for data in [graph_of(github).data, *bundle.files.values()])


def test_inputs_are_read_as_people_type_them(job, github):
    use = job().use(
        run=SPIN,
        upload=" No ",
        sudo="FALSE",
        max_size="1 MiB\n",
        args="--title 'two words' # why\r\n  --no-inline \\\n -F99",
    )
    assert ">two words<" in Path(use.outputs["svg"]).read_text()
    assert not github.artifacts and use.outputs["url"] == ""


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("frequency", "fast"),
        ("max-size", "12"),
        ("timeout", "soon"),
        ("upload", "maybe"),
        ("sudo", "2"),
        ("shell", "fish"),
        ("working-directory", "missing"),
        ("focus", "("),
        ("formats", "pdf"),
        ("args", "--frobnicate"),
        ("args", "'open"),
        ("args", "stray"),
        ("retention-days", "-1"),
        ("input", "both.folded"),
        ("split", "file"),
        ("comment", "sometimes"),
        ("pull-request", "latest"),
        ("pid", "server"),
        ("repeat", "0"),
        ("workload", "heavy"),
        ("fail-on-regression", "true"),
        ("fail-on-regression", "much"),
    ],
)
def test_a_wrong_input_fails_at_once_and_is_named(job, github, name, value):
    use = job().use(run="touch ran", status=2, **{name: value})
    (message,) = use.annotations("error")
    assert f"'{name}'" in message
    assert not Path("ran").exists() and not github.artifacts


@pytest.mark.parametrize("root", [False, True])
def test_an_ordinary_user_with_sudo_gets_a_graph_of_their_own(
    job, action, nobody, monkeypatch, root
):
    (nobody.folder / "workspace").mkdir()
    monkeypatch.chdir(nobody.folder / "workspace")
    runner = job(prefix=nobody.prefix(sudo=True), environment={"KEPT": "yes"})
    runner.action = shutil.copytree(action, nobody.folder / "action")
    runner.folder.chmod(0o777)
    use = runner.use(run=f"{SPIN}; echo seen=$(id -u)$KEPT >>$GITHUB_OUTPUT", root=root)
    assert json.loads(use.outputs["command-outputs"]) == {"seen": f"{0 if root else nobody.uid}yes"}
    assert info(use.outputs["profile"])["sampler"] == "perf" and not use.warnings
    assert {file.stat().st_uid for file in runner.folder.glob("flame-*/**/*")} == {nobody.uid}


def test_a_step_with_nothing_to_profile_says_what_to_give(job):
    (message,) = job().use(status=2).annotations("error")
    assert re.search("'run'.*'input'", message)
