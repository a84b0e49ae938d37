"""The command cannot tell that it is profiled, and the profile keeps none of its secrets."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from support.flame import FLAME, collapse, flame, info, record
from support.running import background, has_ended

pytestmark = pytest.mark.perf_events

DESCRIBE_SELF = """id; env; pwd; umask; cat /proc/self/limits; nice; ls /proc/self/fd
grep -E '^(SigBlk|SigIgn|Cpus_allowed|NoNewPrivs):' /proc/self/status; cut -d' ' -f5,6 /proc/$$/stat
"""


def unusual_caller():
    os.umask(0o027)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, 1000))
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
    signal.signal(signal.SIGHUP, signal.SIG_IGN)


@pytest.mark.statistical
def test_user_environment_folder_limits_signals_and_descriptors_are_the_callers():
    with open(__file__) as extra:
        options = dict(
            preexec_fn=unusual_caller,
            pass_fds=[extra.fileno()],
            env=os.environ | {"a-b": "1", "LINES": "two\nlines"},
        )
        command = ["sh", "-c", DESCRIBE_SELF]
        plain = subprocess.run(command, capture_output=True, text=True, **options)
        assert flame("record", "--", *command, **options).stdout == plain.stdout


@pytest.mark.statistical
def test_blocked_and_ignored_signals_reach_the_program_itself():
    def caller():
        unusual_caller()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)

    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    plain = subprocess.run(command, capture_output=True, text=True, preexec_fn=caller)
    assert flame("record", "--", *command, preexec_fn=caller).stdout == plain.stdout


def test_the_standard_streams_are_the_commands_own():
    data = bytes(range(256)) * 1000
    result = flame("record", "-q", "sh", "-c", "cat; echo oops >&2", input=data, text=False)
    assert (result.stdout, result.stderr) == (data, b"oops\n")


def test_closed_standard_streams_stay_closed_and_spoil_nothing():
    script = '"$0" record -o out.flame sh -c "! test -e /proc/self/fd/2" <&- >&- 2>&-'
    subprocess.run(["sh", "-c", script, FLAME], check=True)
    assert info("out.flame")["finished"]


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("script", "status"), [("exit 7", 7), ("kill -TERM $$", 143), ("kill -ABRT $$", 134)]
)
def test_a_failing_command_keeps_its_status_and_gets_its_graph(workload, script, status):
    flame("record", "sh", "-c", f"ulimit -c 0; {workload('split.c')} 1; {script}", status=status)
    assert info("profile.flame")["exit_status"] == status
    assert "<title>heavy (" in Path("profile.svg").read_text()


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("program", "status", "words"),
    [
        ("no-such-program", 127, "not found; check the spelling"),
        ("./windows.sh", 127, "interpreter"),
        ("./plain.txt", 126, "chmod +x"),
    ],
)
def test_a_program_that_cannot_run_gets_one_message(program, status, words):
    Path("plain.txt").write_text("text")
    Path("windows.sh").write_bytes(b"#!/bin/sh\r\n")
    Path("windows.sh").chmod(0o755)
    (message,) = flame("record", "--", program, status=status).stderr.splitlines()
    assert program in message and words in message


@pytest.mark.parametrize(
    "word", ["deploy --token hunter2", "deploy --key a/hunter2", "deploy=hunter2", "deploy;hunter2"]
)
def test_shell_text_given_as_the_program_is_not_repeated(word):
    result = flame("record", "-o", "out.flame", "-o", "out.svg", "--", word, status=127)
    (message,) = result.stderr.splitlines()
    assert "deploy..." in message and "sh -c" in message
    assert "hunter2" not in message + Path("out.svg").read_text() + str(info("out.flame"))


@pytest.mark.statistical
def test_a_background_grandchild_is_left_running_and_not_waited_for():
    with background(FLAME, "record", "sh", "-c", "sleep 600 & echo $! >pid") as process:
        assert process.wait(timeout=60) == 0
        assert not has_ended(int(Path("pid").read_text()))


@pytest.mark.statistical
def test_no_other_program_is_needed(workload):
    profile = record(workload("split.c"), 1, flags=["-o", "out.svg"], env={"PATH": ""})
    assert collapse(profile).share("heavy") > 40


@pytest.mark.statistical
def test_arguments_and_environment_stay_out_of_every_output(workload):
    secret = "s3cr3t-t0k3n"
    flags = [word for suffix in ("svg", "html", "folded") for word in ("-o", f"out.{suffix}")]
    script = f"{workload('split.c')} 1 30 {secret}; : {secret}"
    profile = record("sh", "-c", script, flags=flags, env=os.environ | {"TOKEN": secret})
    flame("convert", profile, "-o", "out.pb.gz", "-o", "out.speedscope.json")
    subprocess.run([shutil.which("gunzip"), "out.pb.gz"], check=True)
    assert all(secret.encode() not in path.read_bytes() for path in Path().iterdir())
    assert secret not in flame("top", "--split", "command", profile, status=None).stdout


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-F", "fast"], "--frequency: 'fast' is not a whole number"),
        (["-F", "0"], "use 1 or more"),
        (["--max-size", "1K"], "use 16 KiB or more"),
        (["--timeout", "soon"], "as in 500ms"),
        (["-e", "nonsense"], "use one of cpu-clock"),
        (["-m", "3"], "power of two"),
        (["--call-graph", "lbr"], "dwarf|fp|none"),
        (["--no-such-flag"], "--help lists"),
        (["--off-cpu", "-e", "page-faults"], "drop -e"),
        (["--start-profiling-fd", "77"], "not open"),
        (["-o", "out.png"], ".svg"),
        (["-o", "missing/out.svg"], "create its folder"),
        (["-o", "/proc/out.flame"], "cannot write /proc/out.flame"),
        (["--sample-index", "off-cpu"], "no sample type or event 'off-cpu'; it has cpu-clock"),
        (["--event-filter", "cycles"], "no sample type or event 'cycles'; it has cpu-clock"),
    ],
)
def test_a_bad_flag_or_output_stops_us_before_the_command_starts(flags, words):
    (message,) = flame("record", *flags, "--", "touch", "ran", status=125).stderr.splitlines()
    assert words in message
    assert not os.listdir()


def test_help_is_ours_before_the_command_and_the_commands_after():
    assert "--max-size" in flame("help", "record").stdout
    assert flame("record", "-q", "echo", "--help", "me").stdout == "--help me\n"
