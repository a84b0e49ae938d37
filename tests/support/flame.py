"""Runs the program under test and reads what it writes."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLAME_BUILD", ROOT / "build"))
FLAME = Path(os.environ.get("FLAME", BUILD / "flame")).absolute()
WORKLOADS = ROOT / "tests" / "workloads"
# A sanitized flame reserves terabytes of address space, and is several times larger and slower.
SANITIZED = "FLAME_SANITIZER" in os.environ


def flame(*arguments, status=0, timeout=120, text=True, prefix=(), **options):
    """Runs flame, behind the words of `prefix`, and checks its exit status unless that is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    if text:
        options.update(encoding="utf-8", errors="surrogateescape")
    command = [str(word) for word in (*prefix, FLAME, *arguments)]
    result = subprocess.run(command, capture_output=True, timeout=timeout, **options)
    assert status is None or result.returncode == status, (result.returncode, result.stderr)
    return result


def record(*command, flags=(), output="out.flame", **options):
    """Profiles a command into the current folder and returns the profile's path."""
    flame("record", "-o", output, *flags, "--", *command, **options)
    return Path(output).resolve()


def info(profile, *flags):
    return json.loads(flame("info", "--json", *flags, profile).stdout)


class Stacks(dict):
    """Folded text as {(root, ..., leaf): weight}."""

    @classmethod
    def parse(cls, text):
        stacks = cls()
        for line in filter(None, text.split("\n")):
            frames, _, weight = line.rpartition(" ")
            key = tuple(frames.split(";"))
            stacks[key] = stacks.get(key, 0) + (float if "." in weight else int)(weight)
        return stacks

    @property
    def total(self):
        return sum(self.values())

    def where(self, test):
        return Stacks({stack: weight for stack, weight in self.items() if test(stack)})

    def through(self, *names):
        """The stacks that hold these frames in this order, not necessarily adjacent."""

        def holds_names(stack):
            remaining = iter(stack)
            return all(name in remaining for name in names)

        return self.where(holds_names)

    def share(self, *names):
        """The percentage of the weight that runs through these frames."""
        return 100 * self.through(*names).total / self.total


def collapse(profile, *flags):
    return Stacks.parse(flame("collapse", *flags, profile).stdout)


def assert_split_shares(stacks, points=3):
    """workloads/split.c spends 60%, 30% and 10% of its time under three functions."""
    shares = [stacks.share("main", name) for name in ("heavy", "medium", "light")]
    assert all(abs(a - b) <= points for a, b in zip(shares, (60, 30, 10), strict=True)), shares
