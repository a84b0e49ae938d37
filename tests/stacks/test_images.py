"""Programs and libraries that come, go and change during a recording."""

import random
import re
import resource
import shutil
import struct
from pathlib import Path

import pytest
from support.flame import collapse, flame, info, record
from support.users import require_mount_namespaces

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]

BUILD_IDS = ["-Wl,--build-id", "-Wl,--build-id=none"]


def shell(script, **options):
    return collapse(record("sh", "-ec", script, **options))


def test_hundreds_of_short_processes(workload):
    stacks = shell(f"for i in $(seq 200); do {workload('named.c')} 5; done")
    programs = stacks.where(lambda stack: stack[0] == "named")
    assert programs.share("_start", "main", "named") > 60
    assert programs.share("[truncated]") < 2
    assert programs.share("[unknown]") < 1


def test_two_libraries_at_one_address(workload):
    first, second = (
        workload("named.c", f"-DNAME={name}", "-DLIBRARY", "-shared", "-fPIC")
        for name in ("first", "other")
    )
    result = flame("record", "-o", "out.flame", "--", workload("reload.c"), first, second, first)
    assert len(set(result.stdout.split())) == 1
    stacks = collapse("out.flame")
    assert stacks.share("main", "start_library", "first") == pytest.approx(67, abs=10)
    assert stacks.share("main", "start_library", "other") == pytest.approx(33, abs=10)


def test_a_program_that_deletes_itself(workload):
    shutil.copy(workload("named.c"), "program")
    stacks = collapse(record("./program", 150, "program"))
    assert stacks.share("_start", "main", "named") > 90


@pytest.mark.parametrize("flags", [(), ("--post-unwind",)], ids=["live", "post"])
@pytest.mark.parametrize("build_id", BUILD_IDS)
def test_another_program_at_the_same_path(workload, build_id, flags):
    first, other = (workload("named.c", f"-DNAME={name}", build_id) for name in ("first", "other"))
    stacks = shell(f"cp {first} p; ./p 200; rm p; cp {other} p; ./p 100; rm p", flags=flags)
    assert stacks.share("main", "first") == pytest.approx(67, abs=12)
    assert stacks.share("main", "other") == pytest.approx(33, abs=12)


@pytest.mark.parametrize("flags", [(), ("--post-unwind",)], ids=["live", "post"])
@pytest.mark.parametrize("build_id", BUILD_IDS)
def test_a_program_overwritten_in_place_never_has_the_others_names(workload, build_id, flags):
    first, other = (workload("named.c", f"-DNAME={name}", build_id) for name in ("first", "other"))
    stacks = shell(f"cp {first} p; ./p 200; cp {other} p; ./p 100; sleep 0.1", flags=flags)
    assert stacks.share("main", "other") == pytest.approx(33, abs=12)


def test_a_program_that_is_emptied_costs_only_names(workload):
    stacks = shell(f"for i in $(seq 20); do cp {workload('named.c')} p; ./p 10; : > p; done")
    assert stacks.total > 100
    assert info("out.flame")["finished"]


def test_a_child_in_another_mount_namespace(workload):
    require_mount_namespaces()
    Path("box").mkdir()
    shutil.copy(workload("named.c", "-DNAME=outside"), "box/p")
    inside = workload("named.c", "-DNAME=inside")
    script = f"mount -t tmpfs none box; cp {inside} box/p; box/p 200"
    stacks = collapse(record("unshare", "-m", "sh", "-ec", script))
    assert stacks.share("_start", "main", "inside") > 80
    assert not stacks.through("outside")


def on_small_disk(size, script):
    """A command that runs the script in a file system of its own."""
    require_mount_namespaces()
    Path("disk").mkdir()
    script = f"mount -t tmpfs -o size={size} none disk; cd disk; {script}"
    return ["unshare", "-m", "sh", "-ec", script]


@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_deleted_programs_leave_their_space_to_the_command(workload, sampler):
    first, other = (workload("named.c", f"-DNAME={name}") for name in ("first", "other"))
    # There is room for one of them at a time.
    script = f"for p in {first} {other}; do cp $p p; head -c 5M /dev/zero >>p; ./p 150; rm p; done"
    stacks = collapse(record(*on_small_disk("8m", script), flags=["--sampler", sampler]))
    assert stacks.share("main", "first") > 20
    assert stacks.share("main", "other") > 20


def test_deleted_programs_are_given_up_past_the_budget_and_the_loss_is_reported(workload):
    script = f"""
        for i in 1 2 3 4 5 6; do
            cp {workload("named.c")} p$i; truncate -s 100M p$i; ./p$i 40; rm p$i
        done
        sleep 0.2; /bin/true; sleep 0.2; ls -l /proc/$PPID/fd
    """
    result = flame("record", "--post-unwind", "-o", "out.flame", "--", "sh", "-ec", script)
    assert len(re.findall(r"/p\d \(deleted\)", result.stdout)) == 2
    assert "in 4 of the programs that the command deleted" in result.stderr
    assert collapse("out.flame").share("main", "named") > 10


def test_more_programs_than_descriptors(workload):
    for number in range(150):
        shutil.copy(workload("named.c"), f"p{number}")
    stacks = shell(
        "for p in p*; do ./$p 3; done",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
    )
    assert stacks.share("_start", "main", "named") > 50
    # A few functions of the C start-up files have no size, and so never a name.
    unnamed = stacks.where(lambda stack: stack[-1].startswith("[p"))
    assert not unnamed.where(lambda stack: "main" in stack or "_start" not in stack)


def sections(elf):
    """{name: (offset, size)}, with the section headers themselves under the empty name."""
    (start,) = struct.unpack_from("<Q", elf, 0x28)
    size, count, names = struct.unpack_from("<3H", elf, 0x3A)
    headers = [struct.unpack_from("<I20xQQ", elf, start + i * size) for i in range(count)]
    text = elf[headers[names][1] :]
    found = {text[name : text.index(0, name)].decode(): place for name, *place in headers}
    return found | {"": (start, size * count)}


@pytest.mark.parametrize("section", [".eh_frame", ".eh_frame_hdr", ".shstrtab", ""])
def test_damaged_tables_cost_only_frames(workload, section):
    original = workload("places.c").read_bytes()
    offset, size = sections(original)[section]
    generator = random.Random(section)
    for number in range(15):
        damaged = bytearray(original)
        for _ in range(1 + size // 25):
            damaged[offset + generator.randrange(size)] = generator.randrange(256)
        Path(f"p{number}").write_bytes(damaged)
        Path(f"p{number}").chmod(0o755)
    stacks = shell("for p in p*; do ./$p under_alloca 20; done")
    totals = info("out.flame")
    assert totals["finished"] and totals["lost"] == 0
    assert stacks.total == totals["samples"] > 40
