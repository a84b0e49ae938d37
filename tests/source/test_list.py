"""`flame list`, and where source is taken from."""

import os
from pathlib import Path

import pytest
from support.flame import WORKLOADS, flame
from support.listing import embedded_source, listed, sections, source_rows, write_profile

SOURCE = "int step(void);\n\nint work(int n)\n{\n\tn += step();\n\treturn n\t* 2;\n}\nint next;\n"
ROWS = {
    3: (".", ".", "int work(int n)"),
    4: (".", ".", "{"),
    5: ("1", "8", "        n += step();"),
    6: ("4", "4", "        return n        * 2;"),
    7: (".", ".", "}"),
}


def save(path, text=SOURCE):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path.resolve()


def profile_of(file, **options):
    samples = {f"work@{file}:3:5": 1, f"work@{file}:3:5;step@:0:0": 7, f"work@{file}:3:6": 4}
    return write_profile("a.pb", samples, **options)


@pytest.mark.parametrize("text", [SOURCE, SOURCE.replace("\n", "\r\n"), SOURCE.rstrip()])
def test_each_line_has_its_weights(text):
    assert listed("work", profile_of(save("a.c", text))) == ROWS


def test_a_byte_order_mark_is_not_source():
    save("a.c", "\ufeffint one(void) { \x1b[2J }\r\n")
    profile = write_profile("a.pb", {"one@a.c:1:1": 2})
    assert listed("one", profile) == {1: ("2", "2", "int one(void) { \ufffd[2J }")}


def test_inputs_are_summed_and_bytes_have_units():
    save("a.c")
    heap = write_profile("a.pb", {"work@a.c:3:5": 1 << 20, "work@a.c:3:6": 1024}, "space/bytes")
    rows = listed("work", heap, heap)
    assert (rows[5][0], rows[6][0]) == ("2.00MiB", "2.00KiB")


def test_recursion_counts_once():
    save("a.c")
    profile = write_profile("a.pb", {"work@a.c:3:5;work@a.c:3:5;work@a.c:3:6": 3})
    rows = listed("work", profile)
    assert (rows[5][:2], rows[6][:2]) == ((".", "3"), ("3", "3"))


def test_inlined_code_stands_under_each_of_its_calls():
    save("a.c")
    save("b.h", "inline int step(void)\n{ return spin(); }\n")
    samples = {"work@a.c:3:5>step@b.h:1:2": 3, "work@a.c:3:6>step@b.h:1:2;spin@:0:0": 5}
    profile = write_profile("a.pb", samples)
    lines = sections(flame("list", "work", profile).stdout)["work in a.c"]
    inlined = "↳ step b.h:2: { return spin(); }"
    assert [" ".join(line.split()) for line in lines[4:8]] == [
        ". 3 5: n += step();",
        f"3 3 {inlined}",
        ". 5 6: return n * 2;",
        f". 5 {inlined}",
    ]
    assert listed("step", profile)[2][:2] == ("3", "8")


@pytest.mark.parametrize("built", ["/ci/job/src/a.c", "./src/a.c", "../../src/a.c"])
def test_source_that_was_built_elsewhere_is_found(built):
    save("tree/src/a.c")
    save("tree/a.c", "work, but another\n" * 9)
    assert listed("work", profile_of(built), "--source-path", "tree") == ROWS


@pytest.mark.parametrize(
    ("built", "text"), [("/ci/a.c", "int other;\n" * 9), ("/rustc/1f/core/src/a.c", SOURCE)]
)
def test_a_namesake_is_not_taken_for_the_file(built, text):
    save("a.c", text)
    save("src/a.c", text)
    assert listed("work", profile_of(built)) == {5: ("1", "8", ""), 6: ("4", "4", "")}


def test_one_header_under_several_paths_is_listed_once():
    save("src/a.c")
    samples = {"work@/one/src/a.c:3:6": 1, "work@/two/src/a.c:3:6": 2}
    assert listed("work", write_profile("a.pb", samples))[6][:2] == ("3", "3")


def test_code_from_another_file_does_not_start_at_the_functions_line():
    save("body.inc", "unrelated();\n" * 30)
    assert min(listed("work", write_profile("a.pb", {"work@body.inc:3:20": 1}))) == 17


def test_a_missing_file_gets_one_line_and_the_rest_is_listed():
    save("a.c")
    samples = {"work@a.c:3:5;one@/gone/b.c:1:2;two@/gone/b.c:7:8": 6}
    result = flame("list", ".", write_profile("a.pb", samples))
    (warning,) = result.stderr.splitlines()
    assert "/gone/b.c" in warning and "--source-path" in warning
    functions = sections(result.stdout)
    assert source_rows(functions["two in /gone/b.c"]) == {8: ("6", "6", "")}
    assert source_rows(functions["work in a.c"])[5] == (".", "6", "        n += step();")


def test_utf_16_is_refused_with_its_cause():
    assert (
        "UTF-16" in flame("list", "work", profile_of(save("a.c", SOURCE.encode("utf-16")))).stderr
    )


@pytest.mark.parametrize("command", ["list", "peek"])
def test_no_match_gets_one_line(command):
    result = flame(command, "nothing", profile_of("a.c"), status=1)
    assert not result.stdout and result.stderr.count("\n") == 1 and "'nothing'" in result.stderr
    assert "(" in flame(command, "(", "a.pb", status=2).stderr
    flame(command, status=2)


