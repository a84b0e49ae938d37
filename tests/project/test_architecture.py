"""The folders of src/ depend on each other only as docs/architecture.md says."""

import re
from collections import Counter

import pytest
from support.flame import ROOT

pytestmark = pytest.mark.unsanitized


def sources(pattern):
    """{path: text without comments}"""
    comment = re.compile(r"^ */\*.*?\*/| /\* .*?\*/", re.DOTALL | re.MULTILINE)
    return {path: comment.sub("", path.read_text()) for path in ROOT.glob(pattern)}


def declared_functions(text):
    return re.findall(r"^(?!static|typedef)\w[\w *]*[ *]([a-z]\w*)\([^{};]*;", text, re.MULTILINE)


def test_includes_follow_the_documented_table():
    page = (ROOT / "docs" / "architecture.md").read_text()
    rows = dict(re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", page, re.MULTILINE))
    assert set(rows) == {folder.name for folder in (ROOT / "src").iterdir()}
    for source in (ROOT / "src").glob("*/*.[ch]"):
        folder = source.parent.name
        allowed = set(rows) if "any" in rows[folder] else set(re.findall(r"\w+", rows[folder]))
        used = set(re.findall(r'^#include "(\w+)/', source.read_text(), re.MULTILINE))
        assert used <= allowed | {folder, "base"}, source


def test_nothing_is_reached_without_an_include():
    for path, text in sources("src/*/*.c").items():
        assert not re.findall(r"^ *extern .*", text, re.MULTILINE), path
        assert not declared_functions(text), path


def test_a_header_declares_only_what_its_own_folder_defines():
    for folder in (ROOT / "src").iterdir():
        code = "".join(sources(f"src/{folder.name}/*.c").values())
        defined = set(re.findall(r"\w+", "".join(re.findall(r"^\w.*", code, re.MULTILINE))))
        for path, text in sources(f"src/{folder.name}/*.h").items():
            externs = "".join(re.findall(r"^extern [^;]*;", text, re.MULTILINE))
            variables = re.findall(r"(\w+)(?:\[\w*\])?[,;]", externs)
            assert {*variables, *declared_functions(text)} <= defined, path


def test_no_two_headers_define_one_struct():
    headers = "".join(sources("src/*/*.h").values())
    definitions = Counter(re.findall(r"\bstruct (\w+) \{", headers))
    assert not [name for name, count in definitions.items() if count > 1]


def test_every_public_function_is_used():
    code = sources("src/*/*.[ch]") | sources("tests/*/*.[ch]")
    mentions = Counter(re.findall(r"\w+", "".join(code.values())))
    declared = declared_functions("".join(sources("src/*/*.h").values()))
    declaration_and_definition = 2
    assert declared
    assert not [name for name in declared if mentions[name] <= declaration_and_definition]
