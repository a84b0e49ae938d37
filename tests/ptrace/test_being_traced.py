"""A traced program behaves as it would without us, or we leave it alone and say so."""

import os
import platform
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.flame import assert_split_shares, collapse, flame
from support.running import background, recording, stat_of, wait_for_work, wait_until
from support.tools import require

pytestmark = pytest.mark.records

FOR_EVER = 100000
RESTARTS_EVERY_CALL = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="AArch64 hides a running call's first argument"
)


def tracers_of(pid):
    found = set()
    for task in Path(f"/proc/{pid}/task").iterdir():
        found.add(int((task / "status").read_text().partition("TracerPid:")[2].split()[0]))
    return found - {0}


@RESTARTS_EVERY_CALL
@pytest.mark.parametrize("flags", [["-F", 1000], ["--off-cpu"]], ids=["cpu", "off-cpu"])
@pytest.mark.parametrize(
    "mode",
    [
        *("epoll", "ignored", "handled", "broken", "devices", "sockets", "datagrams", "aio"),
        *("write", "writev", "pwritev2", "send", "sendmsg", "sendfile", "splice"),
    ],
)
def test_system_calls_end_as_they_would_untraced(traced, workload, mode, flags):
    traced(workload("cut_calls.c"), mode, flags=flags)


def test_a_call_that_the_kernel_is_restarting_is_left_to_it(traced, workload):
    traced(workload("cut_calls.c"), "flood")


@RESTARTS_EVERY_CALL
def test_waits_on_io_uring_end_as_they_would_untraced(traced, workload):
    command = [workload("cut_calls.c"), "io_uring"]
    if subprocess.run(command).returncode == 77:
        pytest.skip("io_uring is not allowed here")
    for flags in (["-F", 1000], ["--off-cpu"]):
        traced(*command, flags=flags)


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("exit 7", 7),
        ("kill -SEGV $$", 139),
        ("kill -KILL $$", 137),
        ("kill -TRAP $$", 133),
        ("trap 'exit 9' USR1; kill -USR1 $$; sleep 5", 9),
        ("sh -c 'kill $$'; exit $(($? - 100))", 43),
    ],
)
def test_signals_and_statuses(traced, script, status):
    traced("sh", "-c", f"ulimit -c 0; {script}", status=status)


def test_a_missing_program_gives_127(container):
    flame("record", "./missing", prefix=container, status=127)


def test_the_signal_mask_and_ignored_signals_are_the_callers(container):
    show = ["grep", "^Sig[BIC]", "/proc/self/status"]
    plain = subprocess.run(show, capture_output=True, text=True).stdout
    assert flame("record", *show, prefix=container).stdout == plain


def test_a_stopped_child_stays_stopped_and_its_parent_is_told(traced):
    script = """if True:
        import os, signal, time
        child = os.fork()
        if not child:
            os.kill(os.getpid(), signal.SIGSTOP)
            os._exit(3)
        assert os.WSTOPSIG(os.waitpid(child, os.WUNTRACED)[1]) == signal.SIGSTOP
        time.sleep(0.2)
        assert os.waitpid(child, os.WNOHANG) == (0, 0)
        os.kill(child, signal.SIGCONT)
        assert os.WEXITSTATUS(os.waitpid(child, 0)[1]) == 3
    """
    for flags in ([], ["--off-cpu"]):
        traced(require("python3"), "-c", script, flags=flags)


def test_if_flame_is_killed_the_command_runs_on(container, workload):
    with recording(workload("threads.c"), FOR_EVER, prefix=container) as running:
        wait_for_work(running.command, 0.1)
        assert tracers_of(running.command)
        os.kill(running.supervisor, signal.SIGKILL)
        os.kill(running.recorder, signal.SIGKILL)
        wait_until(lambda: not tracers_of(running.command))
        wait_for_work(running.command, 0.05)


def test_a_background_grandchild_is_released_and_not_waited_for(container):
    script = "sleep 100 >&- 2>&- & echo $! > pid; read -r _ < go"
    os.mkfifo("go")
    with recording("sh", "-c", script, prefix=container) as running:
        Path("go").write_text("\n")
        running.finish(0)
        pid = int(Path("pid").read_text())
        wait_until(lambda: stat_of(pid)[0] == "S")
        assert not tracers_of(pid)


def test_a_write_that_outlasts_the_recording_repeats_no_data(container):
    os.mkfifo("pipe")
    Path("sent").write_bytes(os.urandom(1 << 20))
    script = "dd if=sent of=pipe bs=1M >/dev/null 2>&1 & read -r _ < go"
    os.mkfifo("go")
    with recording("--off-cpu", "sh", "-c", script, prefix=container) as running:
        with open("pipe", "rb") as pipe:
            time.sleep(0.3)  # for a tick to find dd asleep in its write
            Path("go").write_text("\n")
            running.finish(0)
            assert pipe.read() == Path("sent").read_bytes()


@pytest.fixture
def may_attach():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if os.geteuid() and scope.exists() and int(scope.read_text()):
        pytest.skip("Yama lets only root trace a running process here")


