"""What `flame trend` finds in simulated histories, and what a full record costs."""

import subprocess
from pathlib import Path

from measuring import MEBIBYTE, ROUNDS, finish, report, spread, start
from support.flame import BUILD, FLAME

SIMULATOR = BUILD / "tests/bench/simulate_histories"


def histories():
    """Steps and drift by seeded simulation, and a record of 10,000 commits"""
    subprocess.run([SIMULATOR, "2000"], check=True)
    subprocess.run([SIMULATOR, "10000", "full.history"], check=True)
    command = [FLAME, "trend", "full.history", "-o", "full.html"]
    report("CPU time of the page", spread([finish(start(command)) for _ in range(ROUNDS)], " s", 2))
    for name in "full.history", "full.html":
        report(name, f"{Path(name).stat().st_size / MEBIBYTE:.1f} MiB")
