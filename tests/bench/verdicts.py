"""How often `flame diff` is right about real recordings, idle and beside a noisy neighbour.

Each workload is recorded RUNS times in each condition, and every pair of recordings is compared.
Pairs share their recordings, so they are not independent trials.
"""

import json
import os
import random
import subprocess
import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from itertools import combinations, product
from multiprocessing import Process

from measuring import COMPILE, build, report, run, with_flame
from support.flame import FLAME

REPEAT = 10
RUNS = int(os.environ.get("RUNS", 4))


def disturb(seed):
    """Takes a core, the caches and the memory bus for a second or so at a time."""
    chance = random.Random(seed)
    memory = bytearray(64 << 20)
    while True:
        end = time.monotonic() + chance.expovariate(1)
        while time.monotonic() < end:
            bytes(memory)
        time.sleep(chance.expovariate(1))


@contextmanager
def noisy_neighbour():
    processes = [Process(target=disturb, args=[core]) for core in os.sched_getaffinity(0)]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.join()


def record_in_turns(commands, runs):
    profiles = {name: [f"{name}-{turn}.flame" for turn in range(runs)] for name in commands}
    for turn, name in product(range(runs), commands):
        run(with_flame(commands[name], "-o", profiles[name][turn]))
    return profiles


def diff(*arguments):
    return json.loads(subprocess.check_output([FLAME, "diff", "--json", *arguments]))


def report_pairs(label, pairs, test, *flags):
    results = [diff(base, head, *flags) for base, head in pairs]
    verdicts = Counter(result["verdict"] for result in results)
    spelled = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    report(label, f"{sum(map(test, results))} of {len(results)} ({spelled})")


def is_alarm(result):
    return any(part["verdict"] in ("slower", "faster") for part in [result, *result["functions"]])


def blames_medium_alone(result):
    blamed = [(f["name"], f["verdict"]) for f in result["functions"] if f["blamed"]]
    return blamed == [("medium", "slower")]


def has_verdict(verdict):
    return lambda result: result["verdict"] == verdict


def rounds_in(seconds):
    return round(seconds * 10 / run([build("split.c"), 10]).cpu)


def measure(runs, rounds):
    split = build("split.c")
    timed = build("timed.c")
    commands = {
        "split": [split, rounds],
        "regressed": [split, rounds, 36],
        "stretched": [split, round(rounds * 1.25)],
        "g++": COMPILE,
        "threads": [build("threads.c"), rounds * 25],
        "timed": [timed, 1000, 1],
        "halved": [timed, 1000, 2],
    }
    profiles = record_in_turns(commands, runs)
    for name in ("split", "g++", "threads"):
        report_pairs(f"false alarms, {name}", combinations(profiles[name], 2), is_alarm)
    pairs = product(profiles["split"], profiles["regressed"])
    report_pairs("+20% in medium, blamed on it alone", pairs, blames_medium_alone)
    pairs = product(profiles["split"], profiles["stretched"])
    report_pairs("all 25% longer, called slower", pairs, has_verdict("slower"))
    pairs = product(profiles["timed"], profiles["halved"])
    report_pairs(
        "timed and twice as slow, called same", pairs, has_verdict("same"), "--workload=timed"
    )


def measure_repeats():
    split = build("split.c")
    profiles = record_in_turns({"base": [split, 20], "head": [split, 21]}, REPEAT)
    result = diff(*(f"--{side}={path}" for side in profiles for path in profiles[side]))
    interval = "{change:+.1%} ({low:.1%} to {high:.1%})".format(**result["whole"])
    report(f"+5% overall, {REPEAT} runs in turns", f"{result['verdict']}, {interval}")


def verdicts():
    """flame diff on real recordings"""
    rounds = rounds_in(5)
    for title, condition in (("idle", nullcontext), ("noisy neighbour", noisy_neighbour)):
        print(f" {title}", flush=True)
        with condition():
            measure(RUNS, rounds)
            measure_repeats()
