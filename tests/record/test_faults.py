"""When the machine fails us, the command runs to its end, the recording is kept, and we say why."""

import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.flame import FLAME, SANITIZED, collapse, flame, info, record
from support.running import children_of, recording, wait_until
from support.tools import require
from support.users import require_mount_namespaces

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]


def rescued_profile(messages):
    return Path(re.search(r"the recording is in (\S+)", messages)[1])


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def test_a_full_disk(workload, tmp_path):
    require_mount_namespaces()
    os.mkdir("small")
    prefix = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs -o size=64k none small && "$@"', "sh"]
    script = f"cat /dev/zero >small/filler 2>&-; {workload('split.c')} 3; touch ended"
    flags = ["-o", "small/out.flame", "-o", "small/out.svg", "-o", "out.folded"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    result = flame("record", *flags, "sh", "-c", script, prefix=prefix, env=environment, status=125)
    assert "small/out.svg: No space left on device; free some space" in result.stderr
    assert Path("ended").exists()
    assert collapse("out.folded").share("heavy") > 40


def test_an_output_folder_that_is_removed(workload, tmp_path):
    os.mkdir("gone")
    script = f"rm -r gone; {workload('split.c')} 2; exit 4"
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    result = flame("record", "-o", "gone/out.flame", "sh", "-c", script, env=environment, status=4)
    assert "gone/out.flame: No such file or directory" in result.stderr
    assert collapse(rescued_profile(result.stderr)).share("heavy") > 40


def test_a_command_that_cleans_its_folder_does_not_take_the_profile_with_it(workload):
    flame("record", "sh", "-c", f"rm -f ./* ./.flame*; {workload('split.c')} 1")
    assert collapse("profile.flame").share("heavy") > 40


@pytest.mark.parametrize("descriptors", [6, 8, 12, 16, 32])
def test_few_descriptors(workload, descriptors):
    script = f"{workload('split.c')} 1; exit 4"
    few = limit(resource.RLIMIT_NOFILE, descriptors)
    result = flame("record", "sh", "-c", script, preexec_fn=few, status=4)
    assert "ulimit -n" in result.stderr or info("profile.flame")["samples"] > 20


@pytest.mark.skipif(SANITIZED, reason="a sanitizer needs terabytes of address space")
@pytest.mark.parametrize("megabytes", [40, 56, 80, 200])
def test_little_memory(workload, megabytes):
    script = f"{workload('split.c')} 1; exit 4"
    little = limit(resource.RLIMIT_AS, megabytes << 20)
    result = flame("record", "sh", "-c", script, preexec_fn=little, status=4)
    assert "memory" in result.stderr or collapse("profile.flame").share("heavy") > 40


def test_flame_stopped_for_five_seconds_does_not_hold_up_the_command(workload):
    with recording("sh", "-c", f"{workload('split.c')} 6; touch ended") as running:
        for pid in running.supervisor, running.recorder:
            os.kill(pid, signal.SIGSTOP)
        time.sleep(5)
        wait_until(Path("ended").exists)
        for pid in running.supervisor, running.recorder:
            os.kill(pid, signal.SIGCONT)
        assert "lost" in running.finish(0)
    facts = info("profile.flame")
    seen = facts["samples"] + facts["lost"]
    assert seen == pytest.approx(997 * facts["command_cpu_seconds"], rel=0.15)


def test_a_kill_during_compaction_leaves_the_old_file_and_no_other(workload):
    # The first rename creates the file; the second would replace it with a coarser one.
    prefix = [require("strace"), "-f", "-o", "/dev/null", "-e", "trace=/^rename"]
    prefix += ["-E", "LSAN_OPTIONS=detect_leaks=0"]  # it cannot work under a tracer
    prefix += ["-e", "inject=/^rename:signal=KILL:when=2"]
    script = f"{workload('many_stacks.c')} 8000; exit 4"
    flags = ["-o", "out.flame", "--max-size", "16K", "-F", "9999"]
    result = flame("record", *flags, "sh", "-c", script, prefix=prefix, status=4)
    assert "the recorder was ended by signal 9" in result.stderr
    assert info("out.flame")["finished"] is False
    assert os.listdir() == ["out.flame"]


def test_an_output_that_cannot_be_written_leaves_the_recording(workload):
    script = f"{workload('split.c')} 1; mkdir out.svg"
    result = flame("record", "-o", "out.svg", "sh", "-c", script, status=125)
    assert collapse(rescued_profile(result.stderr)).share("heavy") > 40


def test_a_crash_while_drawing_costs_neither_the_status_nor_the_recording(workload):
    # Only drawing opens the pipe for writing, and it waits there for a reader.
    script = f"{workload('split.c')} 1; mkfifo out.svg; exit 4"
    with recording("-o", "out.svg", "sh", "-c", script) as running:
        known = {running.recorder, running.command, running.signal_probe}
        wait_until(lambda: set(children_of(running.supervisor)) - known)
        os.kill(children_of(running.supervisor)[0], signal.SIGKILL)
        messages = running.finish(4)
    assert "writing the outputs was ended by signal 9" in messages
    assert collapse(rescued_profile(messages)).share("heavy") > 40


def test_a_closed_pipe_for_our_messages(workload):
    reader, writer = os.pipe()
    os.close(reader)
    command = [FLAME, "record", "sh", "-c", f"{workload('split.c')} 1; exit 4"]
    assert subprocess.run(command, stderr=writer, restore_signals=True).returncode == 4
    os.close(writer)
    assert "<title>heavy (" in Path("profile.svg").read_text()


def test_two_recordings_of_one_command_to_one_folder(workload):
    outer = record(FLAME, "record", "-o", "inner.flame", workload("split.c"), 3)
    for profile in outer, "inner.flame":
        assert collapse(profile).through("split").share("heavy") == pytest.approx(60, abs=6)
