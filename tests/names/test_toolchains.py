"""Every toolchain of docs/support.md builds a known call chain, which must come out whole."""

import os
import platform
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from support.flame import WORKLOADS, collapse, info
from support.shipped import shipped
from support.tools import require, run
from support.user_space import record_user_space

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]

SPLIT_CHAINS = [
    ("main", "heavy", "burn"),
    ("main", "medium", "inlined_step", "burn"),
    ("main", "light", "compare_slowly", "burn"),
]


def assert_split_is_whole(profile):
    stacks = collapse(profile)
    whole = stacks.through("_start").where(lambda stack: "[truncated]" not in stack)
    totals = [whole.through(*chain).total for chain in SPLIT_CHAINS]
    assert all(totals)
    # Starting and ending a process takes a few samples, more on a busy machine.
    assert sum(totals) >= 0.98 * stacks.through("burn").total > 0.9 * stacks.total


@pytest.mark.parametrize(
    "build",
    [
        "gcc",
        "gcc -O0",
        "gcc -no-pie",
        "gcc -fuse-ld=lld",
        "gcc -fuse-ld=lld -no-pie",
        "gcc -fuse-ld=mold",
        "gcc -fuse-ld=mold -no-pie",
        "gcc -static",
        "gcc -static-pie",
        "gcc -flto",
        "gcc -fno-asynchronous-unwind-tables",
        "gcc -fno-asynchronous-unwind-tables -gz",
        "gcc -gz=zlib-gnu",
        "gcc -gdwarf-4",
        "gcc -gsplit-dwarf -gdwarf-4",
        "gcc -gsplit-dwarf -gdwarf-5",
        "gcc -g0 -g1",
        "clang -gdwarf-5",
        "clang -gdwarf-4 -no-pie",
        "clang -flto=thin -fuse-ld=lld",
        "clang -gsplit-dwarf",
        "clang -gline-tables-only",
        "musl-gcc",
        "musl-gcc -static",
    ],
)
def test_c_toolchain(workload, build):
    compiler, *flags = build.split()
    for flag in flags:
        if flag.startswith("-fuse-ld="):
            require("ld." + flag.removeprefix("-fuse-ld="))
    assert_split_is_whole(record_user_space(workload("split.c", *flags, compiler=compiler), 2))


def record_with_newer_elfutils(*command):
    """The static binaries have elfutils 0.192, which a system's own may be older than."""
    run(shipped(platform.machine()), "record", "-q", "-o", "out.flame", "--", *command)
    return "out.flame"


def test_sections_compressed_with_zstd(workload):
    if b"zstd" not in subprocess.check_output([require("objcopy"), "--help"]):
        pytest.skip("this objcopy does not write zstd")
    run("objcopy", "--compress-debug-sections=zstd", workload("split.c"), "split")
    assert_split_is_whole(record_with_newer_elfutils("./split", "2"))


def test_split_dwarf_in_a_package():
    run("gcc", "-O2", "-gdwarf-4", "-gsplit-dwarf", WORKLOADS / "split.c", "-o", "split")
    run("dwp", "-e", "split")
    (dwo,) = Path().glob("*.dwo")
    dwo.unlink()
    assert_split_is_whole(record_with_newer_elfutils("./split", "2"))


def test_a_missing_dwo_file_costs_only_inlined_frames():
    run("gcc", "-O2", "-g", "-gsplit-dwarf", WORKLOADS / "split.c", "-o", "split")
    (dwo,) = Path().glob("*.dwo")
    dwo.unlink()
    os.mkfifo(dwo)  # Opening this would never return.
    stacks = collapse(record_user_space("./split", 1, timeout=30))
    assert stacks.share("main", "medium", "burn") > 10
    assert not stacks.through("inlined_step")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_debug_link_is_followed_and_its_absence_shows_the_module(workload, build_id):
    program = workload("split.c", f"-Wl,--build-id={build_id}")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, "split.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=split.debug", program, "split")
    assert_split_is_whole(record_user_space("./split", 2))

    run("objcopy", "--only-keep-debug", workload("split.c", "-O0"), "split.debug")
    stacks = collapse(record_user_space("./split", 1))
    assert stacks.share("[split]", "[split]", "[split]") > 90
    assert not stacks.through("main")


