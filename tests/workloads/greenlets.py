"""Two greenlets take turns on one C stack. `first` uses three times the CPU time of `second`."""

import time

from greenlet import greenlet


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(1000):
            pass


def first():
    for _ in range(10):
        burn(0.015)
        seconds.switch()


def second():
    while True:
        burn(0.005)
        firsts.switch()


firsts, seconds = greenlet(first), greenlet(second)
firsts.switch()
