"""`flame diff` and `flame compare` with --split."""

import json
from pathlib import Path

import pytest
from support.comparison import diff_files
from support.flame import flame


def side(option, **tests):
    """Writes a file for each test, whose value is the weight of `parse`, and gives the flags."""
    folder = Path(option)
    folder.mkdir(exist_ok=True)
    for name, parse in tests.items():
        (folder / name).write_text(f"main;parse {parse}\nmain;emit 6000\nmain;check 1000\n")
    return [f"--{option}={folder / name}" for name in tests]


SUITE = dict.fromkeys("abcdef", 3000)


def verdicts(result):
    return {part["name"]: part.get("verdict", part["presence"]) for part in result["parts"]}


def test_one_slower_file_is_named_and_fails_the_gate():
    files = [*side("base", **SUITE), *reversed(side("head", **SUITE | {"b": 9000}))]
    result = diff_files("--split", "file", *files)
    assert [name for name, verdict in verdicts(result).items() if verdict == "slower"] == ["b"]
    slower = result["parts"][0]
    assert (slower["whole"]["base"], slower["whole"]["head"]) == (10000, 16000)
    assert (result["whole"]["base"], result["whole"]["head"]) == (60000, 66000)
    assert [each["name"] for each in slower["functions"] if each["blamed"]] == ["parse"]

    text = flame("diff", "--split=file", "--fail-on-regression=40%", *files, "-od.svg", status=1)
    assert "\n== b\nSlower" in text.stdout and text.stderr.count("in '") == 1
    assert "in 'b', " in text.stderr and "parse" in Path("d.1-b.svg").read_text()
    assert "\n### `b`\n\n**Slower" in flame("diff", "--split=file", "--markdown", *files).stdout


def test_a_new_file_is_no_regression():
    files = [*side("base", **SUITE, gone=3000), *side("head", **SUITE, added=90000)]
    result = diff_files("--split=file", "--fail-on-regression=5%", *files)
    assert verdicts(result)["added"] == "new" and result["whole"]["head"] == 60000
    assert "New: 'added'. Gone: 'gone'." in result["notes"][-1]


def test_files_of_other_names_go_by_their_order():
    files = [*side("base", old1=3000, old2=5000), *side("head", new1=3000, new2=5000)]
    parts = diff_files("--split=file", *files)["parts"]
    assert {part["name"]: part["whole"]["base"] for part in parts} == {"new1": 10000, "new2": 12000}


def test_a_name_that_comes_again_is_another_run():
    base, head = side("base", **SUITE), side("head", **SUITE)
    assert diff_files("--split=file", *base, *base, *head)["whole"]["base"] == 60000
    assert "equally often" in flame("diff", "--split=file", *base, base[0], *head, status=2).stderr


@pytest.mark.parametrize("split", ["file", "command"])
def test_stored_parts_are_compared_and_keys_are_only_added(split):
    for name, tests in (("base", SUITE), ("head", SUITE | {"c": 9000})):
        paths = [flag.partition("=")[2] for flag in side(name, **tests)]
        flame("convert", "--split=file", *paths, "-o", f"{name}.flame")
    result = diff_files("--split", split, "base.flame", "head.flame")
    assert verdicts(result)["head/c"] == "slower" and len(result["parts"]) == 6
    del result["parts"]
    assert result == diff_files("base.flame", "head.flame")


@pytest.mark.perf_events
@pytest.mark.statistical
def test_compare_judges_each_command():
    sizes = {"steady.base": 8, "steady.head": 8, "grows.base": 6, "grows.head": 24}
    for name, size in sizes.items():
        Path(name).write_text(f"BEGIN {{ for (i = 0; i < {size}e5; i++) sum += i }}")
    texts = [
        f"awk -f /dev/stdin steady <steady.{which}; awk -f /dev/stdin grows <grows.{which}"
        for which in ("base", "head")
    ]
    output = flame("compare", "--split=command", "--repeat=1", "--json", *texts).stdout
    found = verdicts(json.loads(output))
    assert found["awk -f /dev/stdin grows"] == "slower"
    assert found["awk -f /dev/stdin steady"] in ("same", "inconclusive")
