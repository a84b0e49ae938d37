"""How often the verdicts on a harness's results are right. TRIALS (20) is as in verdicts.py."""

import os
import subprocess

from measuring import report
from support.flame import BUILD
from verdicts import ALIGNED, TRIALS, compare, compiled, report_share


def results():
    """Benchmarks' own figures, in simulation and with tests/workloads/harness.c"""
    simulation = subprocess.run(
        [BUILD / "tests/unit/benchmarks_test"],
        env=os.environ | {"TRIALS": str(50 * TRIALS)},
        capture_output=True,
        text=True,
        check=False,
    )
    for line in simulation.stdout.splitlines():
        if " benchmarks, " in line:
            report(*line.split(": "))
    harness = compiled("harness.c", ALIGNED) + " out.json 200"
    flags = "--results=out.json", "--budget=1m"
    equal = [compare(f"{harness} 30", f"{harness} 30", *flags) for _ in range(TRIALS)]
    report_share("equal: false alarms", equal, lambda r: r["verdict"] in ("slower", "faster"))
    slower = [compare(f"{harness} 30", f"{harness} 35", *flags) for _ in range(TRIALS)]
    report_share("+5% in one function: blamed on it alone", slower, lambda r: r.blamed == ["quote"])
