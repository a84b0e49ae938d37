"""The figures of docs/performance.md: `make bench`, or `make bench BENCH="overhead reading"`.

A figure is the median of the turns, with the least and the greatest. Run it on a quiet machine.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from histories import histories
from measuring import (
    COMPILE,
    MEBIBYTE,
    ROUNDS,
    build,
    check_samply_sampled,
    facts,
    if_installed,
    in_turns,
    perf_record,
    report,
    report_cpu_ratio,
    run,
    spread,
    watch,
    with_flame,
    with_perf,
    with_samply,
)
from page import page
from python_frames import python
from readers import growth, reading
from stripped import stripped
from support.flame import BUILD, WORKLOADS, collapse
from verdicts import verdicts

from heap import memory
from results import results

CORES = len(os.sched_getaffinity(0))


def bytes_a_sample():
    return f"{Path('profile.flame').stat().st_size / facts()['samples']:.1f} bytes a sample"


def report_own_time(command):
    ours, theirs = [], []
    for _ in range(ROUNDS):
        total = run(with_flame(command)).cpu
        theirs.append(facts()["command_cpu_seconds"])
        ours.append(1000 * (total - theirs[-1]))
    report(
        "  flame's own CPU", f"{spread(ours, ' ms', 0)}, the command's {spread(theirs, ' s', 1)}"
    )


def overhead():
    """CPU time up to the finished picture, over that of the bare command beside it on one CPU"""
    short = f"for i in $(seq 600); do {build('short.c')}; done"
    commands = {"split 60": [build("split.c"), 60], "g++": COMPILE}
    for name, command in (commands | {"600 processes of 5 ms": ["sh", "-c", short]}).items():
        report(name, f"{run(command).cpu:.1f} s")
        contenders = {
            "the bare command again": command,
            "flame": with_flame(command),
            "flame --sampler ptrace": with_flame(command, "--sampler", "ptrace"),
            "samply (no picture)": with_samply(command),
            "perf record (no picture)": if_installed(perf_record(command), "perf"),
        }
        if command is COMPILE:
            for flags in "-F 1", "--call-graph none":
                contenders[f"flame {flags}"] = with_flame(command, *flags.split())
        for label, profiled in contenders.items():
            report_cpu_ratio(f"  {label}", command, profiled)
        if with_samply(command):
            check_samply_sampled()
        report_own_time(command)
        known = facts()
        whole = 100 - 100 * known["truncated"] / known["samples"]
        report("  flame's profile", f"{bytes_a_sample()}, {whole:.2f}% whole")


def edges(command):
    """Milliseconds from flame's start to the command's, and from the command's end to flame's."""
    script = f"date +%s%N >began; {shlex.join(map(str, command))}; date +%s%N >ended"
    start = time.time_ns()
    run(with_flame(["sh", "-c", script]))
    end = time.time_ns()
    began, ended = (int(Path(name).read_text()) for name in ("began", "ended"))
    return (began - start) / 1e6, (end - ended) / 1e6


def added_time(base, other):
    """In microseconds, for each turn."""
    costs = in_turns({"base": base, "other": other}, 2 * ROUNDS)
    return [1e6 * (b.wall - a.wall) for a, b in zip(costs["base"], costs["other"], strict=True)]


def parts():
    """Where the time goes"""
    split = [build("split.c"), 6]
    for name, command in ("split 6", split), ("g++", COMPILE):
        before, after = zip(*(edges(command) for _ in range(ROUNDS)), strict=True)
        report(f"before {name}", spread(before, " ms", 0))
        report(f"after {name}", spread(after, " ms", 0))
    for graph in "dwarf", "none":
        rare, often = (with_flame(split, "-F", rate, "--call-graph", graph) for rate in (1, 10000))
        added = added_time(rare, often)
        run(often)
        samples = facts()["samples"]
        report(f"each sample, --call-graph {graph}", spread([t / samples for t in added], " µs", 0))
    count = 2000
    processes = ["sh", "-c", f"for i in $(seq {count}); do /bin/true; done"]
    added = added_time(processes, with_flame(processes, "-F", "1"))
    report("each process", spread([t / count for t in added], " µs", 0))
    listings = [1000 * run(["cat", "/proc/kallsyms"]).cpu for _ in range(ROUNDS)]
    report("the kernel's list of symbols, CPU time", spread(listings, " ms", 0))


def depth():
    """Stacks of 200 KiB, three times the kernel's copy"""
    for flag in "--no-post-unwind", "--post-unwind":
        run(with_flame([build("deep.c")], flag))
        stacks = collapse("profile.flame")
        invented = stacks.share("left", "right_leaf") + stacks.share("right", "left_leaf")
        report(flag, f"{100 - stacks.share('[truncated]'):.2f}% whole, {invented:.2f}% invented")


