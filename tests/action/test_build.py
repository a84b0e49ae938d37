"""The input `build`: the base commit is fetched, built and run beside head."""

import base64
import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from action.rig.git_server import GitServer
from action.rig.github import TOKEN, Run
from action.rig.job import Job
from action.rig.markdown import Page
from action.rig.project import Repository, contents_of
from support.flame import WORKLOADS, flame
from support.results import listed
from support.running import wait_until
from support.tools import git, require

pytestmark = pytest.mark.records

SPIN = "i=0; while [ $i -lt 10000 ]; do i=$((i + 1)); done"
NOTE_VERSION = "cat version >>$OUT/built"


class Project:
    """Its file `version` says "base" on main, and "head" in pull request 7."""

    def __init__(self, github, action, folder):
        self.github, self.action, self.folder = github, action, folder
        self.origin = Repository(folder / "server/octo/widget")
        self.older = self.origin.commit({"version": "older\n", "src/kept": ""})
        self.open_pull({"version": "base\n"}, {"version": "head\n"})

    def open_pull(self, base_files, head_files, submodules=(None, None)):
        self.base = self.origin.commit(base_files, submodules[0])
        self.head = self.origin.commit(head_files, submodules[1])
        self.merge = self.origin.merge(self.base, self.head)
        # An event's base may be older than the one that was merged into.
        self.github.open_pull(7, head=self.head, base=self.older)

    def check_out(self, commit=None, path="", **options):
        self.workspace = self.folder / "widget"
        self.origin.check_out(commit or self.merge, self.workspace / path, **options)
        os.chdir(self.workspace)
        return self

    def job(self, event="pull_request", environment=None, **settings):
        sha = self.merge if event.startswith("pull_request") else self.head
        environment = {"OUT": str(self.folder), "HOME": str(self.folder)} | (environment or {})
        return Job(self.github, self.action, sha, event, environment=environment, **settings)

    def build(self, job=None, **inputs):
        """Only the stages up to `record`, with one pair."""
        inputs = {"build": NOTE_VERSION, "run": "true", "repeat": 1, "budget": "1ms"} | inputs
        use = (job or self.job()).begin(**inputs).until("draw")
        assert use.status == 0, use.log
        return use

    def lines(self, name):
        return (self.folder / name).read_text().splitlines()


@pytest.fixture
def project(github, quick_action, tmp_path):
    require("git")
    return Project(github, quick_action, tmp_path.resolve())


@pytest.fixture
def serve(project):
    servers = []

    def start(password=TOKEN):
        servers.append(GitServer(project.folder / "server", password))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


def assert_only_head_is_shown(use, reason):
    assert use.outputs["verdict"] == "no-baseline" and Path(use.outputs["svg"]).exists()
    assert reason in use.summary and use.log.count(reason) == 1
    assert not use.warnings and not use.annotations("error")


@pytest.mark.statistical
def test_the_first_pull_request_gets_a_verdict_and_fails_the_gate(project, github):
    source = (WORKLOADS / "split.c").read_text()
    files = {"split.c": source, "burn.h": (WORKLOADS / "burn.h").read_text()}
    project.open_pull(files, {"split.c": source.replace("burn(60)", "burn(130)")})
    job = project.check_out().job()
    use = job.comment(
        build=f"{require('gcc')} -O2 -g -falign-functions=64 split.c -o split",
        run="./split 1 0",
        fail_on_regression="cpu 5%",
        status=1,
    )
    assert use.outputs["verdict"] == "slower" and use.outputs["exit-code"] == "0"
    assert f"main at {project.base[:7]}" in github.comment
    assert github.named(r".*\.diff\.svg") and not use.warnings


def test_each_checkout_has_its_own_results(project, github):
    project.open_pull({"figures": listed(a=10, b=5)}, {"figures": listed(a=12, b=5)})
    use = (
        project.check_out()
        .job()
        .comment(
            build="cp figures built",
            run="cp built out.json",
            results="out.json",
            repeat=4,
            fail_on_regression="10%",
            status=1,
        )
    )
    assert use.outputs["verdict"] == "slower" and not use.warnings
    assert "a 10 µs → 12 µs (+20%); of 2 benchmarks, 1 is slower" in Page(github.comment).in_sight


