"""Lets pytest's workers share the processors, or one of them have them all."""

import fcntl


def wait_for_turn(folder, alone):
    """The turn lasts until the returned file is closed. Whoever waits holds the queue, or the
    others' overlapping turns would never let in one that must be alone."""
    turn = open(folder / "running", "w")
    with open(folder / "queue", "w") as queue:
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(turn, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
    return turn
