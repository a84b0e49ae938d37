"""How often `flame compare` and `flame diff` are right, idle and beside noisy neighbours.

TRIALS (20) is the number of comparisons in a row of the table, and five times as many are made of
equal code. DURATION (2) is the seconds that a command takes.
 ROWS and CONDITIONS choose by name.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import time
from collections import Counter
from contextlib import contextmanager, nullcontext
from itertools import cycle, islice
from multiprocessing import Process
from pathlib import Path

from measuring import build, report, run
from support.flame import FLAME, WORKLOADS

TRIALS = int(os.environ.get("TRIALS", 20))
SECONDS = float(os.environ.get("DURATION", 2))
PROGRAMS = Path(__file__).parent / "programs"
ALIGNED = "-falign-functions=64"
HARMLESS = "TAIL_CALL_LOST", "HELPER", "RENAMED"
WRAPPERS = {"format_records", "format_with_options", "quote_field", "build_word_index"}
QUERY = (
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < {}) "
    "select count(distinct printf('%x', i * 7919 % 100003)) from n"
)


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
def noisy_neighbours():
    processes = [Process(target=disturb, args=[core]) for core in os.sched_getaffinity(0)]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.join()


def size_for(command, size):
    """What to put in the command's {} so that it takes SECONDS."""
    return max(1, round(size * SECONDS / run(command.format(size)).cpu))


def sized(command, size):
    return command.format(size_for(command, size))


def installed(commands):
    missing = [
        name for name, (command, _) in commands.items() if not shutil.which(command.split()[0])
    ]
    if missing:
        report("not on PATH", ", ".join(missing))
    return {name: sized(*each) for name, each in commands.items() if name not in missing}


def steady_programs():
    Path("unit.cpp").write_text("#include <map>\n#include <string>\nstd::map<std::string, int> m;")
    programs = {
        "changes.c": (build("changes.c") + " {}", 50),
        "Lua": (f"lua5.4 {PROGRAMS}/words.lua {{}}", 30),
        "SQLite": (f'sqlite3 :memory: "{QUERY}"', 200000),
        "xz": ("seq {} | xz -T1 >/dev/null", 100000),
        "jq": ("jq -n '[range({}) | tostring] | sort | length'", 100000),
        "g++": ("g++ -O2 -fsyntax-only $(yes unit.cpp | head -n {})", 1),
    }
    return installed(programs)


def varying_programs():
    if shutil.which("javac"):
        run(["javac", "-d", ".", WORKLOADS / "Nested.java"])
    programs = {
        "Python": ("python3 -c 'sorted(str(i * 7919 % 100003) for i in range({}))'", 500000),
        "Java": ("java Nested {}", 60000),
        "Go": ("gofmt -l $(yes $(go env GOROOT)/src/go/ast | head -n {})", 1),
    }
    return installed(programs)


class Result(dict):
    @property
    def blamed(self):
        return [function["name"] for function in self["functions"] if function["blamed"]]

    @property
    def is_alarm(self):
        verdicts = [self["verdict"], *(each["verdict"] for each in self["measures"].values())]
        return not set(verdicts) <= {"same", "inconclusive"}

    def of(self, measure):
        return self["measures"][measure]["verdict"]


def flame_json(*arguments):
    done = subprocess.run([FLAME, *arguments, "--json"], capture_output=True, check=False)
    with open("results.json", "ab") as results:
        results.write(done.stdout)
    return Result(json.loads(done.stdout), gate_failed=done.returncode == 1)


def compare(base, head, *flags):
    return flame_json("compare", "-q", base, head, *flags)


def report_share(label, results, test):
    verdicts = Counter(result["verdict"] for result in results)
    spelled = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    report(label, f"{sum(map(bool, map(test, results)))} of {len(results)} ({spelled})")


def equal():
    commands = islice(cycle(steady_programs().values()), 5 * TRIALS)
    results = [compare(command, command) for command in commands]
    report_share("equal code: false alarms", results, lambda r: r.is_alarm)
    report_share("equal code: same, 2% ruled out", results, lambda r: r.get("ruled_out", 1) <= 0.02)
    report("equal code: pairs", f"median {statistics.median(r['pairs'] for r in results)}")


