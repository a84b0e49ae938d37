import pytest
from support.flame import record


@pytest.fixture(scope="session")
def split_profile(workload, tmp_path_factory):
    output = tmp_path_factory.mktemp("recording") / "split.flame"
    return record(workload("split.c"), 6, output=output)
