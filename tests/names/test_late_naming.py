"""Names that are looked up when a profile is read, and files that must not supply them."""

import random
import re
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from support.flame import collapse, flame, info, record
from support.tools import require
from support.user_space import record_user_space

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]

CHAIN = ("main", "medium", "inlined_step", "burn")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_names_come_later_from_the_recorded_binary_and_no_other(workload, build_id):
    program = workload("split.c", f"-Wl,--build-id={build_id}")
    shutil.copy(program, "split")
    profile = record_user_space("./split", 1, flags=["--no-dump-symbols"])
    assert collapse(profile).through(*CHAIN)

    shutil.copy(workload("split.c", f"-Wl,--build-id={build_id}", "-O0"), "split")
    assert not collapse(profile).through("burn")
    assert not collapse(profile, "--symbols", ".").through("burn")
    assert collapse(profile, "--symbols", program.parent).through(*CHAIN)


@pytest.mark.parametrize("how", ["--strip-all", "--strip-debug"])
def test_a_stripped_program_is_named_from_an_unstripped_copy(workload, how):
    program = workload("split.c")
    subprocess.run([require("strip"), how, program, "-o", "split"], check=True)
    profile = record_user_space("./split", 1)
    assert not collapse(profile).through("inlined_step")
    flame("convert", "--symbols", program.parent, profile, "-o", "named.flame")
    assert collapse("named.flame").through(*CHAIN)


def test_a_finished_profile_needs_no_binaries(workload):
    shutil.copy(workload("split.c"), "split")
    profile = record_user_space("./split", 1)
    Path("split").unlink()
    assert collapse(profile).through(*CHAIN)


def test_kernel_names_come_later_from_the_same_kernel():
    command = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=2000")
    if not collapse(record(*command)).through("vfs_read"):
        pytest.skip("this user may not see kernel symbols")
    profile = record(*command, flags=["--no-dump-kernel-symbols"])
    assert collapse(profile).share("vfs_read") > 50


def test_a_perf_recording_of_a_stripped_program_is_named_from_a_folder(workload):
    program = workload("split.c")
    subprocess.run([require("strip"), program, "-o", "split"], check=True)
    perf = [require("perf"), "record", "-q", "-N", "-e", "cpu-clock:u", "./split", "1"]
    if subprocess.run(perf).returncode:
        pytest.skip("perf cannot record here")
    assert not collapse("perf.data").through("burn")
    assert collapse("perf.data", "--symbols", program.parent).share("burn") > 80


def sections_for_names(program):
    listing = subprocess.run([require("readelf"), "-SW", program], capture_output=True, text=True)
    found = re.findall(r"\.(?:debug_\w+|symtab|strtab) +\w+ +\w+ (\w+) (\w+)", listing.stdout)
    return [range(int(start, 16), int(start, 16) + int(size, 16)) for start, size in found]


def test_damaged_symbols_and_dwarf_cost_only_names(workload):
    program = workload("split.c")
    sections = sections_for_names(program)
    assert len(sections) > 4
    generator = random.Random(1)
    Path("damaged").mkdir()
    for number in range(40):
        contents = bytearray(program.read_bytes())
        for _ in range(1 + number):
            contents[generator.choice(generator.choice(sections))] = generator.randrange(256)
        path = Path(f"damaged/{number}")
        path.write_bytes(contents)
        path.chmod(0o755)
    # Each copy spins until its time is up.
    script = 'for copy in damaged/*; do timeout 0.02 "$copy"; done; true'
    summary = info(record_user_space("sh", "-c", script))
    assert summary["finished"]
    assert summary["samples"] > summary["unsymbolized"]


def test_a_compression_bomb_is_not_unpacked(workload):
    """It unpacks to the program's real DWARF and padding, so inlined frames would show its use."""
    objcopy = [require("objcopy"), workload("split.c"), "split"]
    subprocess.run([*objcopy, "--dump-section=.debug_info=info"], check=True)
    for padding, is_used in ((1 << 10, True), (32 << 20, False)):
        contents = Path("info").read_bytes() + bytes(padding)
        Path("packed").write_bytes(
            b"ZLIB" + struct.pack(">Q", len(contents)) + zlib.compress(contents)
        )
        subprocess.run([*objcopy, "-R.debug_info", "--add-section=.zdebug_info=packed"], check=True)
        stacks = collapse(record_user_space("./split", 1))
        assert stacks.through("medium", "burn")
        assert bool(stacks.through("inlined_step")) == is_used
