"""--off-cpu. Being preempted is waiting too, so on a busy machine the totals are held against the
recording's own wall time."""

import signal
import sys
from pathlib import Path

import pytest
from support.flame import collapse, info, record
from support.running import recording, wait_until

pytestmark = [pytest.mark.perf_events("--off-cpu"), pytest.mark.statistical]

SLEPT_MICROSECONDS = 20 * 75_000


@pytest.mark.parametrize("flags", [[], ["--post-unwind"], ["--no-unwind"]])
def test_waiting_stands_under_the_stack_that_waited(workload, flags):
    profile = record(workload("sleepy.c"), flags=["--off-cpu", *flags])
    facts, wall = info(profile), collapse(profile)
    assert facts["wall_seconds"] >= 2
    assert wall.total == pytest.approx(facts["wall_seconds"] * 1e6, rel=0.05)
    waited, delay = wall.through("main", "waiting").total, (facts["wall_seconds"] - 2) * 1e6
    assert 0.85 * SLEPT_MICROSECONDS <= waited <= 1.15 * SLEPT_MICROSECONDS + delay
    overrun = 100 * (1 - 2 / facts["wall_seconds"])
    assert wall.share("main", "waiting") == pytest.approx(75, abs=3 + overrun)
    assert collapse(profile, "--sample-index", "cpu-clock").share("computing") > 90
    asleep = SLEPT_MICROSECONDS / 1e6 / (facts["wall_seconds"] - facts["command_cpu_seconds"])
    assert collapse(profile, "--sample-index", "off-cpu").share("waiting") > 70 * asleep


def test_a_long_wait_is_in_the_file_before_it_ends():
    with recording("--trace-offcpu", "sleep", "600") as running:
        wait_until(lambda: collapse("profile.flame").total > 300_000)
        running.process.send_signal(signal.SIGTERM)
        running.finish(143)
    wall = info("profile.flame")["wall_seconds"] * 1e6
    assert collapse("profile.flame").total == pytest.approx(wall, rel=0.1)


def test_a_storm_of_switches_stays_bounded_and_every_switch_is_accounted_for(workload):
    rounds = 20000
    command = ["taskset", "-c", "0", workload("ping_pong.c"), rounds]
    profile = record(*command, flags=["--off-cpu", "--max-size", "64K"])
    facts = info(profile)
    waits = next(event for event in facts["events"] if event["name"] == "off-cpu")
    assert Path(profile).stat().st_size <= 64 << 10
    assert waits["samples"] + facts["lost"] >= 0.9 * rounds
    assert waits["samples"] + facts["lost"] <= 2.5 * rounds
    assert waits["total"] <= 2 * facts["wall_seconds"] * 1e9
    # taskset can wait long to move to a busy CPU 0.
    assert collapse(profile).through("ping_pong").share("rally") > 90


def test_cut_waits_are_counted():
    flags = ["--off-cpu", "--call-graph", "dwarf,512", "--no-callchain-joiner"]
    profile = record(sys.executable, "-c", "import time; time.sleep(0.3)", flags=flags)
    facts = info(profile)
    assert collapse(profile).share("[truncated]") > 50
    assert (
        facts["truncated"]
        > collapse(profile, "--sample-index", "samples").through("[truncated]").total
    )
    assert any("of the time is in stacks that do not reach" in text for text in facts["advice"])
