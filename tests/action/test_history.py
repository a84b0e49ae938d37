"""The record of the default branch: how it grows, what it survives, and what is said of it."""

import json
import os
import platform
import random
import re
from pathlib import Path

import pytest
from action.rig.github import (
    NO_PERMISSION,
    NOT_FOUND,
    REPOSITORY,
    SERVER_ERROR,
    SERVER_URL,
    Reply,
    Run,
    graphql_error,
)
from action.rig.job import Job
from action.rig.markdown import Page
from action.rig.profiles import folded
from support.flame import flame

pytestmark = pytest.mark.slow

STEM = f"ci.{platform.machine()}.test"
RECORD = f"{STEM}.history"


def hash_of(number):
    return f"{number:x}".ljust(40, "e")


def read(record):
    Path("read.history").write_bytes(record)
    return json.loads(flame("trend", "--json", "read.history").stdout)


def numbers(record):
    return [int(commit[:3], 16) for commit in read(record)["commits"]]


@pytest.fixture
def push(github, quick_action):
    """push(number) starts that run of the default branch, and takes it up to the upload of its
    record. It has no checkout, so the commit is the runner's."""
    os.chdir("..")
    Path("elsewhere").mkdir()
    os.chdir("elsewhere")

    def begin(number, attempt=1, commit=None, parse=3000, **inputs):
        run = Run(number, "main", hash_of(commit or number))
        payload = {"before": hash_of((commit or number) - 1)}
        job = Job(github, quick_action, run.sha, "push", run=run, attempt=attempt, payload=payload)
        return job.begin(input=folded(parse=parse), **inputs).until("history")

    return begin


@pytest.fixture
def newest(github):
    return lambda: github.named(RECORD)[-1].data


def leave_record(github, parse_weights):
    """As run 800 would have, of commits from 0x100 on."""
    noise = random.Random(1)
    paths = [
        folded(hash_of(0x100 + index), round(weight * noise.gauss(1, 0.02)))
        for index, weight in enumerate(parse_weights)
    ]
    flame("trend", *paths, "-o", "made.history")
    return github.add_artifact(RECORD, Path("made.history").read_bytes(), Run(800, "main"))


def test_runs_that_race_come_late_or_repeat_lose_and_double_nothing(github, push, newest):
    push(900).finish()
    for use in reversed([push(number) for number in (901, 902, 903)]):
        use.finish()
    for number in 904, 905:
        github.requests.clear()
        assert not push(number).finish().warnings
        assert len(github.requested("artifacts")) <= 3
    assert numbers(newest()) == [900, 901, 902, 903, 904, 905]

    push(901, attempt=2).finish()
    push(906, commit=905, parse=13000).finish()
    assert numbers(newest()) == [900, 901, 902, 903, 904, 905]
    Path("last.history").write_bytes(newest())
    assert "10,000 samples  20,000 samples" in flame("trend", "last.history").stdout


def test_a_damaged_record_stays_and_the_one_before_it_serves(github, push, newest):
    push(900).finish()
    damaged = github.add_artifact(RECORD, newest()[:-5], Run(901, "main"))
    assert "leaves no history" in push(901, attempt=2).finish().warnings[-1]
    (warning,) = push(902).finish().warnings
    assert "the history of run 901 is left aside: the history is damaged" in warning
    assert not push(903).finish().warnings
    assert numbers(newest()) == [900, 902, 903] and damaged in github.artifacts


def test_a_run_that_cannot_read_is_gathered_later_and_a_fork_is_not(github, push, newest):
    push(900).finish()
    leave_record(github, [1]).run = Run(950, "main", head_repository_id=1)
    github.inject("GET .*/artifacts$", NO_PERMISSION, times=1)
    use = push(901).finish()
    assert not use.warnings and "actions: read" in use.log and numbers(newest()) == [901]
    push(902).finish()
    assert numbers(newest()) == [900, 901, 902]


def test_the_summary_says_when_a_step_appeared(github, push):
    leave_record(github, [3000] * 20 + [6000] * 2)
    page = Page(push(900, parse=6000).finish().summary)
    assert re.search(r"A step appeared at 114eeee, 2 commits ago: total \+(29|30|31)%", page.text)
    assert "parse went from 30% to 46% of the profile." in page.text
    assert page.links["the commit"] == f"{SERVER_URL}/{REPOSITORY}/commit/{hash_of(0x114)}"
    (chart,) = github.named(r"test\.\w+\.history\.html")
    assert page.links["chart"] == chart.url and page.links["the commit"].encode() in chart.data


@pytest.mark.parametrize(("limit", "is_past"), [("10%", True), ("30%", False), ("off", False)])
def test_a_pull_request_links_the_page_and_tells_of_creep(github, job, limit, is_past):
    leave_record(github, [3000] * 20 + [3000 + 70 * index for index in range(1, 31)])
    job().comment(input=folded(), fail_on_regression=limit)
    page = Page(github.comment)
    (chart,) = github.named(r".*\.history\.html", 1000)
    assert page.links["chart"] == chart.url and not github.named(RECORD, 1000)
    said = "Over the last 30 commits of main, total has changed by +2"
    assert (said in page.text) == is_past == ("past the limit of" in page.text)


