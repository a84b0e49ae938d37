"""Public perf.data files give the counts and periods that perf reads from them."""

import json
import os
from pathlib import Path

import pytest
from support.flame import collapse, info

CORPUS = os.environ.get("FLAME_CORPUS")
FILES = sorted(Path(CORPUS, "perf-data").glob("*.perf.data")) if CORPUS else [None]


@pytest.mark.skipif(not CORPUS, reason="FLAME_CORPUS does not name the public test files")
@pytest.mark.parametrize("path", FILES, ids=lambda path: path and path.name)
def test_counts_and_periods(path):
    expected = json.loads(Path(str(path).replace(".perf.data", ".expected.json")).read_text())
    facts = info(path)
    # perf adds modifiers such as ":u" to a name where the file has none.
    assert [(e["name"].split(":")[0], e["samples"], e["total"]) for e in facts["events"]] == [
        (e["name"].split(":")[0], e["samples"], e["period_sum"]) for e in expected["events"]
    ]
    assert facts["samples"] == expected["total_samples"]
    assert collapse(path).total in [event["period_sum"] for event in expected["events"]]
