"""Inputs at and past the stated limits, under caps on memory and CPU time; and progress."""

import gzip
import itertools
import os
import pty
import struct
import subprocess
import time
from pathlib import Path

import pytest
from support.flame import FLAME, SANITIZED, flame
from support.pprof import build, message
from support.text import script_sample

pytestmark = pytest.mark.slow

MIB = 1 << 20
large = pytest.mark.skipif(SANITIZED, reason="a sanitized flame would take gigabytes and minutes")


def caps(mebibytes):
    return [] if SANITIZED else ["prlimit", f"--as={mebibytes * MIB}", "--cpu=30"]


def capped(data, *arguments, mebibytes=256, status=0):
    Path("input").write_bytes(data)
    return flame(*arguments or ["collapse"], "input", prefix=caps(mebibytes), status=status)


def deep_stack(form, depth):
    if form == "folded":
        return b"f;" * (depth - 1) + b"f 1\n"
    if form == "perf script":
        return b"app 1 1.000000: cycles:\n" + b"\t1 f (/a)\n" * depth
    return build(["cpu/nanoseconds"], [(";".join("f" * depth), [1])])


@pytest.mark.parametrize("form", ["folded", "perf script", "pprof"])
def test_depth(form):
    assert capped(deep_stack(form, 100_000)).stdout.count("f") == 100_000
    assert "limit of 100,000 frames" in capped(deep_stack(form, 100_001), status=1).stderr


def test_line_length():
    assert len(capped(b"f" * (16 * MIB - 2) + b" 1\n").stdout) == 16 * MIB + 1
    endless = b"a 1\n" + b"f" * 17 * MIB
    assert "line 2: longer than the limit of 16 MiB" in capped(endless, status=1).stderr
    assert "16 MiB" in flame("collapse", "/dev/zero", status=1).stderr


def test_number_of_events():
    text = "".join(script_sample("f", event=f"e{number}") for number in range(300))
    assert "limit of 256 events" in capped(text.encode(), status=1).stderr


def refusal_of(blocks, *arguments, mebibytes):
    """Pipes in blocks without end, for as long as flame reads them."""
    command = [*caps(mebibytes), FLAME, *(arguments or ["collapse"])]
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        with pytest.raises(BrokenPipeError):
            for block in blocks:
                process.stdin.write(block)
        assert process.wait() == 1
        return process.stderr.read().decode()


def numbered(template):
    return (template.replace(b"@", b"%d" % number) for number in itertools.count())


@large
@pytest.mark.parametrize(
    ("template", "things", "mebibytes"),
    [
        (b"r@;" + b"f;" * 99_998 + b"f 1\n", "16,777,216 distinct stacks", 384),
        (b"@" + b"f" * MIB + b" 1\n", "1,073,741,824 bytes of names", 1280),
    ],
    ids=["stacks", "bytes of names"],
)
def test_number_of_distinct_things(template, things, mebibytes):
    assert f"limit of {things}" in refusal_of(numbered(template), mebibytes=mebibytes)


@large
def test_number_of_samples_in_time_order():
    blocks = itertools.repeat(b"a 1\nb 1\n" * 8192)
    refusal = refusal_of(blocks, "render", "--flamechart", mebibytes=2048)
    assert "limit of 33,554,432 samples in time order" in refusal


@large
@pytest.mark.parametrize(
    ("arguments", "words", "mebibytes"),
    [
        (["render", "--reverse"], "limit of 16,777,216 distinct frames", 1280),
        (["convert", "-o", "a.speedscope.json"], "more than 33,554,432 frames", 256),
    ],
    ids=["reversed", "speedscope"],
)
def test_views_that_multiply_the_frames(arguments, words, mebibytes):
    data = b"".join(b"f;" * 99_999 + b"%d 1\n" % leaf for leaf in range(340))
    assert words in capped(data, *arguments, mebibytes=mebibytes, status=1).stderr


def test_number_of_events_in_perf_data():
    attributes = struct.pack("<IHHII56x", 64, 0, 72, 1, 64)
    data = b"PERFILE2" + struct.pack("<Q", 16) + attributes * 4097
    assert "more than 4096 events" in capped(data, status=1).stderr


def test_size_of_a_flame_file():
    capped(b"a 1\n", "convert", "-o", "large.flame")
    os.truncate("large.flame", 1024 * MIB + 1)
    refusal = flame("info", "large.flame", prefix=caps(256), status=1).stderr
    assert "holds more than 1 GiB" in refusal


def test_size_of_folded_output():
    data = build(["cpu/nanoseconds"], [("f" * MIB, [1])])
    data += message((2, message((1, b"\x01" * 2049), (2, 1))))
    assert "would pass 2 GiB" in capped(data, status=1).stderr


def test_unpacked_size_of_text():
    bomb = gzip.compress(b"#" * (8 * MIB) + b"\n") * 1000
    assert "unpacks to more than 256 MiB" in capped(bomb, status=1).stderr


def test_unpacked_size_of_pprof():
    filler = gzip.compress(message((6, b"x" * 8 * MIB)), compresslevel=1)
    bomb = gzip.compress(build(["cpu/nanoseconds"], [])) + filler * 100
    assert "more than 256 MiB" in capped(bomb, mebibytes=512, status=1).stderr


def test_a_small_file_cannot_ask_for_endless_work():
    location = ">".join("f" * 30_000)
    data = build(["cpu/nanoseconds"], [(";".join([location] + ["g"] * 9), [1])])
    data += message((2, message((1, b"\x02" * 99_999), (2, 1))))
    assert "limit" in capped(data, "collapse", "--collapse-recursion", status=1).stderr


@pytest.mark.parametrize(
    "text",
    [script_sample("main", "f" * 200), f"main;{'f' * 200} 10\n"],
    ids=["perf script", "folded"],
)
def test_memory_does_not_grow_with_repeated_input(text):
    result = capped(text.encode() * 400_000, mebibytes=64)
    assert result.stdout.endswith(" 4000000\n")


@pytest.mark.statistical
def test_slow_reading_shows_progress_on_a_terminal():
    terminal, child_side = pty.openpty()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": child_side}
    with subprocess.Popen([FLAME, "collapse"], **pipes) as process:
        os.close(child_side)
        # More than a pipe holds, so flame has begun when this returns.
        process.stdin.write(b"a 1\n" * 50_000)
        time.sleep(1.2)
        assert process.communicate(b"a 1\n")[0] == b"a 50001\n"
    shown = os.read(terminal, 4096)
    os.close(terminal)
    assert b"standard input: " in shown and shown.endswith(b"\r\x1b[K")
