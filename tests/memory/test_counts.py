"""--memory counts every call, and its stacks hold the right shares."""

import ctypes.util
import os
import signal
import sys
from pathlib import Path

import pytest
from support.flame import collapse, flame, info, record
from support.pprof import go_pprof

pytestmark = pytest.mark.perf_events
MIB = 1 << 20
SAMPLERS = pytest.mark.parametrize("sampler", ["perf", "ptrace"])


def record_memory(*command, flags=(), **options):
    return record(*command, flags=["--memory", *flags], **options)


def weigh(profile, metric):
    return collapse(profile, "--sample-index", metric)


def shares(stacks, *names):
    return [stacks.share(name) for name in names]


def totals(profile):
    facts = info(profile)
    return facts["allocations"], facts["allocated_bytes"], facts["peak_heap_bytes"]


def shared_library(name):
    return ctypes.util.find_library(name) or pytest.skip(f"lib{name} is not installed")


def test_each_function_of_the_family_counts_once(workload):
    profile = record_memory(workload("heap.c"), "family")
    assert totals(profile) == (9, 11111, 10000)
    assert weigh(profile, "inuse_space") == {}


@SAMPLERS
@pytest.mark.statistical
def test_small_and_large_blocks_get_their_shares(workload, sampler):
    profile = record_memory(workload("heap.c"), "shares", flags=["--sampler", sampler])
    assert totals(profile) == (1_000_100, 96_000_000, 480_000)
    calls, space = weigh(profile, "alloc_objects"), weigh(profile, "alloc_space")
    assert (calls.total, space.total) == (1_000_100, 96_000_000)
    names = "many_small", "some_medium", "few_large"
    assert shares(calls, *names) == pytest.approx([60, 40, 0], abs=5)
    assert shares(space, *names) == pytest.approx([10, 40, 50], abs=5)
    # Whole, and ending at the caller of malloc.
    assert calls.where(lambda stack: stack[1] == "_start" and stack[-1] == "churn").total > 990_000


@pytest.mark.statistical
@pytest.mark.parametrize("ending", [0, signal.SIGKILL])
def test_the_peak_is_what_was_live_then(workload, ending):
    profile = record_memory(workload("heap.c"), "peak", int(ending), status=ending and 128 + ending)
    peak, left = weigh(profile, "peak_space"), weigh(profile, "inuse_space")
    assert info(profile)["peak_heap_bytes"] == peak.total == 100 * MIB
    names = "hold_small", "hold_large", "never_freed", "before_the_peak"
    assert shares(peak, *names) == pytest.approx([50, 30, 20, 0], abs=5)
    assert left.total == (100 if ending else 20) * MIB
    assert ending or left.share("never_freed") > 95


def test_mappings_count_until_each_part_is_unmapped(workload):
    profile = record_memory(workload("heap.c"), "mappings")
    assert info(profile)["mapped_bytes"] == (64 + 1 + 96) * MIB
    peak = weigh(profile, "peak_space")
    assert peak.total == 100 * MIB
    assert shares(peak, "trimmed", "grown") == [4, 96]
    assert weigh(profile, "inuse_space").through("trimmed").total == 4 * MIB


@pytest.mark.statistical
def test_a_thousand_threads_stay_exact_within_the_bound(workload):
    few = totals(record_memory(workload("heap.c"), "threads", 0))
    profile = record_memory(workload("heap.c"), "threads", 5, flags=["--max-size", "64K"])
    calls, space, peak = totals(profile)
    assert (calls - few[0], space - few[1]) == (1_000_000, 100_000_000)
    assert peak == pytest.approx(10_300_000, rel=0.05)  # glibc has a block for each thread
    assert profile.stat().st_size <= 64 << 10
    assert weigh(profile, "alloc_objects").share("in_thread") > 95


@pytest.mark.statistical
def test_children_of_threads_have_heaps_of_their_own(workload):
    profile = record_memory(workload("heap.c"), "forks")
    calls, space, peak = totals(profile)
    assert calls == 2 * 40_000 + 40 + 4
    assert peak < 450_000
    assert weigh(profile, "alloc_space").share("in_child") == pytest.approx(4e9 / space, abs=5)


