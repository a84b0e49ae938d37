"""Reading `perf script` text: written out here, and from the real perf."""

import json
import random
import re
import subprocess

import pytest
from support.flame import Stacks, flame
from support.perf import perf_record
from support.text import fold, script_sample
from support.tools import require

KERNEL = "schedule+0x5 ([kernel.kallsyms])"


def events(text, *flags):
    return json.loads(flame("info", "--json", *flags, input=text).stdout)["events"]


@pytest.mark.parametrize("comm", ["t", "pool 1 2", "[net 0]", "a;b", "dd", "x 1.5: y:", "#1", "12"])
@pytest.mark.parametrize(
    "fields",
    [
        "  123  5.000001:          7 cycles:u: ",
        "  120/123   [003]  5.000001123:          7 cycles: ",
        "  123 [003] U      5.000001:          7 cycles: ",
        "  123          7 cycles: ",
    ],
)
def test_any_thread_name_is_found_in_any_header(comm, fields):
    root = comm.replace(" ", "_").replace(";", ":").replace("#", " #")
    stacks = fold(f"{comm} {fields}\n\t 10 f (/a)\n", "--tid").stdout
    assert stacks == f"{root}-{'120' if '/' in fields else '?'}/123;f 7\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_samples_that_share_frames_keep_their_own_stacks(line_end):
    chance = random.Random(1)
    samples, expected, stack = [], Stacks(), []
    for _ in range(3000):  # several reads long
        kept = stack[: chance.randint(0, len(stack))]
        stack = kept + chance.choices(["a", "b", "ab"], k=chance.randint(not kept, 9))
        samples.append(script_sample(*stack, period=1))
        expected[("app", *stack)] = expected.get(("app", *stack), 0) + 1
    assert Stacks.parse(fold("".join(samples).replace("\n", line_end)).stdout) == expected


@pytest.mark.parametrize(
    ("frame", "name"),
    [
        ("ns::f(int, char*) const+0x1 (/a)", "ns::f"),
        (
            "std::function<int (int)>::operator()(int) const (/a)",
            "std::function<int (int)>::operator()",
        ),
        ("paint<(Colour)1>(long) (/a)", "paint<(Colour)1>"),
        ("(anonymous namespace)::f() (/a)", "(anonymous namespace)::f"),
        ("Ptr::operator->() const (/a)", "Ptr::operator->"),
        ("net/http.(*Client).Do+0x4e (/a)", "net/http.(*Client).Do"),
        ("hash<[u8; 32]> (/a)", "hash<[u8: 32]>"),
        ("Lp/A;.run(Lp/B;Lp/ (/tmp/perf-7.map)", "p/A:.run"),
        ("Lp/A;::f->Lp/B;::g+0x0 (/tmp/perf-7.map)", "p/A:::f;p/B:::g_[i]"),
        ("LazyCompile:*f /a/b.js:3 (/tmp/perf-7.map)", "LazyCompile:*f /a/b.js:3"),
        ("[unknown] (/opt/My App (x86)/lib a.so (deleted))", "[lib a.so]"),
        (" (/lib/libc.so)", "[libc.so]"),
        ("[unknown] ([unknown])", "[unknown]"),
    ],
)
def test_a_frame_loses_only_its_offset_and_final_arguments(frame, name):
    assert fold(script_sample(frame)).stdout == f"app;{name} 10\n"


def test_the_last_sample_needs_no_blank_line():
    assert fold((script_sample("main") * 2).rstrip()).stdout == "app;main 20\n"


def test_a_title_and_a_stray_line_are_skipped_and_counted():
    text = "Run 12\n" + script_sample("main", "f").replace(
        "(/opt/app)\n", "(/opt/app)\nWarning!\n", 1
    )
    result = fold(text.replace("\n", "\r\n"))
    assert result.stdout == "app;main;f 10\n"
    assert "skipped 2 lines; the first, line 1," in result.stderr


