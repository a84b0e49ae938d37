"""`flame diff` on folded text, whose weights are exact, and on real recordings."""

import json
import re
from pathlib import Path

import pytest
from support import pprof
from support.comparison import diff_files
from support.flame import flame, record
from support.svg import Picture

SPLIT = {"main;heavy;burn": 3000, "main;medium;burn": 1500, "main;light;burn": 500}
REGRESSED = SPLIT | {"main;medium;burn": 3000}


def write(name, stacks):
    Path(name).write_text("".join(f"{stack} {count}\n" for stack, count in stacks.items()))
    return name


def pair(base, head):
    return write("base.folded", base), write("head.folded", head)


def scaled(stacks, factor):
    return {stack: round(count * factor) for stack, count in stacks.items()}


def diff(base, head, *flags):
    return diff_files(*pair(base, head), *flags)


def test_a_picture_keeps_the_mean_of_stacks_that_were_each_seen_once():
    runs = [
        write(f"{run}.folded", {f"main;{half};f{run}_{n}": 1 for half in "ab" for n in range(300)})
        for run in range(4)
    ]
    flame("diff", *(f"--base={run}" for run in runs[:3]), "--head", runs[3], "-o", "diff.svg")
    titles = re.findall(r"<title>([ab] \(.*?)</title>", Path("diff.svg").read_text())
    assert [re.sub(r"; [+-]?0.00%", "", title) for title in titles] == [
        f"{half} (300 samples, 50.00%)" for half in "ab"
    ]


def test_the_function_that_grew_is_blamed_and_neither_its_callers_nor_its_neighbours():
    result = diff(SPLIT, REGRESSED)
    assert (result["verdict"], result["machine_factor"]) == ("slower", 1)
    assert result.changed == {"medium"}
    medium = result["functions"][0]
    assert 0.3 < medium["low"] < medium["change"] == 1 < medium["high"] < 2
    assert result.function("heavy")["change"] == 0
    assert result.function("main")["explained_by"] == "medium"


def test_the_other_way_round_it_is_faster():
    result = diff(REGRESSED, SPLIT)
    assert (result["verdict"], result.blamed) == ("faster", {"medium": "faster"})


@pytest.mark.parametrize("factor", [0.8, 1.25, 2])
def test_the_machine_factor_comes_from_the_code_that_did_not_change(factor):
    result = diff(SPLIT, scaled(REGRESSED, factor))
    assert result["machine_factor"] == pytest.approx(factor)
    assert result.blamed == {"medium": "slower"}


def test_a_shift_of_shares_needs_a_longer_whole_too():
    result = diff(SPLIT, scaled(REGRESSED, 1 / 1.3))
    assert (result["verdict"], result.changed, result.blamed) == ("inconclusive", set(), {})
    assert "'build'" in result["reason"]


def test_two_functions_that_grew_alike_are_not_taken_for_the_machine():
    result = diff(SPLIT, SPLIT | {"main;medium;burn": 4500, "main;light;burn": 1800})
    assert result.blamed == {"medium": "slower", "light": "slower"}


def test_a_function_that_is_nearly_all_of_the_run_can_be_blamed():
    result = diff({"main;a": 4500, "main;b": 500}, {"main;a": 9000, "main;b": 500})
    assert result.blamed == {"a": "slower"}


def test_a_shared_callee_is_blamed_and_not_each_caller():
    base = {f"main;{name}{leaf}": 800 for name in "abc" for leaf in ("", ";hash")}
    head = {stack: count * (2 if "hash" in stack else 1) for stack, count in base.items()}
    assert diff(base, head).blamed == {"hash": "slower"}


def test_a_change_in_a_functions_own_code_is_told_from_its_callees():
    base = {"main;parse": 1000, "main;parse;read": 2000, "main;print": 2000}
    result = diff(base, base | {"main;parse": 2000})
    assert result.changed == {"parse"}
    parse = result.function("parse")
    assert (parse["self"]["verdict"], parse["self"]["change"]) == ("slower", 1)
    assert parse["change"] == pytest.approx(1 / 3, abs=0.001)


def test_work_that_moves_from_a_callee_is_no_change_of_its_caller():
    base = {"main;f": 1000, "main;f;g": 3000, "main;a;g": 2000, "main;b": 4000}
    moved = base | {"main;f": 4000, "main;f;g": 0}
    assert (diff(base, moved)["verdict"], diff(base, moved).changed) == ("same", set())
    assert diff(base, moved | {"main;b": 9000}).blamed == {"b": "slower"}


