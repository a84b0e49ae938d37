"""The ptrace sampler on AArch64, where calls are restarted and repeated by other code, and Yama."""

import pytest
from support.flame import collapse
from support.guest import boot

pytestmark = [pytest.mark.records, pytest.mark.unsanitized, pytest.mark.first]

PROGRAMS = {"cut_calls": ("cut_calls.c",), "sleepy": ("sleepy.c", "-fomit-frame-pointer")}


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with boot(tmp_path_factory.mktemp("guest"), PROGRAMS) as machine:
        machine.run("sysctl kernel.perf_event_paranoid=3 kernel.yama.ptrace_scope=1")
        yield machine


@pytest.mark.statistical
@pytest.mark.parametrize("flags", ["", "--off-cpu"])
@pytest.mark.parametrize("mode", ["ignored", "handled", "broken"])
def test_a_call_that_sleeps_ends_as_it_would_untraced(guest, flags, mode):
    # A call that is cut before a tick has found it asleep cannot be restarted here, so it may take
    # another try. Without restarts, every try would fail.
    script = f"flame record {flags} -- cut_calls {mode}"
    assert any(guest.run(script, "plain", status=None).returncode == 0 for _ in range(6))


@pytest.mark.statistical
def test_waiting_stands_under_the_stack_that_waited(guest):
    profile, _ = guest.record("--off-cpu -- sleepy", "plain")
    assert 1.45 <= collapse(profile).through("_start", "main", "waiting").total / 1e6 <= 2


def test_sudo_works_inside_a_traced_command(guest):
    result = guest.run("flame record -- sh -c 'sudo -n id -u'", "sudoer")
    assert result.stdout == b"0\n"
    assert "such as sudo, that are setuid" in result.stderr


def test_yama_is_named_when_it_refuses_a_running_process(guest):
    script = "sleep 60 & flame record -p $!; status=$?; kill $!; exit $status"
    assert "kernel.yama.ptrace_scope is 1" in guest.run(script, "plain", status=125).stderr