def test_both_the_count_and_the_period_are_kept():
    text = script_sample("f", period=250_000) + script_sample("f", period=1)
    assert events(text) == [
        {"name": "cpu-clock", "unit": "nanoseconds", "samples": 2, "total": 250_001}
    ]
    assert fold(text, "--sample-index", "samples").stdout == "app;f 2\n"
    assert fold(text, "--mean").stdout == "app;f 125000\n"


def test_events_stay_apart_and_a_well_filled_one_is_shown():
    text = script_sample("f", event="page-faults") + script_sample("g", event="cycles") * 9
    result = fold(text)
    assert result.stdout == "app;g 90\n"
    assert "showing the event cycles" in result.stderr
    assert fold(text, "--event-filter", "page-faults").stdout == "app;f 10\n"
    assert flame("top", "--sample-index", "0", input=text).stdout.startswith("1 sample; total 10 ")
    assert "page-faults (0)" in fold(text, "--event-filter", "cs", status=2).stderr


def test_modifiers_part_an_event_only_on_request():
    text = script_sample("f", event="cycles:u") + script_sample("g", event="cycles:k")
    assert fold(text).stdout == "app;f 10\napp;g 10\n"
    assert fold(text, "--event-filter", "cycles:k").stdout == "app;g 10\n"


@pytest.mark.parametrize(
    ("flag", "stack"),
    [
        ("--pid", "app-5;[a];js;schedule"),
        ("--tid", "app-5/6;[a];js;schedule"),
        ("--threads=none", "[a];js;schedule"),
        ("--kernel", "app;[a];js;schedule_[k]"),
        ("--jit", "app;[a];js_[j];schedule"),
        ("--all", "app;[a];js_[j];schedule_[k]"),
        ("--addrs", "app;[a <1002>];js;schedule"),
    ],
)
def test_the_flags_of_stackcollapse_perf(flag, stack):
    text = script_sample("[unknown] (/a)", "js (/tmp/perf-5.map)", KERNEL, ids="5/6")
    assert fold(text, flag).stdout == f"{stack} 10\n"


def test_lost_samples_are_counted():
    text = script_sample("f") + "app 7 1.500000: PERF_RECORD_LOST lost 12\n"
    assert "1 sample, 12 lost" in fold(text).stderr


def record_with_perf(folder, program, how):
    graph = ["--call-graph", "dwarf"] if how == "chains" else []
    perf_record("-o", folder / "perf.data", "-e", "cpu-clock:u", "-F", 499, *graph, program, 2)
    return folder / "perf.data"


@pytest.fixture
def perf_script(workload, shared):
    """perf_script(how, *flags) is the text of a real recording of split.c."""

    def script(how, *flags, command="script"):
        data = shared(record_with_perf, workload("split.c"), how)
        # Not support.perf's, which would skip the test when perf refuses these flags.
        words = [require("perf"), command, "-i", data, *flags]
        return subprocess.run(words, capture_output=True, text=True).stdout

    return script


@pytest.mark.perf_events
@pytest.mark.statistical
def test_totals_are_those_of_perf_report(perf_script):
    report = perf_script("leaves", "--stdio", "-n", "--sort", "comm", command="report")
    samples = sum(map(int, re.findall(r"%\s+(\d+)", report)))
    total = int(re.search(r"Event count \(approx.\): (\d+)", report)[1])
    (event,) = events(perf_script("leaves"))
    assert (event["samples"], event["total"]) == (samples, total)


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("how", ["chains", "leaves"])
@pytest.mark.parametrize(
    "flags",
    [
        "--header --ns -F +pid,+misc",
        "-F comm,tid,ip,sym",
        "-F ip,sym,dso",
        "-F -time",
        "-F -event,-period",
        "-F +insn --show-task-events",
    ],
)
def test_every_layout_gives_the_same_stacks(perf_script, how, flags):
    def stacks(*fields):
        result = fold(
            perf_script(how, "--no-inline", *fields), "--threads=none", "--sample-index=samples"
        )
        assert result.stderr == ""
        # Without the module's field an unnamed frame cannot be told by its module.
        return Stacks.parse(re.sub(r"\[[^;]*\]", "?", result.stdout))

    plain = stacks()
    assert plain.through("burn")
    assert stacks(*flags.split()) == plain