@pytest.mark.parametrize("backwards", [False, True])
def test_a_lost_tail_call_is_not_blamed_for_a_change_below_it(backwards):
    base = {"main;outer": 50, "main;inner;leaf": 2000, "main;rest": 3000}
    head = {"main;outer": 50, "main;outer;inner;leaf": 2000, "main;rest": 3000}
    if backwards:
        base, head = head, base
    result = diff(base, head)
    assert (result["verdict"], result.changed) == ("same", set())
    assert result.function("outer")["moved"] and abs(result.function("outer")["change"]) < 0.05
    head = {stack: count * (3 if "leaf" in stack else 1) for stack, count in head.items()}
    assert diff(base, head).blamed == {"leaf": "slower"}


def test_recursion_counts_once():
    base = {"main;walk;walk;walk": 1000, "main;walk": 500, "main;other": 3500}
    walk = diff(base, base | {"main;walk;walk;walk": 2000, "main;walk": 1000}).function("walk")
    assert (walk["base"], walk["head"], walk["verdict"]) == (1500, 3000, "slower")


def test_a_parent_whose_children_tripled_is_blamed_and_removed_code_is_listed():
    base = {"main;parent;a": 300, "main;parent;b": 300, "main;old": 400, "main;rest": 4000}
    head = {"main;parent;a": 900, "main;parent;b": 900, "main;rest": 4000}
    result = diff(base, head, "-o", "diff.svg")
    assert result["verdict"] == "slower"
    assert result.blamed == {"parent": "slower", "old": "faster"}
    assert result.function("parent")["change"] == 2
    assert result.function("parent")["self"]["change"] == 0
    assert result.function("old")["presence"] == "vanished"

    picture = Picture(Path("diff.svg").read_bytes())
    assert [picture[name].hue for name in ("parent", "a", "rest")] == ["red", "red", "grey"]
    assert picture["old"].width > 0


def test_the_picture_allows_for_the_machine_and_greys_out_noise():
    head = scaled(REGRESSED | {"main;light;burn": 520}, 1.2)
    flame("diff", *pair(SPLIT, head), "-o", "diff.svg")
    picture = Picture(Path("diff.svg").read_bytes())
    hues = [picture[name].hue for name in ("main", "heavy", "light", "medium")]
    assert hues == ["red", "grey", "grey", "red"]
    assert sorted(frame.hue for frame in picture.all("burn")) == ["grey", "grey", "red"]
    assert abs(picture["heavy"].change) < 1
    assert any(line.startswith("Slower: ") and "medium takes" in line for line in picture.lines)


def test_a_new_function_is_blamed_with_its_cost_to_the_run():
    result = diff(SPLIT, SPLIT | {"main;validate;scan": 1000})
    assert result.blamed == {"validate": "slower"}
    validate = result.function("validate")
    assert (validate["presence"], validate["change"]) == ("new", 0.2)


def test_everything_moving_together_is_inconclusive_and_says_how_to_settle_it():
    result = diff(SPLIT, scaled(SPLIT, 1.25))
    assert (result["verdict"], result["machine_factor"]) == ("inconclusive", 1.25)
    assert "in turns" in result["reason"]
    assert not result.changed


def repeats(flag, factor):
    wobbles = [1, 1.01, 0.99, 1.005, 0.995, 1.008][:: 1 if flag == "--base" else -1]
    names = [write(f"{flag[2:]}{i}", scaled(SPLIT, factor * w)) for i, w in enumerate(wobbles)]
    return [word for name in names for word in (flag, name)]


def test_repeated_runs_settle_it():
    result = diff_files(*repeats("--base", 1), *repeats("--head", 1.05))
    assert (result["verdict"], result["machine_factor"]) == ("slower", 1)
    assert result["whole"]["low"] < 0.05 < result["whole"]["high"]
    assert diff_files(*repeats("--base", 1), *repeats("--head", 1))["verdict"] == "same"


