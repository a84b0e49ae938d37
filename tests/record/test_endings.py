"""Something is always saved, however the command or flame itself ends."""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.flame import FLAME, collapse, flame, info
from support.running import (
    background,
    children_of,
    cpu_seconds,
    has_ended,
    recording,
    stat_of,
    wait_for_work,
    wait_until,
)

pytestmark = pytest.mark.perf_events

FOR_EVER = 100000


def assert_complete(status):
    facts = info("profile.flame")
    assert (facts["finished"], facts["exit_status"]) == (True, status)
    assert "<title>heavy (" in Path("profile.svg").read_text()


@pytest.mark.statistical
@pytest.mark.parametrize(
    "signals", [["SIGINT"], ["SIGTERM"], ["SIGHUP"], ["SIGINT", "SIGINT", "SIGTERM"]]
)
def test_a_signal_to_our_pid_ends_the_command_and_completes_the_outputs(workload, signals):
    with recording(workload("split.c"), FOR_EVER) as running:
        wait_for_work(running.command, 0.15)
        os.kill(running.supervisor, signal.Signals[signals[0]])
        wait_until(lambda: has_ended(running.command))
        for name in signals[1:]:
            os.kill(running.supervisor, signal.Signals[name])
        running.finish(128 + signal.Signals[signals[0]])
    assert_complete(128 + signal.Signals[signals[0]])


@pytest.mark.statistical
def test_a_signal_reaches_the_children_of_a_shell(workload):
    with recording("bash", "-c", f"{workload('split.c')} {FOR_EVER}; true") as running:
        (child,) = wait_until(lambda: children_of(running.command))
        wait_for_work(child, 0.15)
        os.kill(running.supervisor, signal.SIGINT)
        running.finish(130)
        assert has_ended(child)
    assert_complete(130)


@pytest.mark.statistical
def test_a_command_that_ignores_the_signal_is_killed(workload):
    script = f"trap '' TERM; {workload('split.c')} 1; touch ready; sleep 600"
    with recording("sh", "-c", script) as running:
        wait_until(Path("ready").exists)
        os.kill(running.supervisor, signal.SIGTERM)
        running.finish(137)
    assert_complete(137)


def test_ctrl_c_at_a_terminal_reaches_the_command_once():
    count_interrupts = (
        "import signal, sys; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); open('ready', 'w'); "
        "signal.sigwait([2]); sys.exit(2 if signal.sigtimedwait([2], 0.3) else 1)"
    )
    terminal, side = pty.openpty()
    command = ["setsid", "--ctty", FLAME, "record", "-q", sys.executable, "-c", count_interrupts]
    with subprocess.Popen(command, stdin=side) as process:
        wait_until(Path("ready").exists)
        os.write(terminal, b"\x03")
        assert process.wait(timeout=60) == 1
    os.close(terminal)
    os.close(side)


# It outlives the signal for as long as the test likes.
LINGER = "trap '' TERM; {} 1; touch ready; until test -e go; do sleep 0.1; done; exit 6"


def assert_outputs_come_before_the_commands_end(process, folder, output):
    wait_until((folder / "ready").exists)
    os.killpg(process.pid, signal.SIGTERM)
    wait_until((folder / output).exists)
    assert process.poll() is None
    (folder / "go").touch()
    process.wait(timeout=60)


@pytest.mark.statistical
def test_sigterm_to_the_group_brings_the_outputs_and_kills_nothing(workload):
    with background(FLAME, "record", "sh", "-c", LINGER.format(workload("split.c"))) as process:
        assert_outputs_come_before_the_commands_end(process, Path(), "profile.svg")
    assert process.returncode == 6
    assert info("profile.flame")["finished"]
    assert "<title>heavy (" in Path("profile.svg").read_text()


def test_sigterm_to_the_group_under_root(nobody):
    command = [nobody.flame, "record", "--root", "sh", "-c", LINGER.format(":")]
    with nobody.start(*command, sudo=True, start_new_session=True) as process:
        assert_outputs_come_before_the_commands_end(process, nobody.folder, "profile.svg")
    assert process.returncode == 6


def test_sigterm_to_the_group_of_a_comparison(workload):
    text = f"({LINGER.format(workload('split.c'))}); touch ended"
    command = [FLAME, "compare", "-o", "head.flame", "true", f"trap '' TERM; {text}"]
    with background(*command) as process:
        assert_outputs_come_before_the_commands_end(process, Path(), "head.flame")
    assert process.returncode == 143 and Path("ended").exists()


def test_a_sigterm_from_a_child_that_has_gone_does_not_end_the_recording():
    # We are stopped meanwhile, so that the sender is surely gone when we look.
    script = "trap '' TERM; until test -e go; do sleep 0.05; done; (kill 0); touch sent; sleep 4"
    with recording("sh", "-c", script) as running:
        os.kill(running.supervisor, signal.SIGSTOP)
        Path("go").touch()
        wait_until(Path("sent").exists)
        os.kill(running.supervisor, signal.SIGCONT)
        assert "SIGTERM" not in running.finish(0)
    assert info("profile.flame")["exit_status"] == 0