def test_a_push_keeps_each_benchmarks_ratio_to_its_parent(project, github):
    project.open_pull({"figures": listed(a=10, b=5)}, {"figures": listed(a=12, b=5)})
    settings = {"run": Run(sha=project.head, branch="main"), "payload": {"before": project.base}}
    job = project.check_out(project.head).job("push", **settings)
    job.use(build="cp figures built", run="cp built out.json", results="out.json", repeat=4)
    Path("a.history").write_bytes(github.named(r".*\.history")[0].data)
    steps = json.loads(flame("trend", "--json", "a.history").stdout)["steps"]
    (step,) = (each for each in steps if each["kind"] == "benchmark")
    assert (step["name"], step["paired"]) == ("a", True)
    assert step["change"] == pytest.approx(0.2, abs=0.001)


def test_the_base_is_the_merges_first_parent_and_the_checkout_is_untouched(project):
    before = contents_of(project.check_out().workspace)
    project.build(build=f"{NOTE_VERSION}; git rev-parse HEAD >>$OUT/commits")
    assert project.lines("built") == ["base", "head"]
    assert project.lines("commits") == [project.base, project.merge]
    assert contents_of(project.workspace) == before


def test_a_pull_requests_own_merge_is_not_taken_for_githubs(project, github):
    own_merge = project.origin.merge(project.head, project.base)
    github.open_pull(7, head=own_merge, base=project.older)
    project.check_out(own_merge).build()
    assert project.lines("built")[0] == "older"


def test_a_merge_group_has_its_own_base(project):
    group = {"merge_group": {"base_sha": project.older, "base_ref": "refs/heads/main"}}
    project.check_out(project.head).build(project.job("merge_group", payload=group))
    assert project.lines("built") == ["older", "head"]


@pytest.mark.statistical
@pytest.mark.parametrize("has_base", [True, False])
def test_a_push_is_compared_with_what_came_before_and_leaves_a_baseline(project, github, has_base):
    settings = {"run": Run(sha=project.head, branch="main")}
    settings["payload"] = {"before": project.older if has_base else "0" * 40}
    job = project.check_out(project.head).job("push", **settings)
    use = job.use(build=NOTE_VERSION, run=SPIN, repeat=1, budget="1ms")
    assert project.lines("built") == ["older", "head"][not has_base :]
    assert (use.outputs["verdict"] != "no-baseline") == has_base
    (baseline,) = github.named(r"baseline\..*")
    assert baseline.data and not use.warnings


@pytest.mark.statistical
def test_the_history_keeps_the_ratio_of_a_commit_to_its_parent(project, github):
    settings = {"run": Run(sha=project.head, branch="main"), "payload": {"before": project.older}}
    spin = f"{SPIN}; if grep -q head version; then for n in 1 2 3 4 5 6; do {SPIN}; done; fi"
    job = project.check_out(project.head).job("push", **settings)
    job.use(build="true", run=spin, repeat=1, budget="1ms")
    Path("../one.history").write_bytes(github.named(r".*\.history")[0].data)
    step = json.loads(flame("trend", "--json", "../one.history").stdout)["steps"][0]
    assert (step["commit"], step["name"], step["paired"]) == (project.head, "cpu", True)
    assert step["change"] > 1


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("event", "payload", "reason"),
    [
        ("push", {"before": "0" * 40}, "the first of its branch"),
        ("push", {"before": "c" * 40, "forced": True}, "after this force push"),
        ("workflow_dispatch", {}, "has no base commit"),
    ],
)
def test_without_a_base_head_runs_once(project, event, payload, reason):
    job = project.check_out(project.head).job(event, payload=payload)
    use = job.use(build=NOTE_VERSION, run=f"{SPIN}; echo ran >>$OUT/built", repeat=5)
    assert project.lines("built") == ["head", "ran"]
    assert_only_head_is_shown(use, reason)


@pytest.mark.statistical
@pytest.mark.parametrize("failing", ["build", "run"])
def test_a_base_that_fails_is_one_calm_line(project, failing):
    script = "grep -q head version || { echo ::add-mask::x1; echo ::error::no; echo why; exit 7; }"
    use = project.check_out().job().use(**{"build": "true", "run": "true", failing: script})
    assert_only_head_is_shown(use, "status 7")
    assert "::error::" not in use.log
    assert use.log.index("\n::add-mask::x1\n") < use.log.index("\n| why\n")


