"""report/: one comment for a large matrix, merged shards, and pull requests from forks."""

import json
import platform
import random
from pathlib import Path

import pytest
from action.rig.gallery import figures, pages
from action.rig.github import NO_PERMISSION, REPOSITORY_ID, SERVER_URL, Run
from action.rig.job import zip_of
from action.rig.markdown import Page
from action.rig.profiles import folded
from support.flame import collapse, flame

pytestmark = pytest.mark.slow

FORK = "fan/widget"


def test_256_rows_fit_in_a_comment(job, github, commit):
    words = random.Random(1)
    job().use(input=folded(), name="seed", baseline=folded("base"))
    graph, *_, bundle = github.artifacts
    files, entry = bundle.files, json.loads(bundle.files["result.json"])
    github.artifacts.clear()
    urls = {}
    for number in range(256):
        name = f"integration (ubuntu-24.04, {words.getrandbits(64):x})"
        entry["recipe"]["status"] = int(number == 200)
        files["result.json"] = json.dumps(entry | {"name": name})
        urls[name] = github.add_artifact(f"{name}.{commit}.svg", b"", graph.run).url
        github.add_artifact(f"{name}.{commit}.profile", zip_of(files), graph.run)
    use = job().comment("report")
    page = Page(github.comment)
    assert {name: page.links[name] for name in page.rows} == urls
    assert next(iter(page.rows)) == list(urls)[200]
    assert use.summary.count("Where the time goes") == 256
    assert len(github.requests) < 256 + 20 and not use.warnings


def test_details_go_before_rows_do(job, github):
    words = random.Random(1)
    for number in range(60):
        stacks = [f"{words.getrandbits(320):x};{words.getrandbits(320):x} 9" for _ in range(9)]
        Path(f"{number}.in").write_text("\n".join(stacks))
    job().use(input="*.in", name="a", split="file", args="--split-limit 60")
    job().comment(input=folded(), name="b")
    job().comment("report")
    page = Page(github.comment)
    assert len(page.rows) == 62 and "job's summary" in page.text
    assert all(row["Hottest function"] for row in page.rows.values())


def test_shards_become_one_graph_with_a_baseline_of_its_own(job, github, commit):
    def run_shards(event, run, **shares):
        for shard in (1, 2):
            job(event, run=run, matrix={"shard": shard}).use(input=folded(**shares), compare=False)
        job(event, run=run).use(input=folded(), name="lint", compare=False)
        return job(event, run=run).comment("report", merge="test*", name="suite")

    run_shards("push", Run(900, "main", commit))
    use = run_shards("pull_request", Run(1000, sha=commit), parse=6000)
    assert collapse(use.outputs["profile"])[("main", "parse")] == 12000
    page = Page(github.comment)
    assert list(page.rows) == ["suite", "lint"] and page.links["suite"] == use.outputs["url"]
    assert use.outputs["verdict"] == "slower"


def test_merging_replaces_the_rows_that_the_shards_wrote(job, github):
    job().comment(input=folded(), name="shard")
    job().comment("report", merge=True, name="all")
    assert list(Page(github.comment).rows) == ["all"]


def test_the_report_names_the_permission_that_it_lacks(job, github):
    github.inject("artifacts", NO_PERMISSION)
    (warning,) = job().comment("report").warnings
    assert "actions: read" in warning


@pytest.fixture
def fork(job, github, commit):
    """A fork's run has profiled. fork(...) reports on it from a workflow_run workflow."""
    github.open_pull(7, head=commit, base="b" * 40, repository=FORK)
    job().use(input=folded(parse=6000), baseline=folded("base"), name="bench")
    trigger = {"id": 1000, "run_attempt": 1, "path": ".github/workflows/ci.yml"}
    trigger |= {"head_sha": commit, "head_branch": "feature"}
    trigger["head_repository"] = {"id": REPOSITORY_ID + 1, "full_name": FORK}

    def report(**inputs):
        runner = job("workflow_run", run=Run(2000, "main"), payload={"workflow_run": trigger})
        return runner.comment("report", **inputs)

    return report


