"""--post-unwind and --no-unwind."""

import os
import resource
import shutil
from pathlib import Path

import pytest
from support.flame import assert_split_shares, collapse, flame, info, record

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]


def in_folder(path):
    return os.environ | {"TMPDIR": str(path)}


def test_post_unwind_names_a_program_that_is_gone_and_leaves_no_spool(workload, tmp_path):
    shutil.copy(workload("split.c"), "split")
    flags = ["--post-unwind"]
    profile = record("sh", "-c", "./split 6; rm split", flags=flags, env=in_folder(tmp_path))
    assert_split_shares(collapse(profile), points=5)
    assert os.listdir() == ["out.flame"]


def test_a_spool_that_runs_short_hands_over_to_live_unwinding(workload):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))

    flags = ["-o", "out.flame", "--post-unwind", "-F", "2999"]
    result = flame("record", *flags, workload("split.c"), 12, preexec_fn=small_files)
    assert result.stderr.count("Unwinding went on live, because") == 1
    assert_split_shares(collapse("out.flame"), points=5)
    facts = info("out.flame")
    seen = facts["samples"] + facts["lost"]
    assert seen == pytest.approx(2999 * facts["command_cpu_seconds"], rel=0.15)


def test_without_a_place_for_the_spool_all_is_live(workload):
    result = flame("record", "--post-unwind", workload("split.c"), 1, env=in_folder("/missing"))
    assert "cannot create a file in /missing" in result.stderr
    assert collapse("profile.flame").share("heavy") > 40


def test_the_last_of_the_two_flags_wins(workload):
    flags = ["--post-unwind", "--no-post-unwind"]
    assert "live" not in flame("record", *flags, "true", env=in_folder("/missing")).stderr


def test_raw_samples_are_unwound_when_read_from_wherever_the_program_is(workload):
    shutil.copy(workload("split.c"), "split")
    profile = record("./split", 6, flags=["--no-unwind"])
    stacks = collapse(profile)
    assert_split_shares(stacks, points=5)
    os.mkdir("kept")
    os.rename("split", "kept/split")
    assert not collapse(profile).through("heavy")
    assert collapse(profile, "--symbols", "kept").share("heavy") == stacks.share("heavy")


def test_raw_samples_stay_within_the_bound_and_every_sample_counts(workload):
    flags = ["-o", "out.flame", "--no-unwind", "--max-size", "48K", "-F", "2999"]
    result = flame("record", *flags, workload("split.c"), 6)
    assert "Raw samples filled their half of --max-size" in result.stderr
    assert Path("out.flame").stat().st_size <= 48 << 10
    assert_split_shares(collapse("out.flame"), points=5)
    facts = info("out.flame")
    seen = facts["samples"] + facts["lost"]
    assert seen == pytest.approx(2999 * facts["command_cpu_seconds"], rel=0.15)
