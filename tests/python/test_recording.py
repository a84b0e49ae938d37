"""--python beside native processes, debuggers and damage, and in each way of recording."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.flame import collapse, flame, record
from support.python import build_setting
from support.running import background
from support.tools import require

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]
both_samplers = pytest.mark.parametrize("sampler", ["perf", "ptrace"])

BURN = """
import time
def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(5000): pass
"""
FAST = ["--python", "-F", 997]


def python(text):
    return [sys.executable, "-IS", "-c", BURN + text]


def recorded(*command, flags=()):
    result = flame("record", *FAST, *flags, "-o", "out.flame", "--", *command)
    return collapse("out.flame"), result


@both_samplers
def test_python_weighs_what_it_used_beside_a_native_child(sampler, workload):
    script = f"""
import os
child = os.posix_spawn("{workload("split.c")}", ["split", "1"], {{}})
burn(0.25)
usage = os.wait4(child, 0)[2]
print(time.process_time(), usage.ru_utime + usage.ru_stime)"""
    stacks, result = recorded(*python(script), flags=["--sampler", sampler])
    own, childs = map(float, result.stdout.split())
    native = stacks.where(lambda stack: stack[0] == "split").total
    assert 100 * native / stacks.total == pytest.approx(100 * childs / (own + childs), abs=4)
    assert stacks.through("py::burn").total == pytest.approx(250, rel=0.1)


def test_only_python_is_traced():
    script = """
import os
burn(0.05)
os.system("sleep 0.1; grep TracerPid /proc/$$/status")
os.execvp("sh", ["sh", "-c", "sleep 0.1; grep TracerPid /proc/$$/status"])"""
    stacks, result = recorded(*python(script))
    assert stacks.through("py::burn")
    assert result.stdout.split() == ["TracerPid:", "0"] * 2


def test_a_thread_that_runs_no_python_keeps_its_weight():
    script = """
import ctypes
libc = ctypes.CDLL(None)
lock, thread = ctypes.c_int(), ctypes.c_ulong()
libc.pthread_spin_init(ctypes.byref(lock), 0)
libc.pthread_spin_lock(ctypes.byref(lock))
libc.pthread_create(ctypes.byref(thread), None, libc.pthread_spin_lock, ctypes.byref(lock))
while time.process_time() - time.thread_time() < 0.2: time.sleep(0.01)
libc.pthread_spin_unlock(ctypes.byref(lock))
libc.pthread_join(thread, None)
print(time.process_time() - time.thread_time())"""
    stacks, result = recorded(*python(script))
    spinning = stacks.through("start_thread")
    assert spinning.total == pytest.approx(997 * float(result.stdout), rel=0.15)
    assert not spinning.through("py::<module>")


def test_a_long_system_call_has_the_kernels_frames():
    script = 'def load(): open("/dev/urandom", "rb", 0).read(32 << 20)\nburn(0.03); load()'
    stacks, _ = recorded(*python(script))
    if "_[k]" not in flame("collapse", "--kernel", "out.flame").stdout:
        pytest.skip("this user may not sample the kernel")
    assert stacks.through("py::load").share("py::load", "read", "vfs_read") > 60


@both_samplers
def test_a_debugger_and_a_sanitizer_work_in_children(sampler, workload, monkeypatch):
    monkeypatch.delenv("ASAN_OPTIONS", raising=False)
    tracing = [require("strace"), "-e", "trace=exit_group", *python("burn(0.05)")]
    sanitized = [str(workload("split.c", "-fsanitize=address")), "0"]
    script = f"""
import subprocess
burn(0.05)
subprocess.run({tracing!r}, check=True)
subprocess.run({sanitized!r}, check=True, env={{}})"""
    stacks, result = recorded(*python(script), flags=["--sampler", sampler])
    assert "exit_group(0)" in result.stderr
    assert stacks.through("py::burn")


@both_samplers
def test_a_running_process_is_read_and_left_as_it_was(sampler):
    script = "print(flush=True)\ndef serve(): burn(60)\nserve()"
    with background(*python(script), stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        flags = ["--sampler", sampler, "-p", process.pid, "--duration", "400ms"]
        flame("record", *FAST, *flags, "-o", "out.flame")
        assert "TracerPid:\t0\n" in Path(f"/proc/{process.pid}/status").read_text()
        assert process.poll() is None
    assert collapse("out.flame").share("py::<module>", "py::serve", "py::burn") > 80


@both_samplers
def test_waiting_is_under_the_function_that_waits(sampler):
    script = """
