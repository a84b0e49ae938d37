import random

import pytest


@pytest.fixture(scope="session")
def perf_script():
    """perf_script((thread, tid, first millisecond, milliseconds, "main;a"), ...) is the text that
    `perf script` prints for one sample a millisecond."""

    def write(*phases, event="cpu-clock", period=1_000_000):
        samples = sorted(
            (start + offset, thread, tid, stack)
            for thread, tid, start, length, stack in phases
            for offset in range(length)
        )
        return "".join(
            f"{thread} {tid} {100 + time / 1000:.6f}: {period} {event}:\n"
            + "".join(f"\t1000 {name} (/home/me/app)\n" for name in reversed(stack.split(";")))
            + "\n"
            for time, thread, tid, stack in samples
        )

    return write


@pytest.fixture(scope="session")
def wide_profile(tmp_path_factory):
    """A file of 200,000 distinct stacks, and what each of main's callees weighs."""
    generator = random.Random(1)
    totals = {}
    path = tmp_path_factory.mktemp("wide") / "wide.folded"
    with path.open("w") as file:
        for number in range(200_000):
            module, weight = f"module_{number % 7}", generator.randint(1, 9)
            totals[module] = totals.get(module, 0) + weight
            file.write(f"main;{module};part_{number % 701};piece_{number % 9001};")
            file.write(f"function_{number} {weight}\n")
    return path, totals