def test_a_watchdog_that_the_caller_left_behind_is_no_part_of_the_command():
    caller = '(until test -e ready; do sleep 0.05; done; kill $$; sleep 600) & exec "$@"'
    command = [FLAME, "record", "sh", "-c", "touch ready; exec sleep 600"]
    with background("sh", "-c", caller, "sh", *command) as process:
        assert process.wait(timeout=60) == 143


@pytest.mark.statistical
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_comparison_lets_a_signal_arrive_once(send):
    count = (
        "import os, signal, time; signal.signal(2, lambda *_: os.mkdir('once') or time.sleep(0.5))"
    )
    text = f"exec {sys.executable} -IS -c \"{count}; open('ready', 'w'); signal.pause()\""
    command = [FLAME, "compare", "--pairing", "turns", "true", text]
    with background(*command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(Path("ready").exists)
        send(process.pid, signal.SIGINT)
        assert "FileExistsError" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130 and Path("once").exists()


def test_a_signal_by_name_is_meant_for_us_alone():
    with recording("sleep", "600") as running:
        name = Path(f"/proc/{running.signal_probe}/cmdline")
        wait_until(lambda: b"flame" not in name.read_bytes())
        for pid in running.recorder, running.supervisor:
            os.kill(pid, signal.SIGTERM)
        running.finish(143)


@pytest.mark.statistical
@pytest.mark.parametrize(("flags", "status"), [([], 137), (["--timeout", "1s"], 124)])
def test_a_command_that_has_stopped_itself_can_still_be_ended(flags, status):
    with recording(*flags, "sh", "-c", "kill -STOP $$") as running:
        if not flags:
            wait_until(lambda: stat_of(running.supervisor)[0] == "T")
            os.kill(running.supervisor, signal.SIGTERM)
        running.process.wait(timeout=60)
    assert running.process.returncode in (status, 143)
    assert info("profile.flame")["finished"]


def test_the_time_limit_holds_when_the_command_stops_before_flame_looks():
    """On one CPU the command often gets there first."""
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0)), "setsid", "-w"]
    for _ in range(12):
        arguments = ["--timeout", "50ms", "-o", "out.flame", "sh", "-c", "kill -STOP $$"]
        flame("record", *arguments, prefix=one_cpu, status=124, timeout=30)


def test_other_signals_are_only_passed_on():
    script = "trap 'exit 9' USR1; touch ready; while :; do sleep 0.05; done"
    with recording("sh", "-c", script) as running:
        wait_until(Path("ready").exists)
        os.kill(running.supervisor, signal.SIGUSR1)
        running.finish(9)


@pytest.mark.statistical
def test_the_time_limit_gives_124_and_a_graph(workload):
    result = flame("record", "--timeout", "0.5s", workload("split.c"), FOR_EVER, status=124)
    assert "--timeout" in result.stderr
    assert_complete(124)


def test_a_command_within_its_time_limit_keeps_its_status():
    flame("record", "--timeout", "10m", "sh", "-c", "exit 3", status=3)


@pytest.mark.statistical
def test_after_sigkill_the_file_holds_all_but_the_last_two_seconds(workload):
    with recording(workload("split.c"), FOR_EVER) as running:
        wait_for_work(running.command, 2.5)
        worked = cpu_seconds(running.command)
        os.killpg(running.supervisor, signal.SIGKILL)
    facts = info("profile.flame")
    assert not facts["finished"]
    assert facts["samples"] >= 997 * (worked - 2)
    assert collapse("profile.flame").share("main", "heavy") > 50


@pytest.mark.statistical
def test_when_the_supervisor_alone_is_killed_the_command_runs_on(workload):
    with recording(workload("split.c"), FOR_EVER) as running:
        wait_for_work(running.command, 0.15)
        os.kill(running.supervisor, signal.SIGKILL)
        wait_until(lambda: has_ended(running.recorder))
        wait_for_work(running.command, 0.05)
    assert collapse("profile.flame").share("main", "heavy") > 30


@pytest.mark.statistical
@pytest.mark.parametrize(("own_status", "status"), [(5, 5), (0, 125)])
def test_a_crash_of_the_recorder_costs_neither_the_status_nor_the_graph(
    workload, own_status, status
):
    script = f"{workload('split.c')} 2; until test -e go; do sleep 0.05; done; exit {own_status}"
    with recording("sh", "-c", script) as running:
        wait_until(lambda: collapse("profile.flame").through("heavy"))
        os.kill(running.recorder, signal.SIGKILL)
        Path("go").touch()
        assert "the recorder was ended by signal 9" in running.finish(status)
    assert "<title>heavy (" in Path("profile.svg").read_text()


@pytest.mark.statistical
def test_exit_with_parent(workload):
    script = f'"$0" record --exit-with-parent "$1" {FOR_EVER} & wait'
    with background("sh", "-c", script, FLAME, workload("split.c")) as parent:
        (supervisor,) = wait_until(lambda: children_of(parent.pid))
        wait_until(lambda: Path("profile.flame").exists() and info("profile.flame")["samples"])
        parent.kill()
        wait_until(lambda: has_ended(supervisor))
    assert_complete(143)
