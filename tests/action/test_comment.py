"""The one comment on a pull request: what it says, and that racing jobs keep it whole."""

import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote

import pytest
from action.rig.github import BOT, NO_PERMISSION, REPOSITORY, SERVER_URL, Run
from action.rig.markdown import Page
from action.rig.profiles import folded

pytestmark = pytest.mark.slow


def names(github):
    return set(Page(github.comment).rows)


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_row_tells_the_result_and_links_graph_and_source(job, github, commit, program):
    use = job(matrix={"compiler": "gcc", "level": 2}).comment(run=f"{program} 4; exit 3", status=3)
    page = Page(github.comment)
    row = page.rows["test (gcc, 2)"]
    assert page.links["test (gcc, 2)"] == use.outputs["url"]
    assert use.outputs["url"] == github.named(rf"test-gcc_2\.{commit}\.svg")[0].url
    assert re.fullmatch(r"burn (9\d|100)%", row["Hottest function"]) and "exit 3" in row["Status"]
    assert re.fullmatch(r"[\d.]+\sm?s", row["Wall"]) and re.fullmatch(r"[\d.]+\sm?s", row["CPU"])
    (source,) = (address for text, address in page.links.items() if text.startswith("burn.h:"))
    prefix, _, line = source.partition("#L")
    assert prefix == f"{SERVER_URL}/{REPOSITORY}/blob/{commit}/src/burn.h"
    assert " burn(" in Path("src/burn.h").read_text().splitlines()[int(line) - 1]
    assert re.search(r"█+.* \d\d%  .*├─ heavy › burn", page.text)
    assert f"{int(use.outputs['samples']):,} samples" in page.text
    assert Page(use.summary).text.strip() == page.text.strip()
    assert re.search(r"^\| +[\d.]+% +[\d.]+%  burn$", use.log, re.MULTILINE)
    assert use.outputs["url"] in use.log and not use.warnings


def test_the_hot_path_joins_straight_calls_and_leaves_out_light_ones(job):
    Path("in").write_text("a;b;c;d;e;x 50\na;b;c;d;e;y 20\na;b;c;d;f;g;h 29\na;b;c;d;tiny 1\n")
    path = re.search(r"```text\n(.*)```", job().use(input="in").summary, re.DOTALL)[1]
    assert path.splitlines() == [
        "██████████ 100%  a › … › d",
        "███████     70%  ├─ e",
        "█████       50%  │  ├─ x",
        "██          20%  │  └─ y",
        "██▉         29%  └─ f › g › h",
    ]


@pytest.mark.perf_events
@pytest.mark.statistical
def test_with_off_cpu_a_row_names_the_function_that_waits(job, workload):
    """The shell waits for longer, and that is half of the threads' time."""
    use = job().use(run=f"{workload('sleepy.c')}; true", off_cpu=True)
    name, verb, share = Page(use.summary).rows["test"]["Hottest function"].split()
    assert (name, verb) == ("waiting", "waits")
    assert 25 <= int(share.rstrip("%")) <= 40


@pytest.mark.perf_events
@pytest.mark.statistical
def test_poor_quality_comes_with_its_remedy(job, workload):
    use = job().use(run=f"{workload('split.c', '-g0')} 2")
    assert "build it with -g" in Page(use.summary).text


def test_a_later_run_edits_the_comment_and_an_earlier_one_does_not(job, github, commit):
    late = job(run=Run(1000, sha=commit)).begin(input=folded(), name="old").until("publish")
    job(run=Run(999, sha=commit)).comment(input=folded(), name="oldest")
    (identity,) = github.comments
    job(run=Run(1001, sha=commit)).comment(input=folded(), name="new")
    late.finish()
    assert list(github.comments) == [identity] and names(github) == {"new"}


def test_running_one_job_again_keeps_the_other_rows(job, github):
    runner = job()
    runner.comment(input=folded(), name="a")
    runner.comment(input=folded(), name="b")
    again = job(attempt=2).comment(input=folded(parse=90000), name="b")
    page = Page(github.comment)
    assert [row["Hottest function"] for row in page.rows.values()] == ["write 60%", "parse 93%"]
    assert page.links["b"] == again.outputs["url"] and not again.warnings
    assert not github.requested("/zip")