@pytest.mark.statistical
def test_a_base_without_the_working_directory_is_one_calm_line(project):
    project.open_pull({}, {"new/kept": ""})
    use = project.check_out().job().use(build="true", run=SPIN, working_directory="new")
    assert_only_head_is_shown(use, "The base did not build")
    assert "widget/new" in use.log.partition("::group::")[2]


def test_heads_build_fails_the_step_with_its_status(project, github):
    job = project.check_out().job()
    use = job.use(build="grep -q base version || exit 5", run="touch ran", status=5)
    assert use.annotations("error") == ["input 'build' failed with status 5"]
    assert use.outputs["exit-code"] == "5" and "doctor" not in use.log
    assert not Path("ran").exists() and not github.artifacts


@pytest.mark.statistical
def test_only_heads_build_and_first_run_speak_to_the_runner(project):
    def script(kind):
        return f"""
            echo {kind} >>$OUT/count; word={kind}-$(cat version)-$(wc -l <$OUT/count)
            echo "$word=1" | tee -a $GITHUB_OUTPUT $GITHUB_ENV $GITHUB_STATE >>$GITHUB_PATH
            echo "::notice::$word"; echo "::warning::$word" >&2"""

    files = {name: str(project.folder / name) for name in ("GITHUB_ENV", "GITHUB_STATE")}
    job = project.check_out().job(environment=files)
    use = job.use(build=script("build"), run=script("run"), repeat=2, budget="1ms")
    words = ["build-head-2", "run-head-3"]
    assert len(project.lines("count")) >= 8
    assert list(json.loads(use.outputs["command-outputs"])) == words
    for name in [*files, job.folder / "path"]:
        assert project.lines(name) == [f"{word}=1" for word in words]
    assert all(use.log.count(f"::{level}::") == 2 for level in ("notice", "warning"))


@pytest.mark.statistical
@pytest.mark.parametrize("path", ["", "app"])
def test_the_base_has_its_own_workspace_and_build_folders(project, path):
    workspace = project.check_out(path=path).workspace
    top = workspace / path
    given = {"FLAGS": f"-I{top}/include {top}2 /copy{top}", "CARGO_TARGET_DIR": "/shared"}
    given["PATH"] = f"{top}/bin:{os.environ['PATH']}"
    script = """
import json, os
with open(os.environ["OUT"] + "/seen", "a") as seen:
    print(json.dumps(dict(os.environ, cwd=os.getcwd())), file=seen)"""
    inputs = {"build": script, "run": script, "shell": f"{sys.executable} -S {{0}}"}
    project.build(project.job(environment=given), working_directory=Path(path, "src"), **inputs)
    base_build, head_build, head_run, base_run, *_ = map(json.loads, project.lines("seen"))
    for head in (head_build, head_run):
        assert head["cwd"] == f"{top}/src" and given.items() <= head.items()
    for base in (base_build, base_run):
        own_top = Path(base["GITHUB_WORKSPACE"], path)
        assert (own_top / "version").read_text() == "base\n" and own_top.name == top.name
        assert base["cwd"] == base["PWD"] == f"{own_top}/src"
        assert base["FLAGS"] == f"-I{own_top}/include {top}2 /copy{top}"
        assert base["PATH"].startswith(f"{own_top}/bin:") and f":{top}/bin:" in base["PATH"]
        assert base["CARGO_TARGET_DIR"] == base_build["CARGO_TARGET_DIR"] != "/shared"


def with_submodule(project, base_url, head_url):
    library = Repository(project.folder / "server/octo/library")
    old, new = (library.commit({"version": f"{age} library\n"}) for age in ("old", "new"))
    project.open_pull({}, {}, [{"lib": (base_url, old)}, {"lib": (head_url, new)}])
    return library, new


