"""The folders of src/ depend on each other only as docs/architecture.md says."""

import re

from support.flame import ROOT


def test_includes_follow_the_documented_table():
    page = (ROOT / "docs" / "architecture.md").read_text()
    rows = dict(re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", page, re.MULTILINE))
    assert set(rows) == {folder.name for folder in (ROOT / "src").iterdir()}
    for source in (ROOT / "src").glob("*/*.[ch]"):
        folder = source.parent.name
        allowed = set(rows) if "any" in rows[folder] else set(re.findall(r"\w+", rows[folder]))
        used = set(re.findall(r'^#include "(\w+)/', source.read_text(), re.MULTILINE))
        assert used <= allowed | {folder, "base"}, source