def test_a_damaged_state_is_made_again_from_the_artifacts(job, github):
    job().comment(input=folded(), name="a")
    (comment,) = github.comments.values()
    comment["body"] = comment["body"][:-20] + " -->"
    assert not job().comment(input=folded(), name="b").warnings
    assert names(github) == {"a", "b"}


def test_each_workflow_has_its_own_comment(job, github, commit):
    nightly = {"GITHUB_WORKFLOW_REF": f"{REPOSITORY}/.github/workflows/nightly.yml@refs/heads/x"}
    job().comment(input=folded())
    job(run=Run(1001, sha=commit), environment=nightly).comment(input=folded())
    assert len(github.comments) == 2


@pytest.mark.statistical
@pytest.mark.parametrize("knows_matrix", [True, False])
def test_twenty_jobs_that_finish_together_leave_one_whole_comment(job, github, knows_matrix):
    delays = random.Random(1)
    github.inject("comments", lambda request: time.sleep(delays.random() / 20))
    uses = [
        job(matrix={"test": number}, jobs=20 if knows_matrix else 1).begin(input=folded())
        for number in range(20)
    ]
    for use in uses:
        use.until("publish")
    with ThreadPoolExecutor(len(uses)) as pool:
        list(pool.map(lambda use: use.finish(), uses))
    page = Page(github.comment)
    assert {name: page.links[name] for name in page.rows} == {
        f"test ({number})": use.outputs["url"] for number, use in enumerate(uses)
    }
    assert not any(use.warnings for use in uses)
    assert len(github.requests) < 400


def test_a_write_from_a_stale_read_restores_the_row_that_it_dropped(job, github):
    def let_another_job_finish(request):
        job().comment(input=folded(), name="between")

    job().comment(input=folded(), name="first")
    github.inject("PATCH", let_another_job_finish, times=1)
    job().comment(input=folded(), name="stale")
    assert names(github) == {"first", "between", "stale"}


def test_without_the_list_of_artifacts_an_overwritten_job_writes_again(job, github):
    def overwrite(request):
        github.comments[identity]["body"] = before
        return NO_PERMISSION

    job().comment(input=folded(), name="first")
    (identity,), before = github.comments, github.comment
    github.inject("runs/1000/artifacts", overwrite, times=1)
    github.inject("artifacts", NO_PERMISSION)
    assert not job().comment(input=folded(), name="second").warnings
    assert names(github) == {"first", "second"}


def test_only_our_own_comment_is_edited_however_far_down_it_is(job, github):
    job().comment(input=folded(), name="a")
    ours = github.comments.popitem()[1]["body"]
    others = [github.add_comment(7, ours, login) for login in ("mallory", "other[bot]")]
    others += [github.add_comment(7, f"> {ours}", BOT) for _ in range(5)]
    before = [dict(comment) for comment in others]
    edited = github.add_comment(7, ours.replace("\n", "\r\n"), BOT)
    github.page_size = 3
    job().comment(input=folded(), name="b", upload=False)
    assert others == before and len(github.comments) == 8
    assert set(Page(edited["body"]).rows) == {"a", "b"} and not github.requested("/zip")


@pytest.mark.parametrize("login", ["octocat", "perf-app[bot]"])
def test_a_token_of_ones_own_finds_its_comment_again(job, github, login):
    github.login = login
    for name in "ab":
        use = job().begin(input=folded(), name=name)
        use.contexts["github"]["token"] = "the run's"
        use.finish()
    assert names(github) == {"a", "b"} and len(github.requested("POST")) == 1


def test_a_push_finds_its_open_pull_request(job, github, commit):
    github.open_pull(5, head=commit, base="b" * 40, state="closed")
    job("push").comment(input=folded())
    assert [comment["pull"] for comment in github.comments.values()] == [7]


