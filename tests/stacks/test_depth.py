"""Stacks that are deeper than the kernel's copy."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from support.flame import FLAME, SANITIZED, collapse, info, record
from support.running import children_of, resident_beside_rings

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]

# With other tests beside it, the recorder may get no processor while the program is down there.
LEAST_WHOLE = 95
FRAME_POINTERS = "-fno-omit-frame-pointer"


def invented(stacks):
    return stacks.share("left", "right_leaf") + stacks.share("right", "left_leaf")


def whole(stacks):
    return 100 - stacks.share("[truncated]")


@pytest.mark.alone
@pytest.mark.parametrize("flags", [(), ("--post-unwind",)], ids=["live", "joiner"])
def test_a_gradual_descent_is_completed(workload, flags):
    """The first descent may outrun the joiner, which sees nothing of pages that are still new."""
    profile = record(workload("deep.c"), 15, flags=flags)
    stacks = collapse(profile)
    assert whole(stacks) >= LEAST_WHOLE
    assert invented(stacks) <= 0.1
    assert {s.count("descend") for s in stacks.through("main", "left_leaf")} == {401}
    assert info(profile)["joined"] > stacks.total * 0.7


@pytest.mark.alone
@pytest.mark.parametrize("shape", ["call", "inline", "wander"])
def test_a_fall_of_microseconds_is_completed(workload, shape):
    stacks = collapse(record(workload("plunge.c"), shape, 80000, 7))
    assert whole(stacks) >= LEAST_WHOLE
    assert invented(stacks) <= 0.2
    assert stacks.share("main", "left", "left_leaf") == pytest.approx(50, abs=10)


@pytest.mark.parametrize("shape", ["call", "inline"])
def test_a_phase_that_was_over_before_the_first_snapshot_gets_no_later_callers(workload, shape):
    """This ring wakes the recorder after 64 samples, just when the second phase has begun."""
    profile = record(workload("plunge.c"), shape, 65000, 2, flags=["-m", "16M"])
    assert invented(collapse(profile)) <= 0.5


@pytest.mark.parametrize("shape", ["call", "wander"])
def test_leaves_that_last_under_a_millisecond_are_told_apart(workload, shape):
    stacks = collapse(record(workload("plunge.c"), shape, 300, 1200))
    assert whole(stacks) >= 50
    assert invented(stacks) <= 1


def test_brief_leaves_with_the_same_return_addresses_stay_cut(workload):
    """Any guess is wrong half the time. A recorder that is starved of snapshots makes a few."""
    stacks = collapse(record(workload("plunge.c"), "inline", 300, 1200))
    assert whole(stacks) <= 20


@pytest.mark.parametrize("leaf", ["without_frame", "with_untouched_frame"])
def test_a_call_at_the_very_end_of_the_stacks_mapping_is_completed(workload, leaf):
    program = workload("stack_end.c", "-fno-stack-clash-protection")
    inside = collapse(record(program, leaf)).through(leaf)
    assert inside.total > 40
    assert inside.share("_start", "main", "under_large_frame", leaf) >= LEAST_WHOLE


def test_a_deep_sleep_is_completed(workload):
    stacks = collapse(record(workload("plunge.c"), "sleep", 200000, 2, flags=["--off-cpu"]))
    assert stacks.share("main", "left", "left_leaf") == pytest.approx(50, abs=10)
    assert stacks.share("main", "right", "right_leaf") == pytest.approx(50, abs=10)


def test_the_joiner_looks_past_samples_on_pages_that_are_new(workload):
    program = workload("new_pages.c", "-fno-stack-clash-protection")
    stacks = collapse(record(program, flags=["--post-unwind"]))
    assert stacks.where(lambda stack: stack[1:] == ("[truncated]", "grow")).total > 3
    assert stacks.through("burn").share("_start", "main", *["grow"] * 4) == 100


def test_the_joiner_does_not_bridge_a_fall(workload):
    stacks = collapse(record(workload("plunge.c"), "call", 40000, 3, flags=["--post-unwind"]))
    leaves = stacks.through("spin")
    assert leaves.share("[truncated]") == 100
    assert all(stack[1] == "[truncated]" for stack in leaves)


@pytest.mark.parametrize(
    "flags",
    [("--no-callchain-joiner",), ("--post-unwind", "--callchain-joiner-min-matching-nodes", 200)],
    ids=["off", "strict"],
)
def test_cut_stacks_are_marked_and_counted(workload, flags):
    profile = record(workload("deep.c"), 1, flags=flags)
    stacks, totals = collapse(profile), info(profile)
    assert stacks.through("left_leaf").share("[truncated]") == 100
    assert totals["truncated"] == stacks.through("[truncated]").total
    assert totals["joined"] == 0


@pytest.mark.parametrize("flags, reaches_main", [((FRAME_POINTERS,), True), ((), False)])
def test_the_kernels_chain_is_followed_only_through_frame_pointers(workload, flags, reaches_main):
    program = workload("places.c", *flags)
    stacks = collapse(record(program, "under_huge_frame", 100, flags=["--post-unwind"]))
    share = stacks.through("under_huge_frame", "work").share("main", "under_huge_frame")
    assert share == (100 if reaches_main else 0)


@pytest.mark.alone
def test_a_small_copy_is_completed_too(workload):
    """Small samples are slow to fill the ring, so the first 200 ms may pass without a snapshot."""
    stacks = collapse(record(workload("deep.c"), 10, flags=["--call-graph", "dwarf,8192"]))
    assert stacks.through("burn").share("_start", "main") >= 80
    assert invented(stacks) <= 0.1


def test_a_chain_at_the_kernels_limit_is_marked(workload):
    stacks = collapse(record(workload("deep.c", FRAME_POINTERS), 1, flags=["--call-graph", "fp"]))
    assert stacks.through("burn").share("[truncated]") == 100


@pytest.mark.parametrize("flags", [(), ("--post-unwind",)], ids=["live", "later"])
def test_varied_deep_stacks_stay_within_memory_and_survive_sigterm(workload, flags):
    """Every sample adds 3,500 frames that no other has, and so 200 of them fill the budget."""
    options = ["-q", "--max-size", "64K", "-o", "out.flame", *flags]
    command = [FLAME, "record", *options, "--", workload("varied_stacks.c")]
    resident = 0
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        os.set_blocking(process.stdout.fileno(), False)
        while process.poll() is None:
            if process.stdout.read():
                process.terminate()
            with suppress(OSError):  # the recorder comes and goes
                resident = max([resident, *map(resident_beside_rings, children_of(process.pid))])
            time.sleep(0.02)
    assert process.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM)
    assert SANITIZED or 0 < resident <= 72 << 20

    facts = info("out.flame")
    assert facts["coarsened"] > 0
    assert facts["command_cpu_seconds"] >= 1.4
    cpu_samples = facts["command_cpu_seconds"] * 997
    assert facts["samples"] + facts["lost"] == pytest.approx(cpu_samples, rel=0.15)
