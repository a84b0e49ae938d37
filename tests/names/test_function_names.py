"""What frames are called: symbols, inlined calls, files and lines, C++, Rust and the kernel."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.flame import WORKLOADS, collapse, info, record
from support.tools import require
from support.user_space import record_user_space

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]


def test_callers_have_the_line_of_their_call(workload):
    source = WORKLOADS / "split.c"
    lines = source.read_text().split("\n")

    def at(function, text):
        return f"{function} {source}:{next(n for n, s in enumerate(lines, 1) if text in s)}"

    stacks = collapse(record_user_space(workload("split.c"), 3), "--granularity", "lines")
    chain = (
        at("main", "medium(medium_units)"),
        at("medium", "inlined_step(units);"),
        at("inlined_step", "burn(units);"),
    )
    assert stacks.share(*chain) == pytest.approx(30, abs=10)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_one_function_from_four_files(workload, compiler):
    profile = record_user_space(workload("lines.c", compiler=compiler))
    assert collapse(profile).share("main", "generated") > 95
    stacks = collapse(profile, "--granularity", "lines")
    for place in ("a.y:10", "b.y:20", "c.y:30", "d.y:40"):
        here = stacks.where(lambda s, place=place: re.fullmatch(f"generated .*/{place}", s[-1]))
        assert 100 * here.total / stacks.total == pytest.approx(25, abs=15)


@pytest.mark.parametrize("build", ["g++", "g++ -flto", "clang++", "clang++ -gsplit-dwarf"])
def test_cplusplus_names_are_qualified_and_lose_only_their_arguments(workload, build):
    compiler, *flags = build.split()
    stacks = collapse(record_user_space(workload("templates.cpp", *flags, compiler=compiler)))
    closure = {"g++": "main::{lambda(long)#1}", "clang++": "main::$_0"}[compiler]
    chain = (
        "main",
        "art::apply<void (long)>",
        "art::Canvas::fill",
        "std::function<void (long)>::operator()",
        f"{closure}::operator()",
        "art::paint<(Colour)1>",
        "(anonymous namespace)::Hidden::relay",
        "(anonymous namespace)::Hidden::operator()",
        "burn",
    )
    assert stacks.share(*chain) > 95


@pytest.mark.parametrize(
    ("flags", "generic"),
    [
        ([], r"generics::digest(::<\[u8: 32\]>)?"),  # The default mangling depends on the version.
        (["-Csymbol-mangling-version=v0"], r"generics::digest::<\[u8: 32\]>"),
    ],
    ids=["default", "v0"],
)
def test_rust_names_have_no_hashes_and_stay_one_frame(flags, generic):
    method = "<generics::Hasher as generics::Job>::run"
    build = [require("rustc"), "-O", "-g", *flags, WORKLOADS / "generics.rs"]
    subprocess.run(build, check=True)
    stacks = collapse(record_user_space("./generics"))
    hot = stacks.through("generics::main", method, "generics::prepare").where(
        lambda s: re.fullmatch(generic, s[s.index("generics::prepare") + 1])
    )
    assert hot.total > 0.9 * stacks.total
    assert not hot.through("[truncated]")
    assert not [f for s in stacks for f in s if re.search(r"^_[RZ]|::h[0-9a-f]{16}|\$LT\$", f)]


def test_a_semicolon_in_a_thread_name_does_not_split_the_root(workload):
    shutil.copy(workload("split.c"), "a;b")
    assert collapse(record_user_space("./a;b", 1)).share("a:b", "_start", "main") > 90


def compile_text(source, *flags):
    Path("program.c").write_text('#include "burn.h"\n' + source)
    subprocess.run([require("gcc"), "-O2", f"-I{WORKLOADS}", "program.c", *flags], check=True)
    return "./a.out"


def test_the_most_public_alias_names_a_function():
    program = compile_text("""
        KEEP void __work_internal(void) { BURN_LOOP(100 * ITERATIONS_PER_UNIT); }
        void work(void) __attribute__((weak, alias("__work_internal")));
        void work_compatible(void) __attribute__((weak, alias("__work_internal")));
        int main(void) { __work_internal(); return 0; }
    """)
    assert collapse(record_user_space(program)).share("main", "work") > 90


def test_clones_go_by_their_original_name(workload):
    program = workload("split.c", "-g0", "-O3")
    assert b"burn.constprop" in program.read_bytes()
    stacks = collapse(record_user_space(program, 1))
    assert stacks.share("main", "burn") > 90


def test_code_without_a_symbol_does_not_borrow_its_neighbours(workload):
    strip = [require("objcopy"), "--strip-symbol=burn", workload("split.c", "-g0"), "split"]
    subprocess.run(strip, check=True)
    profile = record_user_space("./split", 1)
    assert collapse(profile).share("main", "[split]") > 90
    assert info(profile)["unsymbolized"] > 0.8 * info(profile)["samples"]


def test_thousands_of_inlined_addresses_are_named_without_any_helper_program():
    count = 200
    functions = "".join(
        f"""static inline __attribute__((always_inline)) void step{n}(void) {{ BURN_LOOP(9{n}); }}
            static KEEP void work{n}(void) {{ step{n}(); }}\n"""
        for n in range(count)
    )
    calls = "".join(f"work{n}();" for n in range(count))
    program = compile_text(
        f"{functions} int main(void) {{ for (int i = 150; i--;) {{ {calls} }} }}", "-g"
    )
    environment = {**os.environ, "PATH": ""}
    stacks = collapse(record_user_space(program, flags=["-F", "10000"], env=environment))
    named = [stacks.through("main", f"work{n}", f"step{n}").total for n in range(count)]
    assert sum(named) > 0.95 * stacks.total
    assert sum(map(bool, named)) > count / 2


def test_kernel_frames_have_names_but_no_kernel_addresses():
    with open("/proc/kallsyms") as symbols:
        if not any(int(symbols.readline().split()[0], 16) for _ in range(2000)):
            pytest.skip("this user may not see kernel symbols")
    profile = record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=4000")
    assert collapse(profile).share("vfs_read") > 50
    frames = {frame for stack in collapse(profile, "--granularity", "addresses") for frame in stack}
    assert [frame for frame in frames if re.fullmatch("0000[0-9a-f]{12} vfs_read", frame)]
    assert not [frame for frame in frames if frame.startswith("ffff")]