def test_a_fork_gets_a_comment_whose_pictures_are_drawn_again(fork, github):
    assert not fork().warnings
    page = Page(github.comment)
    (gallery,) = github.named(".*", 2000)
    assert page.links["bench"] == f"{gallery.url}#1"
    assert page.links["differential graph"] == f"{gallery.url}#2"
    assert all("<title>parse (" in picture for picture in figures(gallery).values())
    assert "parse takes 3,000 samples more" in page.in_sight


def test_a_fork_gets_its_page_and_the_charts_of_our_own_history(fork, github):
    name = f"ci.{platform.machine()}.bench.history"
    flame("trend", folded("older"), folded("newer"), "-o", name)
    github.add_artifact(name, Path(name).read_bytes(), Run(800, "main"))
    assert not fork().warnings
    links = Page(github.comment).links
    (gallery,) = github.named(".*", 2000)
    shown = {f"{gallery.url}#{number}": page for number, page in pages(gallery).items()}
    assert "<title>bench" in shown[links["explore"]] and "2 commits" in shown[links["chart"]]


def test_a_forks_merged_shards_never_become_a_baseline(fork, github):
    assert fork(merge=True).outputs["url"] == github.named(r".*\.svg", 2000)[0].url
    assert not github.named("baseline.*")


@pytest.mark.records
def test_nothing_that_a_fork_wrote_is_passed_on(fork, github, commit, tmp_path):
    (bundle,) = github.named(r".*\.profile")
    files = bundle.files
    entry = json.loads(files["result.json"])
    lure = "[click](https://example.com) @octocat"
    entry |= dict.fromkeys(["details", "headline", "hottest", "preview", "note", "outcome"], lure)
    entry |= dict.fromkeys(["hot_path", "quality", "past_limit", "pairing_choice", "change"], lure)
    entry |= {"graph": 1, "run": 1, "commit": "../../evil", "key": "other"}
    files |= {"result.json": json.dumps(entry), "../../escaped": "", f"{tmp_path}/escaped": ""}
    bundle.data = zip_of(files)
    fork()
    page = Page(github.comment)
    assert all(address.startswith(SERVER_URL) for address in page.links.values())
    assert not any("/runs/1000/artifacts" in address for address in page.links.values())
    assert "@octocat" not in page.prose and "img" not in page.tags
    assert not list(tmp_path.rglob("escaped"))


def test_a_bad_bundle_costs_only_its_own_row(fork, github, commit):
    (good,) = github.named(r".*\.profile")
    profile = f"bench.{commit}.flame"
    bad = {
        "not a zip": b"PK junk",
        "holds no": zip_of({"other": ""}),
        "not JSON": zip_of(good.files | {"result.json": "[" * 100000}),
        "larger than the limit": zip_of(good.files | {profile: bytes(65 << 20)}),
        "its profile": zip_of(good.files | {profile: b"junk"}),
    }
    entry = json.loads(good.files["result.json"])
    for key in ("timings", "limits"):
        recipe = entry["recipe"] | {key: "junk"}
        bad[f"its {key}"] = zip_of(
            good.files | {"result.json": json.dumps(entry | {"recipe": recipe})}
        )
    for number, data in enumerate(bad.values()):
        github.add_artifact(f"bad{number}.{commit}.profile", data, good.run)
    warnings = fork().warnings
    assert all(cause in warning for cause, warning in zip(bad, warnings, strict=True))
    assert list(Page(github.comment).rows) == ["bench"]


@pytest.mark.parametrize("inputs", [{}, {"pull_request": 7}])
@pytest.mark.parametrize("pull", [{"head": "d" * 40, "repository": FORK}, {}])
def test_a_pull_request_that_is_not_the_runs_gets_no_comment(fork, github, commit, pull, inputs):
    github.open_pull(7, **{"head": commit, "base": "b" * 40} | pull)
    assert fork(**inputs).summary and not github.comments
