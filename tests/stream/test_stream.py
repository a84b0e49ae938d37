"""The `.flame` file of real recordings: its size, its bound, and what cut or damaged ones give."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support.flame import BUILD, FLAME, SANITIZED, collapse, flame, info
from support.running import children_of, resident_beside_rings

VERSION_1 = Path(__file__).with_name("version-1.flame")


def test_a_file_of_format_version_1_opens_whole():
    expected = VERSION_1.with_suffix(".folded").read_text()
    assert flame("collapse", "--granularity", "lines", VERSION_1).stdout == expected
    facts = info(VERSION_1)
    assert facts["finished"] is True
    assert facts["sampler"] == "perf"
    assert facts["samples"] == collapse(VERSION_1).total


def test_stored_symbols_open():
    listing = subprocess.check_output(
        [BUILD / "tests/bench/list_symbols", VERSION_1.with_name("symbols.flame")], text=True
    )
    assert "gcc 4544 47 5722522907440688011 burn" in listing.splitlines()


def test_raw_samples_of_format_version_1_open_without_their_program():
    raw = VERSION_1.with_name("version-1-raw.flame")
    assert collapse(raw).through("split", "[split]").total == info(raw)["samples"] == 14


def test_a_cut_file_opens_in_every_view_and_says_so():
    whole = VERSION_1.read_bytes()
    counts = []
    for size in (1, 8, 15, len(whole) // 2, len(whole) - 1):
        Path("cut.flame").write_bytes(whole[:size])
        assert info("cut.flame")["finished"] is False
        assert flame("render", "cut.flame").stdout.rstrip().endswith("</svg>")
        counts.append(collapse("cut.flame").total)
    assert counts == sorted(counts)
    assert counts[-1] > 0


def test_a_damaged_file_is_refused_with_a_remedy_that_works():
    damaged = bytearray(VERSION_1.read_bytes())
    damaged[-5] ^= 1
    Path("damaged.flame").write_bytes(damaged)
    message = flame("collapse", "damaged.flame", status=1).stderr
    assert "damaged.flame" in message
    size = int(message.split("head -c ")[1].split("'")[0])
    Path("saved.flame").write_bytes(damaged[:size])
    assert 0 < collapse("saved.flame").total < collapse(VERSION_1).total


def watch(command, path):
    """Runs the command; returns the sizes that the file had, and the peak of resident bytes."""
    sizes, resident = [], 0
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):  # the file and the processes come and go
                sizes.append(path.stat().st_size)
                pids = [process.pid, *children_of(process.pid)]
                resident = max(resident, sum(map(resident_beside_rings, pids)))
            time.sleep(0.02)
    assert process.returncode == 0
    return [*sizes, path.stat().st_size], resident


@pytest.mark.perf_events
@pytest.mark.statistical
def test_80000_stacks_stay_within_the_bound_and_both_halves_show(workload):
    profile = Path("out.flame")
    flags = ["-q", "-F", "9973", "--max-size", "64K", "-o", profile]
    sizes, resident = watch([FLAME, "record", *flags, "--", workload("many_stacks.c")], profile)
    assert max(sizes) <= 64 << 10
    assert SANITIZED or 0 < resident <= 64 << 20

    facts, stacks = info(profile), collapse(profile)
    assert facts["coarsened"] == stacks.through("[other]").total > 0
    assert facts["samples"] == stacks.total
    cpu_samples = facts["command_cpu_seconds"] * 9973
    assert facts["samples"] + facts["lost"] == pytest.approx(cpu_samples, rel=0.15)

    first, second = stacks.through("first_half"), stacks.through("second_half")
    assert 0.6 < first.total / second.total < 1.6
    assert 0.5 < len(first) / len(second) < 2
    assert len(second) > 500
