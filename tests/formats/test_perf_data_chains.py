"""perf.data that needs hardware or a perf that the tests cannot count on, so it is built here."""

import struct
import subprocess

import pytest
from support.text import fold
from support.tools import require

KERNEL, USER, DEFERRED = (2**64 - number for number in (128, 512, 640))
IN_KERNEL = 0xFFFFFFFF81000010
USUAL, RAW, BRANCHES = 0x127, 1 << 10, 1 << 11  # usual: address, task, time, chain and period
SAMPLE, EXIT, DEFERRED_CHAIN = 9, 4, 22


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


def record(kind, body, in_kernel=False):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, 1 if in_kernel else 2, 8 + len(body)) + body


def task(tid=7):
    return 7 | tid << 32


def sample(*chain, time=1, tid=7, more=b""):
    body = words(0, task(tid), time, 10, len(chain), *chain) + more
    return record(SAMPLE, body, KERNEL in chain)


def event(name="cycles", *, kind=0, config=0, fields=USUAL, flags=0, branches=0, limit=0):
    flags |= 1 << 18  # sample_id_all
    start = struct.pack("<II", kind, 112) + words(config, 10, fields, 0, flags, 0, 0, 0, branches)
    attributes = start.ljust(108, b"\0") + struct.pack("<I", limit)
    return record(64, attributes + words(1)) + record(78, words(2, 1) + name.encode() + b"\0")


class Program:
    """Has the address of a place in each of its functions."""

    def __init__(self, path):
        self.path = path
        for line in subprocess.check_output([require("nm"), path], text=True).splitlines():
            if line.endswith((" main", " heavy", " light")):
                setattr(self, line.split()[-1], int(line.split()[0], 16) + 2)

    def file(self, events, *records):
        trailer = words(task(), 0)
        name = record(3, words(task()) + b"app".ljust(8, b"\0") + trailer)
        path = bytes(self.path) + bytes(8 - len(bytes(self.path)) % 8)
        mapping = record(1, words(task(), 0x400000, 0x10000, 0) + path + trailer)
        return b"PERFILE2" + words(16) + events + name + mapping + b"".join(records)


@pytest.fixture
def app(workload):
    return Program(workload("split.c", "-O0", "-no-pie"))


def test_last_branch_records_are_the_callers(app):
    def read(*calls):
        branches = words(len(calls), *(word for call in calls for word in (call, 0, 0)))
        lbr = event(fields=USUAL | BRANCHES, branches=1 << 11)
        return fold(app.file(lbr, sample(USER, app.light, more=branches)))

    assert read(app.heavy, app.main).stdout == "app;main;heavy;light 10\n"
    full = read(*[app.heavy] * 32)
    assert full.stdout.startswith("app;[truncated];heavy")
    assert "perf script --stitch-lbr" in full.stderr


def test_deferred_frames_join_the_samples_that_have_their_cookie(app):
    def frames(cookie, *chain, time):
        return record(DEFERRED_CHAIN, words(cookie, len(chain), *chain, task(), time))

    data = app.file(
        event(flags=3 << 38),
        frames(6, app.light, app.main, time=5),  # from another CPU's ring
        sample(KERNEL, IN_KERNEL, DEFERRED, 5, time=1),
        sample(DEFERRED, 5, time=2),
        frames(5, app.heavy, app.main, time=3),
        sample(DEFERRED, 6, time=4),
        sample(KERNEL, IN_KERNEL, DEFERRED, 7, time=6),
    )
    assert fold(data).stdout.replace("[[kernel.kallsyms]]", "kernel").splitlines() == [
        "app;kernel 10",
        "app;main;heavy 10",
        "app;main;heavy;kernel 10",
        "app;main;light 10",
    ]


@pytest.mark.parametrize(("limit", "frames"), [(32, 31), (32, 32), (1024, 300), (0, 127)])
@pytest.mark.parametrize("kernel", [(), (KERNEL, IN_KERNEL)])
def test_a_chain_is_cut_at_the_files_own_limit(app, limit, frames, kernel):
    chain = *kernel, USER, *[app.main] * (frames - bool(kernel))
    result = fold(app.file(event(limit=limit), sample(*chain)))
    assert ("[truncated]" in result.stdout) == (frames == (limit or 127))


def test_off_cpu_samples_are_in_the_raw_data_and_may_follow_the_exit(app):
    raw = words(task(), 5_000_000, 3, USER, app.heavy, app.main, 0) + bytes(4)
    data = app.file(
        event("offcpu-time", kind=1, config=10, fields=USUAL | RAW),
        record(EXIT, words(task(), task(), 2, task(), 2)),
        sample(time=2**64 - 2**32, tid=0, more=struct.pack("<I", len(raw)) + raw),
    )
    assert fold(data).stdout == "app;main;heavy 5000000\n"


def test_a_kind_of_core_is_no_part_of_the_events_name(app):
    data = app.file(event("cpu_core/cycles/P"), sample(USER, app.heavy, app.main))
    for name in "cycles", "cpu_core/cycles/":
        assert fold(data, "--event-filter", name).stdout == "app;main;heavy 10\n"


def test_a_hardware_trace_is_left_to_perf(app):
    trace = record(71, words(64, 0, 0, 0, 0)) + bytes(64)
    assert "perf script --itrace" in fold(app.file(event(), trace), status=1).stderr
    result = fold(app.file(event(), trace, sample(USER, app.heavy, app.main)))
    assert result.stdout == "app;main;heavy 10\n"
    assert "perf script --itrace" in result.stderr
