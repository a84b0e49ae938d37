"""A recording that a test can watch and disturb while it runs."""

import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from support.flame import FLAME


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def stat_of(pid):
    """The fields of /proc/PID/stat from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def cpu_seconds(pid):
    return sum(map(int, stat_of(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


def has_ended(pid):
    try:
        return stat_of(pid)[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def resident_beside_rings(pid):
    text = Path(f"/proc/{pid}/smaps").read_text()
    mappings = re.findall(r"^\w+-\w+ (.*)\n(?:.*\n)*?Rss: +(\d+)", text, re.MULTILINE)
    return sum(1024 * int(size) for name, size in mappings if "[perf_event]" not in name)


def wait_for_work(pid, seconds):
    """Returns once the process has used this much more CPU time."""
    start = cpu_seconds(pid)
    wait_until(lambda: cpu_seconds(pid) >= start + seconds)


@contextmanager
def background(*command, **options):
    """A process in a group of its own, all of which is ended afterwards."""
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen([str(w) for w in command], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Recording:
    def __init__(self, process):
        self.process = process
        self.supervisor = process.pid
        # Any others are adopted orphans.
        self.recorder, self.signal_probe, *_ = *children_of(self.supervisor), None
        self.command = next(iter(children_of(self.recorder)), None)

    def finish(self, status):
        """Waits for flame, checks its exit status and returns its messages."""
        _, messages = self.process.communicate(timeout=60)
        assert self.process.returncode == status, (self.process.returncode, messages)
        return messages


@contextmanager
def recording(*arguments, prefix=()):
    """Runs `flame record ARGUMENTS` and enters once sampling has started."""
    started, announce = os.pipe()
    command = [*prefix, FLAME, "record", "--start-profiling-fd", announce, *arguments]
    with background(*command, pass_fds=[announce], stderr=subprocess.PIPE, text=True) as process:
        os.close(announce)
        with open(started, "rb") as pipe:
            assert pipe.read() == b"STARTED", process.stderr.read()
        yield Recording(process)