def test_a_dispatched_run_comments_only_when_told_where(job, github):
    use = job("workflow_dispatch").comment(input=folded(), name="a")
    assert set(Page(use.summary).rows) == {"a"} and not github.comments and not use.warnings
    use = job("workflow_dispatch").comment(
        input=folded(), name="b", pull_request="#7", summary=False
    )
    assert names(github) == {"a", "b"} and not use.summary


def test_a_job_that_does_not_comment_stays_out_of_the_comment(job, github):
    job().comment(input=folded(), name="quiet", comment=False)
    job().comment(input=folded(), name="loud")
    assert names(github) == {"loud"}


def test_nothing_is_asked_of_github_without_comment_and_comparison(job, github):
    assert job("push").use(input=folded(), compare=False).outputs["verdict"] == ""
    assert not github.requests


@pytest.mark.parametrize(
    ("source", "remedy"), [(REPOSITORY, "pull-requests: write"), ("fan/widget", "report/")]
)
def test_a_read_only_token_gives_one_warning_with_the_remedy(job, github, commit, source, remedy):
    github.open_pull(7, head=commit, base="b" * 40, repository=source)
    github.inject("POST|artifacts", NO_PERMISSION)
    use = job().comment(input=folded())
    (warning,) = use.warnings
    assert remedy in warning and len(github.requested("POST")) == 1
    assert use.summary and use.outputs["url"]


def test_a_large_matrix_leaves_the_comment_to_the_report(job, github):
    use = job(jobs=51).comment(input=folded())
    assert "report/" in use.annotations("notice")[0]
    assert not github.comments and len(github.requests) == 1


HOSTILE = [
    "a|b\\|c` ``d",
    "<img src=x onerror=alert(1)></details></table>",
    "@octocat #1 GH-2 me@example.com www.example.com https://example.com",
    "[x](https://example.com) ![y](z) **b** _i_ ~~s~~ &amp; $x$",
    "::error::boom ##[error]bang %0A",
    "--> <!-- flame-state 99999 -->",
    "```",
]


def test_names_stay_text(job, github):
    for number, name in enumerate(HOSTILE):
        Path(f"{number}.in").write_text(f"{name.replace(';', '')} 5\n")
    uses = [job().use(input=f"{number}.in", name=name) for number, name in enumerate(HOSTILE)]
    uses.append(job().comment("report"))
    page = Page(github.comment)
    assert set(page.rows) == set(HOSTILE)
    for name, row in page.rows.items():
        assert row["Hottest function"].startswith(name.replace(";", "")[:48])
    assert not page.tags & {"img", "em", "strong", "del"}
    assert all(address.startswith(SERVER_URL) for address in page.links.values())
    assert not re.search(r"@\w|#\d|GH-\d", page.prose)
    assert not any(re.search(r"^\s*::|##\[", use.log, re.MULTILINE) for use in uses)


def test_the_preview_branch_shows_pictures_inline_and_drops_old_ones(job, github):
    def lose_the_race_once(request):
        job().use(input=folded(), name="rival", preview_branch="flame/previews")

    job().use(input=folded(), name="first", preview_branch="flame/previews")
    assert github.objects[github.branches["flame/previews"]]["parents"] == []
    github.files_of("flame/previews")["2020-01-01_1-1_old.svg"] = b"<svg/>"
    github.inject("PATCH .*/git/refs", lose_the_race_once, times=1)
    use = job().use(input=folded(), name="a (b)", preview_branch="flame/previews")
    files = github.files_of("flame/previews")
    names = sorted(name.split("_")[-1] for name in files)
    assert names == ["a (b).svg", "first.svg", "rival.svg"]
    shown = re.search(
        rf"!\[.*\]\({SERVER_URL}/{REPOSITORY}/raw/flame/previews/(\S+)\)", use.summary
    )
    assert files[unquote(shown[1])] == Path(use.outputs["svg"]).read_bytes()


def test_a_branch_with_other_files_gets_no_preview(job, github):
    tree = github.add_object({"main.c": ""})
    github.branches["release"] = before = github.add_object({"tree": tree, "parents": []})
    (warning,) = job().use(input=folded(), preview_branch="release").warnings
    assert "main.c" in warning and github.branches["release"] == before
