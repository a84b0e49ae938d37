"""Ordinary programs and shell idioms behave the same with and without flame.

Each scenario runs once bare and once in each of WAYS, and returns what its caller observed. To
cover a new recording flag, add a line to WAYS.
"""

import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support.flame import FLAME
from support.running import background, wait_until
from support.users import require_mount_namespaces, unprivileged_user

pytestmark = pytest.mark.perf_events

WAYS = {
    "perf": ["--sampler", "perf"],
    "ptrace": ["--sampler", "ptrace"],
    "memory": ["--memory"],
    "root": ["--root"],
    "python": ["--python"],
}
LONGER_THAN_THE_GRACE = 3.3
PATIENCE = 60

# Reports each signal, and ends with its standard input.
LISTENER = """
import os, signal, sys
for name in "INT", "TERM", "HUP", "USR1", "ALRM", "RTMIN", "TSTP":
    signal.signal(getattr(signal, "SIG" + name), lambda number, _: os.write(1, b"%d\\n" % number))
if sys.argv[1:] and os.getsid(0) != os.getpid():
    os.setpgid(0, 0)
os.write(1, b"ready\\n")
sys.stdin.read()
"""
LISTEN = [sys.executable, "-IS", "-c", LISTENER]
SCENARIOS = []


def scenario(function=None, *, not_in=()):
    def add(function):
        SCENARIOS.extend((function, way) for way in WAYS if way not in not_in)
        return function

    return add(function) if function else add


@contextmanager
def piped(*command):
    with background(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        yield process


def next_line(process, seconds=PATIENCE):
    return select.select([process.stdout], [], [], seconds)[0] and process.stdout.readline()


def ending(process):
    output, _ = process.communicate(timeout=PATIENCE)
    return output, process.returncode


def shell(prefix, script, caller='exec "$@"'):
    with piped("bash", "-c", caller, "bash", *prefix, "bash", "-c", script) as process:
        return ending(process)


def hear(prefix, send, names, *arguments, linger=0.3):
    with piped(*prefix, *LISTEN, *arguments) as process:
        heard = [next_line(process)]
        for name in names:
            send(process.pid, signal.Signals["SIG" + name])
            heard.append(next_line(process))
        return heard, next_line(process, linger), ending(process)


@scenario
def everyday_programs(prefix):
    return shell(
        prefix,
        """seq 5000 | sort -r | gzip | gunzip | cksum; yes | head -1; echo "${PIPESTATUS[@]}"
        timeout 0.1 sleep 9; echo $?; sleep 9 & kill -KILL $!; wait $! 2>&-; echo $?
        seq 4 | xargs -P2 -n1 true; cat <(echo in); exit 7""",
    )


@scenario
def signals_to_the_group_arrive_once(prefix):
    return hear(prefix, os.killpg, ["HUP", "USR1", "ALRM", "RTMIN", "INT", "TERM"])


@scenario
def signals_to_the_process_arrive_once(prefix):
    return hear(prefix, os.kill, ["USR1", "ALRM", "RTMIN", "USR1"])


@scenario
def signals_follow_a_command_that_makes_its_own_group(prefix):
    return hear(prefix, os.killpg, ["USR1", "INT"], "own group")


@scenario(not_in=["ptrace", "root", "python"])
def a_handled_interrupt_is_not_fatal(prefix):
    return hear(prefix, os.killpg, ["INT"], linger=LONGER_THAN_THE_GRACE)


@scenario(not_in=["perf", "ptrace", "memory", "python"])
def an_alarm_for_the_group_is_no_time_limit(prefix):
    """sudo answers it with SIGHUP and SIGTERM to its child, and SIGKILL two seconds later."""
    return hear(prefix, os.killpg, ["ALRM"], linger=LONGER_THAN_THE_GRACE)


@scenario(not_in=["ptrace", "python"])
def a_script_ends_its_own_group(prefix):
    return shell(prefix, f"trap '' TERM; kill 0; sleep {LONGER_THAN_THE_GRACE}; echo done")


@scenario(not_in=["perf", "ptrace", "memory", "python"])
def a_script_signals_its_group_after_that_has_ended_sudo(prefix):
    each = 'trap "echo $n" $n; kill -$n 0; sleep 0.2'
    return shell(prefix, f"trap : RTMIN; kill -RTMIN 0; sleep 0.2; n=USR1; {each}")


@scenario(not_in=["root"])  # which may repeat a SIGCONT that an ignored SIGTSTP follows at once
def a_script_sends_every_signal_to_its_group(prefix):
    numbers = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD}
    each = " ".join(str(int(number)) for number in sorted(numbers))
    return shell(prefix, f'for n in {each}; do trap "echo $n" $n; kill -$n 0; done; sleep 0.2')


