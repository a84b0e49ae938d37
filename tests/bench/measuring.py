"""Runs commands in turns or side by side, and reports ratios, so that drift cancels out."""

import gzip
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from support.flame import FLAME, WORKLOADS
from support.running import children_of, has_ended, resident_beside_rings

COMPILE = ["g++", "-O2", "-c", WORKLOADS / "compile.cpp", "-o", "/dev/null"]
MEBIBYTE = 1 << 20
MISSING = "not measured: not on PATH"
ROUNDS = int(os.environ.get("ROUNDS", 5))
# samply refuses to start above 1, even as root. Only its own mount namespace sees this value.
SAMPLY_SETTING = 'mount --bind paranoid /proc/sys/kernel/perf_event_paranoid && exec "$@"'


@dataclass
class Cost:
    wall: float
    cpu: float


def start(command, cpu=None, **environment):
    """Starts a list of words or a line of shell, with its output thrown away."""
    words = ["sh", "-c", command] if isinstance(command, str) else [str(w) for w in command]
    with open("messages", "a") as messages:
        return subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            env=os.environ | environment,
            preexec_fn=None if cpu is None else lambda: os.sched_setaffinity(0, {cpu}),
        )


def finish(process):
    """Waits, and returns the CPU time of the process and its descendants."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{shlex.join(process.args)} failed:\n{Path('messages').read_text()}")
    return usage.ru_utime + usage.ru_stime


def run(command, **environment):
    Path("messages").write_text("")
    began = time.perf_counter()
    cpu = finish(start(command, **environment))
    return Cost(time.perf_counter() - began, cpu)


def cpu_ratios_side_by_side(bare, profiled, rounds):
    """The CPU time of `profiled` over that of `bare`, for each round.

    Both run at once on one CPU, so they swap every few milliseconds, and whatever slows the
    machine slows both alike.
    """
    # samply watches as many CPUs as it may run on, counting from 0, and sees nothing elsewhere.
    cpu = min(os.sched_getaffinity(0))
    ratios = []
    for turn in range(rounds):
        Path("messages").write_text("")
        order = -1 if turn % 2 else 1
        processes = [start(command, cpu) for command in (bare, profiled)[::order]]
        bare_time, profiled_time = [finish(process) for process in processes][::order]
        ratios.append(profiled_time / bare_time)
    return ratios


@dataclass
class Peak:
    file: int = 0
    spool: int = 0
    memory: int = 0
    after: float = 0  # seconds from the command's end to flame's


def spool_size(pid):
    links = Path(f"/proc/{pid}/fd").iterdir()
    spools = [link for link in links if re.search(r"/flame-\w+ .deleted.$", os.readlink(link))]
    return sum(link.stat().st_size for link in spools)


def watch(command, **environment):
    """Looks at a recording to profile.flame twenty times a second."""
    peak = Peak()
    Path("profile.flame").unlink(missing_ok=True)
    with subprocess.Popen(list(map(str, command)), env=os.environ | environment) as process:
        last_running = time.perf_counter()
        while process.poll() is None:
            with suppress(OSError):  # any of them may end at any moment
                recorders = children_of(process.pid)[:1]
                if any(not has_ended(pid) for parent in recorders for pid in children_of(parent)):
                    last_running = time.perf_counter()
                memory = sum(map(resident_beside_rings, [process.pid, *recorders]))
                peak.memory = max(peak.memory, memory)
                peak.spool = max(peak.spool, sum(map(spool_size, recorders)))
                peak.file = max(peak.file, os.stat("profile.flame").st_size)
            time.sleep(0.05)
    peak.after = time.perf_counter() - last_running
    peak.file = max(peak.file, os.stat("profile.flame").st_size)
    return peak


def in_turns(commands, rounds):
    """{name: [Cost, ...]} for the commands that are not None, after one turn to warm up."""
    commands = {name: command for name, command in commands.items() if command}
    costs = {name: [] for name in commands}
    for turn in range(rounds + 1):
        for name in list(commands)[:: -1 if turn % 2 else 1]:
            costs[name].append(run(commands[name]))
    return {name: taken[1:] for name, taken in costs.items()}


def spread(values, unit="", digits=3):
    median, least, most = statistics.median(values), min(values), max(values)
    return f"{median:.{digits}f}{unit} ({least:.{digits}f} to {most:.{digits}f})"


def report(label, text):
    print(f"  {label:<44}{text}", flush=True)


def report_cpu_ratio(label, bare, profiled):
    """`profiled` is None where its profiler is missing."""
    ratios = profiled and cpu_ratios_side_by_side(bare, profiled, ROUNDS)
    report(label, spread(ratios, "x") if ratios else MISSING)


def report_ratios(commands, rounds, digits=3):
    """Each command's wall time over the first one's."""
    costs = in_turns(commands, rounds)
    base_name, *others = commands
    report(base_name, spread([cost.wall for cost in costs[base_name]], " s"))
    for name in others:
        pairs = zip(costs.get(name, []), costs[base_name], strict=False)
        ratios = [cost.wall / base.wall for cost, base in pairs]
        report(name, spread(ratios, "x", digits) if ratios else MISSING)
    return costs


def build(source, *flags):
    program = "_".join([Path(source).stem, *(flag.strip("-") for flag in flags)]).replace("=", "")
    compiler = "g++" if source.endswith(".cpp") else "gcc"
    if not Path(program).exists():
        run([compiler, "-O2", "-g", "-pthread", WORKLOADS / source, *flags, "-o", program])
    return f"./{program}"


def facts(profile="profile.flame"):
    return json.loads(subprocess.check_output([FLAME, "info", "--json", profile]))


def if_installed(command, *programs):
    return command if all(map(shutil.which, programs)) else None


def with_flame(command, *flags):
    return [FLAME, "record", "-q", *flags, "--", *command]


def perf_record(command, frequency=997):
    flags = f"-q --no-bpf-event --no-buildid-cache -e cpu-clock -F {frequency} --call-graph dwarf"
    return f"perf record {flags} -o perf.data -- {shlex.join(map(str, command))}"


PERF_TO_SVG = "perf script --no-inline | stackcollapse-perf.pl | flamegraph.pl >perf.svg"
PERF_TOOLS = "perf", "stackcollapse-perf.pl", "flamegraph.pl"


def with_perf(command):
    # flamegraph.pl fails when there are no samples.
    return if_installed(f"{perf_record(command)} && ({PERF_TO_SVG} || true)", *PERF_TOOLS)


def check_samply_sampled():
    with gzip.open("samply.json.gz") as file:
        if not any(thread["samples"]["length"] for thread in json.load(file)["threads"]):
            raise SystemExit("samply took no samples, so its cost means nothing; allow CPU 0")


def with_samply(command):
    Path("paranoid").write_text("1\n")
    private = ["unshare", "--mount", "sh", "-c", SAMPLY_SETTING, "sh"]
    samply = ["samply", "record", "--save-only", "-r", "997", "-o", "samply.json.gz", "--"]
    return if_installed([*private, *samply, *command], "samply") if os.geteuid() == 0 else None
