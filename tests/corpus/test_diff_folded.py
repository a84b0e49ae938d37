"""Folded text with two counts, against inferno's expected results."""

from pathlib import Path

import pytest
from support.flame import flame

pytestmark = pytest.mark.slow

CASES = {
    "default": ("diff-before.folded", []),
    "normalize": ("diff-before.folded", ["-n"]),
    "strip-hex": ("diff-before.folded", ["-s"]),
    "fractional": ("diff-before-fractional.folded", []),
}


@pytest.mark.corpus("folded/diff.expected-*.folded")
def test_two_counts_match(path):
    before, flags = CASES[path.stem.removeprefix("diff.expected-")]
    after = path.with_name("diff-after.folded")
    flame("diff", path.with_name(before), after, *flags, "-o", "out.folded")
    assert sorted(Path("out.folded").read_text().splitlines()) == sorted(
        path.read_text().splitlines()
    )


@pytest.mark.corpus("perf-script/*.txt*", "pprof/*.pb.gz", "perf-data/*.data", "folded/*.gz")
def test_a_profile_does_not_differ_from_itself(path):
    assert flame("diff", path, path).stdout.startswith(("Same", "Inconclusive"))
