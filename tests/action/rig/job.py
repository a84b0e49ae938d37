"""A stand-in for the runner that is far quicker than act, and can pause between steps. It follows
the real action.yml, and puts uploads straight into the mock."""

import functools
import io
import json
import os
import re
import subprocess
import tempfile
import zipfile
from pathlib import Path

import yaml

from .github import REPOSITORY, SERVER_URL, TOKEN, Run

EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}")
CONTEXT = re.compile(r"\b(?:inputs|steps|github|matrix|strategy)\b(?:\.[\w-]+)*")
# Like `docker exec`: the step is no part of the process that the runner signals.
CONTAINER_CLIENT = ["sh", "-c", '"$@" >"$0" 2>&1; status=$?; cat "$0"; exit $status']


def evaluate(expression, contexts):
    """As much of GitHub's expressions as the actions use, by way of Python's."""

    def look_up(match):
        value = contexts
        for key in match[0].split("."):
            value = value.get(key, "") if isinstance(value, dict) else ""
        return repr(value)

    code = CONTEXT.sub(look_up, expression.replace("&&", "and").replace("||", "or"))
    return eval(code.strip(), {"always": lambda: True, "toJSON": json.dumps})


def as_text(value):
    return str(value).lower() if isinstance(value, bool) else str(value)


def fill(template, contexts):
    return EXPRESSION.sub(lambda match: as_text(evaluate(match[1], contexts)), as_text(template))


def read_outputs(text):
    pairs = re.findall(r"^([\w-]+)(?:=(.*)|<<(.+)\n((?s:.*?))\n\3)$", text, re.MULTILINE)
    return {name: plain or delimited for name, plain, _, delimited in pairs}