def small():
    program = build("changes.c", ALIGNED)
    rounds = 50 * max(1, round(size_for(program + " {}", 50) / 50))
    head = build("changes.c", ALIGNED, "-DMORE_PERCENT=2")
    results = [compare(f"{program} {rounds}", f"{head} {rounds}") for _ in range(TRIALS)]
    report_share("+2% of the whole: cpu is more", results, lambda r: r.of("cpu") == "more")
    pairs = statistics.median(result["pairs"] for result in results)
    report("+2% of the whole: runs, blame aside", f"median {2 + 2 * pairs:g}")


def varying():
    for name, command in varying_programs().items():
        results = [compare(command, command, "--budget=30s") for _ in range(max(1, TRIALS // 4))]
        report_share(f"equal {name}: false alarms", results, lambda r: r.is_alarm)
        reach = statistics.median(result["ruled_out"] for result in results)
        report(f"equal {name}: ruled out", f"median {reach:.1%}")


def hidden():
    program, units = build("deep_work.c"), round(1000 * SECONDS)
    trials = range(max(1, TRIALS // 4))
    results = [compare(f"{program} 0 {units}", f"{program} 48 {units}") for _ in trials]
    report_share("48 KiB deeper: cpu is more", results, lambda r: r.of("cpu") == "more")
    threads = f"{build('usage.c')} 2 {units // 2}"
    results = [compare(f"{threads} 0", f"{threads} 1", "--budget=30s") for _ in trials]
    report_share("a new lock: slower", results, lambda r: r["verdict"] == "slower")


def blame():
    split = sized(build("split.c") + " {}", 2)
    results = [compare(f"{split} 30", f"{split} 35") for _ in range(max(1, TRIALS // 2))]
    report_share("+17% in 30%: blamed on it alone", results, lambda r: r.blamed == ["medium"])


def recordings(command, count, name):
    paths = [f"{name}-{number}.flame" for number in range(count)]
    for path in paths:
        run([FLAME, "record", "-q", "-o", path, "--", "sh", "-c", command])
    return paths


def stored():
    """Every recording is compared with every other, so these are not independent trials."""
    gate = "--fail-on-regression=10%, cpu 5%, wall 20%, peak-memory 10%"
    results = []
    for command in steady_programs().values():
        paths = recordings(command, max(2, TRIALS // 3), "equal")
        results += [flame_json("diff", a, b, gate) for a in paths for b in paths if a != b]
    report_share("one baseline, equal: false alarms", results, lambda r: r.is_alarm)
    report_share("one baseline, equal: the gate fails", results, lambda r: r["gate_failed"])
    split = sized(build("split.c") + " {}", 2)
    sides = [recordings(f"{split} {units}", max(2, TRIALS // 4), units) for units in (30, 60)]
    results = [flame_json("diff", base, head) for base in sides[0] for head in sides[1]]
    report_share("one baseline, 30% doubles: blamed", results, lambda r: r.blamed == ["medium"])


def macros():
    expected = {
        **dict.fromkeys(HARMLESS, lambda r: not r["gate_failed"] and not WRAPPERS & set(r.blamed)),
        "STRLEN": lambda r: r.blamed == ["quote"],
        "SLEEP": lambda r: r["verdict"] == "slower",
        "PEAK": lambda r: r.of("peak_memory") == "more" and "quote" not in r.blamed,
    }
    rounds = size_for(build("changes.c") + " {}", 50)
    for macro, is_right in expected.items():
        results = [
            compare(
                f"{build('changes.c', *flags)} {rounds}",
                f"{build('changes.c', *flags, f'-D{macro}')} {rounds}",
                "--fail-on-regression=cpu 5%",
            )
            for flags in ([], [ALIGNED])
        ]
        report_share(f"{macro}, without and with the flag: right", results, is_right)


def chosen(variable, choices):
    names = os.environ.get(variable, "").split()
    return {name: value for name, value in choices.items() if not names or name in names}


def verdicts():
    """flame compare and flame diff on real programs"""
    rows = {row.__name__: row for row in (equal, small, varying, hidden, blame, stored, macros)}
    conditions = {"idle": nullcontext, "noisy": noisy_neighbours}
    for title, condition in chosen("CONDITIONS", conditions).items():
        print(f" {title}", flush=True)
        with condition():
            for row in chosen("ROWS", rows).values():
                row()
