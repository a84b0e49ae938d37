"""What flame can sample under each kernel setting, for an ordinary user with and without sudo.

Debian's kernel has a level 3 that forbids everything, as level 4 does on Ubuntu's runners.
"""

import shlex

import pytest
from support.flame import collapse, info
from support.guest import boot

pytestmark = [pytest.mark.records, pytest.mark.unsanitized, pytest.mark.first]

# Spends time both in user space and in the kernel.
WORK = "-- sh -c 'threads 10 1; dd if=/dev/urandom of=/dev/null bs=1M count=1 2>/dev/null'"


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with boot(tmp_path_factory.mktemp("guest"), {"threads": ("threads.c",)}) as machine:
        yield machine


def configure(guest, paranoid, yama=1):
    guest.run(f"sysctl kernel.perf_event_paranoid={paranoid} kernel.yama.ptrace_scope={yama}")


def way_of_sampling(profile):
    stacks = collapse(profile)
    assert stacks.through("burn").share("work", "burn") == 100
    if info(profile)["sampler"] == "ptrace":
        return "ptrace"
    return "kernel" if stacks.through("dd", "vfs_read") else "user space"


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("paranoid", "user", "flags", "expected"),
    [
        (1, "plain", "", "kernel"),
        (2, "plain", "", "user space"),
        (2, "plain", "--sudo", "user space"),
        (2, "sudoer", "", "user space"),
        (2, "sudoer", "--sudo", "kernel"),
        (3, "plain", "--sudo", "ptrace"),
        (3, "sudoer", "", "ptrace"),
        (4, "sudoer", "--sudo", "kernel"),
        (4, "sudoer", "--root", "kernel"),
        (4, "root", "", "kernel"),
    ],
)
def test_the_best_way_is_taken_and_no_setting_changes(guest, paranoid, user, flags, expected):
    configure(guest, paranoid)
    profile, _ = guest.record(f"{flags} {WORK}", user)
    assert way_of_sampling(profile) == expected
    assert int(guest.run("sysctl -n kernel.perf_event_paranoid").stdout) == paranoid


def test_a_refusal_names_the_setting_its_value_and_the_remedy(guest):
    configure(guest, paranoid=4)
    result = guest.run("flame record --sampler perf -- true", "plain", status=125)
    assert "kernel.perf_event_paranoid is 4" in result.stderr
    assert "sudo sysctl kernel.perf_event_paranoid=" in result.stderr


def test_when_both_samplers_are_refused_both_causes_are_named(guest):
    configure(guest, paranoid=3, yama=2)
    result = guest.run("flame record -- true", "plain", status=125)
    assert "perf_event_paranoid" in result.stderr
    assert "ptrace_scope" in result.stderr


def test_sudo_needs_no_locked_memory_and_changes_no_owner(guest):
    configure(guest, paranoid=3)
    script = "ulimit -l 0; flame record --sudo -- id -un && stat -c %U profile.flame profile.svg"
    result = guest.run(script, "sudoer")
    assert result.stdout.split() == [b"sudoer"] * 3
    assert "locked memory" not in result.stderr


def test_sudo_allows_the_recorder_locked_memory_and_not_the_command(guest):
    configure(guest, paranoid=3)
    limits = "grep -h 'locked memory' /proc/$PPID/limits /proc/$$/limits"
    script = f"ulimit -l 0; flame record --sudo -- sh -c {shlex.quote(limits)}"
    lines = guest.run(script, "sudoer").stdout.splitlines()
    assert [int(line.split()[3]) for line in lines] == [4 << 30, 0]


def test_root_runs_the_command_and_the_caller_owns_the_outputs(guest):
    configure(guest, paranoid=3)
    script = "flame record --root -- id -un && stat -c %U profile.flame profile.svg"
    assert guest.run(script, "sudoer").stdout.split() == [b"root", b"sudoer", b"sudoer"]


@pytest.mark.parametrize(
    ("paranoid", "yama", "user", "status", "causes"),
    [
        (1, 1, "plain", 0, []),
        (2, 1, "plain", 0, ["perf_event_paranoid"]),
        (3, 1, "plain", 0, ["perf_event_paranoid"]),
        (3, 2, "plain", 1, ["perf_event_paranoid", "ptrace_scope"]),
    ],
)
def test_doctor_names_what_stands_in_the_way(guest, paranoid, yama, user, status, causes):
    configure(guest, paranoid, yama)
    report = guest.run("flame doctor", user, status).stdout.decode()
    assert all(cause in report for cause in causes), report
    assert "seccomp filter" not in report
