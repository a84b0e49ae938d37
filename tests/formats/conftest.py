import pytest
from support.flame import record


def record_split(folder, program):
    return record(program, 6, output=folder / "split.flame")


@pytest.fixture
def split_profile(workload, shared):
    return shared(record_split, workload("split.c"))
