"""What the ptrace sampler sees, under a seccomp filter that forbids perf events."""

import os
import platform
import re
import signal
import subprocess
import sys
import time

import pytest
from support.flame import FLAME, WORKLOADS, assert_split_shares, collapse, flame, info
from support.running import background
from support.tools import require

pytestmark = [pytest.mark.records, pytest.mark.statistical]

RATE = 199


def assert_samples_match_cpu_time(tolerance, rate=RATE):
    facts = info("out.flame")
    assert facts["samples"] == pytest.approx(rate * facts["command_cpu_seconds"], rel=tolerance)


@pytest.mark.smoke
@pytest.mark.parametrize(
    ("code", "calls"),
    [("EPERM", "perf_event_open"), ("ENOSYS", "perf_event_open,process_vm_readv")],
)
def test_auto_falls_to_ptrace_says_why_and_finds_the_known_shares(workload, code, calls):
    prefix = [workload("refuse.c"), code, calls]
    result = flame("record", "-o", "out.flame", workload("split.c"), prefix=prefix)
    (line,) = [line for line in result.stderr.splitlines() if "ptrace" in line]
    assert "seccomp" in line
    assert "--cap-add" in line
    assert info("out.flame")["sampler"] == "ptrace"
    stacks = collapse("out.flame")
    assert_split_shares(stacks, points=5)
    assert stacks.share("split", "_start", "main") >= 98
    assert_samples_match_cpu_time(0.03)


@pytest.mark.parametrize("code", ["EPERM", "ENOSYS"])
@pytest.mark.usefixtures("no_leak_check")
def test_where_both_are_refused_one_error_names_both_causes(workload, code, tmp_path):
    prefix = [workload("refuse.c"), code, "perf_event_open,ptrace"]
    (line,) = flame("record", "touch", "ran", prefix=prefix, status=125).stderr.splitlines()
    assert "refuses perf_event_open" in line
    assert "refuses ptrace" in line
    assert "SYS_PTRACE" in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("flags", [("-e", "page-faults"), ("-a",)])
def test_ptrace_does_not_stand_in_for_what_it_cannot_do(container, flags):
    assert "ptrace" not in flame("record", *flags, "true", prefix=container, status=125).stderr


def test_two_hundred_threads(traced, workload):
    stacks = traced(workload("threads.c"), 12, 200)
    assert len({stack[0] for stack in stacks.through("work", "burn")}) >= 150
    assert stacks.share("start_thread", "work") >= 90
    assert_samples_match_cpu_time(0.35)


def test_a_thread_that_sleeps_adds_nothing(traced, workload):
    stacks = traced(workload("sleepy.c"))
    assert stacks.share("main", "computing") >= 95


def test_programs_shorter_than_a_period_get_their_share(traced, workload):
    """The same work in one process is the measure, since what starting one costs varies."""
    due = traced(workload("threads.c"), 300, 1).through("work", "burn").total
    script = f"for i in $(seq 150); do {workload('threads.c')} 2 1; done"
    assert traced("sh", "-c", script).through("work", "burn").total == pytest.approx(due, rel=0.35)
    assert_samples_match_cpu_time(0.5)


def test_the_frequency_sets_the_rate(traced, workload):
    traced(workload("split.c"), 3, flags=["-F", 997])
    assert_samples_match_cpu_time(0.05, rate=997)


def test_stacks_of_200_kib_are_whole(traced, workload):
    stacks = traced(workload("deep.c"), 3)
    # Nothing can be read of a stack at the moment that it grows into a new page.
    assert stacks.through("descend").share("_start", "main") >= 95
    assert stacks.through("left_leaf").share("left") == 100


def test_no_inherit_leaves_out_threads_and_children(traced, workload):
    script = f"{workload('threads.c')} 50; exec {workload('split.c')} 1"
    stacks = traced("sh", "-c", script, flags=["--no-inherit"])
    assert stacks.through("split", "heavy")
    assert not stacks.through("work")


def test_call_graph_modes(traced, workload):
    program = workload("split.c", "-O0")
    assert traced(program, 2, flags=["--call-graph", "fp"]).share("main", "heavy", "burn") >= 45
    leaves = traced(program, 1, flags=["--call-graph", "none"])
    assert leaves.share("burn") >= 85
    assert not leaves.through("main", "burn")
    flags = ["--call-graph", "dwarf,1024", "--no-callchain-joiner"]
    assert traced(workload("deep.c"), 1, flags=flags).share("[truncated]") >= 85