def test_the_token_fetches_the_base_and_its_submodule_and_is_left_nowhere(project, serve):
    server = serve()
    library, new = with_submodule(project, "../library", "../library")
    project.check_out(origin=f"{server.url}/octo/widget")
    library.check_out(new, "lib", origin=f"{server.url}/octo/library")
    git(".", "config", "--file", project.folder / ".gitconfig", "credential.helper", "store")
    variables = {"GITHUB_SERVER_URL": server.url, "GIT_TRACE": str(project.folder / "arguments")}
    script = "cat lib/version >>$OUT/built; cat /proc/$$/environ /proc/$PPID/environ >>$OUT/seen"
    use = project.build(project.job(environment=variables), build=script, run="env >>$OUT/seen")
    assert project.lines("built") == ["old library", "new library"]
    assert server.passwords == {TOKEN}
    secrets = [TOKEN.encode(), base64.b64encode(f"x-access-token:{TOKEN}".encode())]
    files = contents_of(project.folder) | {"log": use.log.encode()}
    assert b"fetch" in files[project.folder / "arguments"]
    assert not [path for path, data in files.items() if any(each in data for each in secrets)]


@pytest.mark.statistical
def test_the_token_does_not_go_to_a_submodules_other_host(project, serve):
    server, other = serve(), serve()
    url = f"{other.url}/octo/library"
    library, new = with_submodule(project, url, url)
    project.check_out(origin=f"{server.url}/octo/widget")
    library.check_out(new, "lib", origin=url)
    use = project.job(environment={"GITHUB_SERVER_URL": server.url}).use(build="true", run=SPIN)
    assert other.requests and not other.passwords
    assert_only_head_is_shown(use, "submodule lib")


def test_the_token_does_not_follow_a_redirect_to_another_host(project, serve):
    server, other = serve(), serve()
    server.moved_to = other.url
    project.check_out(origin=f"{server.url}/octo/widget")
    project.build(project.job(environment={"GITHUB_SERVER_URL": server.url}))
    assert other.requests and not other.passwords and project.lines("built") == ["head"]


def test_a_submodule_that_head_removed_is_fetched_though_its_address_is_for_ssh(project, serve):
    server = serve()
    library = Repository(project.folder / "server/octo/library")
    listed = {"lib": ("git@127.0.0.1:octo/library", library.commit({"version": "library\n"}))}
    base = project.origin.commit({}, listed)
    git(project.origin.folder, "rm", "lib")
    project.merge = project.origin.merge(base, project.origin.commit({}))
    project.check_out(origin=f"{server.url}/octo/widget")
    job = project.job(environment={"GITHUB_SERVER_URL": server.url, "GIT_SSH_COMMAND": "false"})
    project.build(job, build="cat lib/version >>$OUT/built || true")
    assert project.lines("built") == ["library"]


def test_credentials_that_the_checkout_kept_are_used(project, serve):
    server = serve("their own")
    project.check_out(origin=f"{server.url}/octo/widget")
    login = base64.b64encode(b"x-access-token:their own").decode()
    git(".", "config", f"http.{server.url}/.extraheader", f"AUTHORIZATION: basic {login}")
    project.build(project.job(environment={"GITHUB_SERVER_URL": server.url}))
    assert project.lines("built") == ["base", "head"] and server.passwords == {"their own"}


def test_a_checkout_without_the_bases_files_fetches_them(project, serve):
    server = serve()
    git(project.origin.folder, "config", "uploadpack.allowFilter", "true")
    git(".", "clone", "--filter=blob:none", f"file://{project.origin.folder}", "../widget")
    os.chdir("../widget")
    git(".", "remote", "set-url", "origin", f"{server.url}/octo/widget")
    project.build(project.job(environment={"GITHUB_SERVER_URL": server.url}))
    assert project.lines("built") == ["older", "head"] and server.passwords == {TOKEN}


def test_what_the_checkout_has_is_not_fetched_and_no_hook_runs(project):
    library, new = with_submodule(project, "../gone", "../gone")
    project.check_out(origin="/gone", depth=2)
    library.check_out(new, "lib", origin="/gone", depth=2)
    git(".", "tag", "--annotate", "--message=Release", "v1", project.base)
    hook = project.folder / "post-checkout"
    hook.write_text("#!/bin/sh\necho hook >>$OUT/built\n")
    hook.chmod(0o755)
    git(".", "config", "core.hooksPath", project.folder)
    project.build(build="(git describe --abbrev=0; cat lib/version) >>$OUT/built")
    assert project.lines("built") == ["v1", "old library", "v1", "new library"]


def test_a_submodule_that_the_workflow_left_out_is_left_out(project):
    with_submodule(project, "../gone", "../gone")
    project.check_out().build(build="echo $(ls lib) >>$OUT/built")
    assert project.lines("built") == ["", ""]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give the checkout away")
