"""The files of dist/, and the check that keeps them in step with the source."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.flame import ROOT
from support.shipped import DIST, shipped
from support.tools import require

MACHINES = {"x86_64": "X86-64", "aarch64": "AArch64"}


@pytest.mark.parametrize("machine", MACHINES)
def test_the_binary_is_static_small_and_hardened(machine):
    headers = subprocess.check_output([require("readelf"), "-Whld", shipped(machine)], text=True)
    assert MACHINES[machine] in headers
    assert "INTERP" not in headers and "NEEDED" not in headers
    assert re.search(r"Type: +DYN", headers), "address randomisation needs a movable program"
    assert re.search(r"GNU_STACK .* RW ", headers)
    assert shipped(machine).stat().st_size < 6 << 20


@pytest.mark.parametrize("machine", MACHINES)
def test_the_binary_holds_no_path_of_the_builder(machine):
    assert not re.findall(
        rb"[!-~]*(?:/home/|\.cache/flame|sysroot-)", shipped(machine).read_bytes()
    )


def test_the_notices_give_a_version_for_each_lgpl_library():
    shipped("x86_64")
    notices = (DIST / "NOTICES.txt").read_text()
    for library in ["glibc", "elfutils", "libiberty", "libunistring"]:
        assert re.search(rf"^{library} \d", notices, re.MULTILINE)
    assert notices.count("GNU LESSER GENERAL PUBLIC LICENSE") >= 2


@pytest.mark.parametrize("changed", ["src/cli/main.c", "src/render/viewer/new.js", "tools/sysroot"])
def test_a_change_to_the_source_makes_the_binaries_stale(changed):
    for folder in ["src", "tools"]:
        shutil.copytree(ROOT / folder, folder)
    Path("flame-linux-x86_64").write_bytes(subprocess.check_output(["tools/dist", "--stamp"]))
    check = ["tools/dist", "--check", ".", "x86_64"]
    subprocess.run(check, check=True)
    with open(changed, "a") as file:
        file.write("\n")
    result = subprocess.run(check, capture_output=True, text=True)
    assert result.returncode == 1
    assert "run 'make dist'" in result.stderr
