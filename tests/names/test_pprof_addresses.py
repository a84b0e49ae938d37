"""Naming the runtime addresses of a pprof profile. It can state any address, which a sampler
cannot be made to hit, so PLT stubs are tested here, those of other architectures too."""

import re
import subprocess
from pathlib import Path

import pytest
from support.flame import collapse
from support.pprof import message
from support.tools import require

BUILD_ID = "0123456789abcdef0123456789abcdef01234567"
LOADED_AT = 0x7F0000000000
SOURCE = """
    #include <stdlib.h>
    #include <string.h>
    void *volatile taken;
    int main(int count, char **words) {
        taken = getenv;
        count += strlen(words[0]);
        return count + !getenv(words[0]);
    }
"""


def write_pprof(path, build_id, file_offsets):
    """One sample, whose frames, root first, lie at these offsets in the file at `path`."""
    numbers = range(1, len(file_offsets) + 1)
    mapping = message((1, 1), (2, LOADED_AT), (3, LOADED_AT + (1 << 30)), (5, 3), (6, 4))
    locations = (
        (4, message((1, number), (2, 1), (3, LOADED_AT + offset)))
        for number, offset in zip(numbers, file_offsets, strict=True)
    )
    sample = message(*((1, number) for number in reversed(numbers)), (2, 1))
    strings = ((6, text.encode()) for text in ("", "samples", "count", str(path), build_id))
    fields = ((1, message((1, 1), (2, 2))), (2, sample), (3, mapping), *locations, *strings)
    Path("in.pb").write_bytes(message(*fields))
    return "in.pb"


def build_and_find_calls(compiler, *flags):
    """Builds a.out and returns the file offsets of what its main() calls."""
    Path("calls.c").write_text(SOURCE)
    build = [require(compiler), "-O1", "-fno-builtin", f"-Wl,--build-id=0x{BUILD_ID}", "calls.c"]
    subprocess.run([*build, *flags], check=True)
    dump = [require(compiler.replace("gcc", "objdump")), "--disassemble=main", "a.out"]
    listing = subprocess.check_output(dump, text=True)
    headers = subprocess.check_output([require("readelf"), "-lW", "a.out"], text=True)
    offset, address = re.search(r"LOAD +(\w+) (\w+) .* R E ", headers).groups()
    targets = re.findall(r"\t(?:callq?|bl)\s+([0-9a-f]+) ", listing)
    return [int(target, 16) - int(address, 16) + int(offset, 16) for target in targets]


@pytest.mark.parametrize(
    "build",
    [
        "x86_64-linux-gnu-gcc",
        "x86_64-linux-gnu-gcc -fcf-protection -Wl,-z,ibtplt",
        "aarch64-linux-gnu-gcc",
        "aarch64-linux-gnu-gcc -no-pie -Wl,-z,force-bti,-z,pac-plt",
        "gcc -fuse-ld=lld",
        "gcc -fuse-ld=mold",
        "gcc -static",
    ],
)
def test_stubs_are_named_after_what_they_call(build):
    if linker := re.search(r"-fuse-ld=(\w+)", build):
        require(f"ld.{linker[1]}")
    first, second = build_and_find_calls(*build.split(), "-fno-stack-protector")
    profile = write_pprof(Path("a.out").resolve(), BUILD_ID, [first, first + 5, second])
    last = "getenv" if "-static" in build else "getenv@plt"
    assert list(collapse(profile)) == [("strlen@plt", "strlen@plt", last)]


@pytest.mark.parametrize(
    ("build_id", "flags", "name"),
    [
        (BUILD_ID, [], "[a.out]"),
        (BUILD_ID, ["--symbols", "."], "strlen@plt"),
        ("f" * len(BUILD_ID), ["--symbols", "."], "[a.out]"),
        ("", ["--symbols", "."], "strlen@plt"),
    ],
    ids=["no-folder", "same-build-id", "other-build-id", "no-build-id"],
)
def test_a_binary_from_elsewhere_is_used_when_the_user_supplies_it(build_id, flags, name):
    profile = write_pprof("/elsewhere/a.out", build_id, build_and_find_calls("gcc")[:1])
    assert list(collapse(profile, *flags)) == [(name,)]


def test_a_binary_that_only_has_the_same_path_is_not_used():
    profile = write_pprof(Path("a.out").resolve(), "", build_and_find_calls("gcc")[:1])
    assert list(collapse(profile)) == [("[a.out]",)]
