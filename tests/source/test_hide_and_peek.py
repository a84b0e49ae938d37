"""--hide, --show and `flame peek`, and the names in tables."""

import random
import re
from pathlib import Path

import pytest
from support.flame import Stacks, collapse, flame
from support.listing import listed, peeked, sections, top_rows, write_profile
from support.pprof import go_pprof
from support.text import fold

FOLDED = "main;parse;lex 2\nmain;parse 1\nmain;emit;lex 4\n[truncated];lex 8\nidle 16\n"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--hide", "lex"], "main;parse 3\nmain;emit 4\n[truncated] 8\nidle 16"),
        (
            ["--hide", "parse", "--hide", "emit|idle"],
            "main;lex 6\nmain 1\n[truncated];lex 8\n[hidden] 16",
        ),
        (["--show", "main|lex", "--hide", "main"], "lex 6\n[hidden] 17\n[truncated];lex 8"),
        (["--focus", "parse", "--hide", "parse"], "main;lex 2\nmain 1"),
    ],
)
def test_hidden_frames_leave_their_weight(flags, expected):
    result = fold(FOLDED, *flags)
    assert Stacks.parse(result.stdout) == Stacks.parse(expected) and not result.stderr


def test_a_pattern_that_matches_in_no_input_gets_one_line():
    Path("a.folded").write_text(FOLDED)
    Path("b.folded").write_text("main 1\n")
    for command in ("top", "diff"):
        result = flame(command, "--hide", "lex", "--hide", "typo", "a.folded", "b.folded")
        assert result.stdout and result.stderr.count("\n") == 1 and "'typo'" in result.stderr


def test_hidden_inlined_code_counts_for_the_line_that_calls_it():
    profile = write_profile("a.pb", {"work@a.c:3:5>step@b.h:1:2>spin@b.h:7:8": 3})
    assert listed("work", profile, "--hide", r"b\.h") == {5: ("3", "3", "")}
    flame("convert", "--hide", "step", profile, "-o", "b.flame")
    assert collapse("b.flame") == {("work", "spin"): 3}


@pytest.fixture
def tangled():
    """Seeded stacks with recursion and inlined calls."""
    generator = random.Random(15)

    def frame():
        function = generator.randrange(8)
        start = 10 * function + 1
        return f"f{function}@/src/{'xy'[function % 2]}.c:{start}:{start + generator.randrange(3)}"

    def joined(separator, make, most):
        return separator.join(make() for _ in range(generator.randint(1, most)))

    stacks = [joined(";", lambda: joined(">", frame, 3), 5) for _ in range(200)]
    return write_profile("a.pb", {stack: generator.randint(1, 99) for stack in stacks})


@pytest.mark.parametrize(
    "flags", [["hide=f[1-3]"], [r"hide=x\.c"], ["show=f[0-4]", "hide=f2"], ["show=app", "hide=f1"]]
)
def test_hiding_agrees_with_pprof(tangled, flags):
    ours = top_rows(flame("top", *(f"--{flag}" for flag in flags), tangled).stdout)
    ours.pop("[hidden]")
    theirs = go_pprof("-top", "-nodefraction=0", *(f"-{flag}" for flag in flags), tangled)
    assert ours == top_rows(theirs)


def test_peek_agrees_with_pprof(tangled):
    theirs = {}
    for box in re.split(r"-+\+-+\n", go_pprof("-peek=.", "-nodefraction=0", tangled))[2:-1]:
        above, name, below = re.split(r"\| (f\d)\b.*", box)
        edge = r"(\d+) +\S+% \|   (f\d)"
        theirs[name] = {
            side: {other: weight for weight, other in re.findall(edge, text)}
            for side, text in (("callers", above), ("callees", below))
        }
    assert len(theirs) == 8 and peeked(".", tangled) == theirs


def test_peek_shows_bytes_and_each_part():
    heap = write_profile("a.pb", {"main@:0:0;grow@:0:0": 3 << 20}, "space/bytes")
    assert peeked("grow", heap) == {"grow": {"callers": {"main": "3.00MiB"}, "callees": {}}}
    write_profile("b.pb", {"start@:0:0;grow@:0:0": 1}, "space/bytes")
    assert flame("peek", "--split", "file", "grow", heap, "b.pb").stdout.count("== grow") == 2


def test_long_templates_are_shortened_and_stay_distinct():
    filler = f"allocator<{'long_' * 20}>"
    names = ["vector<int>::size", f"set<{filler}>::find"]
    names += [f"sort<{kind}, {filler} >" for kind in ("int", "char")]
    Path("a.folded").write_text("".join(f"main;{name} 1\n" for name in names))
    assert set(top_rows(flame("top", "--full-names", "a.folded").stdout)) == {"main", *names}
    short = {names[0], "set<…>::find", "sort<int, allocator<…> >", "sort<char, allocator<…> >"}
    assert set(top_rows(flame("top", "a.folded").stdout)) == {"main", *short}
    assert set(peeked("set<…>::find", "a.folded")) == {"set<…>::find"}


@pytest.mark.parametrize(
    ("file", "other_weight", "names"),
    [
        ("a.cc", 10, {"parse (a.cc:1)", "parse (a.cc:9)"}),
        ("a.cc", 1, {"parse"}),
        ("a.c", 10, {"parse"}),
    ],
)
def test_overloads_without_symbols_go_by_their_place(file, other_weight, names):
    samples = {f"parse@{file}:1:2": 1000, f"parse@{file}:9:9": other_weight}
    assert set(top_rows(flame("top", write_profile("a.pb", samples)).stdout)) == names


@pytest.mark.perf_events
def test_hot_overloads_are_told_apart_for_people_only(overloads):
    both = {"parse(int)", "parse(double)"}
    flame("convert", overloads, "-o", "a.pb.gz", "-o", "a.svg")
    for profile in (overloads, "a.pb.gz"):
        assert both | {"fill<…>"} <= set(top_rows(flame("top", profile).stdout))
    assert set(peeked("^parse$", overloads)) == both
    titles = sections(flame("list", "^parse$", overloads).stdout)
    assert {title.split(" in ")[0] for title in titles} == both
    assert all(name in Path("a.svg").read_text() for name in both)
    stacks = collapse(overloads, "--focus", "^parse$")
    assert stacks.total and stacks.through("main", "parse") == stacks
