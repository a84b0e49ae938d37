"""Lets pytest's workers share something, or one of them have it alone."""

import fcntl


def wait_for_turn(folder, name, alone):
    """The turn lasts until the returned file is closed. Whoever waits holds the queue, or the
    others' overlapping turns would never let in one that must be alone."""
    turn = open(folder / name, "w")
    with open(folder / f"{name}.queue", "w") as queue:
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(turn, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
    return turn
