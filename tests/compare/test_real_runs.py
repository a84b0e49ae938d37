"""Fixed verdicts on real recordings, which were made on a busy two-core virtual machine.

`changes-*` are of workloads/changes.c and its macros, built by gcc 12 with -O2. Each `base` ran
together with the `peak` of its number. `lua-*` are of one build of Lua, with bench/programs.
"""

from itertools import permutations
from pathlib import Path

import pytest
from support.comparison import diff_files
from support.flame import flame

RECORDINGS = Path(__file__).parent / "recordings"
RELEASED = Path(__file__).parents[1] / "stream" / "version-1.flame"
GATE = "--fail-on-regression=10%, cpu 5%, wall 20%, peak-memory 10%"


def changes(name):
    return RECORDINGS / f"changes-{name}.flame"


def verdicts(result):
    return {name: measure["verdict"] for name, measure in result["measures"].items()}


@pytest.mark.parametrize("pattern", ["lua-*", "changes-base-*"])
def test_equal_runs_raise_no_alarm(pattern):
    pairs = list(permutations(RECORDINGS.glob(pattern), 2))
    assert len(pairs) == 12
    for base, head in pairs:
        result = diff_files(base, head, GATE)
        assert {result["verdict"], *verdicts(result).values()} <= {"same", "inconclusive"}
        assert not result.blamed and not result.changed


def test_a_library_call_is_blamed_on_the_line_that_makes_it():
    result = diff_files(changes("base-1"), changes("strlen"))
    assert (result["verdict"], result.blamed) == ("slower", {"quote": "slower"})
    quote = result.function("quote")
    assert (Path(quote["file"]).name, quote["line"], quote["through"]) == (
        "changes.c",
        30,
        "strlen",
    )
    text = flame("diff", changes("base-1"), changes("strlen"), GATE, status=1)
    assert "quote spends 1.66 s more in strlen, at changes.c:30." in text.stdout
    assert "CPU time grew by 188%, past the limit of 5%" in text.stderr


def test_a_sleep_is_slower_by_the_clock_and_passes_a_limit_on_samples():
    result = diff_files(changes("base-1"), changes("sleep"), "--fail-on-regression=10%")
    assert (result["verdict"], result.blamed) == ("slower", {})
    assert verdicts(result) == {"cpu": "inconclusive", "wall": "more", "peak_memory": "same"}
    flame("diff", changes("base-1"), changes("sleep"), "--fail-on-regression=wall 20%", status=1)


def test_a_lost_tail_call_is_no_change():
    result = diff_files(changes("base-1"), changes("tail-call-lost"), GATE)
    wrapper = result.function("format_records")
    assert wrapper["head"] > 20 * wrapper["base"]
    assert wrapper["moved"] and abs(wrapper["change"]) < 0.2 and not result.changed


def test_code_that_only_moved_is_not_blamed_and_the_flag_is_named():
    runs = [
        f"--{side}={changes(f'{name}-{n}')}"
        for n in range(1, 5)
        for side, name in (("base", "base"), ("head", "peak"))
    ]
    result = diff_files(*runs, "--fail-on-regression=0%, cpu 0%")
    assert (result["verdict"], result.blamed) == ("inconclusive", {})
    assert "quote" in result["reason"] and "-falign-functions=64" in result["reason"]
    assert result["measures"]["cpu"]["low"] > 0
    assert verdicts(result)["peak_memory"] == "more"
    flame("diff", *runs, "--fail-on-regression=peak-memory 10%", status=1)


def test_a_recording_of_the_first_release_is_compared_by_cpu_time_alone():
    assert list(
        diff_files(RELEASED, changes("base-1"), "--sample-index=cpu-clock")["measures"]
    ) == ["cpu"]
