"""Writes a harness's results, and reads what a comparison says of them."""

import json
from pathlib import Path

from support.flame import ROOT

WRITTEN = ROOT / "tests" / "results" / "written"


def listed(unit="us", **values):
    """The text of github-action-benchmark's custom JSON."""
    return json.dumps([{"name": name, "unit": unit, "value": v} for name, v in values.items()])


def results_file(path, unit="us", **values):
    Path(path).write_text(listed(unit, **values))
    return path


def writes(**values):
    """Shell text that stands for a harness, which leaves its results in out.json."""
    return f"echo '{listed(**values)}' >out.json"


def benchmarks(result):
    return {benchmark["name"]: benchmark for benchmark in result["benchmarks"]}


def verdicts(result):
    return {name: benchmark["verdict"] for name, benchmark in benchmarks(result).items()}