import threading
def nap(): time.sleep(0.3)
other = threading.Thread(target=burn, args=[0.1])
other.start(); burn(0.1); other.join(); nap()"""
    stacks, _ = recorded(*python(script), flags=["--off-cpu", "--sampler", sampler])
    assert stacks.through("py::nap").total == pytest.approx(300_000, rel=0.3)
    assert not stacks.through("py::nap", "ptrace_stop")
    assert stacks.where({"take_gil", "[waiting for the GIL]"}.intersection).total > 30_000


@pytest.mark.parametrize("flag", ["--sudo", "--root"])
def test_a_user_with_sudo_gets_pythons_frames_and_the_kernels(nobody, flag):
    script = BURN + 'def load(): open("/dev/urandom", "rb", 0).read(32 << 20)\nburn(0.1); load()'
    command = [require("/usr/bin/python3"), "-IS", "-c", script]
    nobody.run(nobody.flame, "record", *FAST, flag, *command, sudo=True)
    stacks = collapse(nobody.folder / "profile.flame")
    assert stacks.through("py::<module>", "py::burn").total == pytest.approx(100, rel=0.2)
    assert stacks.through("py::load").share("py::load", "read", "vfs_read") > 60


def test_the_flag_is_named_however_small_pythons_part_is(workload):
    script = f'{workload("split.c")} 3; "$@"'
    result = flame("record", "-o", "out.flame", "sh", "-c", script, "sh", *python("burn(0.003)"))
    stacks = collapse("out.flame")
    assert stacks.where(lambda stack: stack[0] == "split").total > 0.9 * stacks.total
    assert "record with --python" in result.stderr


@pytest.mark.parametrize("flag", ["--post-unwind", "--no-unwind"])
def test_frames_outlast_unwinding_later(flag):
    stacks, _ = recorded(*python("burn(0.1)"), flags=[flag])
    assert stacks.through("py::<module>", "py::burn").total == pytest.approx(100, rel=0.2)


def test_an_embedded_interpreter_runs_between_its_hosts_functions(workload):
    interpreter = sys.executable
    library = Path(build_setting(interpreter, "LIBDIR"), build_setting(interpreter, "INSTSONAME"))
    headers = Path(build_setting(interpreter, "INCLUDEPY"))
    if ".so" not in library.name or not library.exists() or not (headers / "Python.h").exists():
        pytest.skip("Python's shared library and headers are not installed")
    stacks, _ = recorded(workload("embeds_python.c", f"-I{headers}", str(library)))
    calls = ("main", "run_script", "py::<module>", "py::script", "host_work")
    assert stacks.where(lambda stack: stack[-5:] == calls).total > stacks.total / 2


def test_an_unknown_version_costs_only_its_frames():
    known = Path(sys.executable).resolve()
    version = sys.hexversion.to_bytes(8, "little")
    if sys.version_info < (3, 11) or version not in known.read_bytes():
        pytest.skip("this Python does not hold its version in its executable")
    future = (0x036300F0).to_bytes(8, "little")
    Path(shutil.copy(known, "python3")).write_bytes(known.read_bytes().replace(version, future))
    stacks, result = recorded("./python3", *python("burn(0.1)")[1:])
    assert result.stderr.count("Python frames") == 1
    assert "Python frames are missing: python3 is version 3.99." in result.stderr
    assert stacks.share("_PyEval_EvalFrameDefault") > 60


def test_a_damaged_heap_costs_only_the_frames():
    script = """
import ctypes, os
burn(0.1)
ctypes.c_ssize_t.from_address(id(burn.__code__.co_linetable) + 16).value = -1
burn(0.1)
os._exit(0)"""
    stacks, result = recorded(*python(script))
    assert result.stderr.count("Python frames are missing from") == 1
    assert stacks.through("py::burn").total == pytest.approx(100, rel=0.2)
    assert stacks.total > 180


@pytest.mark.parametrize("flags", [["-a"], ["-e", "page-faults"], ["--call-graph", "fp"]])
def test_what_it_cannot_be_combined_with_is_refused(flags):
    assert "--python samples" in flame("record", "--python", *flags, "true", status=None).stderr


def test_the_default_rate_is_199_hz():
    stacks = collapse(record(*python("burn(0.2)"), flags=["--python"]))
    assert stacks.through("py::burn").total == pytest.approx(40, abs=5)


@pytest.mark.parametrize("flags", [["--python"], ["--sampler", "ptrace"]])
@pytest.mark.unsanitized
def test_a_call_that_gives_up_the_cpu_gets_no_more_than_its_time(flags):
    """The thread waits for the CPU in sched_yield() half of the time, but hardly runs there."""
    script = """
import os
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
os.fork()
while time.process_time() < 0.4:
    for _ in range(30_000): pass
    os.sched_yield()"""
    profile = record("sh", "-c", '"$@" | cat', "sh", *python(script), flags=[*flags, "-F", 499])
    assert collapse(profile).share("sched_yield") < 25
