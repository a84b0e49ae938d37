"""The shipped AArch64 binary on a real kernel. The profiles are read back on this machine."""

import pytest
from support.flame import assert_split_shares, collapse, flame, info
from support.guest import boot
from support.python import invented_stacks, shares_of_mixed

pytestmark = [
    pytest.mark.records,
    pytest.mark.statistical,
    pytest.mark.unsanitized,
    pytest.mark.first,
]

# Without frame pointers only the unwind tables lead to the caller.
BARE = "-fomit-frame-pointer"
SIGNED = "-mbranch-protection=standard"
PROGRAMS = {
    "split": ("split.c", BARE),
    "split-signed": ("split.c", BARE, SIGNED),
    "split-key-b": ("split.c", BARE, "-static", "-mbranch-protection=pac-ret+leaf+b-key"),
    "split-framed": ("split.c", SIGNED, "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"),
    "frames": ("arm_frames.c", BARE, SIGNED),
    "deep": ("deep.c", BARE, SIGNED),
    "threads": ("threads.c", BARE),
    "heap": ("heap.c", BARE, SIGNED),
    "mixed.py": ("mixed.py",),
}


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with boot(tmp_path_factory.mktemp("guest"), PROGRAMS) as machine:
        yield machine


def assert_split(profile, points):
    burning = collapse(profile).through("burn")
    assert burning.total > 100
    assert burning.share("_start", "main") >= 99
    assert burning.through("medium").share("medium", "inlined_step", "burn") == 100
    assert burning.through("light").share("light", "compare_slowly", "burn") == 100
    assert_split_shares(burning, points)


def test_the_processor_signs_return_addresses(guest):
    assert b" paca " in guest.run("cat /proc/cpuinfo").stdout


@pytest.mark.parametrize("program", ["split", "split-signed", "split-key-b"])
def test_split_has_its_shares_and_whole_stacks(guest, program):
    profile, _ = guest.record(f"-- {program} 1")
    assert_split(profile, points=3)
    assert info(profile)["sampler"] == "perf"


@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_signed_frame_pointer_chains_are_read(guest, sampler):
    profile, _ = guest.record(f"--sampler {sampler} --call-graph fp -- split-framed 1")
    assert collapse(profile).through("heavy").share("main", "heavy", "burn") >= 95


def test_the_vdso_has_a_name_and_callers(guest):
    stacks = collapse(guest.record("-- frames clock")[0])
    inside = stacks.where(lambda stack: any("vdso" in f or "__kernel_clock" in f for f in stack))
    assert inside.total > stacks.total / 4
    assert inside.share("_start", "main", "read_clock", "clock_gettime") >= 97
    stubs = stacks.through("clock_gettime@plt")
    assert stubs == stubs.through("main", "read_clock")


def test_a_signal_handler_stands_on_the_function_it_interrupted(guest):
    handling = collapse(guest.record("-- frames signal")[0]).through("handler", "burn")
    assert handling.total > 20
    assert handling.share("main", "await_signal", "interrupted_leaf", "handler") == 100


def test_a_handler_on_another_stack_is_whole_or_marked(guest):
    handling = collapse(guest.record("-- frames altstack")[0]).through("handler", "burn")
    assert handling.total > 20
    assert handling.share("interrupted_leaf", "handler") == 100
    assert handling.share("_start", "main") + handling.share("[truncated]") == pytest.approx(100)


def test_deep_stacks_are_never_joined_wrongly(guest):
    stacks = collapse(guest.record("-F 199 -- deep 1")[0])
    assert stacks.through("main", "left", "left_leaf")
    assert not stacks.through("left", "right_leaf")
    assert not stacks.through("right", "left_leaf")


def test_threads_end_at_their_own_root(guest):
    burning = collapse(guest.record("-- threads 10 2")[0]).through("work", "burn")
    assert {stack[0] for stack in burning} == {"worker_0:x", "worker_1:x"}
    assert not burning.through("[truncated]")


def test_the_ptrace_sampler_reads_signed_stacks(guest):
    profile, _ = guest.record("--sampler ptrace -- split-signed 1")
    assert_split(profile, points=5)
    assert info(profile)["sampler"] == "ptrace"


def test_both_architectures_read_a_profile_alike(guest):
    profile, _ = guest.record("-o /tmp/kept.flame -- threads 5")
    there = guest.run("flame collapse /tmp/kept.flame").stdout
    assert there == flame("collapse", profile, text=False).stdout


def test_allocations_are_counted_and_unwound(guest):
    profile, _ = guest.record("--memory -- heap family")
    assert (info(profile)["allocations"], info(profile)["allocated_bytes"]) == (9, 11111)
    assert collapse(profile, "--sample-index", "alloc_space").share("_start", "main") == 100


@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_python_has_its_shares_and_no_invented_stack(guest, sampler):
    command = "python3.13 -IS /test/mixed.py 1"
    profile, messages = guest.record(f"--python --sampler {sampler} -- {command}")
    assert "Python frames" not in messages
    stacks = collapse(profile).through("py::<module>", "py::main")
    assert stacks.total > 200
    assert shares_of_mixed(stacks) == pytest.approx([60, 30, 10], abs=3)
    assert not invented_stacks(stacks)
    assert stacks.through("py::pack").share("deflate") > 70