def test_the_checkout_may_belong_to_another_user(project):
    workspace = project.check_out().workspace
    for path in [workspace, *workspace.rglob("*")]:
        shutil.chown(path, "nobody")
    project.build()
    assert project.lines("built") == ["base", "head"]


@pytest.mark.parametrize(
    ("given", "inputs", "first_runs"),
    [
        ("base", {}, ["head", "older"]),
        ("../base/src", {"build": "cat ../version >>$OUT/built"}, ["older", "head", "head"]),
        ("../base", {"base_run": "echo $(cat ../version)! >>$OUT/built"}, ["head", "older!"]),
    ],
)
def test_base_directory_takes_the_workflows_own_checkout(project, given, inputs, first_runs):
    project.check_out(origin="/gone").origin.check_out(project.older, "base")
    inputs = {"build": "", "run": "cat ../version >>$OUT/built"} | inputs
    project.build(base_directory=given, working_directory="src", **inputs)
    assert project.lines("built")[: len(first_runs)] == first_runs


@pytest.mark.statistical
def test_base_run_is_paired_once_pairing_is_given(job):
    def script(side):
        return f"{SPIN}; echo {side} >>../order"

    use = job().use(
        run=script("head"), base_run=script("base"), pairing="Turns", repeat=2, budget="1ms"
    )
    assert Path("../order").read_text().split()[:6] == "head base base head head base".split()
    assert use.outputs["verdict"] != "no-baseline"


def test_without_a_comparison_only_head_is_built(project):
    project.check_out().build(compare=False, run="echo ran >>$OUT/built")
    assert project.lines("built") == ["head", "ran"]


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("run_number", "cancellation"),
    [(1, signal.SIGINT), (1, signal.SIGKILL), (2, signal.SIGTERM), (4, signal.SIGINT)],
)
def test_a_cancelled_job_gets_its_graph(project, github, run_number, cancellation):
    def cancel(process):
        wait_until(lambda: (project.folder / "waiting").exists() or process.poll() is not None)
        process.send_signal(cancellation)

    script = f"""{SPIN}; echo >>$OUT/count
        if [ $(wc -l <$OUT/count) = {run_number} ]; then touch $OUT/waiting; exec sleep 30; fi"""
    use = project.check_out().job().begin(build="true", run=script, pairing="turns", comment=False)
    use.while_running["record"] = cancel
    use.finish(-cancellation if cancellation == signal.SIGKILL else 128 + cancellation)
    assert "cancelled" in use.summary
    assert b"<title>bash (" in github.named(r".*[0-9a-f]{40}\.svg")[0].data


@pytest.mark.statistical
def test_a_job_cancelled_in_the_bases_build_goes_no_further(project):
    def cancel(process):
        wait_until(lambda: (project.folder / "built").exists() or process.poll() is not None)
        process.terminate()

    use = project.check_out().job().begin(build=f"{NOTE_VERSION}; exec sleep 30", run="true")
    use.while_running["record"] = cancel
    use.finish(128 + signal.SIGTERM)
    assert project.lines("built") == ["base"]


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_build_is_refused_where_a_fork_would_get_secrets(job, event):
    use = job(event).use(build="touch ran", run="touch ran", status=2)
    assert event in use.annotations("error")[0] and not Path("ran").exists()


@pytest.mark.parametrize(
    ("inputs", "named"),
    [
        ({"build": "true", "baseline": "old.flame"}, "'baseline' and 'build'"),
        ({"build": "true", "run": "", "input": "old.flame"}, "'build' needs"),
        ({"build": "true", "all_cpus": True}, "'all-cpus'"),
        ({"build": "true", "pairing": "twice"}, "'pairing'"),
        ({"build": "true", "budget": "plenty"}, "'budget'"),
        ({"pairing": "auto"}, "'pairing'"),
        ({"budget": "1m"}, "'budget'"),
        ({"base_directory": "missing"}, "'base-directory'"),
        ({"base_directory": "."}, "the checkout under test"),
    ],
)
def test_inputs_that_cannot_work_are_named(job, inputs, named):
    (message,) = job().use(status=2, **{"run": "true"} | inputs).annotations("error")
    assert named in message