@pytest.mark.statistical
def test_stacks_of_coroutines_and_deep_ones(workload):
    calls = weigh(record_memory(workload("heap.c"), "coroutine"), "alloc_objects")
    assert calls.share("in_coroutine") > 99
    calls = weigh(record_memory(workload("heap.c"), "deep"), "alloc_objects")
    sampled = calls.through("descend")
    assert sampled.total > 0
    assert all(stack[1] == "_start" and stack.count("descend") == 301 for stack in sampled)


@pytest.mark.parametrize("allocator", [None, "jemalloc", "mimalloc"])
@pytest.mark.statistical
def test_operator_new_with_the_users_allocator(workload, allocator):
    preload = {"LD_PRELOAD": shared_library(allocator)} if allocator else {}
    throws = [] if allocator == "mimalloc" else ["throw"]  # Debian's may abort instead
    words = [f"{name}={value}" for name, value in preload.items()]
    profile = record_memory("env", "-i", *words, workload("operators.cpp"), *throws)
    assert info(profile)["allocations"] == pytest.approx(30_000, abs=300)  # env has some too
    assert info(profile)["mapped_bytes"] == 0
    assert info(profile)["peak_heap_bytes"] < 200_000
    assert weigh(profile, "alloc_space").through("use_new").total == pytest.approx(4.92e6, rel=0.03)


@pytest.mark.statistical
def test_cpu_time_stays_the_default_and_has_none_of_our_frames(workload):
    profile = record_memory(workload("heap.c"), "shares", 3)
    time = collapse(profile)
    assert time.total == info(profile)["samples"]
    assert time.share("main") > 90
    assert time.share("[flame --memory]") > 0
    assert not [frame for stack in time for frame in stack if "memfd" in frame or "/fd/" in frame]


def test_of_several_runs_the_largest_peak_stands(workload):
    small = record_memory(workload("heap.c"), "family", output="small.flame")
    large = record_memory(workload("heap.c"), "mappings", output="large.flame")
    for inputs in [small, large, small], [large, large]:
        flame("convert", "-o", "all.flame", *inputs)
        assert weigh("all.flame", "peak_space") == weigh(large, "peak_space")
        assert totals("all.flame") == (
            9 * inputs.count(small),
            11111 * inputs.count(small),
            100 * MIB,
        )


def test_coarsening_keeps_the_totals_and_the_peak(workload):
    script = f"for i in $(seq 150); do ls -l {Path(os.__file__)}; done; {workload('heap.c')} peak"
    profile = record_memory("bash", "-c", script, flags=["--max-size", "16K"])
    assert profile.stat().st_size <= 16 << 10
    facts = info(profile)
    assert weigh(profile, "alloc_space").total == facts["allocated_bytes"] + facts["mapped_bytes"]
    peak = weigh(profile, "peak_space")
    assert peak.total == 100 * MIB
    assert peak.share("hold_large") == 30


@pytest.mark.unsanitized
def test_pprof_opens_it_as_a_heap_profile(workload):
    flame("convert", "-o", "heap.pb.gz", record_memory(workload("heap.c"), "mappings"))
    assert "of 161MB total" in go_pprof("-top", "-alloc_space", "heap.pb.gz")
    assert "of 4MB total" in go_pprof("-top", "-inuse_space", "-unit=MB", "heap.pb.gz")
    assert "of 100MB total" in go_pprof("-top", "-sample_index=peak_space", "heap.pb.gz")
    assert collapse("heap.pb.gz", "--sample-index", "peak_space", "heap.pb.gz").total == 100 * MIB


@pytest.mark.perf_events("--off-cpu")
def test_it_goes_with_python_frames_and_waiting():
    script = "import time; time.sleep(0.1); bytearray(50 << 20)"
    profile = record_memory(sys.executable, "-IS", "-c", script, flags=["--python", "--off-cpu"])
    assert info(profile)["peak_heap_bytes"] == pytest.approx(52 * MIB, abs=2 * MIB)
    assert weigh(profile, "resident_space") == {}
    assert weigh(profile, "off-cpu").total > 90e6
