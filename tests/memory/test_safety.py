"""The library of --memory goes only where it can load, and harms no command."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.flame import BUILD, collapse, flame, info
from support.running import wait_until
from support.tools import require

pytestmark = pytest.mark.perf_events
RECORD = "record", "-q", "--memory", "-o", "out.flame", "--"


def advice():
    return " ".join(info("out.flame")["advice"])


def build(*command):
    Path("empty.c").write_text("int main(void) { return 0; }\n")
    if subprocess.run([require(command[0]), *command[1:], "empty.c", "-o", "child"]).returncode:
        pytest.skip(f"{' '.join(command)} cannot build here")
    return "./child"


@pytest.mark.parametrize("given", [{}, {"LD_PRELOAD": ""}, {"LD_PRELOAD": "libm.so.6"}])
def test_environment_and_descriptors_are_as_without_it(given):
    words = ["env", "-i", *(f"{name}={value}" for name, value in given.items())]
    command = [*words, "sh", "-c", "env; ls /proc/self/fd; grep -c libm.so /proc/self/maps; true"]
    bare = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    recorded = flame(*RECORD, *command)
    assert (recorded.stdout, recorded.stderr) == (bare.stdout, "")


@pytest.mark.parametrize(
    "start",
    [
        "os.execv(words[0], words)",
        "os.waitpid(os.posix_spawn(words[0], words, {}), 0)",
        "subprocess.run(words)",
        "os.system(f\"'{words[0]}' 'mappings'\")",
        "ctypes.CDLL(None).execlp(b'env', b'env', *map(str.encode, words), None)",
    ],
)
def test_children_get_the_library(workload, start):
    script = f"import ctypes, os, subprocess, sys; words = sys.argv[1:]; {start}"
    flame(*RECORD, sys.executable, "-IS", "-c", script, workload("heap.c"), "mappings")
    assert collapse("out.flame", "--sample-index", "peak_space").share("grown") == 96


@pytest.mark.parametrize(
    "compiler",
    [
        ["musl-gcc"],
        ["gcc", "-static"],
        ["gcc", "-fsanitize=address"],
        ["clang", "-fsanitize=address"],
    ],
    ids=" ".join,
)
def test_it_steps_aside_and_says_so(compiler):
    child = build(*compiler)
    for command in [child], ["sh", "-c", f"{child} && {child}"]:
        assert flame(*RECORD, *command).stderr == ""
        assert "stepped aside" in advice()
        assert ("sanitizer" in advice()) == ("-fsanitize=address" in compiler)


def test_a_script_without_a_first_line_gets_the_library(workload):
    Path("script").write_text(f"{workload('heap.c')} mappings\n")
    Path("script").chmod(0o755)
    flame(*RECORD, "./script")
    assert collapse("out.flame", "--sample-index", "peak_space").share("grown") == 96


def test_a_heap_that_an_exec_replaces_is_not_left_at_exit():
    script = "import os, sys; held = bytes(50 << 20); os.execv(sys.argv[1], ['child'])"
    python = [*RECORD, sys.executable, "-IS", "-c"]
    flame(*python, script, build("gcc", "-static"))
    assert info("out.flame")["peak_heap_bytes"] > 50 << 20
    assert collapse("out.flame", "--sample-index", "inuse_space").total == 0
    flame(*python, f"import sys; sys.excepthook = lambda *_: os._exit(0); {script}", "./missing")
    assert collapse("out.flame", "--sample-index", "inuse_space").total > 50 << 20


def test_a_32_bit_child_sees_no_loader_error(workload):
    if not Path("/lib/ld-linux.so.2").exists():
        pytest.skip("there is no loader for 32-bit x86 programs")
    child = workload("bare32.c", "-m32", "-nostdlib", "-fPIE", "-pie")
    assert flame(*RECORD, "sh", "-c", f"{child}; true").stderr == ""
    assert "32-bit" in advice()


@pytest.mark.statistical
def test_a_program_without_the_library_shows_its_page_faults(workload):
    flame(*RECORD, workload("heap.c", "-static"), "touch")
    resident = collapse("out.flame", "--sample-index", "resident_space")
    assert resident.through("main", "touch").total == pytest.approx(64 << 20, rel=0.1)
    assert "from page faults" in advice()
    assert "allocations" not in info("out.flame")

    flame(*RECORD, workload("heap.c"), "touch")
    assert collapse("out.flame", "--sample-index", "resident_space") == {}
    assert "page faults" not in advice()


def test_it_needs_no_privilege_and_leaves_setuid_alone(nobody):
    program = shutil.copy(require("id"), nobody.folder)
    os.chmod(program, 0o4755)
    command = [*nobody.prefix(sudo=False), nobody.flame, *RECORD, "sh", "-c", f"{program} -u; true"]
    result = subprocess.run(command, cwd=nobody.folder, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    facts = info(nobody.folder / "out.flame")
    assert facts["allocations"] > 0
    assert "stepped aside for a program that is setuid" in " ".join(facts["advice"])


def test_a_child_that_gives_up_rights_sees_no_loader_error(nobody):
    for words in nobody.prefix(sudo=False), ["setpriv", "--bounding-set", "-all"]:
        assert flame(*RECORD, *words, "sh", "-c", "cat /dev/null").stderr == ""


def test_a_child_that_outlives_the_recording_runs_on():
    script = "(until test -e go; do sleep 0.01; done; ls go >seen; mv seen done) >&- 2>errors &"
    flame(*RECORD, "sh", "-c", script)
    Path("go").touch()
    wait_until(Path("done").exists)
    assert (Path("done").read_text(), Path("errors").read_text()) == ("go\n", "")


def test_with_the_recorder_stopped_stacks_are_dropped_and_totals_are_exact(workload):
    flame(*RECORD, workload("heap.c"), "without_recorder", status=7)
    assert "were dropped" in advice()
    calls = collapse("out.flame", "--sample-index", "alloc_objects")
    facts = info("out.flame")
    assert facts["allocations"] == pytest.approx(20_000, abs=100)  # the shell has a few
    assert (calls.total, facts["mapped_bytes"]) == (facts["allocations"] + 10_000, 10_000 << 20)
    assert calls.share("[unsampled]") > 0


def test_the_command_survives_the_recorders_death(workload):
    result = flame(*RECORD, workload("heap.c"), "without_recorder", int(signal.SIGKILL), status=7)
    assert "ld.so" not in result.stderr


@pytest.mark.parametrize("flags", [["--no-unwind"], ["--post-unwind"], ["--no-inherit"], ["-a"]])
def test_flags_that_cannot_go_with_it_are_refused(flags):
    result = flame("record", "--memory", *flags, "--", "touch", "ran", status=None)
    assert "--memory" in result.stderr
    assert result.returncode and not Path("ran").exists()


@pytest.mark.parametrize("library", ["preload.so", "preload-operators.so"])
def test_the_library_needs_no_version_of_glibc(library):
    listing = subprocess.check_output(["readelf", "-Wd", "--dyn-syms", BUILD / library], text=True)
    assert "NEEDED" not in listing
    undefined = {line.split()[-1] for line in listing.splitlines() if " UND " in line} - {"UND"}
    assert undefined == {"__environ", "__libc_stack_end", "__register_atfork", "_r_debug"}