@pytest.mark.parametrize(("factor", "words"), [(1.1, "-9% to +33%"), (1, "-18% to +21%")])
def test_two_runs_a_side_that_settle_nothing_ask_for_a_few_more(factor, words):
    arguments = []
    for number, speed in enumerate([0.97, 1.03]):
        arguments += ["--base", write(f"base{number}.folded", scaled(SPLIT, speed))]
        arguments += ["--head", write(f"head{number}.folded", scaled(SPLIT, speed * factor))]
    result = diff_files(*arguments)
    assert result["verdict"] == "inconclusive"
    assert words in result["reason"] and "5 times or more" in result["reason"]


def test_same_states_what_is_ruled_out_and_few_samples_say_how_long_to_run():
    assert 0.05 <= diff(SPLIT, SPLIT)["ruled_out"] <= 0.1
    for factor, words in ((0.06, "could hide"), (0.01, "Run longer"), (0, "Run longer")):
        result = diff(scaled(SPLIT, factor), scaled(SPLIT, factor))
        assert result["verdict"] == "inconclusive"
        assert words in result["reason"]


def test_periods_are_not_taken_for_samples():
    base, head = scaled(SPLIT, 0.05), scaled(SPLIT | {"main;medium;burn": 1700}, 0.05)
    assert diff(scaled(base, 1003009), scaled(head, 1003009))["verdict"] == "inconclusive"
    assert diff(scaled(SPLIT, 1003009), scaled(REGRESSED, 1003009)).changed == {"medium"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("medium.isra.0", "medium.constprop.3"),
        ("medium.llvm.123456", "medium.llvm.987"),
        ("app::medium::h0123456789abcdef", "app::medium::hfedcba9876543210"),
        ("stub_0x7f12ab", "stub_0x55e0c4"),
        ("medium.part.0_[k]", "medium_[k]"),
    ],
)
def test_names_are_matched_across_builds(before, after):
    result = diff(
        {"main;heavy": 3500, f"main;{before}": 1500}, {"main;heavy": 3500, f"main;{after}": 1500}
    )
    assert len(result["functions"]) == 3
    assert {function["presence"] for function in result["functions"]} == {"both"}


RESHAPED = {
    "leaf": ({"main;f": 500, "main;f;g": 1500}, {"main;f": 2000}),
    "into main": ({"main;g": 2000}, {"main": 2000}),
    "wrapper": ({"main;f;g;h": 2000}, {"main;f;h": 2000}),
    "one call site": (
        {"main;f;g;h": 1500, "main;e;g;h": 500},
        {"main;f;h": 1500, "main;e;g;h": 500},
    ),
    "renamed": ({"main;old;older;h": 2000}, {"main;new;newer;h": 2000}),
}


@pytest.mark.parametrize("case", RESHAPED)
def test_inlining_and_renaming_are_no_change(case):
    before, after = ({"main;other": 3000} | stacks for stacks in RESHAPED[case])
    for result in (diff(before, after), diff(after, before)):
        assert (result["verdict"], result.changed) == ("same", set())


def test_new_code_that_is_the_change_is_not_called_renamed():
    quick = {"main;f;old": 1000, "main;other": 7000}
    slow = {"main;f;new;inner": 6000, "main;other": 7000}
    for result, verdict in (diff(quick, slow), "slower"), (diff(slow, quick), "faster"):
        inner = result.function("inner")
        assert (inner["verdict"], inner["explained_by"]) == (verdict, "new")
        assert "moved" not in inner


def test_a_regression_is_found_under_a_program_of_another_name():
    base = {f"old;{stack}": count for stack, count in SPLIT.items()}
    head = {f"new;{stack}": count for stack, count in REGRESSED.items()}
    result = diff(base, head)
    assert result.changed == {"medium"}
    assert result.function("new")["moved"]


def test_cut_stacks_are_mentioned_in_every_output():
    files = pair(SPLIT, SPLIT | {"[truncated];burn": 100})
    note = "0% were cut in base and 1.96% in head"
    assert note in flame("diff", *files, "-o", "diff.svg").stdout
    assert note in flame("diff", *files, "--markdown").stdout
    assert note in Path("diff.svg").read_text()


def test_memory_that_a_fresh_machine_is_slow_to_give_is_no_regression():
    fault = "main;heavy;asm_exc_page_fault;get_page_from_freelist;post_alloc_hook"
    interrupted = SPLIT | {"main;heavy;burn;asm_common_interrupt": 1}
    assert not diff(interrupted | {fault: 30}, interrupted | {fault: 400}).changed
    call = "main;heavy;entry_SYSCALL_64;ksys_write"
    assert diff(SPLIT | {call: 30}, SPLIT | {call: 400})["verdict"] == "slower"


