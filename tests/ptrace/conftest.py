import pytest
from support.flame import collapse, info, record


@pytest.fixture
def container(workload):
    """The words that run a command where perf_event_open is forbidden."""
    return [workload("refuse.c"), "EPERM", "perf_event_open"]


@pytest.fixture
def traced(container):
    """Profiles a command in such a place, and gives its stacks."""

    def run(*command, **options):
        profile = record(*command, prefix=container, **options)
        assert info(profile)["sampler"] == "ptrace"
        return collapse(profile)

    return run


@pytest.fixture
def no_leak_check(monkeypatch):
    """A sanitized flame needs ptrace for its own leak check."""
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")
