"""How often the verdicts on a harness's results are right, with Google Benchmark on real libraries.

TRIALS (20) is the number of comparisons in which one function makes a benchmark 5% slower; a fifth
as many are of equal code. BUDGET (1m) is that of each, and MIN_TIME (0.05) the seconds that the
harness gives a benchmark. It needs libbenchmark-dev and libcjson-dev.
"""

import json
import math
import os
import statistics
import subprocess
import time
from pathlib import Path

from measuring import report, run, spread
from support.flame import BUILD, FLAME, collapse
from verdicts import PROGRAMS, TRIALS, compare, report_share

BUDGET = os.environ.get("BUDGET", "1m")
MIN_TIME = os.environ.get("MIN_TIME", "0.05")
CHANGE = 0.05
HARNESS = f"./libraries --benchmark_min_time={MIN_TIME} --benchmark_out=out.json"
SLOWER_BENCHMARK, SLOWER_FUNCTION = "BM_Request", "decode"


def build():
    libraries = ["-lbenchmark", "-lcjson", "-lz", "-lzstd", "-pthread"]
    command = ["g++", "-O2", "-g", PROGRAMS / "libraries.cpp", "-o", "libraries", *libraries]
    return subprocess.run(command, check=False).returncode == 0


def share_of_slower_function():
    flags = [f"--benchmark_filter={SLOWER_BENCHMARK}", "--benchmark_min_time=2"]
    run([FLAME, "record", "-F", "4999", "-o", "share.flame", "--", "./libraries", *flags])
    stacks = collapse("share.flame")
    return stacks.share(SLOWER_FUNCTION) / stacks.share(SLOWER_BENCHMARK)


def figures(side):
    """For each pair, the benchmarks' times. The first run is not one of a pair."""
    runs = json.loads(f"[{Path(side).read_text().strip().rstrip(',')}]")
    return [{each["name"]: each["real_time"] for each in run["benchmarks"]} for run in runs[1:]]


def trial(extra_decodes):
    commands = []
    for side, extra in ("base", 0), ("head", extra_decodes):
        Path(side).write_text("")
        keep = f'printf "%s," "$(cat out.json)" >>{side}'
        commands.append(f"EXTRA_DECODES={extra:.4f} {HARNESS} && {keep}")
    start = time.monotonic()
    result = compare(*commands, "--results=out.json", f"--budget={BUDGET}")
    result["seconds"] = time.monotonic() - start
    result["unchanged_ratios"] = [
        math.log(head[name] / base[name])
        for base, head in zip(figures("base"), figures("head"), strict=True)
        for name in base.keys() - {SLOWER_BENCHMARK}
    ]
    return result


def changed_benchmarks(result):
    verdicts = {each["name"]: each["verdict"] for each in result["benchmarks"]}
    return {name: verdict for name, verdict in verdicts.items() if verdict in ("slower", "faster")}


def is_found(result):
    return changed_benchmarks(result) == {SLOWER_BENCHMARK: "slower"}


def measured_change(result):
    return next(each["change"] for each in result["benchmarks"] if each["name"] == SLOWER_BENCHMARK)


def simulate(**settings):
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    program = BUILD / "tests/unit/benchmarks_test"
    done = subprocess.run([program], env=environment, capture_output=True, text=True, check=False)
    for line in done.stdout.splitlines():
        if " benchmarks, " in line:
            label, counts = line.split(": ")
            report(f"{label}: ", counts)


def results():
    """Benchmarks' own figures, with Google Benchmark and in simulation"""
    if not build():
        report("Google Benchmark", "not measured: install libbenchmark-dev and libcjson-dev")
        return
    share = share_of_slower_function()
    report(f"the share of {SLOWER_FUNCTION}", f"{share:.1%}")
    slower = [trial(CHANGE / share) for _ in range(TRIALS)]
    report_share("+5% in one function: found, and no other", slower, is_found)
    report_share(
        "and blamed on it alone", slower, lambda r: is_found(r) and r.blamed == [SLOWER_FUNCTION]
    )
    report("the change as measured", spread([100 * measured_change(r) for r in slower], "%", 1))
    report("seconds used", spread([r["seconds"] for r in slower], digits=0))
    report("pairs", spread([r["pairs"] for r in slower], digits=0))
    equal = [trial(0) for _ in range(max(1, TRIALS // 5))]
    report_share("equal code: false alarms", equal, changed_benchmarks)

    # These are of real_time as the harness wrote it, so they hold only on an idle machine.
    ratios = [ratio for result in slower + equal for ratio in result["unchanged_ratios"]]
    # For a normal distribution, this is the standard deviation. Disturbed runs do not sway it.
    noise = 1.4826 * statistics.median(map(abs, ratios))
    disturbed = sum(abs(ratio) > 3 * noise for ratio in ratios) / len(ratios)
    report("noise of one pair's ratio", f"{noise:.2%}; {disturbed:.0%} are past three times that")
    report("the same, as a standard deviation", f"{statistics.stdev(ratios):.2%}")
    pairs = round(statistics.median(result["pairs"] for result in slower))
    simulate(TRIALS=10 * TRIALS, NOISE=round(noise, 4), PAIRS=pairs)
    simulate(TRIALS=50 * TRIALS)