def startup():
    """Profiling `true`, picture included"""
    contenders = {"flame": with_flame(["true"]), "perf and FlameGraph": with_perf(["true"])}
    for name, costs in in_turns(contenders, 2 * ROUNDS).items():
        report(name, spread([1000 * cost.wall for cost in costs], " ms", 0))


def losses():
    known = facts()
    return f"{100 * known['lost'] / (known['samples'] + known['lost']):.2f}% lost"


def describe(peak):
    return (
        f"{facts()['samples']:,} samples, {losses()}, file {peak.file / 1024:,.0f} KiB, "
        f"{peak.memory / MEBIBYTE:.0f} MiB resident, done {peak.after:.2f} s after the command"
    )


def on_every_core(program):
    return ["sh", "-c", f"for i in $(seq {CORES}); do {program} & done; wait"]


def bounds():
    """Size and memory beside the rings, at their peaks"""
    peak = watch(with_flame([build("many_stacks.c")], "--max-size", "128K", "-F", "25000"))
    halves = [collapse("profile.flame").share(half) for half in ("first_half", "second_half")]
    report("80,000 stacks, --max-size 128K", describe(peak))
    report("  its two halves", "{:.1f}% and {:.1f}%".format(*halves))
    for samples in 23_000, 230_000:
        milliseconds = str(round(samples / 0.997 / CORES))
        peak = watch(with_flame(on_every_core(build("suite.cpp"))), SUITE_MILLISECONDS=milliseconds)
        report("a benchmark suite", describe(peak))
    for threads in 100, 1000:
        report(f"{threads} threads", describe(watch(with_flame([build("threads.c"), 10, threads]))))


def debug_information():
    """A program of many copies of one C++ file, each of which runs"""
    run(["g++", "-O2", "-g", "-c", WORKLOADS / "suite.cpp"])
    for copies in 12, 120:
        run(["g++", *["suite.o"] * copies, "-o", "large"])
        size = f"{Path('large').stat().st_size / 1e6:.0f} MB, nearly all DWARF"
        report(size, describe(watch(with_flame(["./large"]), SUITE_MILLISECONDS="50")))


def unwinding_later():
    """Live against --post-unwind, with the benchmark suite on every core for 4 s"""
    for frequency in "997", "10000":
        for flag in "--no-post-unwind", "--post-unwind":
            command = with_flame(on_every_core(build("suite.cpp")), "-F", frequency, flag)
            peak = watch(command, SUITE_MILLISECONDS="4000")
            cpu = f"recorder {1000 * facts()['recorder_cpu_seconds']:.0f} ms of CPU"
            spool = f"spool {peak.spool / MEBIBYTE:.0f} MiB"
            after = f"done {peak.after:.2f} s after the command"
            report(f"{frequency} Hz {flag}", f"{losses()}, {cpu}, {spool}, {after}")


def replays():
    """Machines and hours that this one is not, by replay"""
    for name, command in ("g++", COMPILE), ("the benchmark suite", [build("suite.cpp")]):
        run(with_flame(command, "--no-unwind", "--max-size", "256M", "-o", "raw.flame"))
        load = json.loads(
            subprocess.check_output([BUILD / "tests/bench/replay_cores", "raw.flame"])
        )
        text = "{unwinding:.0%} of a core to unwind, {collecting:.0%} to collect".format(**load)
        report(f"64 cores at 997 Hz, {name}", text)
    report_six_hours("steady")


def report_six_hours(workload):
    command = [BUILD / "tests/bench/replay_hours", "hours.flame", "6", workload]
    report("6 hours on 4 cores at 997 Hz", subprocess.check_output(command, text=True).strip())


def compiler_farm():
    """A replay of stacks that rarely repeat"""
    report_six_hours("build")


SECTIONS = [
    overhead,
    parts,
    startup,
    depth,
    bounds,
    debug_information,
    stripped,
    unwinding_later,
    reading,
    growth,
    replays,
    page,
    python,
    memory,
    verdicts,
    results,
    histories,
    compiler_farm,
]


def main(names):
    sections = {section.__name__: section for section in SECTIONS}
    if unknown := set(names) - set(sections):
        raise SystemExit(f"no section {unknown.pop()}; there are: {' '.join(sections)}")
    for name in names or sections:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            print(f"{name}: {sections[name].__doc__}", flush=True)
            began = time.monotonic()
            sections[name]()
            report("(this section took)", f"{time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
