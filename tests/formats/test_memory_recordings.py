"""Views, merges and parts of a recording with --memory."""

from pathlib import Path

import pytest
from support.flame import collapse, flame, info, record
from support.svg import Picture

pytestmark = pytest.mark.perf_events


def test_record_draws_a_memory_metric(workload):
    flags = ["--sample-index", "alloc_space", "-o", "heap.svg"]
    command = ["--", workload("heap.c"), "family"]
    assert "alloc_space" in flame("record", *flags, *command, status=125).stderr
    flame("record", "--memory", *flags, *command)
    assert any("of alloc_space" in line for line in Picture(Path("heap.svg").read_bytes()).lines)


@pytest.mark.parametrize("inputs", [["out.flame", "out.pb.gz"], ["out.pb.gz", "out.flame"]])
def test_it_merges_with_its_pprof_file(workload, inputs):
    profile = record(workload("heap.c"), "shares", flags=["--memory", "-o", "out.pb.gz"])
    flame("convert", *inputs, "-o", "sum.flame")
    for metric, factor in ("samples", 2), ("cpu-clock", 2), ("alloc_space", 2), ("peak_space", 1):
        once = collapse(profile, "--sample-index", metric)
        merged = collapse("sum.flame", "--sample-index", metric)
        assert merged == {stack: factor * once[stack] for stack in once}


def test_the_heading_says_whose_samples_it_counts(workload):
    profile = record(workload("heap.c"), "shares", flags=["--memory"])
    assert "(of CPU time)" in flame("top", "--sample-index", "alloc_space", profile).stdout
    assert "(of CPU time)" not in flame("top", "--event-filter", "alloc_space", profile).stdout


def test_a_part_has_no_figure_of_the_whole_run():
    # A brief command has a peak only if that is larger than flame's own.
    profile = record("dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1", flags=["--memory"])
    assert info(profile)["allocated_bytes"] >= 64 << 20
    flame("convert", "--split", "file", profile, "-o", "parts.flame")
    whole_run = {"allocated_bytes", "peak_heap_bytes", "peak_memory_bytes", "exit_status"}
    assert whole_run <= set(info("parts.flame"))
    assert not whole_run & set(info("parts.1-out-flame.flame"))
