"""collapse, info and the outputs, on profiles of real programs."""

import gzip
from pathlib import Path

import pytest
from support.flame import collapse, flame, info, record


@pytest.mark.perf_events
@pytest.mark.statistical
def test_folded_lines_are_sorted_distinct_and_hold_every_sample(split_profile):
    lines = flame("collapse", split_profile).stdout.splitlines()
    stacks = [line.rpartition(" ")[0].encode() for line in lines]
    assert stacks == sorted(set(stacks))
    assert collapse(split_profile).total == info(split_profile)["samples"]


@pytest.mark.perf_events
@pytest.mark.statistical
def test_info_has_the_promised_keys(split_profile):
    facts = info(split_profile)
    counts = {"samples", "lost", "truncated", "joined", "unsymbolized", "coarsened"}
    assert counts | {"wall_seconds", "command_cpu_seconds", "recorder_cpu_seconds"} <= set(facts)
    assert (facts["finished"], facts["sampler"], facts["exit_status"]) == (True, "perf", 0)
    (event,) = facts["events"]
    assert (event["name"], event["unit"]) == ("cpu-clock", "nanoseconds")
    assert event["samples"] == facts["samples"]
    assert event["total"] == collapse(split_profile, "--sample-index", "cpu-clock").total


@pytest.mark.perf_events
@pytest.mark.statistical
def test_info_as_text_shows_the_count(split_profile):
    assert f"{info(split_profile)['samples']:,} samples" in flame("info", split_profile).stdout


@pytest.mark.perf_events
@pytest.mark.statistical
def test_no_inline_gives_an_inlined_call_to_its_caller(split_profile):
    inlined = collapse(split_profile)
    plain = collapse(split_profile, "--no-inline")
    assert inlined.through("medium", "inlined_step") and not plain.through("inlined_step")
    assert plain.through("medium").total == inlined.through("medium").total


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("granularity", ["filefunctions", "files", "lines", "addresses"])
def test_every_granularity_keeps_the_total(split_profile, granularity):
    stacks = collapse(split_profile, "--granularity", granularity)
    assert stacks.total == collapse(split_profile).total
    assert stacks.where(lambda stack: any("split.c" in frame for frame in stack))


@pytest.mark.perf_events
@pytest.mark.statistical
def test_inputs_are_merged_from_files_pipes_and_gzip(split_profile):
    Path("packed").write_bytes(gzip.compress(split_profile.read_bytes()))
    merged = flame(
        "collapse", split_profile, "packed", "-", input=split_profile.read_bytes(), text=False
    )
    expected = "".join(f"{';'.join(s)} {3 * n}\n" for s, n in collapse(split_profile).items())
    assert merged.stdout.decode() == expected


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_waiting_command_is_explained():
    facts = info(record("sleep", "0.5"))
    assert any("--off-cpu" in advice for advice in facts["advice"])


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["missing.flame"], 1, "cannot open missing.flame"),
        (["."], 1, "is a folder"),
        (["--granularity", "atoms", "x"], 2, "functions|filefunctions"),
        (["--symbols", "nowhere", "x"], 2, "name the folder"),
        (["--focus", "(", "x"], 2, "not a regular expression"),
    ],
)
def test_a_mistake_gets_one_line(arguments, status, words):
    (line,) = flame("collapse", *arguments, status=status).stderr.splitlines()
    assert words in line


@pytest.mark.perf_events
@pytest.mark.statistical
def test_an_unknown_sample_index_lists_the_choices(split_profile):
    result = flame("collapse", "--sample-index", "alloc_space", split_profile, status=2)
    assert "cpu-clock (0)" in result.stderr


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("pprof_first", [False, True])
def test_a_recording_merges_with_its_pprof_file(split_profile, pprof_first):
    flame("convert", split_profile, "-o", "copy.pb.gz")
    inputs = ["copy.pb.gz", split_profile] if pprof_first else [split_profile, "copy.pb.gz"]
    flame("convert", *inputs, "-o", "sum.flame")
    for flags in [], ["--sample-index", "cpu-clock"]:
        once = collapse(split_profile, *flags)
        assert collapse("sum.flame", *flags) == {stack: 2 * once[stack] for stack in once}


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_recording_merges_with_folded_text_only_once_collapsed(split_profile):
    flame("convert", split_profile, "-o", "copy.folded")
    refusal = flame("collapse", split_profile, "copy.folded", status=1).stderr
    assert "sample types differ" in refusal and "collapse each to folded text" in refusal
