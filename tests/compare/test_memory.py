"""Verdicts on recordings of the heap, from one run of each side."""

from pathlib import Path

import pytest
from support.comparison import diff_files
from support.flame import flame, record
from support.svg import Picture

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]

GATE = "--fail-on-regression=allocations 1%, allocated-bytes 5%, peak-memory 10%"


@pytest.fixture
def heap_of(workload):
    def make(macro, name):
        program = workload("changes.c", "-falign-functions=64", f"-D{macro}")
        return record(program, 20, flags=["--memory"], output=f"{name}.flame")

    return make


def causes(result, measure):
    return [function["name"] for function in result["measures"][measure].get("functions", [])]


def test_equal_runs_allocate_the_same(heap_of):
    result = diff_files(heap_of("BASE", "base"), heap_of("BASE", "head"), GATE)
    for measure in ("allocations", "allocated_bytes"):
        assert result["measures"][measure]["verdict"] == "same"
        assert result["measures"][measure]["change"] == 0


def test_more_allocations_are_blamed_on_the_function_that_makes_them(heap_of):
    files = heap_of("BASE", "base"), heap_of("SMALL_ALLOCATIONS", "head")
    result = diff_files(*files)
    assert result["measures"]["allocations"]["change"] == pytest.approx(2, abs=0.01)
    assert causes(result, "allocations") == causes(result, "allocated_bytes") == ["index_words"]
    assert result.function("index_words")["blamed_for"] == ["allocations", "allocated_bytes"]
    assert "allocations grew by 200%" in flame("diff", *files, GATE, status=1).stderr


def test_a_higher_peak_is_blamed_on_its_holder_and_drawn(heap_of):
    files = heap_of("BASE", "base"), heap_of("PEAK", "head")
    result = diff_files(*files, "-o", "diff.svg")
    assert causes(result, "peak_memory") == ["sort_records"]
    assert result["measures"]["allocations"]["verdict"] == "same"
    assert result.function("sort_records")["blamed"]
    assert flame("diff", *files).stdout.startswith("More memory. Peak memory")
    picture = Picture(Path("diff.svg").read_bytes())
    assert picture["sort_records"].hue == "red" and picture["sort_records"].unit.endswith("MiB")
