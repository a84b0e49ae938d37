"""perf.data as the real perf writes it, held against what perf itself reads from it."""

import gzip
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support.flame import Stacks, assert_split_shares, collapse, flame, info
from support.perf import perf, perf_record
from support.running import background, wait_for_work


def totals_by_perf(path):
    totals = Counter()
    for line in perf("script", "-i", path, "-G", "-F", "event,period").decode().splitlines():
        period, event = line.split()
        totals[event.rstrip(":"), "samples"] += 1
        totals[event.rstrip(":"), "total"] += int(period)
    return totals


def totals_by_flame(path):
    return {(e["name"], key): e[key] for e in info(path)["events"] for key in ("samples", "total")}


def record_with_stack_copies(folder, program):
    perf_record("-o", folder / "perf.data", "-e", "cpu-clock", "--call-graph", "dwarf", program, 6)
    return folder / "perf.data"


@pytest.fixture
def dwarf_file(workload, shared):
    return shared(record_with_stack_copies, workload("split.c"))


@pytest.mark.perf_events
@pytest.mark.statistical
def test_stack_copies_go_through_our_unwinder(dwarf_file):
    stacks = collapse(dwarf_file)
    assert_split_shares(stacks, points=5)
    assert stacks.share("medium", "inlined_step") > 20
    assert totals_by_flame(dwarf_file) == totals_by_perf(dwarf_file)
    assert stacks.total == info(dwarf_file)["events"][0]["total"]


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_file_reads_the_same_gzipped_and_from_a_pipe(dwarf_file):
    expected = flame("collapse", dwarf_file, text=False).stdout
    for data in dwarf_file.read_bytes(), gzip.compress(dwarf_file.read_bytes(), 1):
        assert flame("collapse", "-", input=data, text=False).stdout == expected


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_cut_file_gives_what_it_holds_and_says_so(dwarf_file):
    data = dwarf_file.read_bytes()
    Path("cut.data").write_bytes(data[: len(data) // 2])
    assert "cut.data is cut off after byte" in flame("collapse", "cut.data").stderr
    assert info("cut.data")["samples"] == pytest.approx(info(dwarf_file)["samples"] / 2, rel=0.1)
    Path("cut.data").write_bytes(data[:50])
    assert "ends inside the header" in flame("collapse", "cut.data", status=1).stderr


def test_the_other_byte_order_is_refused_by_name():
    Path("big.data").write_bytes(b"2ELIFREP" + bytes(200))
    assert "big-endian" in flame("info", "big.data", status=1).stderr


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("flags", [["-z"], ["-z", "-o", "-"], ["-o", "-"]], ids=" ".join)
def test_compression_and_pipe_mode(workload, flags):
    piped = perf_record(*flags, "-e", "cpu-clock", "--call-graph", "dwarf", workload("split.c"), 2)
    if piped:
        Path("perf.data").write_bytes(piped)
    assert collapse("perf.data").share("main", "heavy") == pytest.approx(60, abs=8)


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("events", ["page-faults,cpu-clock", "{cpu-clock,page-faults}:S"])
def test_several_events_and_groups_stay_apart(workload, events):
    perf_record("-g", "-e", events, workload("touch_pages.c"))
    assert totals_by_flame("perf.data") == totals_by_perf("perf.data")
    assert len(info("perf.data")["events"]) == 2


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_whole_machine_recording_names_what_ran_before_it(workload):
    program = workload("split.c", "-O0", "-fno-omit-frame-pointer")
    with background(program, 100000) as server:
        wait_for_work(server.pid, 0.02)
        perf_record("-a", "-g", "-e", "cpu-clock", "sleep", "0.4")
    ours = collapse("perf.data", "--pid").through(f"split-{server.pid}")
    assert ours.share("burn") > 90


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_program_that_was_rebuilt_gets_no_names(workload):
    Path("program").write_bytes(workload("split.c").read_bytes())
    Path("program").chmod(0o755)
    perf_record("-e", "cpu-clock:u", "./program", 1)
    assert collapse("perf.data").share("burn") > 90
    Path("program").write_bytes(workload("deep.c").read_bytes())
    assert collapse("perf.data").share("[program]") > 90


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("flags", [["--buildid-mmap"], ["-B"], ["-o", "-"]], ids=" ".join)
def test_stacks_go_through_a_vdso_that_has_no_build_id(workload, flags):
    program = workload("poll_clock.c")
    piped = perf_record(*flags, "-e", "cpu-clock", "--call-graph", "dwarf,2048", program)
    if piped:
        Path("perf.data").write_bytes(piped)
    assert collapse("perf.data").share("main") > 80


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_moved_program_without_a_build_id_is_named_on_the_users_word(workload):
    Path("given").mkdir()
    for path in "program", "given/program":
        shutil.copy(workload("split.c"), path)
    perf_record("-z", "-e", "cpu-clock:u", "./program", 1)
    assert not flame("collapse", "perf.data", "--symbols", "given").stderr
    Path("program").unlink()
    assert "give --symbols a folder" in flame("collapse", "perf.data").stderr
    result = flame("collapse", "perf.data", "--symbols", "given")
    assert Stacks.parse(result.stdout).share("burn") > 90
    assert "no build ID to confirm" in result.stderr
    shutil.copy(shutil.which("perf"), "given/program")
    assert collapse("perf.data", "--symbols", "given").share("[program]") > 90


@pytest.mark.perf_events
@pytest.mark.statistical
def test_perfs_cache_serves_as_symbols(workload):
    """`perf archive` packs this folder as it is."""
    shutil.copy(workload("split.c"), "program")
    Path("archive").mkdir()
    record = ["record", "--no-bpf-event", "-e", "cpu-clock:u", "-o", "perf.data", "./program", 1]
    perf("--buildid-dir", Path("archive").resolve(), *record)
    Path("program").unlink()
    assert collapse("perf.data", "--symbols", "archive").share("burn") > 90


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize(
    ("call_graph", "remedy"),
    [("fp,32", "raise N in --call-graph fp,N"), ("dwarf", "--call-graph dwarf,65528")],
)
def test_stacks_that_perf_cut_are_marked_and_explained(workload, call_graph, remedy):
    program = workload("plunge.c", "-O1", "-fno-omit-frame-pointer")
    perf_record("-e", "cpu-clock", "--call-graph", call_graph, program, "call", 20000, 2)
    result = flame("collapse", "perf.data")
    assert Stacks.parse(result.stdout).share("[truncated]") > 30
    assert remedy in result.stderr
