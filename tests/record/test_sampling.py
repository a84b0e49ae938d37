"""What a recording holds. Shares are checked to 3 points, counts to 15%, unless a test says so."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.flame import FLAME, WORKLOADS, assert_split_shares, collapse, flame, info, record
from support.running import recording, wait_for_work
from support.tools import require
from support.users import require_mount_namespaces, unprivileged_user

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]


@pytest.mark.smoke
def test_split_has_its_known_shares_in_four_bytes_a_sample(workload):
    result = flame("record", "--", workload("split.c"))
    stacks, facts = collapse("profile.flame"), info("profile.flame")
    assert_split_shares(stacks)
    assert stacks.share("medium", "inlined_step", "burn") > 25
    assert stacks.share("light", "compare_slowly", "burn") > 7
    assert facts["samples"] == stacks.total
    assert facts["samples"] == pytest.approx(997 * facts["command_cpu_seconds"], rel=0.15)
    assert facts["events"][0]["name"] == "cpu-clock"
    assert (facts["finished"], facts["sampler"], facts["exit_status"]) == (True, "perf", 0)
    assert Path("profile.flame").stat().st_size <= 4 * facts["samples"]
    assert "<title>heavy (" in Path("profile.svg").read_text()
    assert f"{facts['samples']:,} samples" in result.stderr
    assert sorted(os.listdir()) == ["profile.flame", "profile.svg"]


def test_a_compiler_has_whole_stacks_in_sixty_bytes_a_sample():
    profile = record("g++", "-O2", "-c", WORKLOADS / "compile.cpp", "-o", "/dev/null")
    facts = info(profile)
    assert facts["truncated"] <= 0.01 * facts["samples"]
    assert collapse(profile).share("cc1plus", "main") >= 95
    assert profile.stat().st_size <= 60 * facts["samples"]


def test_frequency_sets_the_rate(workload):
    facts = info(record(workload("split.c"), 4, flags=["-F", "397"]))
    assert facts["samples"] == pytest.approx(397 * facts["command_cpu_seconds"], rel=0.15)


def test_threads_and_children_are_followed_unless_asked_not_to(workload):
    script = f"{workload('threads.c')} 150 2; {workload('split.c')} 2; exit"
    stacks = collapse(record("sh", "-c", script))
    for root, share in ("worker_0:x", 30), ("worker_1:x", 30), ("split", 40):
        assert stacks.share(root, "burn") == pytest.approx(share, abs=8)
    assert not collapse(record("sh", "-c", script, flags=["--no-inherit"])).through("burn")


def test_another_event_is_counted_in_its_own_unit(workload):
    profile = record(workload("touch_pages.c"), flags=["-e", "Page-Faults"])
    (event,) = info(profile)["events"]
    assert (event["name"], event["unit"]) == ("page-faults", "count")
    assert event["samples"] > 10
    assert collapse(profile, "--sample-index", "page-faults").share("main", "touch") > 80


@pytest.mark.parametrize(
    "flags",
    [
        ["-e", "cpu-clock", "-e", "page-faults"],
        ["-e", "cpu-clock, faults,CPU-clock", "--no-unwind"],
        ["-e", "page-faults", "-e", "cpu-clock", "--off-cpu"],
    ],
)
def test_each_of_several_events_is_a_metric(workload, flags):
    profile = record(workload("touch_pages.c"), flags=flags)
    events = {event["name"]: event for event in info(profile)["events"]}
    assert events.keys() - {"off-cpu"} == {"cpu-clock", "page-faults"}
    assert events["cpu-clock"]["total"] == events["cpu-clock"]["samples"] * (10**9 // 997) > 0
    faults = collapse(profile, "--event-filter", "page-faults")
    assert faults.total == events["page-faults"]["samples"] > 10
    assert "showing the event cpu-clock" in flame("collapse", profile).stderr


def test_an_event_that_hardly_fired_is_not_the_one_shown(workload):
    profile = record(workload("split.c"), 1, flags=["-e", "major-faults,task-clock:u,task-clock"])
    names = [event["name"] for event in info(profile)["events"]]
    assert names[-2:] == ["task-clock:u", "task-clock"]
    assert "showing the event task-clock:u" in flame("collapse", profile).stderr


def assert_fully_sampled(*prefix, program):
    subprocess.run([*prefix, FLAME, "record", program, "150", "997"], check=True, timeout=60)
    facts = info("profile.flame")
    assert facts["lost"] == 0
    assert 0.9 * 150 <= facts["samples"] <= 1.15 * 997 * facts["command_cpu_seconds"]
    assert collapse("profile.flame", "--skip", "1ms").total > 0.9 * facts["samples"]
    assert not collapse("profile.flame", "--skip", "90s")


@pytest.mark.parametrize("listed", ["0", "4000-4001", ""])
def test_a_made_up_list_of_cpus_costs_no_samples(workload, listed):
    require_mount_namespaces()
    Path("online").write_text(listed + "\n")
    script = 'mount --bind online /sys/devices/system/cpu/online && exec "$@"'
    pin = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    assert_fully_sampled(
        "unshare", "-m", "sh", "-c", script, "-", *pin, program=workload("periods.c")
    )


@pytest.mark.parametrize("seconds", ["-5", "100"])
def test_a_time_namespace_costs_no_samples(workload, seconds):
    prefix = ["unshare", "--time", f"--monotonic={seconds}"]
    if subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs root, and a kernel with time namespaces")
    assert_fully_sampled(*prefix, program=workload("periods.c"))


def test_a_program_that_cannot_be_read_is_not_called_setuid(workload):
    with unprivileged_user() as nobody:
        program = nobody.install(workload("split.c"))
        program.chmod(0o711)
        messages = nobody.run(nobody.flame, "record", "--sudo", program, 2, sudo=True).stderr
    assert "may execute but not read" in messages.split("warning:")[1]
    assert "setuid" not in messages


def test_frame_pointers_give_the_same_shares(workload):
    program = workload("split.c", "-O0", "-fno-omit-frame-pointer")
    stacks = collapse(record(program, 3, flags=["--call-graph", "fp"]))
    assert stacks.share("main", "heavy", "burn") == pytest.approx(60, abs=6)


def test_without_a_call_graph_only_leaves_remain(workload):
    stacks = collapse(record(workload("split.c"), 2, flags=["--call-graph", "none"]))
    assert {len(stack) for stack in stacks} == {2}
    assert stacks.share("split", "burn") > 90


def test_a_small_stack_copy_marks_what_it_cuts(workload):
    flags = ["--call-graph", "dwarf,1024", "--no-callchain-joiner"]
    profile = record(workload("deep.c"), 1, flags=flags)
    cut = collapse(profile).where(lambda stack: stack[1] == "[truncated]")
    assert cut.total == info(profile)["truncated"] > 0.9 * info(profile)["samples"]
    (advice,) = [text for text in info(profile)["advice"] if "[truncated]" in text]
    assert "copy of the stack" in advice and "build" not in advice


def test_stacks_that_perfs_own_copy_cut_are_not_blamed_on_the_build(workload):
    perf = [require("perf"), "record", "-q", "-N", "-e", "cpu-clock", "--call-graph", "dwarf,64"]
    subprocess.run([*perf, workload("deep.c"), "1"], check=True, timeout=60)
    (advice,) = [text for text in info("perf.data")["advice"] if "[truncated]" in text]
    assert "dwarf,65528" in advice and "build" not in advice


def test_samples_lost_while_the_recorder_is_stopped_are_counted(workload):
    with recording("-o", "out.flame", "-F", "4999", workload("split.c"), 10) as running:
        os.kill(running.recorder, signal.SIGSTOP)
        wait_for_work(running.command, 0.4)
        os.kill(running.recorder, signal.SIGCONT)
        messages = running.finish(0)
    facts = info("out.flame")
    assert facts["lost"] > 500
    seen = facts["samples"] + facts["lost"]
    assert seen == pytest.approx(4999 * facts["command_cpu_seconds"], rel=0.15)
    assert f"{facts['lost']:,} lost" in messages


def test_a_command_that_waits_is_told_of_off_cpu():
    started = time.monotonic()
    result = flame("record", "--", "sleep", "1")
    assert "--off-cpu" in result.stderr
    assert 1 <= info("profile.flame")["wall_seconds"] <= time.monotonic() - started


def test_no_samples_are_explained_and_the_outputs_stay_valid():
    result = flame("record", "-F", "1", "--", "true")
    assert result.stderr.count("No samples") == 1
    assert info("profile.flame")["samples"] == 0
    assert Path("profile.svg").read_text().rstrip().endswith("</svg>")


def test_every_kind_of_output_comes_from_one_run(workload):
    names = ["a.folded", "b.html", "c.pb.gz", "d.speedscope.json", "e.svg"]
    flame("record", *(word for name in names for word in ("-o", name)), workload("split.c"), 1)
    assert sorted(os.listdir()) == names
    assert collapse("a.folded") == collapse("c.pb.gz", "--sample-index", "samples")


@pytest.mark.skipif(os.geteuid() != 0, reason="without the kernel, its time would be blamed")
def test_cpu_time_of_processes_too_short_to_sample_is_reported():
    script = "i=0; while [ $((i += 1)) -le 1000 ]; do /bin/true; done"
    facts = info(record("sh", "-c", script, flags=["-F", "499"]))
    (note,) = [text for text in facts["advice"] if "is in no sample: 1,00" in text]
    sampled = sum(event["total"] for event in facts["events"])  # there may be no sample at all
    missed = 1 - sampled / 1e9 / facts["command_cpu_seconds"]
    assert int(note.partition("%")[0]) == pytest.approx(100 * missed, abs=20)