@scenario
def closing_standard_output_ends_the_pipe(prefix):
    with piped(*prefix, "sh", "-c", "echo last; exec >&-; cat >/dev/null") as process:
        return next_line(process), next_line(process), process.poll(), ending(process)


@scenario
def closing_standard_input_breaks_the_pipe(prefix):
    script = "exec <&-; until test -e broken; do sleep 0.05; done; rm broken"
    return shell(prefix, script, caller='{ yes; touch broken; } | "$@"')


@scenario
def closing_a_descriptor_releases_its_lock(prefix):
    script = "exec 9>&-; flock -w 30 lock echo free; rm lock"
    return shell(prefix, script, caller='exec 9>lock; flock 9; exec "$@"')


@scenario(not_in=["root"])
def a_lock_of_the_callers_process_stays_held(prefix):
    take = "import fcntl, os; fcntl.lockf(fd := os.open('held', os.O_RDWR), 2 | fcntl.LOCK_NB)"
    then_run = "; import sys; os.set_inheritable(fd, True); os.execvp(sys.argv[1], sys.argv[1:])"
    Path("held").touch()
    python = [sys.executable, "-IS", "-c"]
    with piped(*python, take + then_run, *prefix, "sh", "-c", "echo; cat") as process:
        next_line(process)
        return subprocess.run([*python, take], capture_output=True).returncode, ending(process)


@scenario(not_in=["root"])
def the_first_child_leads_a_new_pid_namespace(prefix):
    require_mount_namespaces()
    return shell(["unshare", "--pid", *prefix], "sh -c 'echo $$'; exit 7")


@scenario
def a_command_stops_itself(prefix):
    script = "echo $$; kill -STOP $$; echo on; kill -TSTP $$; echo on; read -r _"
    command = [str(word) for word in (*prefix, "sh", "-c", script)]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
    # In our session, because the kernel drops SIGTSTP for a group that no shell could continue.
    with subprocess.Popen(command, process_group=0, **pipes) as process:
        try:
            pid = int(next_line(process))
            seen = []
            for resume, target in (os.killpg, process.pid), (os.kill, pid):
                stop = wait_until(
                    lambda: os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WNOHANG)
                )
                resume(target, signal.SIGCONT)
                seen += [stop.si_status, next_line(process)]
            return seen, ending(process)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def type_at_a_shell(prefix, command, dialogue):
    """Each step of the dialogue waits for a text on the screen, and then types."""
    terminal, side = pty.openpty()
    screen = bytearray()

    def shows(text):
        if select.select([terminal], [], [], 0)[0]:
            screen.extend(os.read(terminal, 4096))
        return text.encode() in screen

    Path("job").write_text(f'exec "$@" {command}')
    words = " ".join(f"'{word}'" for word in prefix)
    interactive = [
        "setsid",
        "--ctty",
        "env",
        "PS1=prompt>",
        "bash",
        "--norc",
        "+o",
        "history",
        "-i",
    ]
    with subprocess.Popen(interactive, stdin=side, stdout=side, stderr=side) as process:
        try:
            for text, keys in [("prompt>", f"sh job {words}\n"), *dialogue, ("prompt>", "exit\n")]:
                wait_until(lambda text=text: shows(text))
                del screen[: screen.index(text.encode()) + len(text)]
                os.write(terminal, keys.encode())
            return process.wait(timeout=PATIENCE)
        finally:
            os.close(terminal)
            os.close(side)


@scenario(not_in=["root"])  # the test's own user would need the terminal
def ctrl_c_then_ctrl_z_and_fg(prefix):
    script = 'trap "echo again" INT; echo ready; until read -r n; do :; done; exit $n'
    dialogue = [("ready", "\x03"), ("again", "\x1a"), ("Stopped", "fg\n"), ("sh job", "5\n")]
    return type_at_a_shell(prefix, f"sh -c '{script}'", dialogue)


@scenario(not_in=["root"])
def a_command_in_its_own_group_reads_the_terminal(prefix):
    command = "timeout 60 sh -c 'echo ready; read -r n; exit $n'"
    return type_at_a_shell(prefix, command, [("ready", "5\n")])


BARE = {}


@pytest.mark.parametrize(("run", "way"), SCENARIOS, ids=lambda it: getattr(it, "__name__", it))
@pytest.mark.statistical
def test_the_command_cannot_tell(run, way, monkeypatch):
    if run not in BARE:
        BARE[run] = run([])
    record = ["record", "-q", "-o", "out.flame", *WAYS[way], "--"]
    if "--root" in record:
        with unprivileged_user() as user:
            monkeypatch.chdir(user.folder)
            assert run([*user.prefix(sudo=True), user.flame, *record]) == BARE[run]
    else:
        assert run([FLAME, *record]) == BARE[run]
