"""The input `python`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from action.rig.markdown import Page

SCRIPT = """def add_up():
    return sum(range(20_000_000))


add_up()
"""


@pytest.mark.records
@pytest.mark.statistical
def test_a_python_line_that_the_pull_request_touched_is_marked(job, github):
    Path("work.py").write_text(SCRIPT)
    subprocess.run(["git", "add", "work.py"], check=True)
    patch = f"@@ -2 +2 @@\n-old\n+{SCRIPT.splitlines()[1]}"
    github.changed_files = [{"filename": "work.py", "patch": patch}]
    page = Page(job().use(run=f"{sys.executable} -IS work.py", python=True).summary)
    (share,) = re.findall(r"touched: work\.py:2 \((\d+)%\)$", page.text, re.MULTILINE)
    assert int(share) > 50
    assert "py::add_up" in page.text
    assert page.links["work.py:2"].endswith("/work.py#L2")