def test_a_debug_file_is_found_by_build_id(workload):
    program = workload("split.c", "-Wl,--build-id=0xabcdef0123456789")
    Path("debug/.build-id/ab").mkdir(parents=True)
    run("objcopy", "--only-keep-debug", program, "debug/.build-id/ab/cdef0123456789.debug")
    run("objcopy", "--strip-all", program, "split")
    assert_split_is_whole(record_user_space("./split", 2, flags=["--symbols", "debug"]))


def test_debug_information_that_dwz_shared_between_programs(workload):
    for name in ("split", "twin"):
        shutil.copy(workload("split.c"), name)
    run("dwz", "-m", Path("shared.debug").resolve(), "split", "twin")
    assert_split_is_whole(record_user_space("./split", 2))


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-ldflags=-s -w"],
        ["-ldflags=-s -w -linkmode=external"],
        # Telling only the linker spares compiling the standard library again.
        ["-ldflags=-s -w -buildmode=pie -linkmode=external -extldflags=-fuse-ld=lld"],
    ],
    ids=["dwarf", "stripped", "stripped-external-linker", "stripped-pie-lld"],
)
def test_go(flags):
    if "lld" in "".join(flags):
        require("ld.lld")
    source = WORKLOADS / "inlining.go"
    # Some builds of Go take up the flags that make exports.
    environment = {**os.environ, "CC": "gcc", "CFLAGS": "", "LDFLAGS": "", "CGO_ENABLED": "1"}
    run("go", "build", *flags, "-o", "inlining", source, env=environment)
    profile = record_user_space("./inlining")
    stacks = collapse(profile)
    chain = ("runtime.main", "main.main", "main.(*worker).run", "main.outer", "main.inner")
    spinning = stacks.through("main.spin[go.shape.uint64]")
    whole = spinning.through(*chain).where(lambda stack: "[truncated]" not in stack)
    assert whole.total >= 0.98 * spinning.total > 0.8 * stacks.total

    line = source.read_text().split("\n").index("\tw.state = outer(w.state)") + 1
    by_line = collapse(profile, "--granularity", "lines")
    assert by_line.share(f"main.(*worker).run {source}:{line}") > 80


def test_the_module_record_of_go_1_27():
    """An older Go's record is given the three words that 1.27 adds before `gofunc`."""
    run("go", "build", "-ldflags=-s -w", "-o", "inlining", WORKLOADS / "inlining.go")
    sections = subprocess.check_output([require("readelf"), "-SW", "inlining"], text=True)
    if not (found := re.search(r"\.go\.module +PROGBITS +\w+ (\w+)", sections)):
        pytest.skip("needs Go 1.26 or later")
    profile = record_user_space("./inlining", flags=["--no-dump-symbols"])
    program = bytearray(Path("inlining").read_bytes())
    start = int(found[1], 16) + 37 * 8
    types, end, rodata, functions, table_end, _, count = struct.unpack_from("<7Q", program, start)
    if count == 1:  # of text sections, in the older record
        newer = types, end - types, end, end - types, 0, rodata, functions, table_end
        struct.pack_into("<8Q", program, start, *newer)
    Path("inlining").write_bytes(program)
    assert collapse(profile).share("main.(*worker).run", "main.outer", "main.inner") > 70


def test_a_32_bit_program_gets_its_leaf_named():
    if platform.machine() != "x86_64":
        pytest.skip("needs a 32-bit compiler and processor mode")
    Path("narrow.c").write_text("""
        __attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 1 << 26; i++); }
        void _start(void) { spin(); __asm__("int $0x80" : : "a"(1), "b"(0)); }
    """)
    run("gcc", "-m32", "-O1", "-g", "-nostdlib", "-static", "narrow.c")
    try:
        subprocess.run(["./a.out"], check=True)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    profile = record_user_space("./a.out")
    assert collapse(profile).share("spin") > 80
    assert info(profile)["unsymbolized"] < 5
