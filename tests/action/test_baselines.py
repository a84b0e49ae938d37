"""Comparing with the base branch: which profile serves, what is said, and the gate."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from action.rig.github import NO_PERMISSION, NOT_FOUND, REPOSITORY_ID, Reply, Run
from action.rig.markdown import Page
from action.rig.profiles import folded
from support.flame import WORKLOADS
from support.tools import require

pytestmark = pytest.mark.slow

BASE = "b" * 40
SLOWER = {"parse": 6000}


@pytest.fixture
def leave(job, github, commit):
    """leave(run, **shares) has a run of the default branch leave a baseline, and gives it."""

    def leave_baseline(run=None, **shares):
        run = run or Run(900, "main", BASE)
        job("push", run=Run(run.id, "main", commit)).use(input=folded("base", **shares))
        (baseline,) = github.named("baseline.*", run.id)
        baseline.run = run
        github.requests.clear()
        return baseline

    return leave_baseline


def test_the_comment_leads_with_what_got_slower(job, github, leave):
    assert re.fullmatch(r"baseline\.ci\.(x86_64|aarch64)\.test\.flame", leave().name)
    use = job().comment(input=folded(**SLOWER))
    page = Page(github.comment)
    assert use.outputs["verdict"] == "slower"
    lead = "🔴 Slower: 10,000 → 13,000 samples (+30%). parse takes 3,000 samples more."
    assert page.text.lstrip().startswith(lead)
    row = page.rows["test"]
    assert (row["Change"], row["Total"]) == ("🔴 slower +30%", "10,000 → 13,000")
    (difference,) = github.named(r".*\.diff\.svg")
    assert page.links["differential graph"] == difference.url and b"parse" in difference.data
    assert "Compared with main at bbbbbbb." in page.text
    assert not github.named("baseline.*", 1000)


@pytest.mark.parametrize(("event", "runs"), [("pull_request", 4), ("push", 3)])
def test_a_usual_job_makes_ten_requests_and_three_for_the_history(job, github, leave, event, runs):
    for number in range(5):
        leave(Run(900 + number, "main", BASE))
    use = job(event, jobs=4).comment(input=folded())
    assert f"({runs} runs)" in github.comment and use.outputs["verdict"] != "no-baseline"
    for_history = [each for each in github.requests if ".history" in each.query.get("name", "")]
    assert len(for_history) == 1
    assert len(github.requests) <= 9 + 3  # and one for the changed files, where there are sources


@pytest.mark.records
@pytest.mark.parametrize(
    ("event", "branch", "settings", "inputs"),
    [
        ("push", "feature", {}, {}),
        ("pull_request_target", "main", {}, {}),
        ("workflow_run", "main", {}, {}),
        ("push", "main", {"environment": {"GITHUB_SHA": "c" * 40}}, {}),
        ("push", "main", {}, {"compare": False}),
        ("push", "main", {}, {"run": "exit 1", "input": "", "status": 1}),
    ],
)
def test_only_a_good_run_of_the_default_branchs_own_commit_leaves_a_baseline(
    job, github, event, branch, settings, inputs
):
    job(event, run=Run(900, branch), **settings).use(**{"input": folded()} | inputs)
    assert github.artifacts and not github.named("baseline.*")


def test_a_baseline_has_its_own_retention(job, github):
    job("schedule", run=Run(900, "main")).use(
        input=folded(), retention_days=1, baseline_retention_days=30
    )
    assert github.named("baseline.*")[0].expires_at == "30"


@pytest.mark.parametrize("event", ["pull_request", "push"])
def test_the_base_commits_profile_serves_and_no_strangers(job, github, leave, event):
    leave(Run(900, "main", "a" * 40), **SLOWER)
    leave(Run(901, "main", BASE))
    leave(Run(902, "main", "c" * 40), **SLOWER)
    leave(Run(903, "main", BASE, head_repository_id=REPOSITORY_ID + 1), **SLOWER)
    leave(Run(904, "other", BASE), **SLOWER)
    leave(Run(905, "main", BASE), **SLOWER).expired = True
    github.artifacts.reverse()
    github.page_size = 2
    use = job(event).use(input=folded(**SLOWER))
    assert Page(use.summary).rows["test"]["Total"] == "10,000 → 13,000"
    assert use.outputs["verdict"] == "slower" and "main at bbbbbbb (2 runs)." in use.summary


def test_a_merge_is_compared_with_the_commit_that_it_was_made_on(job, leave, commit):
    tip = "c" * 40
    leave(Run(901, "main", BASE))
    leave(Run(902, "main", tip), **SLOWER)
    leave(Run(903, "main", "d" * 40))
    # As in a shallow clone, the first parent itself is missing.
    tree = subprocess.check_output(["git", "write-tree"], text=True).strip()
    person = "test <test@example.com> 0 +0000"
    text = f"tree {tree}\nparent {tip}\nparent {commit}\nauthor {person}\ncommitter {person}\n\n"
    store = ["git", "hash-object", "-w", "-t", "commit", "--stdin"]
    merge = subprocess.check_output(store, input=text, text=True).strip()
    Path(".git/HEAD").write_text(f"{merge}\n")
    use = job(environment={"GITHUB_SHA": merge}).use(input=folded(**SLOWER))
    assert Page(use.summary).rows["test"]["Total"] == "13,000 → 13,000"
    assert use.outputs["verdict"] == "same" and "main at ccccccc (2 runs)." in use.summary


def test_the_newest_serves_where_the_base_commit_left_none(job, leave):
    leave(Run(902, "main", "c" * 40))
    leave(Run(901, "main", "a" * 40))
    assert "main at ccccccc (2 runs)" in job().use(input=folded()).summary


def test_a_row_without_a_baseline_says_so_beside_those_with_one(job, github, leave):
    leave()
    job().comment(input=folded())
    assert Page(github.comment).text.lstrip().startswith("🔥 No ")
    job().comment(input=folded(), name="new")
    assert Page(github.comment).rows["new"]["Change"] == "not compared"


def test_filters_apply_to_both_sides(job, leave):
    leave()
    assert job().use(input=folded(**SLOWER), ignore="parse").outputs["verdict"] != "slower"


@pytest.mark.parametrize(
    ("fault", "explanation"),
    [
        (lambda github, baseline: github.artifacts.clear(), "next run of this workflow on main"),
        (lambda github, baseline: github.inject("zip", Reply(410)), "410"),
        (lambda github, baseline: github.inject("storage", NOT_FOUND), "404"),
        (lambda github, baseline: github.inject("artifacts", NO_PERMISSION), "actions: read"),
        (lambda github, baseline: github.inject("artifacts", Reply(200)), "not JSON"),
        (lambda github, baseline: setattr(baseline, "data", b"<html> 1"), "cannot be read"),
        (lambda github, baseline: setattr(baseline, "data", baseline.data[:40]), "No baseline"),
    ],
)
def test_a_missing_baseline_is_one_calm_line(job, github, leave, fault, explanation):
    fault(github, leave())
    use = job().use(input=folded(**SLOWER))
    assert use.outputs["verdict"] == "no-baseline" and not use.warnings
    assert explanation in Page(use.summary).text


def test_a_gate_without_a_baseline_warns(job):
    (warning,) = job().use(input=folded(), fail_on_regression="10%").warnings
    assert "'fail-on-regression'" in warning


@pytest.mark.parametrize(("limit", "status"), [("10%", 1), ("150 %", 0), ("OFF", 0)])
def test_the_gate_fails_the_step_after_everything_is_published(job, github, limit, status):
    use = job().comment(
        input=folded(**SLOWER), baseline=folded("base"), fail_on_regression=limit, status=status
    )
    assert use.outputs["verdict"] == "slower" and len(github.artifacts) == 4 and github.comment
    assert ["parse" in error for error in use.annotations("error")] == [True] * status


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_second_run_compares_with_the_first_ones_profile(job, program):
    runner = job()
    first = runner.use(run=f"{program} 5", name="before")
    second = runner.use(run=f"{program} 5 120", name="after", baseline=first.outputs["profile"])
    assert second.outputs["verdict"] == "slower"
    assert re.search(r"🔴 .*(medium|inlined_step) takes .* more", Page(second.summary).text)
    assert "this pull request" not in second.summary


def test_on_change_is_silent_until_something_changes_and_then_keeps_up(job, github, commit):
    inputs = {"baseline": folded("base"), "comment": "on-change"}
    job().comment(input=folded(), name="calm", **inputs)
    assert not github.comments
    job().comment(input=folded(**SLOWER), name="hot", **inputs)
    assert list(Page(github.comment).rows) == ["hot", "calm"]
    job(run=Run(1001, sha=commit)).comment(input=folded(), name="hot", **inputs)
    assert "Slower" not in github.comment


@pytest.mark.records
@pytest.mark.statistical
def test_base_run_takes_turns_and_only_the_last_head_run_counts(job):
    def script(side):
        return f'echo {side} >>../order; echo "{side}$(wc -l <../order)=1" >>$GITHUB_OUTPUT'

    use = job().use(run=script("head"), base_run=script("base"), repeat=3)
    assert Path("../order").read_text().split() == ["base", "head", "head", "base", "base", "head"]
    assert json.loads(use.outputs["command-outputs"]) == {"head6": "1"}
    assert use.outputs["verdict"] == "inconclusive"
    assert "3 pairs of runs, taken in turns" in Page(use.summary).in_sight


@pytest.mark.perf_events
@pytest.mark.statistical
def test_base_run_settles_a_uniform_slowdown(job, program):
    use = job().use(run=f"{program} 2", base_run=f"{program} 1", repeat=5)
    assert use.outputs["verdict"] == "slower"


@pytest.mark.records
@pytest.mark.statistical
def test_a_base_run_that_fails_does_not_fail_the_step(job):
    use = job().use(run="true", base_run="exit 9", repeat=2)
    assert use.outputs["verdict"] == "no-baseline" and "'base-run'" in use.warnings[0]


@pytest.mark.records
def test_repeating_stops_at_the_first_failure(job):
    job().use(run="echo >>../runs; exit 4", repeat=5, status=4)
    assert Path("../runs").read_text() == "\n"


@pytest.mark.perf_events
@pytest.mark.statistical
def test_hot_lines_that_the_pull_request_touched_are_marked(job, github, program):
    lines = Path("src/split.c").read_text().splitlines()
    hot, cold = lines.index("    burn(60);") + 1, lines.index("    return 0;") + 1
    # The base has gained two lines above, so the patch's numbers are not the checkout's.
    hunks = [
        f"@@ -{n - 3},2 +{n - 3},2 @@\n {lines[n - 2]}\n-old\n+{lines[n - 1]}" for n in (hot, cold)
    ]
    github.changed_files = [{"filename": "src/split.c", "patch": "\n".join(hunks)}]
    github.changed_files.append({"filename": "logo.png"})
    page = Page(job().use(run=f"{program} 4").summary)
    (share,) = re.findall(rf"touched: split\.c:{hot} \((\d+)%\)$", page.text, re.MULTILINE)
    assert abs(int(share) - 60) < 15
    assert page.links[f"split.c:{hot}"].endswith(f"/src/split.c#L{hot}")


@pytest.fixture
def changes(commit):
    """changes(macro) builds changes.c of the checkout, and gives the command that runs it."""
    shutil.copy(WORKLOADS / "changes.c", "src")
    subprocess.run(["git", "add", "src"], check=True)

    def build(macro):
        flags = ["-O2", "-g", "-falign-functions=64", f"-D{macro}", "-o", f"../{macro}"]
        subprocess.run([require("gcc"), *flags, "src/changes.c"], check=True)
        return f"../{macro} 25"

    return build


def patch_of(path, text):
    """The number of the first line that holds the text, and a diff that changes it."""
    number, line = next(
        each for each in enumerate(Path(path).read_text().splitlines(), 1) if text in each[1]
    )
    return number, [{"filename": path, "patch": f"@@ -{number} +{number} @@\n-old\n+{line}"}]


@pytest.mark.records
@pytest.mark.statistical
def test_the_lead_links_the_cause_and_says_what_the_pull_request_changed(job, github, changes):
    line, github.changed_files = patch_of("src/changes.c", "i < strlen(text)")
    use = job().use(run=changes("STRLEN"), base_run=changes("BASE"), pairing="together", repeat=4)
    page = Page(use.summary)
    time = r"[\d.]+ m?s"
    whole = rf"🔴 Slower: CPU time ({time} → {time}) \((\+\d+%)\)\."
    cause = rf"quote spends {time} more in strlen, at changes\.c:{line}"
    lead = re.match(rf"{whole} {cause}, which this pull request changed\.", page.text.lstrip())
    assert lead, page.text
    assert page.links[f"changes.c:{line}"].endswith(f"/src/changes.c#L{line}")
    row = page.rows["test"]
    assert (row["CPU"], row["Change"]) == (lead[1], f"🔴 slower {lead[2]}")
    assert re.search("Measured in 4 pairs of runs.* on one CPU", page.in_sight)

    assert Page(job().use("report").summary).in_sight == page.in_sight
    for text, ending in (("size_t length = 0", ", in a function which"), ("qsort(", ". ")):
        _, github.changed_files = patch_of("src/changes.c", text)
        assert f"at changes.c:{line}{ending}" in Page(job().use("report").summary).in_sight


@pytest.mark.records
@pytest.mark.statistical
def test_more_memory_is_news_whatever_the_time_did(job, github, changes):
    before = job().use(run=changes("BASE"), name="before", compare=False).outputs["profile"]
    github.artifacts.clear()
    inputs = {"run": changes("PEAK"), "baseline": before, "fail_on_regression": "peak-memory 10%"}
    job().comment(comment="on-change", status=1, **inputs)
    page = Page(github.comment)
    assert re.match(r"[🔴🟡] .* Peak memory [\d.]+ MiB → [\d.]+ MiB", page.text.lstrip())
    assert re.fullmatch(r"🔴 [\d.]+ MiB → [\d.]+ MiB", page.rows["test"]["Peak memory"])
    assert re.search("peak memory grew by .* limit of 10%", page.in_sight)


@pytest.mark.records
@pytest.mark.statistical
def test_one_baseline_tells_who_allocates_more_and_who_holds_the_peak(job, github, changes):
    before = job().use(run=changes("BASE"), name="before", memory=True, compare=False)
    inputs = {"memory": True, "baseline": before.outputs["profile"]}
    inputs["fail_on_regression"] = "allocations 1%, allocated-bytes 5%"

    def summary_of(macro, status):
        github.artifacts.clear()
        return Page(job().use(run=changes(macro), status=status, **inputs).summary).in_sight

    assert "allocates" not in summary_of("BASE", 0)
    text = summary_of("SMALL_ALLOCATIONS", 1)
    assert re.search(
        r"Allocations 30\d,\d+ → 90\d,\d+ .*index_words allocates [23]\.\d times", text
    )
    assert re.search(r"allocations grew by \d+%, past the limit of 1%", text)
    assert "sort_records holds about 24" in summary_of("PEAK", 1)
    (difference,) = github.named(r".*\.diff\.svg")
    assert b"sort_records" in difference.data


def test_the_remedy_for_inconclusive_is_in_sight_among_other_rows(job, github):
    job().use(input=folded(parse=6000, emit=12000, check=2000), baseline=folded("base"), name="all")
    job().use(input=folded(), name="other")
    assert re.search("all · Inconclusive: .*'build'", Page(job().use("report").summary).in_sight)


@pytest.mark.records
@pytest.mark.statistical
def test_a_handful_of_samples_names_no_function(job):
    use = job().use(run="for i in {1..1000}; do :; done")
    assert "Hottest function" not in use.summary and "█" not in use.summary
