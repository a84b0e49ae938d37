import pytest
from support.flame import record


def record_overloads(folder, program):
    return record(program, "6000000", flags=["-F", "4000"], output=folder / "overloads.flame")


@pytest.fixture
def overloads(shared, workload):
    """A recording of workloads/overloads.cpp."""
    return shared(record_overloads, workload("overloads.cpp"))