@pytest.mark.parametrize(("built_at", "warnings"), [(1000, 1), (3000, 0)])
def test_a_file_that_is_newer_than_its_binary_is_flagged(built_at, warnings):
    os.utime(save("a.c"), (2000, 2000))
    os.utime(binary := save("app", ""), (built_at, built_at))
    result = flame("list", "work", profile_of("a.c", binary=binary))
    assert result.stderr.count("a.c is newer than its binary") == warnings
    assert "n += step();" in result.stdout


@pytest.mark.parametrize("name", ["../secret", "link.c", ".env", ".git/config", "pipe.c", "{}"])
def test_a_profile_cannot_ask_for_other_files(name, monkeypatch):
    secret = save("secret", "work: the secret\n" * 9)
    for hidden in (".env", ".git/config"):
        save(f"tree/{hidden}", secret.read_text())
    monkeypatch.chdir("tree")
    os.symlink(secret, "link.c")
    os.mkfifo("pipe.c")
    profile = profile_of(name.format(secret))
    assert "the secret" not in flame("list", "work", profile).stdout
    assert "has no source" in flame("render", "--source", profile, "-o", "a.html").stderr


def test_only_a_terminal_gets_source_from_outside_the_folder(monkeypatch):
    outside = save("tree-2/a.c")
    Path("tree").mkdir()
    monkeypatch.chdir("tree")
    assert listed("work", profile_of(outside)) == ROWS
    assert "has no source" in flame("render", "--source", "a.pb", "-o", "a.html").stderr
    assert not flame("render", "--source", "--source-path=..", "a.pb", "-o", "a.html").stderr


def test_a_page_holds_only_the_lines_around_hot_code_and_only_on_request():
    save("a.c", "".join(f"work({number});\n" for number in range(1, 200)))
    profile = write_profile("a.pb", {"work@a.c:10:50": 5000, "cold@a.c:100:101": 1})
    flame("render", profile, "-o", "plain.html")
    assert not embedded_source(Path("plain.html").read_bytes())
    for command in (["render", profile], ["diff", profile, profile]):
        flame(*command, "--source", "-o", "a.html")
        (function,) = embedded_source(Path("a.html").read_bytes())
        assert [line[0] for line in function["lines"]] == [10, 11, 12, *range(47, 54)]


def test_a_page_calls_overloads_as_its_frames_do():
    save("a.cc", "parse();\n" * 9)
    profile = write_profile("a.pb", {"parse@a.cc:1:2": 100, "parse@a.cc:7:8": 50})
    flame("render", "--source", profile, "-o", "a.html")
    flame("diff", "--source", profile, profile, "-o", "b.html")
    drawn, compared = (embedded_source(Path(name).read_bytes()) for name in ("a.html", "b.html"))
    assert [function["name"] for function in drawn] == ["parse (a.cc:1)", "parse (a.cc:7)"]
    assert [function["name"] for function in compared] == ["parse", "parse"]


def test_a_pages_source_is_bounded():
    save("a.c", f"work(); // {'long ' * 100}\n" * 8000)
    samples = {f"work{n}@a.c:{20 * n + 1}:{20 * n + 10}": 1000 - n for n in range(400)}
    flame("render", "--source", write_profile("a.pb", samples), "-o", "a.html")
    functions = embedded_source(Path("a.html").read_bytes())
    size = sum(len(line[4].encode()) for function in functions for line in function["lines"])
    assert functions[0]["name"] == "work0" and 400 << 10 < size <= 512 << 10


def changes(base, head, base_start=3, base_runs=1):
    save("a.c")
    write_profile("base.pb", {f"work@/old/a.c:{base_start}:{n}": w for n, w in base.items()})
    write_profile("head.pb", {f"work@a.c:3:{n}": w for n, w in head.items()})
    rows = listed("work", *["--base", "base.pb"] * base_runs, "head.pb")
    return {number: row[2:-1] for number, row in rows.items() if row[2:-1] != (".",)}


def test_a_change_is_marked_and_noise_is_not():
    assert changes({5: 100, 6: 100}, {5: 400, 6: 120}) == {5: ("100", "+300"), 6: ("100",)}
    assert changes({5: 400, 6: 100}, {6: 100}, base_runs=2) == {5: ("400", "-400"), 6: ("100",)}


def test_lines_that_only_moved_are_not_marked():
    assert changes({25: 900, 26: 200}, {5: 900, 6: 200}, 23) == {5: ("900",), 6: ("200",)}
    moved = changes({4: 300, 5: 900}, {4: 300, 5: 200, 6: 900})
    assert moved == {4: ("300",), 5: (".", "+200"), 6: ("900",)}
    assert (
        "from 6 on have moved down by 1" in flame("list", "w", "--base=base.pb", "head.pb").stdout
    )


def test_unlike_profiles_are_not_compared():
    write_profile("heap.pb", {"work@a.c:3:5": 1}, "space/bytes")
    result = flame("list", "work", "--diff_base", "heap.pb", profile_of("a.c"), status=1)
    assert "the base measures space" in result.stderr


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_recording_is_listed_by_line(overloads):
    rows = listed("parse(int)", overloads, "--source-path", WORKLOADS)
    weights = {row[2].partition("// ")[2]: row[1] for row in rows.values()}
    once, thrice = int(weights["once"]), int(weights["three times"])
    assert thrice / (once + thrice) == pytest.approx(0.75, abs=0.15)