def test_interrupts_are_not_blamed():
    storm = {"main;heavy;burn;asm_common_interrupt;net_rx_action": 100}
    assert not diff(SPLIT, SPLIT | storm).changed


@pytest.mark.parametrize(
    ("frames", "flag"),
    [
        ("testing.(*B).launch;testing.(*B).runN", "-benchtime="),
        ("main;benchmark::internal::BenchmarkInstance::Run", "->Iterations("),
        ("main;<criterion::routine::Function as criterion::Routine>::bench", "Criterion"),
    ],
)
def test_a_harness_makes_the_workload_timed(frames, flag):
    stacks = {f"{frames};{stack}": count for stack, count in SPLIT.items()}
    result = diff(stacks, stacks)
    assert (result["verdict"], result["workload"]) == ("inconclusive", "timed")
    assert flag in result["reason"]
    assert "same" not in {function["verdict"] for function in result["functions"]}
    assert diff(stacks, stacks, "--workload", "fixed")["verdict"] == "same"


def test_any_workload_can_be_declared_timed():
    assert diff(SPLIT, SPLIT, "--workload", "timed")["verdict"] == "inconclusive"
    result = diff(SPLIT, scaled(REGRESSED, 5000 / 5600), "--workload", "timed")
    assert result.blamed == {"medium": "slower"}


@pytest.mark.parametrize(("limit", "status"), [("10%", 1), ("10", 1), ("45%", 0), ("fast", 2)])
def test_the_gate_looks_at_the_low_end_of_the_interval(limit, status):
    flame("diff", *pair(SPLIT, REGRESSED), "--fail-on-regression", limit, status=status)


def test_the_gate_is_off_by_default_and_fails_only_after_the_outputs():
    files = pair(SPLIT, REGRESSED)
    assert flame("diff", *files).stdout.startswith(
        "Slower: 5,000 → 6,500 samples (+30%). medium takes"
    )
    result = flame("diff", *files, "-o", "d.svg", "--json", "--fail-on-regression=0%", status=1)
    assert json.loads(result.stdout)["verdict"] == "slower"
    assert Path("d.svg").exists()


def test_the_readers_filters_apply_to_both_sides():
    assert not diff(SPLIT, REGRESSED, "--ignore", "medium").changed


def test_names_stay_text():
    name = "a|b`c`<img src=x>\x1b[2J##[error]"
    files = pair({"main;rest": 4000, name: 1000}, {"main;rest": 4000, name: 2000})
    table = flame("diff", *files).stdout
    assert "\x1b" not in table
    assert "##[" not in table
    row = flame("diff", "--markdown", *files).stdout.splitlines()[4]
    assert row.startswith("| `` a\\|b`c`<img src=x>")
    assert len(re.findall(r"(?<!\\)\|", row)) == 7


def two_counts(base, head, *flags):
    flame("diff", *pair(base, head), "-o", "out.folded", *flags)
    return Path("out.folded").read_text()


def test_folded_output_has_both_counts():
    base, head = {"a;0x12ab": 10, "a;b.isra.0": 90000000000000001}, {"a;0xFF": 5}
    assert two_counts(base, head) == "a;0x12ab 10 0\na;0xFF 0 5\na;b.isra.0 90000000000000001 0\n"
    assert (
        two_counts({"a;0x1": 10, "b": 20}, {"a;0x2": 100}, "-n", "-s") == "a;0x... 33 100\nb 66 0\n"
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["base.folded"], "two profiles"),
        (["--base", "base.folded", "head.folded"], "--head"),
        (["base.folded", "head.folded", "-o", "out.flame"], ".svg"),
        (["base.folded", "head.folded", "--json", "--markdown"], "not both"),
    ],
)
def test_wrong_use_is_explained(arguments, words):
    pair(SPLIT, SPLIT)
    assert words in flame("diff", *arguments, status=2).stderr


def test_different_events_are_refused():
    for name, event in (("base.txt", "cpu-clock"), ("head.txt", "page-faults")):
        Path(name).write_text(f"app 1 1.000000: 1000 {event}:\n\t1 main+0x1 (/bin/app)\n\n")
    assert "cannot be compared" in flame("diff", "base.txt", "head.txt", status=1).stderr


