"""What a real unprivileged user can sample, at this machine's own settings. The guest tests try the
other settings."""

import os
import signal
from pathlib import Path

import pytest
from support.flame import assert_split_shares, collapse, flame, info
from support.running import background, wait_until

pytestmark = pytest.mark.perf_events

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
only_user_space_allowed = pytest.mark.skipif(
    PARANOID != 2, reason="needs kernel.perf_event_paranoid = 2"
)
IN_KERNEL = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=60"]
NO_LOCKED_MEMORY = ["prlimit", "--memlock=0"]
DESCRIBE_SELF = "env | sort; pwd; umask; cat /proc/self/limits; ls /proc/self/fd; cat <&7"


def owners(folder):
    return {path.stat().st_uid for path in folder.glob("profile.*")}


@pytest.mark.statistical
@only_user_space_allowed
@pytest.mark.parametrize("flags", [[], ["--sudo"]])
def test_without_privilege_user_space_is_sampled_and_the_rest_reported(nobody, workload, flags):
    script = f"{nobody.install(workload('split.c'))} 5; {' '.join(IN_KERNEL)}"
    result = nobody.run(nobody.flame, "record", *flags, "sh", "-c", script)
    assert_split_shares(collapse(nobody.folder / "profile.flame").through("split"), points=5)
    assert "spent in the kernel, which could not be sampled" in result.stderr
    assert ("sudo" in result.stderr.splitlines()[0]) == bool(flags)
    assert info(nobody.folder / "profile.flame")["sampler"] == "perf"


@pytest.mark.statistical
def test_sudo_shows_the_kernel_with_full_rings_and_the_command_stays_ours(nobody):
    script = f"id -u; {' '.join(IN_KERNEL)}"
    command = [*NO_LOCKED_MEMORY, nobody.flame, "record", "--sudo", "sh", "-c", script]
    result = nobody.run(*command, sudo=True)
    assert result.stdout == f"{nobody.uid}\n"
    assert "locked memory" not in result.stderr
    assert collapse(nobody.folder / "profile.flame").share("dd", "vfs_read") > 70
    assert owners(nobody.folder) == {nobody.uid}


@pytest.mark.statistical
def test_sudo_raises_the_priority_of_one_thread_and_not_the_commands(nobody):
    script = "cut -d ' ' -f 19 /proc/$$/stat /proc/$PPID/task/*/stat"
    command = [*NO_LOCKED_MEMORY, nobody.flame, "record", "--sudo", "sh", "-c", script]
    its_own, *recorders = map(int, nobody.run(*command, sudo=True).stdout.split())
    assert its_own == os.nice(0)
    assert min(recorders) == -20 and recorders.count(-20) == 1


@only_user_space_allowed
@pytest.mark.statistical
def test_sudo_leaves_the_users_locked_memory_as_it_was(nobody):
    """These rings fit under `ulimit -l`, which not every root may raise."""
    probe = f"(ulimit -l 0; {nobody.flame} record true 2>&1 | grep -o 'ring of [0-9]* KiB')"
    script = f"{probe}; {nobody.flame} record --sudo -m 256K true; {probe}"
    before, after = nobody.run("sh", "-c", script, sudo=True).stdout.splitlines()
    assert before == after


@pytest.mark.statistical
def test_the_sudo_helper_refuses_another_users_process(nobody):
    with background("sleep", "600") as foreign:
        flags = ["--sudo", "-p", foreign.pid, "--duration", "0.1"]
        result = nobody.run(nobody.flame, "record", *flags, sudo=True, status=125)
    assert "belongs to another user" in result.stderr


@pytest.mark.parametrize("helper", ["sudo-helper", "root-helper"])
def test_the_helpers_do_nothing_without_sudo(helper):
    environment = {name: value for name, value in os.environ.items() if name != "SUDO_UID"}
    assert "through sudo" in flame(helper, "name", env=environment, status=2).stderr


@pytest.mark.statistical
@only_user_space_allowed
def test_short_of_locked_memory_two_recordings_shrink_their_rings(nobody, workload):
    program = nobody.install(workload("split.c"))
    inner = [nobody.flame, "record", "-o", "inner.flame", program, 3]
    result = nobody.run(*NO_LOCKED_MEMORY, nobody.flame, "record", *inner)
    assert result.stderr.count("locked memory is short, so each CPU has a ring of") == 2
    for name in "profile.flame", "inner.flame":
        assert collapse(nobody.folder / name).through("split").share("main", "heavy") > 45


@only_user_space_allowed
def test_a_refusal_names_the_setting_its_value_and_the_remedy(nobody):
    result = nobody.run(nobody.flame, "record", "-a", "--", "touch", "ran", status=125)
    (message,) = result.stderr.splitlines()
    assert "kernel.perf_event_paranoid is 2" in message and "--sudo" in message
    assert not (nobody.folder / "ran").exists()


@pytest.mark.statistical
@pytest.mark.parametrize("code", ["EPERM", "ENOSYS", "EACCES"])
def test_a_seccomp_filter_is_told_from_the_setting(workload, code):
    prefix = [workload("refuse.c"), code, "perf_event_open"]
    result = flame("record", "--sampler", "perf", "true", prefix=prefix, status=125)
    (message,) = result.stderr.splitlines()
    assert "seccomp" in message and "--cap-add" in message and "paranoid" not in message


@pytest.mark.statistical
def test_root_keeps_the_callers_surroundings_and_gives_back_the_outputs(nobody):
    # sudo lowers the hard limit on core files, and not every root may raise it again.
    script = 'umask 027; ulimit -c 0; ulimit -Sn 99; "$@" 7</etc/passwd'
    caller = ["env", "a-b=1", "sh", "-c", script, "sh"]
    plain = nobody.run(*caller, "sh", "-c", DESCRIBE_SELF, sudo=True)
    script = f"id -u; {DESCRIBE_SELF}; {' '.join(IN_KERNEL)}; exit 6"
    command = [*caller, nobody.flame, "record", "--root", "sh", "-c", script]
    assert nobody.run(*command, sudo=True, status=6).stdout == "0\n" + plain.stdout
    assert owners(nobody.folder) == {nobody.uid}
    assert collapse(nobody.folder / "profile.flame").share("dd", "vfs_read") > 60
    assert {"peak_memory_bytes", "blocked_seconds"} <= set(info(nobody.folder / "profile.flame"))


@pytest.mark.statistical
def test_root_passes_signals_on(nobody):
    command = [nobody.flame, "record", "--root", "sh", "-c", "touch ready; exec sleep 100"]
    with nobody.start(*command, sudo=True) as process:
        wait_until((nobody.folder / "ready").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=60) == 143
    assert info(nobody.folder / "profile.flame")["finished"]


def test_root_without_sudo_says_so_and_runs_nothing(nobody):
    result = nobody.run(nobody.flame, "record", "--root", "touch", "ran", status=125)
    assert "--root" in result.stderr and "sudo -v" in result.stderr
    assert not (nobody.folder / "ran").exists()


@pytest.mark.statistical
def test_a_setuid_program_that_hides_its_work_is_pointed_out(nobody):
    command = [nobody.flame, "record", "--sudo", "sudo", "sleep", "0.3"]
    assert "setuid program, such as sudo" in nobody.run(*command, sudo=True).stderr