def zip_of(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()


def inherited_variables():
    """All that a job gets of our environment. The options say where a sanitizer's reports go."""
    names = ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS")
    return {name: os.environ[name] for name in names if name in os.environ}


def runner_variables(github, run, event_name, attempt=1):
    on_pull = event_name == "pull_request"
    return {
        "GITHUB_API_URL": github.url,
        "GITHUB_GRAPHQL_URL": github.graphql_url,
        "GITHUB_SERVER_URL": SERVER_URL,
        "GITHUB_REPOSITORY": REPOSITORY,
        "GITHUB_RUN_ID": str(run.id),
        "GITHUB_RUN_ATTEMPT": str(attempt),
        "GITHUB_REF": "refs/pull/7/merge" if on_pull else f"refs/heads/{run.branch}",
        "GITHUB_WORKFLOW_REF": f"{REPOSITORY}/.github/workflows/ci.yml@refs/heads/main",
    }


def event_payload(github, event_name):
    payload = {"repository": {"default_branch": "main", "full_name": REPOSITORY}}
    return payload | ({"pull_request": github.pulls[7]} if event_name == "pull_request" else {})


@functools.cache
def read_definition(folder):
    return yaml.safe_load((folder / "action.yml").read_text())


class Job:
    def __init__(self, github, action, commit, event="pull_request", **settings):
        self.github, self.action = github, action
        self.run = settings.get("run") or Run(sha=commit)
        self.attempt = settings.get("attempt", 1)
        self.matrix = settings.get("matrix")
        self.strategy = {"job-total": settings.get("jobs", 1)}
        self.prefix = settings.get("prefix", [])
        self.failing_uploads = settings.get("failing_uploads", [])  # ids of steps
        self.in_container = settings.get("in_container", False)
        self.folder = Path(tempfile.mkdtemp(prefix="runner", dir=Path.cwd().parent))
        payload = event_payload(github, event) | settings.get("payload", {})
        (self.folder / "event.json").write_text(json.dumps(payload))
        self.environment = (
            inherited_variables()
            | runner_variables(github, self.run, event, self.attempt)
            | {"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": str(self.folder / "event.json")}
            | {"GITHUB_JOB": "test", "GITHUB_SHA": commit, "GITHUB_WORKSPACE": os.getcwd()}
            | {"RUNNER_TEMP": str(self.folder), "GITHUB_PATH": str(self.folder / "path")}
            | settings.get("environment", {})
        )

    def begin(self, subfolder="", **inputs):
        """A use of the action that has run no step yet."""
        inputs = {name.replace("_", "-"): as_text(value) for name, value in inputs.items()}
        return Use(self, self.action / subfolder, inputs)

    def use(self, subfolder="", status=0, **inputs):
        """Runs a use to its end. Commenting takes a moment, so it is off unless asked for."""
        return self.begin(subfolder, **{"comment": False} | inputs).finish(status)

    def comment(self, subfolder="", status=0, **inputs):
        return self.begin(subfolder, **inputs).finish(status)


class Use:
    def __init__(self, job, path, inputs):
        self.job, self.path = job, path
        self.definition = read_definition(path)
        assert inputs.keys() <= self.definition["inputs"].keys()
        self.pending = list(self.definition["runs"]["steps"])
        self.contexts = {"matrix": job.matrix, "strategy": job.strategy, "steps": {}}
        self.contexts["github"] = {"token": TOKEN, "run_attempt": job.attempt}
        self.contexts["inputs"] = {
            name: fill(declared.get("default", ""), self.contexts)
            for name, declared in self.definition["inputs"].items()
        } | inputs
        self.status, self.log, self.summary = 0, "", ""
        self.while_running = {}  # by step id: a function that gets the step's process

    def until(self, step_id):
        """Runs the steps before that one."""
        while self.pending and self.pending[0]["id"] != step_id:
            self.take(self.pending.pop(0))
        return self

    def finish(self, status=0):
        self.until(None)
        assert self.status == status, self.log
        assert TOKEN not in self.log + self.summary
        return self

    def take(self, step):
        condition = step.get("if", "True")
        if (self.status and "always()" not in condition) or not evaluate(condition, self.contexts):
            self.contexts["steps"][step["id"]] = {"outcome": "skipped", "outputs": {}}
            return
        status, outputs = self.upload(step) if "uses" in step else self.run_script(step)
        outcome = "failure" if status else "success"
        self.contexts["steps"][step["id"]] = {"outcome": outcome, "outputs": outputs}
        if step.get("continue-on-error"):
            # The runner shows a failed script as a red annotation, even though the job goes on.
            assert (status == 0 or "uses" in step) and "Sanitizer" not in self.log, self.log
        else:
            self.status = self.status or status

    def run_script(self, step):
        files = {
            name: Path(tempfile.mktemp(dir=self.job.folder))
            for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")
        }
        for file in files.values():
            file.touch()
            file.chmod(0o666)
        environment = self.job.environment | files | {"GITHUB_ACTION_PATH": self.path}
        environment |= {name: fill(value, self.contexts) for name, value in step["env"].items()}
        assert "${{" not in step["run"]
        client = [*CONTAINER_CLIENT, self.job.folder / step["id"]] if self.job.in_container else []
        process = subprocess.Popen(
            [*client, *self.job.prefix, step["shell"], "-ec", step["run"]],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        self.while_running.get(step["id"], lambda process: None)(process)
        self.log += process.communicate(timeout=120)[0]
        self.summary += files["GITHUB_STEP_SUMMARY"].read_text()
        return process.returncode, read_outputs(files["GITHUB_OUTPUT"].read_text())

    def upload(self, step):
        if step["id"] in self.job.failing_uploads:
            return 1, {}
        given = {name: fill(value, self.contexts) for name, value in step["with"].items()}
        path, name, github = Path(given["path"]), given["name"], self.job.github
        assert not re.search(r'["<>:|*?\\/\r\n]', name) and not re.search(r"[][*?]", str(path))
        if given.get("archive") == "false":
            assert name == path.name and not name.startswith(".")
            data = path.read_bytes()
        else:
            data = zip_of({file.name: file.read_bytes() for file in path.iterdir()})
        with github.lock:
            for existing in github.named(re.escape(name), self.job.run.id):
                if given.get("overwrite") != "true":
                    return 1, {}
                github.artifacts.remove(existing)
            artifact = github.add_artifact(name, data, self.job.run)
        artifact.expires_at = given["retention-days"] or None
        return 0, {"artifact-id": artifact.id, "artifact-url": artifact.url}

    @property
    def outputs(self):
        declared = self.definition["outputs"]
        return {name: fill(output["value"], self.contexts) for name, output in declared.items()}

    def annotations(self, level):
        return re.findall(rf"^::{level} title=flame-action::(.*)$", self.log, re.MULTILINE)

    @property
    def warnings(self):
        return self.annotations("warning")
