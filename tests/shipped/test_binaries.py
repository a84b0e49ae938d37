"""The files of dist/, and the check that keeps them in step with the source."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.flame import ROOT
from support.shipped import DIST, shipped
from support.tools import require

pytestmark = [pytest.mark.unsanitized, pytest.mark.slow]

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


@pytest.fixture
def source():
    """A copy of all that the stamp covers, in the current folder."""
    for folder in ["src", "tools"]:
        shutil.copytree(ROOT / folder, folder)
    shutil.copy(ROOT / "Makefile", ".")
    Path("stamp").write_bytes(subprocess.check_output(["tools/dist", "--stamp"]))


def check():
    return subprocess.run(["tools/dist", "--check", ".", "x86_64"], capture_output=True, text=True)


@pytest.mark.parametrize(
    "changed",
    ["src/cli/main.c", "src/render/viewer/new.js", "Makefile", "tools/sysroot", "tools/pins.txt"],
)
def test_a_change_to_the_source_makes_the_binaries_stale(source, changed):
    section = ["--add-section", ".note.flame=stamp"]
    subprocess.run([require("objcopy"), *section, "/bin/true", "flame-linux-x86_64"], check=True)
    assert check().returncode == 0
    with open(changed, "a") as file:
        file.write("\n")
    result = check()
    assert result.returncode == 1
    assert "run 'make dist'" in result.stderr


def test_a_text_file_that_holds_the_stamp_is_no_binary(source):
    shutil.copy("stamp", "flame-linux-x86_64")
    assert check().returncode == 1


@pytest.mark.parametrize("on_mirror", [b"pinned", b"changed", None])
def test_a_download_is_the_pinned_file_or_a_failure_with_the_remedy(on_mirror):
    require("apt-get")
    shutil.copytree(ROOT / "tools", "tools")
    path = "pool/updates/main/g/glibc_1+u1.dsc"
    row = f"source glibc 1+u1 {hashlib.sha256(b'pinned').hexdigest()} {path}"
    Path("tools/pins.txt").write_text(f"time 20260101T000000Z\n{row}\n")
    file = Path("snapshot/archive/debian-security/20260101T000000Z", path)
    file.parent.mkdir(parents=True)
    if on_mirror:
        file.write_bytes(on_mirror)
    variables = {
        "FLAME_CACHE": f"{Path.cwd()}/cache",
        "DEBIAN_SNAPSHOT": f"copy:{Path.cwd()}/snapshot",
    }
    result = subprocess.run(
        ["tools/library-sources", "."], env=os.environ | variables, capture_output=True, text=True
    )
    if on_mirror == b"pinned":
        assert result.returncode == 0, result.stderr
        packed = ["tar", "-xOf", "library-sources.tar", f"library-sources/{file.name}"]
        assert subprocess.check_output(packed) == b"pinned"
    else:
        assert result.returncode == 1 and "make pins" in result.stderr
        assert not Path("library-sources.tar").exists() and not os.listdir("cache/downloads")


def test_the_source_of_each_lgpl_library_is_pinned_at_the_version_that_is_linked():
    rows = [line.split() for line in (ROOT / "tools/pins.txt").read_text().splitlines()]
    for library in ["glibc", "elfutils", "libiberty", "libunistring"]:
        versions = {row[2] for row in rows if row[1] == library}
        assert versions and versions == {row[2] for row in rows if row[:2] == ["source", library]}
