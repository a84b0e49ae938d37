"""Public perf.data files give the counts and periods that perf reads from them."""

import json

import pytest
from support.flame import collapse, info

pytestmark = pytest.mark.slow


@pytest.mark.corpus("perf-data/*.perf.data")
def test_counts_and_periods(path):
    expectation = path.with_name(path.name.replace(".perf.data", ".expected.json"))
    expected = json.loads(expectation.read_text())
    facts = info(path)
    # perf adds modifiers such as ":u" to a name where the file has none.
    assert [(e["name"].split(":")[0], e["samples"], e["total"]) for e in facts["events"]] == [
        (e["name"].split(":")[0], e["samples"], e["period_sum"]) for e in expected["events"]
    ]
    assert facts["samples"] == expected["total_samples"]
    assert collapse(path).total in [event["period_sum"] for event in expected["events"]]