@pytest.mark.perf_events
@pytest.mark.statistical
def test_inlined_frames_and_source_lines(perf_script):
    require("addr2line")
    text = perf_script("chains", "-F", "+srcline", "--max-stack", "3")
    assert ";medium;inlined_step;burn " in fold(text).stdout
    assert ";medium;burn " in fold(text, "--no-inline").stdout
    assert ";heavy:split.c:7;" in fold(text, "--srcline").stdout
    assert ";heavy split.c:7;" in fold(text, "--granularity", "lines").stdout


@pytest.mark.perf_events
@pytest.mark.statistical
def test_inline_looks_into_the_binary_only_if_it_still_fits(perf_script):
    text = perf_script("chains", "--no-inline")
    assert "inlined_step" not in fold(text).stdout
    assert (
        ";medium:split.c:19;inlined_step:split.c:13;" in fold(text, "--inline", "--context").stdout
    )
    assert "inlined_step" not in fold(text.replace("medium", "renamed"), "--inline").stdout


BRANCHES = " 0x401141(/opt/app)/0x401130(/opt/app)/P/-/-/4/  0x401180/0x401130/M/-/-/1/COND/- "
COLUMNS = [
    BRANCHES,
    " std::pair<int, int>::f+0x1/work+0x0/P/-/-/4/ ",
    f"{0x1A2B3C000:16x}",
    f"{0:16x} N/A 4K",
    f" ABI:2    AX:0x8    SP:0x7ffff6b24098 {0:16x}",
    f" ilen: 2 insn: 48 89{0:16x} 2M",
    "\n\twork+1:\n\t0000000000401131\tinsn: 48 89 \t# PRED 1 cycles [1]",
]


@pytest.mark.parametrize("columns", COLUMNS)
def test_columns_after_the_frames_are_no_part_of_them(columns):
    header = "app    70 [000]    50.000001:       1000 cycles:u: "
    flat = f"{header} {0x401131:16x} work+0x1 (/opt/app){columns}\n"
    chain = f"{header}\n\t{0x1131:16x} work+0x1 (/opt/app)\n\t{0x1180:16x} main (/opt/app)\n"
    for text, expected in (flat, "app;work"), (f"{chain}{columns}\n", "app;main;work"):
        result = fold(text * 2)
        assert (result.stdout, result.stderr) == (f"{expected} 2000\n", "")


def test_columns_around_a_frame_without_a_time_or_an_event():
    data = f" {0x601040:16x} counter (/opt/app)"
    line = f"{'app':>16}{data} {0x401131:16x} work (/opt/app) ilen: 1 insn: 53{0:16x}\n"
    assert fold(line * 2).stdout == "app;work 2\n"


@pytest.mark.parametrize("form", ["{}/cycles/P", "{}/cycles:Pu/", "{}/cycles/"])
def test_the_kinds_of_core_count_as_one_event(form):
    small = script_sample("idle", event=form.format("cpu_atom"))
    text = small * 3 + script_sample("hot", event=form.format("cpu_core")) * 9
    assert fold(text).stdout == "app;hot 90\napp;idle 30\n"
    assert fold(text, "--event-filter", "cycles").stdout == "app;hot 90\napp;idle 30\n"
    for name in "cpu_atom", form.format("cpu_atom"):
        assert fold(text, "--event-filter", name).stdout == "app;idle 30\n"


def test_joined_files_lose_their_byte_order_marks():
    assert fold(("\ufeff" + script_sample("main")) * 3).stdout == "app;main 30\n"
