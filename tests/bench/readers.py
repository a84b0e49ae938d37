"""How fast other tools' files are read, and how that grows with their size."""

import statistics
from pathlib import Path

from measuring import (
    COMPILE,
    PERF_TO_SVG,
    PERF_TOOLS,
    ROUNDS,
    if_installed,
    in_turns,
    perf_record,
    report,
    report_ratios,
    run,
)
from support.flame import FLAME

FORMATS = ("perf.data", "perf.txt", "stacks.folded", "stacks.pb.gz", "stacks.flame")


def repeat_to_size(source, target, size):
    text = Path(source).read_bytes()
    Path(target).write_bytes(text * max(1, round(size / len(text))))


def reading():
    """Other tools' files, from a recording of g++"""
    if not if_installed(True, "perf"):
        return report("not measured", "perf is not on PATH")
    twice = ["sh", "-c", '"$@" && "$@"', "sh", *COMPILE]
    run(f"{perf_record(twice, 15000)} && perf script --no-inline >whole.txt")
    run(f"'{FLAME}' collapse whole.txt >long.folded")
    run("head -c 200000000 whole.txt | sed '$d' >long.txt")
    run(f"{perf_record(COMPILE)} && perf script --no-inline >short.txt")
    run(f"'{FLAME}' collapse short.txt >short.folded")
    repeat_to_size("short.txt", "repeated.txt", 200e6)
    repeat_to_size("short.folded", "repeated.folded", 25e6)
    run("head -c 25000000 long.folded | sed '$d' >distinct.folded")
    collapsers = ["inferno-collapse-perf", "stackcollapse-perf.pl"]
    renderers = ["inferno-flamegraph", "flamegraph.pl"]
    for path, ours, peers in (
        ("repeated.txt", "collapse", collapsers),
        ("long.txt", "collapse", collapsers),
        ("repeated.folded", "render", renderers),
        ("distinct.folded", "render", renderers),
    ):
        contenders = {
            f"md5sum of {path}, {Path(path).stat().st_size / 1e6:.0f} MB": ["md5sum", path]
        }
        contenders[f"  flame {ours}"] = [FLAME, ours, path]
        contenders |= {f"  {peer}": if_installed([peer, path], peer) for peer in peers}
        report_ratios(contenders, ROUNDS, digits=2)
    contenders = {
        "flame render perf.data": [FLAME, "render", "perf.data"],
        "  perf script and FlameGraph": if_installed(PERF_TO_SVG, *PERF_TOOLS),
    }
    report_ratios(contenders, ROUNDS, digits=1)


def record_in_every_format(folder, frequency):
    Path(folder).mkdir()
    run(f"{perf_record(COMPILE, frequency)} && mv perf.data {folder}")
    run(f"perf script --no-inline -i {folder}/perf.data >{folder}/perf.txt")
    for name in FORMATS[2:]:
        run([FLAME, "convert", f"{folder}/perf.data", "-o", f"{folder}/{name}"])


def growth():
    """Rendering g++ as sampled at 1,000 Hz and at 10,000"""
    if not if_installed(True, "perf", "time"):
        return report("not measured", "perf or GNU time is not on PATH")
    for folder, frequency in ("usual", 1000), ("large", 10000):
        record_in_every_format(folder, frequency)
    for name in FORMATS:
        paths = [Path(folder, name) for folder in ("usual", "large")]
        # A child of ours would inherit our own peak of memory.
        commands = {p: ["time", "-f%M", f"-o{p}.peak", FLAME, "render", p] for p in paths}
        for path, costs in in_turns(commands, ROUNDS).items():
            milliseconds = 1000 * statistics.median(cost.wall for cost in costs)
            memory = int(Path(f"{path}.peak").read_text()) / 1024
            size = path.stat().st_size / 1e6
            report(str(path), f"{size:.2f} MB, {milliseconds:.0f} ms, {memory:.0f} MiB")