def test_a_report_passes_on_the_note_and_the_link(github, job):
    leave_record(github, [3000 + 70 * index for index in range(31)])
    job().use(input=folded(), fail_on_regression="10%")
    job().comment("report")
    page = Page(github.comment)
    assert "Over the last 30 commits" in page.text and "chart" in page.links


def test_a_report_links_the_commit_of_a_step(github, push, quick_action):
    leave_record(github, [3000] * 20 + [6000] * 2)
    push(900, parse=6000).finish()
    run = Run(900, "main", hash_of(900))
    use = Job(github, quick_action, run.sha, "push", run=run).comment("report")
    assert Page(use.summary).links["the commit"].endswith(hash_of(0x114))


def test_a_commit_brings_its_benchmarks(push, newest):
    Path("bench.txt").write_text("BenchmarkParse-4 \t 1000 \t 53000 ns/op\n")
    push(900, results="bench.txt").finish()
    (benchmark,) = (each for each in read(newest())["series"] if each["kind"] == "benchmark")
    assert "Parse" in benchmark["name"] and benchmark["unit"] == "nanoseconds"


def test_it_can_be_turned_off(github, push):
    push(900, history=False).finish()
    assert not github.named(RECORD) and not github.requested("artifacts")


@pytest.mark.parametrize("graphql", ["served", "not named", "on another server", "not found"])
def test_a_branch_keeps_it_through_races_and_expiry(github, push, newest, graphql):
    urls = {"not named": "", "on another server": f"http://localhost:{github.port}/graphql"}
    github.graphql_url = urls.get(graphql, github.graphql_url)
    if graphql == "not found":
        github.inject("/graphql", NOT_FOUND)
    push(900, history="records").finish()
    github.artifacts.clear()

    def overtake(request):
        push(902, history="records").finish()

    github.inject("mutation|PATCH .*/git/refs/", overtake, times=1)
    assert not push(901, history="records").finish().warnings
    files = github.files_of("records")
    assert files.keys() == {RECORD, f"{STEM}.html", "index.html", ".nojekyll"}
    assert numbers(files[RECORD]) == numbers(newest()) == [900, 901, 902]
    assert f'href="./{STEM}.html"'.encode() in files["index.html"]
    assert b"3 commits" in files[f"{STEM}.html"]
    assert bool(github.requested("mutation")) == (graphql == "served")
    assert bool(github.requested("/graphql")) == (graphql not in urls)


def test_a_branch_takes_three_requests(github, push, newest):
    push(900, history=False).finish()
    without = len(github.requests)
    push(900, attempt=2, history="records").finish()
    github.requests.clear()
    assert not push(901, history="records").finish().warnings
    assert len(github.requests) == without + 3
    assert numbers(github.files_of("records")[RECORD]) == numbers(newest()) == [900, 901]


def test_a_run_that_could_not_write_to_the_branch_is_gathered_even_if_it_was_overtaken(
    github, push
):
    push(900, history="records").finish()
    push(902, history="records").finish()
    github.inject("mutation", graphql_error("FORBIDDEN", NO_PERMISSION.body["message"]), times=1)
    (warning,) = push(901, history="records").finish().warnings
    assert "contents: write" in warning
    github.requests.clear()
    push(903, history="records").finish()
    assert numbers(github.files_of("records")[RECORD]) == [900, 901, 902, 903]
    assert len(github.requested("/zip")) == 1


@pytest.mark.parametrize("fault", ["rate limit", "lost reply", "rival creates"])
def test_a_commit_to_the_branch_survives(github, push, fault):
    def lose_reply(request):
        github.graphql(request)
        return SERVER_ERROR

    def create_first(request):
        push(900, history="records").finish()

    if fault == "rival creates":
        github.inject("POST .*/git/refs", create_first, times=1)
    else:
        push(900, history="records").finish()
        limited = graphql_error("RATE_LIMITED", "API rate limit exceeded", {"retry-after": 1})
        github.inject("mutation", limited if fault == "rate limit" else lose_reply, times=1)
    assert not push(901, history="records").finish().warnings
    assert numbers(github.files_of("records")[RECORD]) == [900, 901]


def test_a_damaged_record_on_the_branch_is_set_aside(github, push):
    push(900, history="records").finish()
    github.files_of("records")[RECORD] = b"<<<<<<< ours"
    (warning,) = push(901, history="records").finish().warnings
    files = github.files_of("records")
    (aside,) = (name for name in files if name.endswith(".damaged"))
    assert aside in warning and files[aside] == b"<<<<<<< ours"
    assert numbers(files[RECORD]) == [900, 901]


@pytest.mark.parametrize(
    ("files", "reply", "cause"),
    [
        ({"index.html": b"My site"}, None, "holds other files, such as index.html"),
        ({RECORD: b"FLAMEHIS\2"}, None, "use a later release"),
        ({RECORD: b""}, Reply(404, {"message": "Not Found"}), "404"),
        ({RECORD: b""}, NO_PERMISSION, "contents: write"),
    ],
)
def test_a_branch_that_cannot_serve_is_left_alone(github, push, newest, files, reply, cause):
    tip = github.branches["records"] = github.add_object({"tree": github.add_object(files)})
    github.inject("/git/blobs", reply)
    (warning,) = push(900, history="records").finish().warnings
    assert cause in warning and github.branches["records"] == tip and numbers(newest()) == [900]
