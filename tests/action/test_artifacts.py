"""What is uploaded, under which names, and the inputs that shape it."""

import gzip
import json
import subprocess
from pathlib import Path

import pytest
from action.rig.gallery import figures
from action.rig.markdown import Page
from action.rig.profiles import folded
from support.flame import collapse

pytestmark = pytest.mark.slow


def test_the_bundle_holds_the_profile_and_the_extra_formats(job, github, commit):
    job().use(input=folded(), formats="Folded, html\n.pb.gz speedscope svg", retention_days=5)
    graph, page, bundle = github.artifacts
    files = {name.removeprefix(f"test.{commit}"): data for name, data in bundle.files.items()}
    assert set(files) == {".flame", ".folded", ".html", ".pb.gz", ".speedscope.json", "result.json"}
    assert b"main;parse 3000\n" in files[".folded"] and b"parse" in gzip.decompress(files[".pb.gz"])
    assert graph.expires_at == page.expires_at == bundle.expires_at == "5"


def test_any_matrix_gives_legal_and_different_names(job, github):
    values = ["a/b", "a:b", "a_b", "a\nb", "*", "", "é" * 200, "é" * 200 + "x", 1.5, ["x"], None]
    matrices = [{"value": value} for value in values]
    matrices += [{"x": "a_b", "y": "c"}, {"x": "a", "y": "b_c"}, {"os": {"name": "linux", "v": 2}}]
    for matrix in matrices:
        assert not job(matrix=matrix).begin(input=folded()).until("assess").warnings
    assert len(github.artifacts) == len(matrices)
    assert github.named(r"test-linux_2\..*") and github.named(r"test-1\.5\..*")


@pytest.mark.parametrize("in_one_job", [True, False])
def test_two_uses_of_one_name_both_survive(job, github, in_one_job):
    runner = job()
    first = runner.comment(input=folded())
    second = (runner if in_one_job else job()).comment(input=folded(parse=90000))
    (warning,) = second.warnings
    assert "'name'" in warning and not first.warnings
    assert len(github.named(r".*\.svg")) == len(github.named(r".*\.profile")) == 2
    assert all(f"({use.outputs['url']})" in github.comment for use in (first, second))


def test_input_merges_every_file_that_its_patterns_match(job):
    Path("out/deep/er").mkdir(parents=True)
    for name in ("out/a", "out/deep/er/b", "c [1]"):
        folded(name)
    use = job().use(input="# all\r\n out/**/*.folded \r\n\r\nout/a.folded\r\nc [1].folded")
    assert collapse(use.outputs["profile"]).total == 30000
    assert (use.outputs["samples"], use.outputs["exit-code"]) == ("30000", "")


@pytest.mark.parametrize(
    ("inputs", "status", "cause"),
    [
        ({"input": "*.pprof"}, 2, "no file matches"),
        ({"input": "src/burn.h"}, 1, "burn.h"),
        ({"input": "app.folded", "sample_index": "bytes"}, None, "bytes"),
    ],
)
def test_input_that_cannot_be_drawn_fails_the_step(job, github, inputs, status, cause):
    folded()
    use = job().begin(**inputs).until(None)
    assert use.status and status in (None, use.status)
    assert cause in use.annotations("error")[0] and not github.artifacts


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_wrong_sample_index_does_not_lose_a_recording(job, program):
    use = job().use(run=f"{program} 1", sample_index="bytes")
    assert any("'sample-index'" in warning for warning in use.warnings)
    assert use.outputs["url"] and use.summary


def test_filters_shape_the_graph_the_profile_and_the_row(job, github):
    use = job().use(input=folded(), focus="parse|emit", ignore="^write$")
    assert collapse(use.outputs["profile"]) == {("main", "parse"): 3000}
    assert b"emit" not in github.artifacts[0].data
    assert Page(use.summary).rows["test"]["Hottest function"] == "parse 100%"


def test_a_filter_takes_a_pattern_on_each_line(job):
    use = job().use(input=folded(), ignore="^write$\r\n\n  ^check$\n")
    assert collapse(use.outputs["profile"]) == {("main", "parse"): 3000}


@pytest.mark.parametrize(
    ("patterns", "found"),
    [("out/**", "abc"), ("out/**/*.in\n!out/x/b.in", "ac"), ("out/a.in\n./out/*.in", "a")],
)
def test_input_takes_globs_and_exclusions_and_each_file_once(job, patterns, found):
    Path("out/x/y").mkdir(parents=True)
    for path in map(Path, ("out/a.in", "out/x/b.in", "out/x/y/c.in")):
        path.write_text(f"{path.stem} 1\n")
    assert collapse(job().use(input=patterns).outputs["profile"]) == {(n,): 1 for n in found}


def test_a_path_in_args_starts_at_the_working_directory(job):
    Path("src/debug").mkdir()
    assert job().use(input=folded(), working_directory="src", args="--symbols debug").outputs["svg"]


@pytest.mark.perf_events
@pytest.mark.statistical
def test_process_keeps_the_compiler_out_and_is_suggested(job, program):
    script = f"gcc -O2 -c $(yes src/split.c | head -8); {program} 1 1"
    assert "--process" in Page(job().use(run=script, name="all").summary).text
    stacks = collapse(job().use(run=script, name="one", process="/split$").outputs["profile"])
    assert stacks.through("heavy") and not stacks.through("cc1")


@pytest.mark.perf_events
@pytest.mark.statistical
def test_split_gives_each_command_a_row_and_a_graph(job, github, program):
    use = job().use(run=f"{program} 1 200; {program} 1 0; true", split="command")
    page = Page(use.summary)
    first, second = list(page.rows)[1:3]
    assert (first, second) == ("↳ split 1 200", "↳ split 1 0")
    (gallery,) = github.named(r".*\.graphs\.html")
    assert page.links[second.removeprefix("↳ ")] == f"{gallery.url}#2"
    assert "<title>medium (" in figures(gallery)["1"] and "<title>heavy (" in figures(gallery)["2"]


def test_split_by_file_keeps_the_heaviest(job):
    for number in range(1, 5):
        folded(f"t{number}", parse=number * 10000)
    use = job().use(input="t?.folded", split="file", args="--split-limit 2")
    assert list(Page(use.summary).rows) == ["test", "↳ t4.folded", "↳ t3.folded", "↳ [other]"]


def test_setup_only_puts_flame_on_the_path(job, github, action):
    runner = job()
    runner.action = action
    use = runner.use(setup_only=True)
    folder = (runner.folder / "path").read_text().strip()
    assert subprocess.check_output(["flame", "--version"], env={"PATH": folder}).startswith(
        b"flame"
    )
    assert not github.artifacts and json.loads(use.outputs["command-outputs"]) == {}
