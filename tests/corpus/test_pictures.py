import pytest
from support.flame import collapse
from support.svg import render

pytestmark = pytest.mark.slow


@pytest.mark.corpus("perf-script/*.txt*", "pprof/*.pb.gz", "folded/vertx-*", "folded/austin*")
def test_a_picture_has_the_total_of_the_folded_stacks(path):
    assert render(path)["all"].count == collapse(path).total
