"""Running processes: --pid, --tid and --all-cpus."""

import os
import platform
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.flame import FLAME, assert_split_shares, collapse, flame, info
from support.running import (
    background,
    children_of,
    cpu_seconds,
    recording,
    stat_of,
    wait_for_work,
    wait_until,
)
from support.users import unprivileged_user

pytestmark = pytest.mark.perf_events

FOR_EVER = 100000


@pytest.mark.statistical
def test_a_process_is_sampled_with_its_existing_mappings_and_left_running(workload):
    with background(workload("split.c"), FOR_EVER) as server:
        wait_for_work(server.pid, 0.02)
        with recording("-p", server.pid) as running:
            wait_for_work(server.pid, 1)
            running.process.send_signal(signal.SIGINT)
            running.finish(0)
        wait_for_work(server.pid, 0.02)
    assert_split_shares(collapse("profile.flame", "--process", "/split$"), points=5)
    assert "exit_status" not in info("profile.flame")


@pytest.mark.statistical
def test_threads_that_come_and_go_are_each_counted_once(workload):
    with background(workload("thread_churn.c")) as server:
        wait_for_work(server.pid, 0.02)
        with recording("-p", server.pid) as running:
            start = cpu_seconds(server.pid)
            wait_for_work(server.pid, 0.5)
            server.send_signal(signal.SIGSTOP)
            worked = cpu_seconds(server.pid) - start
            server.kill()
            running.finish(0)
    # A thread of 3 ms leaves up to one period unsampled.
    assert 0.55 <= collapse("profile.flame").through("serve").total / (997 * worked) <= 1.25


@pytest.mark.statistical
def test_lists_of_threads_leave_the_other_threads_out(workload):
    with background(workload("threads.c"), FOR_EVER, 3) as server:
        tasks = Path(f"/proc/{server.pid}/task")

        def workers():
            names = {(t / "comm").read_text().strip(): t.name for t in tasks.iterdir()}
            return len(names) == 4 and names

        names = wait_until(workers)
        flame("record", "-t", f"{names['worker 0;x']}, {names['worker 2;x']}", "--duration", "0.4")
        message = flame("record", "-p", names["worker 1;x"], status=125).stderr
    assert {stack[0] for stack in collapse("profile.flame")} == {"worker_0:x", "worker_2:x"}
    assert f"is a thread of process {server.pid}" in message


@pytest.mark.statistical
def test_with_a_command_the_server_is_recorded_while_it_runs(workload):
    with background(workload("split.c"), FOR_EVER) as server:
        wait_for_work(server.pid, 0.02)
        flame("record", "-p", server.pid, "sh", "-c", "sleep 0.4; exit 3", status=3)
    assert {stack[0] for stack in collapse("profile.flame")} == {"split"}


@pytest.mark.statistical
def test_a_duration_ends_the_sampling_but_not_the_command(workload):
    started = time.monotonic()
    flame("record", "--duration", "200ms", "sh", "-c", "sleep 1; exit 3", status=3)
    facts = info("profile.flame")
    assert facts["exit_status"] == 3
    assert 0.2 <= facts["wall_seconds"] < time.monotonic() - started - 0.3


@pytest.mark.statistical
@pytest.mark.skipif(os.geteuid() != 0, reason="sampling the whole machine needs root")
def test_the_whole_machine_shows_old_and_new_processes(workload):
    with background(workload("deep.c"), FOR_EVER) as server:
        wait_for_work(server.pid, 0.02)
        flame("record", "-a", workload("split.c"), 3)
    stacks = collapse("profile.flame")
    assert stacks.through("deep", "descend").total > 20
    assert stacks.through("split", "main", "heavy").total > 100
    assert not stacks.through("swapper")


def test_a_wrong_or_ended_process_gets_a_clear_message():
    assert "there is no process 4194303" in flame("record", "-p", 4194303, status=125).stderr
    with subprocess.Popen(["true"]) as ended:
        os.waitid(os.P_PID, ended.pid, os.WEXITED | os.WNOWAIT)
        assert "ended" in flame("record", "-p", ended.pid, status=125).stderr
    assert not os.listdir()


@pytest.mark.statistical
@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_descendants_that_are_running_already_are_sampled_too(workload, sampler):
    with background("sh", "-c", f"({workload('split.c')} {FOR_EVER}; exit); exit") as server:
        (child,) = wait_until(lambda: children_of(server.pid))
        (worker,) = wait_until(lambda: children_of(child))
        wait_for_work(worker, 0.02)
        for flags, expected in ([], True), (["--no-inherit"], False):
            with recording("--sampler", sampler, "-p", server.pid, *flags) as running:
                wait_for_work(worker, 0.15)
                running.process.send_signal(signal.SIGINT)
                running.finish(0)
            assert bool(collapse("profile.flame").through("split", "main", "burn")) == expected


@pytest.mark.statistical
@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_attaching_to_the_calling_shell_leaves_flame_and_its_command_out(workload, sampler):
    script = f"{FLAME} record --off-cpu --sampler {sampler} -p $$ {workload('split.c')} 1; exit"
    subprocess.run(["sh", "-c", script], check=True, timeout=60)
    assert {stack[0] for stack in collapse("profile.flame")} == {"sh"}


@pytest.mark.statistical
@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_a_child_that_may_not_be_sampled_costs_only_a_note(sampler):
    with unprivileged_user() as nobody:
        secret = nobody.install("/bin/sleep")
        secret.chmod(0o711)
        with nobody.start(
            "sh", "-c", f"{secret} 60 & echo $!; wait", start_new_session=True
        ) as server:
            try:
                child = int(server.stdout.readline())
                wait_until(lambda: Path(f"/proc/{child}/comm").read_text() == "sleep\n")
                flags = ["--sampler", sampler, "-p", server.pid, "--duration", "50ms"]
                result = nobody.run(nobody.flame, "record", "--sudo", *flags, sudo=True)
            finally:
                os.killpg(server.pid, signal.SIGKILL)
    assert "Not every child of the process could be sampled: sleep" in result.stderr


@pytest.mark.statistical
@pytest.mark.skipif(platform.machine() != "x86_64", reason="/proc does not give the link register")
@pytest.mark.parametrize(
    "build, flags", [("-O0", []), ("-fno-omit-frame-pointer", []), ("-O2", ["--no-unwind"])]
)
def test_threads_in_a_deadlock_stand_under_the_locks_that_they_wait_for(workload, build, flags):
    with background(workload("deadlock.c", build), stdout=subprocess.PIPE) as server:
        assert server.stdout.read(2) == b"\n\n"
        tids = os.listdir(f"/proc/{server.pid}/task")
        wait_until(lambda: all(stat_of(tid)[0] == "S" for tid in tids))
        result = flame("record", "--off-cpu", "-p", server.pid, "--duration", "0.3", *flags)
    stacks = collapse("profile.flame")
    assert stacks.total == pytest.approx(2e6 * info("profile.flame")["wall_seconds"], rel=0.25)
    for caller in "main", "backwards":
        assert stacks.share(caller, "lock_both", "pthread_mutex_lock") == pytest.approx(50, abs=10)
    assert not stacks.through("[truncated]")
    assert "2 waits" in result.stderr and "0 samples" not in result.stderr
