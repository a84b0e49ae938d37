"""`flame doctor` tells one refusal from another. tests/guest tries the kernel's settings."""

import os
import re
from pathlib import Path

import pytest
from support.flame import flame
from support.tools import require

pytestmark = pytest.mark.perf_events

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def findings(report):
    """{name: (passed, the rest of its lines)}"""
    entries = re.findall(r"^(ok|no)  (.{18}) (.*\n(?:      .*\n)*)", report, re.MULTILINE)
    return {name.strip(): (mark == "ok", text) for mark, name, text in entries}


def assert_remedied(finding, cause):
    passed, text = finding
    assert not passed
    assert cause in text
    places = [line.partition(":")[0].strip() for line in text.splitlines()[1:]]
    assert places == ["hosted runner", "container", "laptop"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root is sure to be allowed everything")
@pytest.mark.statistical
def test_root_may_do_everything_that_needs_no_hardware():
    report = flame("doctor").stdout
    failed = {name for name, (passed, _) in findings(report).items() if not passed}
    assert failed <= {"hardware counters"}
    assert {"perf events", "locked memory", "ptrace attach"} <= findings(report).keys()
    assert report.endswith("perf events, kernel included.\n")


@pytest.mark.statistical
@pytest.mark.parametrize("code", ["EPERM", "EACCES", "ENOSYS"])
def test_a_seccomp_filter_is_not_taken_for_the_setting(workload, code):
    report = flame("doctor", prefix=[workload("refuse.c"), code, "perf_event_open"]).stdout
    assert_remedied(findings(report)["perf events"], "a seccomp filter refuses perf_event_open")
    assert "kernel.perf_event_paranoid" not in report
    assert report.endswith("flame can sample with ptrace.\n")


@pytest.mark.statistical
@pytest.mark.usefixtures("no_leak_check")
def test_with_no_sampler_it_fails(workload):
    prefix = [workload("refuse.c"), "EPERM", "perf_event_open,ptrace"]
    report = flame("doctor", prefix=prefix, status=1).stdout
    assert_remedied(findings(report)["ptrace"], "a seccomp filter refuses ptrace")


@pytest.mark.usefixtures("no_leak_check")
def test_an_event_that_opens_but_never_fires():
    # The call that would enable the event is answered, but never made.
    prefix = [require("strace"), "-o", "/dev/null", "-e", "inject=ioctl:retval=0"]
    report = flame("doctor", prefix=prefix).stdout
    assert_remedied(findings(report)["perf events"], "opens but never fires")


@pytest.mark.skipif(PARANOID != 2, reason="needs the kernel's default perf_event_paranoid")
@pytest.mark.parametrize("sudo", [False, True])
@pytest.mark.statistical
def test_an_ordinary_user_is_told_of_the_setting_locked_memory_and_sudo(nobody, sudo):
    script = f"ulimit -l 0; exec {nobody.flame} doctor --sudo"
    report = nobody.run("sh", "-c", script, sudo=sudo).stdout
    found = findings(report)
    assert_remedied(found["kernel stacks"], "kernel.perf_event_paranoid is 2")
    assert_remedied(found["locked memory"], "'ulimit -l' is 0")
    assert found["sudo"][0] == sudo
    assert "seccomp" not in report


def test_an_operand_is_a_usage_error():
    assert "drop 'now'" in flame("doctor", "now", status=2).stderr
