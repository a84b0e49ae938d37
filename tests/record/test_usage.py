"""The whole run: peak memory, CPU time, blocking and waiting for a CPU. The machine may be busy, so
these tests hold what must not depend on that."""

import os
import sys
from contextlib import ExitStack, contextmanager

import pytest
from support.flame import WORKLOADS, flame, info, record
from support.running import background

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]

CPUS = sorted(os.sched_getaffinity(0))
ON_ONE_CPU = ["taskset", "-c", CPUS[0]]
MIB = 1 << 20
FILL_64_MIB = [sys.executable, "-c", "b'x' * (64 << 20)"]
SAMPLERS = pytest.mark.parametrize("sampler", ["perf", "ptrace"])


def measure(*command, sampler="perf"):
    facts = info(record(*command, flags=["--sampler", sampler]))
    facts["running"] = facts["wall_seconds"] - facts["cpu_wait_seconds"] - facts["blocked_seconds"]
    return facts


@contextmanager
def busy_loops(*cpus):
    with ExitStack() as stack:
        for cpu in cpus:
            stack.enter_context(background("taskset", "-c", cpu, "sh", "-c", "while :; do :; done"))
        yield


@SAMPLERS
def test_beside_busy_loops_a_command_waits_for_a_cpu_and_does_not_block(workload, sampler):
    command = [*ON_ONE_CPU, workload("usage.c"), 1, 250]
    with busy_loops(*[CPUS[0]] * 4):
        facts = measure(*command, sampler=sampler)
    assert facts["blocked_seconds"] < 0.03
    assert facts["running"] == pytest.approx(facts["command_cpu_seconds"], rel=0.15)
    advice = " ".join(facts["advice"])
    assert "mostly waited" not in advice
    assert "for a free CPU" in advice


@SAMPLERS
def test_a_sleep_is_blocking(sampler):
    facts = measure("sleep", "0.5", sampler=sampler)
    assert facts["blocked_seconds"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("idle_threads", [60, 100])
def test_a_sleep_after_work_is_blocking_among_many_threads(idle_threads):
    """Sixty make a snapshot costly, and a pause follows the cost. A hundred are read in parts."""
    for _ in range(3):
        facts = measure(sys.executable, "-IS", WORKLOADS / "work_then_sleep.py", idle_threads)
        assert facts["blocked_seconds"] == pytest.approx(0.15, abs=0.07)


def test_sleeps_between_work_are_blocking(workload):
    facts = measure(workload("usage.c"), 1, 50, 0, 0, 8)
    assert facts["blocked_seconds"] == pytest.approx(0.4, abs=0.06)


def test_short_processes_that_share_a_cpu_do_not_block():
    script = "for i in $(seq 300); do /bin/true; done"
    with busy_loops(CPUS[0]):
        facts = measure(*ON_ONE_CPU, "sh", "-c", script)
    assert facts["blocked_seconds"] < 0.1 * facts["wall_seconds"]


@pytest.mark.alone
@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_threads_that_take_turns_on_a_lock_run_twice_as_long(workload):
    with busy_loops(*CPUS[:2]):
        free, locked = (measure(workload("usage.c"), 2, 400, lock) for lock in (0, 1))
    assert free["running"] / free["command_cpu_seconds"] == pytest.approx(0.5, abs=0.17)
    assert locked["running"] / locked["command_cpu_seconds"] == pytest.approx(1, abs=0.2)


def test_threads_that_wait_for_each_others_cpu_lose_nothing_to_others(workload):
    facts = measure(*ON_ONE_CPU, workload("usage.c"), 8, 40)
    assert facts["running"] == pytest.approx(facts["command_cpu_seconds"], rel=0.15)


def test_work_among_a_thousand_idle_threads_is_not_blocking(workload):
    facts = measure(workload("usage.c"), 2, 300, 0, 1000)
    assert facts["blocked_seconds"] < 0.15 * facts["wall_seconds"]


def test_threads_that_are_not_read_do_not_block_while_they_wait_for_a_cpu(workload):
    with busy_loops(*[CPUS[0]] * 2):
        facts = measure(*ON_ONE_CPU, workload("usage.c"), 60, 8, 1, 60)
    assert facts["blocked_seconds"] < 0.25 * facts["wall_seconds"]


@pytest.mark.parametrize("script", ['"$@"; true', '("$@" &) | cat; sleep 0.1'])
def test_peak_memory_is_that_of_the_largest_child_or_orphan(script):
    peak = measure("sh", "-c", script, "sh", *FILL_64_MIB)["peak_memory_bytes"]
    assert 64 * MIB < peak < 96 * MIB


def test_a_command_that_ends_at_once_has_a_small_peak_or_none():
    assert measure("true").get("peak_memory_bytes", 0) <= 4 * MIB


def test_an_attached_process_has_its_peak_and_its_blocking():
    with background("sleep", "600") as process:
        facts = info(record(flags=["-p", process.pid, "--duration", "0.3"]))
    assert 0 < facts["peak_memory_bytes"] < 8 * MIB
    assert facts["blocked_seconds"] == pytest.approx(facts["wall_seconds"], rel=0.2)


def test_merged_runs_add_their_blocking_and_keep_the_greater_peak():
    small = record("sleep", "0.1", output="small.flame")
    large = record(*FILL_64_MIB, output="large.flame")
    both = info(small, large)
    assert both["peak_memory_bytes"] == info(large)["peak_memory_bytes"]
    blocked = info(small)["blocked_seconds"] + info(large)["blocked_seconds"]
    assert both["blocked_seconds"] == pytest.approx(blocked)
    assert "Peak memory" in flame("info", small).stdout
