"""A function that moved keeps its code hash, and one that was edited does not."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from support.flame import BUILD, WORKLOADS, flame
from support.tools import require
from support.user_space import record_user_space

pytestmark = pytest.mark.slow

PLACED = {"loops", "scales", "follows_pointer", "branches", "tail_calls", "switches", "main"}
BUILDS = [
    "gcc",
    "gcc -fno-pie -no-pie -falign-loops=32",
    "clang -falign-loops=32",
    "clang -fno-pie -no-pie",
    "aarch64-linux-gnu-gcc -falign-loops=32",
    "aarch64-linux-gnu-gcc -fno-pie -no-pie",
]


class Symbol(NamedTuple):
    compiler: str
    start: int
    size: int
    code_hash: int


def symbols(path):
    listing = subprocess.check_output([BUILD / "tests/bench/list_symbols", path], text=True)
    lines = [line.split(" ", 4) for line in listing.splitlines()]
    return {name: Symbol(compiler, *map(int, numbers)) for compiler, *numbers, name in lines}


def edited(base, head):
    assert all(symbol.code_hash for symbol in base.values())
    return {name for name in base.keys() & head if base[name].code_hash != head[name].code_hash}


@pytest.mark.parametrize("build", BUILDS)
def test_only_edits_change_a_hash(workload, build):
    compiler, *flags = build.split()

    def built(*macros):
        found = symbols(workload("placed.c", *flags, *macros, compiler=compiler))
        return {name: found[name] for name in PLACED}

    base, moved = built(), built("-DPADDING=48")
    assert base["main"].compiler == compiler.split("-")[-1]
    assert all(base[name].start != moved[name].start for name in PLACED - {"main"})
    assert not edited(base, moved)
    assert len({symbol.code_hash for symbol in base.values()}) == len(PLACED)
    head = built("-DLIMIT=1001", "-DFACTOR=1.73", "-DFIELD=2", "-DCOMPARISON=>")
    assert edited(base, head) == {"loops", "scales", "follows_pointer", "branches"}


def test_padding_within_a_function_does_not_count(workload):
    tight = symbols(workload("placed.c", "-fno-align-loops"))["loops"]
    padded = symbols(workload("placed.c", "-falign-loops=256"))["loops"]
    assert padded.size > tight.size + 128  # so that short branches have become long ones
    assert padded.code_hash == tight.code_hash


@pytest.mark.parametrize(
    ("macro", "function"),
    [
        ("PEAK", "sort_records"),
        ("STRLEN", "quote"),
        ("SLEEP", "main"),
        ("TAIL_CALL_LOST", "format_records"),
        ("SMALL_ALLOCATIONS", "index_words"),
    ],
)
@pytest.mark.parametrize("build", ["gcc", "gcc -fno-pie -no-pie", "aarch64-linux-gnu-gcc"])
def test_a_pull_request_changes_the_function_that_it_edits(workload, build, macro, function):
    compiler, *flags = build.split()
    # Otherwise callers change too, with the registers that their callee uses.
    flags.append("-fno-ipa-ra")
    base = symbols(workload("changes.c", *flags, compiler=compiler))
    head = symbols(workload("changes.c", *flags, f"-D{macro}", compiler=compiler))
    assert edited(base, head) == {function}


def test_rust_is_recognised():
    command = [require("rustc"), "-O", WORKLOADS / "generics.rs", "-o", "generics"]
    subprocess.run(command, check=True)
    assert symbols("generics")["generics::main"].compiler == "rustc"


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_stripped_go_program_has_the_same_hashes():
    for name, flags in ("whole", "-ldflags=-w"), ("stripped", "-ldflags=-s -w"):
        command = [require("go"), "build", flags, "-o", name, WORKLOADS / "inlining.go"]
        subprocess.run(command, check=True, env={**os.environ, "CGO_ENABLED": "0"})
    expected = symbols("whole")["main.(*worker).run"]
    found = symbols(record_user_space("./stripped"))["main.(*worker).run"]
    assert (found.compiler, found.code_hash) == ("go", expected.code_hash)


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("naming", ["live", "late", "unwound later", "with --symbols"])
def test_a_recording_keeps_the_symbols_of_its_own_code(workload, naming):
    program = workload("split.c")
    shutil.copy(program, "split")
    if naming == "with --symbols":
        subprocess.run([require("strip"), "split"], check=True)
    flags = {"late": ["--no-dump-symbols"], "unwound later": ["--no-unwind"]}.get(naming, [])
    profile = record_user_space("./split", 1, flags=flags)
    if naming == "live":
        Path("split").unlink()
    flags = ["--symbols", program.parent] if naming == "with --symbols" else []
    flame("convert", *flags, "--focus", "heavy", profile, profile, "-o", "merged.flame")

    recorded = symbols("merged.flame")
    assert {"main", "heavy", "burn"} <= recorded.keys()
    assert recorded.items() <= symbols(program).items()
