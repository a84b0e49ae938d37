import gzip
import json
import re

import pytest
from support.flame import Stacks, collapse, flame, info

pytestmark = pytest.mark.slow


def read(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


def beside(path, *suffixes):
    """The first of these files that exists."""
    stem = path.name.removesuffix(".gz").rpartition(".")[0]
    return next(found for suffix in suffixes for found in path.parent.glob(f"{stem}.{suffix}*"))


@pytest.mark.corpus("perf-script/*.txt*")
def test_perf_script_folds_as_expected(path):
    # The Perl script drops an unterminated last sample, and cannot read one-line samples.
    expected = read(beside(path, "complete.folded", "expected.folded"))
    assert flame("collapse", path).stdout == (expected or read(beside(path, "inferno.folded")))


@pytest.mark.corpus("folded/*.folded*")
def test_folded_keeps_every_readable_line(path):
    if path.name.startswith("diff.expected"):
        assert flame("collapse", path).stdout.splitlines() == sorted(read(path).splitlines())
        return
    lines = re.findall(r"^(?!#|//).* \d+\.?\d*$", read(path), re.MULTILINE)
    assert collapse(path) == pytest.approx(Stacks.parse("\n".join(lines)))


@pytest.mark.corpus("pprof/*.pb.gz")
def test_pprof_keeps_its_totals_when_rewritten(path):
    expected = json.loads(path.with_name(path.name.replace(".pb.gz", ".expected.json")).read_text())
    totals = [(kind["type"], kind["unit"], kind["total"]) for kind in expected["sample_types"]]
    flame("convert", path, "-o", "out.pb.gz")
    for file in (path, "out.pb.gz"):
        assert [(e["name"], e["unit"], e["total"]) for e in info(file)["events"]] == totals
    stacks = collapse(path, "--granularity", "addresses")
    assert stacks.total == totals[-1][2]
    assert collapse("out.pb.gz", "--granularity", "addresses") == stacks
