"""Places in the code that are awkward to unwind."""

import os
import platform
from pathlib import Path

import pytest
from support.flame import collapse, record
from support.tools import run

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]

NO_TABLES = ("-g0", "-fno-asynchronous-unwind-tables")
BUILDS = {
    "gcc": ("gcc", ()),
    "clang-lld": ("clang", ("-fuse-ld=lld",)),
    "static": ("gcc", ("-static",)),
    "debug-frame-only": ("gcc", ("-fno-asynchronous-unwind-tables", "-gz")),
    "no-tables": ("gcc", NO_TABLES),
    "musl": ("musl-gcc", ()),
    "musl-static": ("musl-gcc", ("-static",)),
}
# Each place's functions from the outside in.
PLACES = {
    "signal handler": ("in_handler", "await_signal", "interrupted", "handler", "work"),
    "alternate stack": ("on_signal_stack", "await_signal", "interrupted", "handler", "work"),
    "vDSO": ("in_vdso",),
    "linker stubs": ("in_stubs",),
    "prologues and epilogues": ("in_prologues", "juggle"),
    "alloca and realignment": ("under_alloca", "realigned"),
    "120 KiB frame": ("under_huge_frame", "work"),
    "fork without exec": ("in_forked_child", "work"),
}


def record_every_place(folder, program):
    # A loss leaves the samples before it cut, by design. These rings outlast a stall of 250 ms.
    flags = ["-F", 1999, "-m", "32M"]
    return collapse(record(program, "all", 100, flags=flags, output=folder / "out.flame"))


@pytest.fixture(params=BUILDS)
def stacks(request, workload, shared):
    compiler, flags = BUILDS[request.param]
    return shared(record_every_place, workload("places.c", *flags, compiler=compiler))


@pytest.mark.parametrize("place", PLACES)
def test_the_place_stands_on_its_true_callers(stacks, place):
    frames = PLACES[place]
    there = stacks.through(*frames)
    assert there.total > 40
    assert there.share("main", *frames) >= 95
    assert all(stack[stack.index(frames[0]) - 1] in ("main", "[truncated]") for stack in there)


def test_nearly_every_stack_is_whole_and_all_have_one_root(stacks, request):
    # Without a table, a frame that is being realigned cannot be followed: a fifth of its samples.
    has_tables = request.node.callspec.params["stacks"] != "no-tables"
    followed = stacks.where(lambda s: has_tables or "realigned" not in s)
    assert followed.share("[truncated]") < 2
    # The huge frame and the signal handlers last long, and would hide cuts in the other places.
    brief = followed.where(lambda s: "under_huge_frame" not in s and "interrupted" not in s)
    assert brief.share("[truncated]") < 2
    assert stacks.through("realigned").share("[truncated]") < 50
    whole = stacks.through("main").where(lambda stack: "[truncated]" not in stack)
    assert len({stack[: stack.index("main")] for stack in whole}) == 1


def test_no_caller_is_skipped(stacks):
    callers = {
        "juggle": {"in_prologues", "realigned", "juggle"},
        "realigned": {"under_alloca"},
        "burn": {"work"},
        "interrupted": {"await_signal"},
        "pthread_getconcurrency": {"in_stubs"},
        "pthread_getconcurrency@plt": {"in_stubs"},
    }
    for stack in stacks:
        for caller, callee in zip(stack, stack[1:], strict=False):
            assert caller in callers.get(callee, {caller}) | {"[truncated]"}, stack


def test_a_thread_ends_at_a_root_of_its_own(stacks):
    thread = stacks.through("in_thread", "work")
    assert thread.total > 40
    assert not thread.through("[truncated]")
    assert not thread.through("main")


def test_the_vdso_has_a_name(workload):
    stacks = collapse(record(workload("places.c"), "in_vdso", 100))
    inside = stacks.where(lambda stack: stack[-2:] == ("clock_gettime", "__vdso_clock_gettime"))
    assert inside.total > stacks.total / 4
    assert inside.share("_start", "main", "in_vdso", "clock_gettime") >= 99


def test_the_dynamic_loader_resolving_a_symbol(workload):
    program = workload("places.c", "-Wl,-z,lazy")
    stacks = collapse(record(program, "in_stubs", 300, env={**os.environ, "LD_BIND_NOT": "1"}))
    resolving = stacks.where(lambda stack: any("_dl_" in f or "[ld-" in f for f in stack))
    assert resolving.total > stacks.total / 2
    assert stacks.share("_start", "main", "in_stubs") >= 95


def test_the_dynamic_loader_running_a_constructor(workload):
    library = workload("named.c", "-DLIBRARY", "-shared", "-fPIC")
    stacks = collapse(record("env", f"LD_PRELOAD={library}", "true"))
    assert stacks.share("start_library", "named") > 80
    assert not stacks.through("[truncated]", "named")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the workload is x86-64 assembly")
def test_a_caller_that_keeps_its_frame_in_a_scratch_register(workload):
    inside = collapse(record(workload("cfa_in_rax.c"))).through("routine")
    assert inside.total > 20
    assert inside.share("_start", "main", "keeps_cfa_in_rax", "routine") == 100


def test_a_coroutine_has_a_root_of_its_own(workload):
    stacks = collapse(record(workload("coroutine.c", "-fno-omit-frame-pointer")))
    inside = stacks.through("burn")
    assert inside.total > stacks.total / 2
    assert not inside.through("main")
    assert not inside.through("[truncated]")


def test_a_program_without_section_headers(workload):
    program = bytearray(workload("places.c").read_bytes())
    program[0x28:0x30], program[0x3C:0x40] = bytes(8), bytes(4)
    Path("bare").write_bytes(program)
    Path("bare").chmod(0o755)
    assert collapse(record("./bare", "under_alloca", 100)).share("[truncated]") < 5


def test_a_frame_table_in_a_separate_debug_file(workload):
    program = workload("places.c", "-fno-asynchronous-unwind-tables")
    run("objcopy", "--only-keep-debug", program, "places.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=places.debug", program, "places")
    stacks = collapse(record("./places", "under_alloca", 400))
    assert stacks.through("realigned").share("_start", "main", "under_alloca") >= 95
