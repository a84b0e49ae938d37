"""Lets pytest's workers share the processors, or one of them have them all."""

import fcntl
import time
from pathlib import Path


def wait_for_turn(folder, alone):
    """The turn lasts until the returned file is closed. Whoever waits holds the queue, or the
    others' overlapping turns would never let in one that must be alone."""
    turn = open(folder / "running", "w")
    with open(folder / "queue", "w") as queue:
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(turn, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
    return turn


def stolen_ticks():
    return int(Path("/proc/stat").read_text().split()[8])


def wait_for_quiet_host(most_seconds=15):
    """A hypervisor takes the processors away in bursts of several seconds, and a second try within
    the burst that failed the first would fail with it."""
    for _ in range(most_seconds):
        before, end = stolen_ticks(), time.monotonic() + 1
        while time.monotonic() < end:
            pass  # nothing is stolen from an idle processor
        if stolen_ticks() - before <= 1:
            return