def test_libraries_that_share_an_address_keep_their_own_names(traced, workload):
    libraries = [
        workload("swap_plugins.c", "-shared", "-fPIC", f"-DPLUGIN={name}_work")
        for name in ("first", "second")
    ]
    stacks = traced(workload("swap_plugins.c"), *libraries)
    for name in ("first", "second"):
        assert stacks.through(f"{name}_work").share(f"use_{name}") == 100
        assert stacks.share(f"{name}_work") >= 25


def test_a_second_thread_may_outlive_the_first_and_exec(traced, workload):
    program = workload("odd_threads.c")
    assert traced(program, status=5).share("outlive", "burn") >= 85
    stacks = traced(program, workload("split.c"), 1)
    assert stacks.share("odd_threads", "outlive", "burn") >= 35
    assert stacks.share("split", "_start", "main") >= 35
    assert not collapse("out.flame", "--process", "/split$").through("outlive")


def test_static_and_go_programs(traced, workload):
    assert traced(workload("split.c", "-static"), 2).share("_start", "main") >= 95
    build = [require("go"), "build", "-o", "inlining", WORKLOADS / "inlining.go"]
    subprocess.run(build, check=True)
    assert traced("./inlining").share("runtime.main", "main.main") >= 60


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the workload is for x86")
def test_a_32_bit_program_has_its_leaf(traced, workload):
    program = workload("bare32.c", "-m32", "-nostdlib", "-static")
    if subprocess.run(["sh", "-c", program]).returncode:
        pytest.skip("this kernel runs no 32-bit programs")
    assert traced(program).share("spin") >= 85


@pytest.mark.parametrize("flags", [[], ["--post-unwind"]])
def test_waiting_stands_under_the_stack_that_waited(traced, workload, flags):
    # Frame pointers make the unwinder depend on a register that /proc does not show.
    stacks = traced(workload("sleepy.c", "-O0"), flags=["--off-cpu", *flags])
    wall = info("out.flame")["wall_seconds"]
    assert 1.95 <= stacks.total / 1e6 <= wall + 0.03
    # A busy machine stretches the run, but a quarter or three quarters of it only by so much.
    assert stacks.share("_start", "main", "waiting") == pytest.approx(75, abs=3 + 50 * (wall - 2))
    sleeps = collapse("out.flame", "--sample-index", "off-cpu").through("waiting")
    assert sleeps.total >= 1.45e9


def test_waiting_that_the_tracer_did_not_see_is_reported():
    script = """
import os, time
def spin_until(name):
    while not os.path.exists(name): pass
print(os.getppid(), flush=True)
spin_until("stopped")
time.sleep(0.4)
os.mkdir("slept")
spin_until("continued")
end = time.thread_time() + 0.1
while time.thread_time() < end: pass"""
    command = [FLAME, "record", "--sampler=ptrace", "--off-cpu", "-F", 40]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with background(*command, sys.executable, "-IS", "-c", script, **pipes) as process:
        recorder = int(process.stdout.readline())
        os.kill(recorder, signal.SIGSTOP)
        os.mkdir("stopped")
        # If a sample was due just then, the command waits for the recorder, and that is missing.
        deadline = time.monotonic() + 0.9
        while not os.path.exists("slept") and time.monotonic() < deadline:
            time.sleep(0.01)
        os.kill(recorder, signal.SIGCONT)
        os.mkdir("continued")
        messages = process.communicate(timeout=60)[1]
    missing = re.search(r"([0-9]+) ms off the CPU is in no sample", messages)
    assert missing and int(missing[1]) > 250, messages


def test_a_storm_of_switches_still_totals_the_time_that_passed(traced, workload):
    stacks = traced(workload("ping_pong.c"), 30000, flags=["--off-cpu"])
    threads_time = 2 * info("out.flame")["wall_seconds"]
    assert 0.3 <= stacks.total / 1e6 / threads_time <= 1.1
    assert stacks.share("main", "rally") >= 90


def test_off_cpu_without_kernel_permission_falls_to_ptrace(nobody):
    with open("/proc/sys/kernel/perf_event_paranoid") as setting:
        if int(setting.read()) < 2:
            pytest.skip("anyone may see context switches here")
    result = nobody.run(nobody.flame, "record", "--off-cpu", "sleep", "0.5")
    assert "sampling with ptrace, because kernel.perf_event_paranoid" in result.stderr
    assert collapse(nobody.folder / "profile.flame").through("clock_nanosleep").total >= 450000