@pytest.mark.perf_events
@pytest.mark.statistical
def test_real_recordings_in_any_format_and_at_different_rates(workload):
    split = workload("split.c")
    base = record(split, 12, 30, output="base.flame")
    head = record(split, 12, 75, flags=["-F", 1499], output="head.flame")
    result = diff_files(base, head)
    assert result.blamed == {"medium": "slower"}
    assert result.function("medium")["change"] == pytest.approx(1.5, abs=0.6)
    assert result["unit"] == "nanoseconds"
    assert any("997" in note and "1,499" in note for note in result["notes"])

    assert result.function("medium")["file"].endswith("split.c")
    assert result["measures"]["cpu"]["verdict"] == "more"

    flame("convert", base, "-o", "base.pb.gz")
    assert diff_files("base.pb.gz", head).blamed == {"medium": "slower"}


@pytest.mark.records
@pytest.mark.statistical
def test_repeats_count_only_if_they_took_turns():
    first, second, third, fourth = (record("true", output=f"{i}.flame") for i in range(4))
    turns = diff_files("--base", first, "--head", second, "--base", third, "--head", fourth)
    apart = diff_files("--base", first, "--base", second, "--head", third, "--head", fourth)
    assert (turns["interleaved"], apart["interleaved"]) == (True, False)
    text = write("base.folded", SPLIT)
    mixed = diff_files("--base", text, "--base", text, "--head", first, "--head", second)
    assert not mixed["interleaved"]


@pytest.mark.perf_events
@pytest.mark.statistical
def test_waiting_time_is_not_compared_with_cpu_time(workload):
    flame("record", "-o", "cpu.flame", "--", workload("split.c"), 1)
    flame("record", "--off-cpu", "-o", "wall.flame", "--", workload("split.c"), 1)
    assert "--off-cpu" in flame("diff", "cpu.flame", "wall.flame", status=1).stderr
    assert diff_files("cpu.flame", "wall.flame", "--sample-index=cpu-clock")["whole"]["head"]


@pytest.mark.records
@pytest.mark.statistical
def test_a_difference_of_events_is_noted():
    flame("record", "-o", "time.flame", "--", "true")
    flame("record", "-e", "page-faults", "-o", "faults.flame", "--", "true")
    assert "The event differs" in " ".join(diff_files("time.flame", "faults.flame")["notes"])


def test_many_runs_are_merged_in_batches_and_keep_their_mean():
    files = [write(f"{n}.folded", {"main;a": 1000 + 10 * n, "main;b": 2000}) for n in range(50)]
    arguments = [f"--base={name}" for name in files] + [f"--head={name}" for name in files]
    result = diff_files(*arguments, "-o", "mean.folded")
    assert (result["verdict"], result["pairs"]) == ("same", 50)
    assert result["whole"]["base"] == pytest.approx(3245, abs=5)
    assert Path("mean.folded").read_text() == "main;a 1245 1245\nmain;b 2000 2000\n"


def test_a_limit_on_what_the_inputs_do_not_know_is_not_silently_passed():
    result = diff(SPLIT, REGRESSED, "--fail-on-regression", "wall 5%")
    assert result["measures"] == {}
    assert "limit on wall time is not judged" in result["notes"][0]


def test_bytes_are_not_corrected_for_the_machine():
    types = ["alloc_objects/count", "alloc_space/bytes"]
    for name, grown in (("base.pb", 1), ("head.pb", 3)):
        samples = [
            ("main;parse", [4000 * grown, 400 * grown << 20]),
            ("main;print", [1000, 100 << 20]),
        ]
        Path(name).write_bytes(pprof.build(types, samples))
    result = diff_files("base.pb", "head.pb")
    assert (result["machine_factor"], result.blamed) == (1, {"parse": "slower"})
    assert (result.changed, result.function("print")["change"]) == ({"parse"}, 0)
    assert {name: each["change"] for name, each in result["measures"].items()} == {
        "allocations": 1.6,
        "allocated_bytes": 1.6,
    }
    assert flame("diff", "base.pb", "head.pb").stdout.startswith("More: 500 MiB → 1.3 GiB (+160%)")
    flame("diff", "base.pb", "head.pb", "--fail-on-regression", "allocations 1%", status=1)
    flame("diff", "base.pb", "base.pb", "--fail-on-regression", "allocations 1%")
