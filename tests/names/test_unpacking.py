"""Compressed DWARF of over 1 MiB is unpacked on a thread of its own."""

import random
import subprocess
from pathlib import Path

import pytest
from support.flame import collapse
from support.tools import require
from support.user_space import record_user_space


@pytest.mark.perf_events
@pytest.mark.statistical
def test_large_compressed_dwarf_gives_inlined_frames(workload):
    objcopy = require("objcopy")
    subprocess.run(
        [objcopy, "--dump-section=.debug_str=text", workload("split.c"), "a"], check=True
    )
    padding = random.Random(1).randbytes(1 << 20).hex().encode() + b"\0"
    Path("text").write_bytes(Path("text").read_bytes() + padding)
    subprocess.run([objcopy, "--update-section=.debug_str=text", "a"], check=True)
    subprocess.run([objcopy, "--compress-debug-sections", "a"], check=True)
    assert Path("a").stat().st_size < len(padding)
    assert collapse(record_user_space("./a", 2)).share("medium", "inlined_step", "burn") > 20
