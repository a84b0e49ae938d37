"""--memory beside heaptrack."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from measuring import build, facts, report, report_cpu_ratio, run, spread, with_flame
from support.flame import WORKLOADS, collapse

QUERY = """create table t(a, b); create index i on t(b);
with recursive n(x) as (select 1 union all select x + 1 from n limit 200000)
insert into t select x, hex(x * x) from n; select count(distinct b) from t"""
SCRIPT = "import json; json.loads(json.dumps([{'text': 'x' * (n % 900)} for n in range(100000)]))"
SMALL_SOURCE = "#include <vector>\nint f(){std::vector<int> v(3); v.push_back(1); return v[0];}\n"
TRUE_SHARES = {
    ("shares", "alloc_objects"): {"many_small": 60, "some_medium": 40},
    ("shares", "alloc_space"): {"many_small": 10, "some_medium": 40, "few_large": 50},
    ("peak", "peak_space"): {"hold_small": 50, "hold_large": 30, "never_freed": 20},
}


def with_heaptrack(command):
    return shutil.which("heaptrack") and ["heaptrack", "-o", "heaptrack", *command]


def heaptrack_totals(command):
    run(with_heaptrack(command))
    (data,) = Path().glob("heaptrack.*")
    subprocess.run(["heaptrack_print", "-H", "sizes", data], capture_output=True, check=True)
    data.unlink()
    rows = [tuple(map(int, line.split())) for line in Path("sizes").read_text().splitlines()]
    return sum(count for _, count in rows), sum(size * count for size, count in rows)


def report_totals(name, command):
    run(with_flame(command, "--memory"))
    ours = facts()
    calls = collapse("profile.flame", "--sample-index", "alloc_objects")
    whole = 100 - calls.share("[truncated]") - calls.share("[unsampled]")
    text = f"{ours['allocations']:,} calls, {ours['allocated_bytes']:,} bytes, {whole:.2f}% whole"
    if with_heaptrack(command):
        text += "; heaptrack {:,} and {:,}".format(*heaptrack_totals(command))
    report(name, text)


def report_cost(name, command, beside_heaptrack=True):
    run(with_flame(command, "--memory"))
    known = facts()
    report(name, f"{known['allocations']:,} allocations in {known['command_cpu_seconds']:.1f} s")
    ways = {"flame": with_flame(command), "flame --memory": with_flame(command, "--memory")}
    if beside_heaptrack:
        ways["heaptrack"] = with_heaptrack(command)
    for way, profiled in ways.items():
        report_cpu_ratio(f"  {way}", command, profiled)
    for data in Path().glob("heaptrack.*"):
        data.unlink()


def report_shares(program):
    errors = {key: [] for key in TRUE_SHARES}
    for _ in range(20):
        for (mode, metric), truth in TRUE_SHARES.items():
            run(with_flame([program, mode], "--memory"))
            stacks = collapse("profile.flame", "--sample-index", metric)
            errors[mode, metric].append(max(abs(stacks.share(it) - truth[it]) for it in truth))
    for (_, metric), each in errors.items():
        report(f"worst error of a share of {metric}", spread(each, " points", 1))


def compiler_proper(source):
    """heaptrack does not follow the driver's children."""
    words = ["g++", "-###", "-O2", "-S", source, "-o", "/dev/null"]
    plan = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    return [word.strip('"') for word in re.search(r".*cc1plus.*", plan)[0].split()]


def memory():
    """--memory: totals beside heaptrack's, errors of shares, and all CPU time over bare"""
    # heaptrack takes minutes over compile.cpp.
    Path("small.cpp").write_text(SMALL_SOURCE)
    report_totals("g++", compiler_proper("small.cpp"))
    report_totals("Python", [sys.executable, "-IS", "-c", SCRIPT])
    if shutil.which("sqlite3"):
        report_totals("SQLite", ["sqlite3", ":memory:", QUERY])
    report_shares(build("heap.c"))
    report_cost("changes.c", [build("changes.c")])
    report_cost("g++", compiler_proper(WORKLOADS / "compile.cpp"), beside_heaptrack=False)
