"""Stripped programs: functions told apart by their starts, and `.gnu_debugdata`."""

import json
import lzma
import re
from pathlib import Path

import pytest
from support.flame import collapse, flame
from support.tools import run
from support.user_space import USER_SPACE_ONLY, record_user_space

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]


def starts_of(program):
    lines = (line.split() for line in run("nm", "--defined-only", program).splitlines())
    return {name: int(address, 16) for address, _, name in lines}


def record_stripped(program, *flags, output="out.flame"):
    run("strip", program, "-o", "split")
    return record_user_space("./split", 1, flags=flags, output=output)


def cumulative_shares(profile):
    rows = (line.split() for line in flame("top", "-n", 1000, profile).stdout.splitlines()[2:])
    return {row[5]: float(row[4].rstrip("%")) for row in rows if len(row) == 6}


@pytest.mark.parametrize("linking", [[], ["-static", "-Wl,--no-eh-frame-hdr"]])
def test_a_function_without_a_name_goes_by_its_start(workload, linking):
    program = workload("split.c", *linking)
    profile = record_stripped(program)
    Path("split").unlink()
    starts = starts_of(program)
    flame("convert", profile, profile, "-o", "twice.flame", "-o", "twice.svg")
    for shares in map(cumulative_shares, [profile, "twice.flame"]):
        for name, share in {"heavy": 60, "medium": 30, "light": 10}.items():
            assert shares[f"[split+{starts[name]:#x}]"] == pytest.approx(share, abs=5)
    assert f"[split+{starts['heavy']:#x}]" in Path("twice.svg").read_text()

    folded = flame("collapse", "--focus", r"^\[split\]$", profile).stdout
    assert ";[split];[split]" in folded
    assert "+0x" not in folded


def test_code_without_unwind_tables_gets_no_neighbours_start(workload):
    program = workload("split.c", "-fno-asynchronous-unwind-tables", "-fno-omit-frame-pointer")
    assert cumulative_shares(record_stripped(program))["[split]"] > 90


def test_functions_that_moved_are_not_new(workload):
    builds = [workload("split.c"), workload("split.c", "-falign-functions=512")]
    assert starts_of(builds[0])["heavy"] != starts_of(builds[1])["heavy"]
    base = record_stripped(builds[0], output="base.flame")
    head = record_stripped(builds[1], output="head.flame")
    result = flame("diff", "--json", base, head, "-o", "diff.svg")
    names = {function["name"] for function in json.loads(result.stdout)["functions"]}
    assert not [name for name in names if "+0x" in name]
    assert "[split]" in Path("diff.svg").read_text()
    assert "[split+0x" not in Path("diff.svg").read_text()


def test_a_program_of_the_system_gets_no_warning_for_its_names():
    loop = "for i in {1..150000}; do : $((i * i)); done"
    result = flame("record", *USER_SPACE_ONLY, "--", "/bin/bash", "-c", loop)
    assert not re.search("warning.*symbols", result.stderr)


def record_with_debugdata(workload, change):
    """As Fedora builds it: the section lists only the functions that are not exported."""
    program = workload("split.c", "-Wl,--export-dynamic-symbol=main")
    run("objcopy", "--only-keep-debug", program, "mini")
    run("objcopy", "--strip-debug", "--strip-symbol=main", "mini")
    Path("mini.xz").write_bytes(change(lzma.compress(Path("mini").read_bytes())))
    run("objcopy", "--strip-all", "--add-section=.gnu_debugdata=mini.xz", program, "split")
    return collapse(record_user_space("./split", 1))


def test_gnu_debugdata_names_what_is_not_exported(workload):
    stacks = record_with_debugdata(workload, lambda packed: packed)
    assert stacks.share("main", "heavy", "burn") == pytest.approx(60, abs=5)


@pytest.mark.parametrize(
    "change", [lambda packed: packed[:-40], lambda _: lzma.compress(b"no ELF")], ids=["cut", "text"]
)
def test_damaged_gnu_debugdata_costs_only_its_names(workload, change):
    assert record_with_debugdata(workload, change).share("main", "[split]") > 90