@pytest.mark.usefixtures("may_attach")
class TestAttaching:
    @pytest.mark.statistical
    def test_a_process_is_sampled_and_left_running(self, container, workload):
        with background(workload("split.c"), FOR_EVER) as server:
            wait_for_work(server.pid, 0.02)
            with recording("-p", server.pid, prefix=container) as running:
                wait_for_work(server.pid, 1)
                second = flame("record", "-p", server.pid, prefix=container, status=125)
                running.process.send_signal(signal.SIGINT)
                running.finish(0)
            assert not tracers_of(server.pid)
            wait_for_work(server.pid, 0.02)
        assert_split_shares(collapse("profile.flame", "--process", "/split$"), points=6)
        assert "is traced already" in second.stderr

    @pytest.mark.statistical
    def test_threads_that_appear_meanwhile_are_followed_to_the_end(self, container, workload):
        with background(workload("thread_churn.c")) as server:
            wait_for_work(server.pid, 0.02)
            with recording("-p", server.pid, prefix=container) as running:
                wait_for_work(server.pid, 0.4)
                server.kill()
                running.finish(0)
            assert server.wait() == -signal.SIGKILL
        assert collapse("profile.flame").through("serve").total >= 0.4 * 199 / 2

    @pytest.mark.statistical
    def test_one_thread_alone(self, container, workload):
        with background(workload("threads.c"), FOR_EVER) as server:
            wait_for_work(server.pid, 0.05)
            tid = next(t for t in os.listdir(f"/proc/{server.pid}/task") if int(t) != server.pid)
            flame("record", "-t", tid, "--duration", "0.3", prefix=container)
        assert len({stack[0] for stack in collapse("profile.flame")}) == 1

    @pytest.mark.statistical
    def test_a_stopped_process_is_left_stopped(self, container, workload):
        with background(workload("split.c"), FOR_EVER) as server:
            wait_for_work(server.pid, 0.02)
            server.send_signal(signal.SIGSTOP)
            wait_until(lambda: stat_of(server.pid)[0] == "T")
            flame("record", "-p", server.pid, "--off-cpu", "--duration", "0.2", prefix=container)
            time.sleep(0.1)
            assert stat_of(server.pid)[0] == "T"
        assert collapse("profile.flame").share("main", "burn") == 100

    @RESTARTS_EVERY_CALL
    def test_a_wait_outlasts_the_recording_undisturbed(self, container, workload):
        with background(workload("cut_calls.c"), "server", stdin=subprocess.PIPE) as server:
            flame("record", "-p", server.pid, "--off-cpu", "--duration", "0.1", prefix=container)
            assert server.poll() is None
            server.stdin.close()
            assert server.wait() == 0

    @pytest.mark.statistical
    def test_threads_that_were_blocked_before_are_seen_where_they_wait(self, container):
        script = """if True:
            import threading, time
            threading.Thread(target=time.sleep, args=[100]).start()
            print(flush=True)
            threading.Event().wait()
        """
        with background(require("python3"), "-c", script, stdout=subprocess.PIPE) as server:
            server.stdout.readline()
            wait_until(lambda: stat_of(server.pid)[0] == "S")
            flame("record", "-p", server.pid, "--off-cpu", "--duration", "0.3", prefix=container)
        stacks = collapse("profile.flame")
        assert stacks.total >= 2 * 250_000
        assert stacks.share("start_thread") == pytest.approx(50, abs=10)

    def test_a_process_that_has_ended(self, container):
        with subprocess.Popen(["true"]) as ended:
            os.waitid(os.P_PID, ended.pid, os.WEXITED | os.WNOWAIT)
            assert "ended" in flame("record", "-p", ended.pid, prefix=container, status=125).stderr


def test_another_users_process_is_refused_with_the_reason(nobody):
    with background("sleep", 100) as server:
        command = [nobody.flame, "record", "--sampler", "ptrace", "-p", server.pid]
        assert "belongs to another user" in nobody.run(*command, status=125).stderr


@pytest.mark.parametrize("sanitizer", ["address", "leak"])
def test_a_program_with_leak_sanitizer_is_left_alone(container, workload, sanitizer):
    program = workload("split.c", f"-fsanitize={sanitizer}")
    environment = {"PATH": os.environ["PATH"]}
    messages = flame("record", program, 1, prefix=container, env=environment).stderr
    assert "such as split, that have LeakSanitizer" in messages
    assert "detect_leaks=0" in messages


@pytest.mark.statistical
def test_without_its_leak_check_such_a_program_is_sampled(traced, workload):
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    assert traced(workload("split.c", "-fsanitize=address"), 1, env=environment).share("heavy") > 30


def test_a_debugger_keeps_its_children(container):
    result = flame("record", require("strace"), "-e", "exit_group", "true", prefix=container)
    assert "exit_group(0)" in result.stderr
    assert "users of ptrace, such as strace" in result.stderr


def test_a_setuid_program_keeps_its_privilege_arguments_and_environment(nobody):
    program = nobody.install(shutil.which("env"))
    program.chmod(0o4755)
    script = f"A=b {program} sh -pc 'id -u; echo $A \"$0\"; exit 3' 'c d'"
    if nobody.run("sh", "-c", script, status=3).stdout != "0\nb c d\n":
        pytest.skip("setuid has no effect in the temporary folder")
    command = [nobody.flame, "record", "--sampler", "ptrace", "sh", "-c", script]
    result = nobody.run(*command, status=3)
    assert result.stdout == "0\nb c d\n"
    assert "such as env, that are setuid" in result.stderr
