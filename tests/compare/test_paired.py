"""`flame compare` on real processes: how it runs them. test_diff.py has the verdicts."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support.flame import FLAME, WORKLOADS, collapse, flame, info
from support.running import background, has_ended, wait_until
from support.tools import git, require

pytestmark = pytest.mark.records

ALLOWED_CPUS = os.sched_getaffinity(0)
needs_two_cpus = pytest.mark.skipif(len(ALLOWED_CPUS) < 2, reason="needs two CPUs")


@pytest.fixture(autouse=True)
def leaves_no_temporary_file(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    yield
    assert not list(folder.iterdir())


@pytest.fixture
def work(workload):
    """Shell text for about 20 ms of work in one thread."""
    return f"{workload('threads.c')} 20 1"


def compare(*arguments, repeat=2, **options):
    """A budget this small leaves only the pairs that are asked for, and those that must follow."""
    flags = ["--json", "--repeat", repeat, "--budget", "1ms"]
    result = flame("compare", *flags, *arguments, **options)
    return json.loads(result.stdout) | {"log": result.stderr}


def notes(result):
    return " ".join(result["notes"])


def lines(path):
    return Path(path).read_text().splitlines() if Path(path).exists() else []


@pytest.mark.perf_events
@pytest.mark.statistical
def test_one_core_each_runs_together_on_one_allowed_cpu(work):
    text = f"grep Cpus_allowed_list /proc/self/status >>cpus; {work}"
    result = compare(text, text, repeat=3)
    assert (result["pairing"], result["pairs"]) == ("together", 3)
    assert "together on one CPU" in notes(result)
    cpus = [line.split()[1] for line in lines("cpus")]
    own = Path("/proc/self/status").read_text().split("Cpus_allowed_list:")[1].split()[0]
    assert cpus[:2] == [own, own]
    assert cpus[2:8:2] == cpus[3:8:2]
    assert {int(cpu) for cpu in cpus[2:8]} <= ALLOWED_CPUS


@pytest.mark.perf_events
@pytest.mark.statistical
def test_the_shared_cpu_is_one_that_the_caller_allows(work):
    cpu = max(ALLOWED_CPUS)
    text = f"grep Cpus_allowed_list /proc/self/status >>cpus; {work}"
    assert compare(text, text, prefix=["taskset", "-c", cpu])["pairing"] == "together"
    assert {line.split()[1] for line in lines("cpus")} == {str(cpu)}


@pytest.mark.perf_events
@pytest.mark.statistical
def test_json_outputs_and_gate(workload):
    base, head = workload("changes.c"), workload("changes.c", "-DSTRLEN")
    outputs = ["-o", "d.svg", "-o", "d.folded", "-o", "head.flame", "-o", "head.pb.gz"]
    flags = ["--fail-on-regression", "cpu 5%", "--split", "command", *outputs]
    result = compare(f"{base} 15 # SECRET", f"{head} 15 # SECRET", *flags, repeat=4, status=1)
    assert result["verdict"] == "slower"
    cpu = result["measures"]["cpu"]
    assert (cpu["verdict"], cpu["unit"]) == ("more", "nanoseconds")
    assert 0.05 < cpu["low"] <= cpu["change"] <= cpu["high"]
    assert cpu["base"] < cpu["head"]
    assert {"wall", "peak_memory"} <= set(result["measures"])
    blamed = [function for function in result["functions"] if function.get("blamed")]
    assert [function["name"] for function in blamed[:1]] == ["quote"]
    assert blamed[0]["file"].endswith("changes.c") and blamed[0]["line"]
    assert "strlen" in blamed[0]["through"]

    assert all(line.split()[-2].isdigit() for line in lines("d.folded"))
    assert "Slower" in Path("d.svg").read_text()
    assert info("head.flame")["finished"] and collapse("head.pb.gz").share("quote") > 30
    shown = flame("collapse", "--split", "command", "head.flame").stdout
    assert "SECRET" not in shown + Path("d.svg").read_text() + json.dumps(result)


@pytest.mark.perf_events
@pytest.mark.statistical
@needs_two_cpus
@pytest.mark.parametrize("side", ["base", "head"])
def test_threads_on_either_side_mean_turns(workload, work, side):
    threads = f"{workload('threads.c')} 60 2"
    result = compare(*((threads, work) if side == "base" else (work, threads)), repeat=1)
    assert result["pairing"] == "turns"
    assert f"in turns, because {side} " in notes(result)


@pytest.mark.perf_events
@pytest.mark.statistical
@needs_two_cpus
def test_processes_side_by_side_mean_turns(workload, work):
    longer = f"{workload('threads.c')} 80 1"
    result = compare(work, f"{longer} & {longer} & {longer}; wait", repeat=1)
    assert result["pairing"] == "turns"
    assert "cores" in notes(result)


@pytest.mark.statistical
@needs_two_cpus
def test_threads_behind_a_lock_mean_turns():
    Path("locked.py").write_text(
        "from threading import Thread\n"
        "for _ in range(3): Thread(target=lambda: sum(range(3_000_000))).start()\n"
    )
    text = f"{sys.executable} -S locked.py"
    assert "base works in several threads" in notes(compare(text, text, repeat=1))


@pytest.mark.statistical
@needs_two_cpus
def test_a_runtime_that_counts_the_cpus_means_turns():
    subprocess.run([require("go"), "build", "-o", "spin", WORKLOADS / "inlining.go"], check=True)
    assert "Go's runtime" in notes(compare("./spin", "./spin", repeat=1))


@pytest.mark.perf_events
@pytest.mark.statistical
@needs_two_cpus
def test_forced_together_says_what_it_hides(workload):
    threads = f"{workload('threads.c')} 40 2"
    result = compare(threads, threads, "--pairing", "together", repeat=1)
    assert result["pairing"] == "together"
    assert "one CPU hides" in notes(result)


@pytest.mark.statistical
def test_commands_that_wait_take_turns():
    result = compare("sleep 0.2", "sleep 0.2", repeat=1)
    assert result["pairing"] == "turns"
    assert "mostly wait" in notes(result)


@pytest.mark.perf_events
@pytest.mark.statistical
def test_commands_that_run_for_a_set_time_take_turns(work):
    assert "for a set time" in notes(compare(work, work, "--workload", "timed", repeat=1))


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("place", ["/proc/meminfo", "/sys/fs/cgroup"])
def test_too_little_memory_means_turns(workload, place):
    if os.geteuid() or subprocess.run(["unshare", "-m", "true"], check=False).returncode:
        pytest.skip("needs a mount namespace, to show flame a smaller machine")
    Path("meminfo").write_text("MemAvailable:      40000 kB\n")
    Path("cgroup").mkdir()
    Path("cgroup/memory.max").write_text(f"{100 << 20}\n")
    Path("cgroup/memory.current").write_text(f"{70 << 20}\n")
    Path("cgroup/memory.stat").write_text(f"anon 1\ninactive_file {10 << 20}\n")
    mount = f'mount --bind {Path(place).name} {place} && exec "$@"'
    large = f"{workload('changes.c', '-DPEAK')} 3"
    result = compare(large, large, repeat=1, prefix=["unshare", "-m", "sh", "-c", mount, "sh"])
    assert result["pairing"] == "turns"
    left = "39.1 MiB" if "meminfo" in place else "40 MiB"
    assert f"{left} is available" in notes(result)


@pytest.mark.perf_events
@pytest.mark.statistical
def test_head_runs_alone_first_and_the_sides_swap(work):
    compare(f"echo b >>order; {work}", f"echo h >>order; {work}", "--pairing", "turns", repeat=4)
    assert "".join(lines("order")).startswith("hb" + "bh" + "hb" + "bh" + "hb")


@pytest.mark.perf_events
@pytest.mark.statistical
def test_only_the_runs_alone_are_heard_and_only_head_reads_input(work):
    text = f"echo out; echo err >&2; cat >>read; {work}"
    log = compare(text, text, input="typed\n")["log"]
    assert log.split() == ["out", "err", "out", "err"]
    assert lines("read") == ["typed"]


def exclusive(work):
    """Fails when another copy runs at the same time."""
    return f"mkdir lock || {{ echo port in use; exit 9; }}; {work}; sleep 0.05; {work}; rmdir lock"


@pytest.mark.perf_events
@pytest.mark.statistical
def test_failing_side_by_side_goes_on_in_turns(work):
    result = compare(exclusive(work), exclusive(work))
    assert (result["pairing"], result["pairs"]) == ("turns", 2)
    assert "failed with status 9 when it ran beside the other" in notes(result)
    assert "port in use" in result["log"]
    assert not Path("lock").exists()


@pytest.mark.perf_events
@pytest.mark.statistical
def test_forced_together_that_fails_names_the_remedy(work):
    result = compare(exclusive(work), exclusive(work), "--pairing", "together")
    assert result["pairing"] != "turns"
    assert "--pairing turns" in notes(result)


@pytest.mark.perf_events
@pytest.mark.statistical
def test_waiting_for_each_other_goes_on_in_turns(workload):
    text = f"{require('flock')} lock {workload('threads.c')} 200 1"
    assert "one waits for the other" in notes(compare(text, text, repeat=1))


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_command_that_cannot_run_twice_ends_the_pairs(work):
    result = compare(work, f"{work}; mkdir once")
    assert result["pairs"] == 0
    assert "head failed with status 1 when it ran again" in notes(result)


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_failing_base_is_one_line_and_head_keeps_its_graph(work):
    result = flame("compare", "exit 3", work, "-o", "h.svg", "--fail-on-regression", "cpu 5%")
    assert result.stdout == "The base failed with status 3, so there is nothing to compare with.\n"
    assert not result.stderr
    assert "burn" in Path("h.svg").read_text()


@pytest.mark.perf_events
@pytest.mark.statistical
def test_a_failing_head_gives_its_status_and_base_never_runs(work):
    result = compare("touch ran", f"{work}; exit 7", "-o", "h.flame", status=7)
    assert (result["verdict"], result["pairs"]) == ("inconclusive", 0)
    assert info("h.flame")["exit_status"] == 7
    assert not Path("ran").exists()


@pytest.mark.perf_events
@pytest.mark.statistical
def test_timeout_of_head(work):
    compare(work, "sleep 60", "--timeout", "0.2s", "-o", "h.flame", status=124, timeout=30)
    assert info("h.flame")["exit_status"] == 124


@pytest.mark.perf_events
@pytest.mark.statistical
def test_the_budget_ends_pairs_that_settle_nothing(work):
    text = f"sleep 0.0$(($(od -An -N1 -tu1 /dev/urandom) % 7)); {work}"
    result = json.loads(flame("compare", "--json", "--budget", "0.5s", text, text).stdout)
    assert 1 <= result["pairs"] <= 25  # a pair takes more than 20 ms


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize(
    ("number", "runs_before"), [(signal.SIGINT, 0), (signal.SIGTERM, 1), (signal.SIGTERM, 6)]
)
def test_a_signal_ends_everything_with_what_there_is(work, number, runs_before):
    hang = "(trap '' TERM; exec sleep 60) & echo $! $$ >>pids; wait"
    text = f"{work}; echo >>runs; if [ $(wc -l <runs) -gt {runs_before} ]; then {hang}; fi"
    command = [FLAME, "compare", "--json", "--repeat", "9", "-o", "d.svg", text, text]
    with background(*command, stdout=subprocess.PIPE) as process:
        wait_until(lambda: lines("pids"))
        start = time.monotonic()
        process.send_signal(number)
        result = json.loads(process.communicate(timeout=30)[0])
        assert time.monotonic() - start < 7.5
        assert process.returncode == 128 + number
        assert all(has_ended(pid) for pid in Path("pids").read_text().split())
    assert result["pairs"] == (2 if runs_before == 6 else 0)
    assert "burn" in Path("d.svg").read_text()


@pytest.mark.perf_events
@pytest.mark.statistical
def test_control_c_on_a_terminal(work):
    ours, theirs = pty.openpty()
    text = f"{work}; echo >>runs"
    command = [
        require("setsid"),
        "--ctty",
        FLAME,
        "compare",
        "--json",
        "--repeat",
        "999",
        text,
        text,
    ]
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE) as process:
        try:
            wait_until(lambda: len(lines("runs")) > 4)
            os.write(ours, b"\x03")
            result = json.loads(process.communicate(timeout=30)[0])
        finally:
            process.terminate()
            os.close(ours)
            os.close(theirs)
    assert process.returncode == 128 + signal.SIGINT
    assert 1 <= result["pairs"] < 999
    assert "because of a signal" in notes(result)


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("flags", [[], ["--quiet"]])
def test_progress_on_a_terminal(work, flags):
    ours, theirs = pty.openpty()
    command = [FLAME, "compare", "--repeat", "3", "--budget", "1ms", *flags, work, work]
    shown = b""
    with background(*command, stdout=subprocess.DEVNULL, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while piece := terminal.read(4096):
                shown += piece
        assert process.wait() == 0
    assert not shown if flags else b"pair 3, together" in shown and shown.endswith(b"\r\033[K")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A repository with the program in a subfolder, which is the current one."""
    folder = tmp_path / "project" / "program"
    folder.mkdir(parents=True)
    monkeypatch.chdir(folder)
    for name in ["changes.c", "burn.h"]:
        Path(name).write_text((WORKLOADS / name).read_text())
    Path("flags").write_text("")
    git(".", "init", "-q", "..")
    git(".", "add", ".")
    git(".", "commit", "-qm", "Start")
    return folder


@pytest.mark.statistical
def test_against_builds_both_and_blames_the_edit(project):
    Path("flags").write_text("-DSTRLEN")
    build = "gcc -O2 -g $(cat flags) changes.c -o changes"
    text = f"env | wc -c >>{project}/sizes; ./changes 15"
    result = compare("--against", "HEAD", "--build", build, text, repeat=4)
    assert result["verdict"] == "slower"
    assert [f["name"] for f in result["functions"] if f.get("blamed")][:1] == ["quote"]
    assert len(set(lines("sizes")[1:])) == 1
    assert git(".", "status", "--short").split() == ["M", "flags", "??", "changes", "??", "sizes"]


@pytest.mark.perf_events
def test_against_a_base_that_does_not_build(project, work):
    Path("new").touch()
    result = compare("--against", "HEAD", "--build", "cat new", work, "-o", "h.flame")
    assert "The base did not build" in result["reason"]
    assert info("h.flame")["samples"]


@pytest.mark.statistical
def test_a_signal_during_the_build_removes_the_checkout(project):
    build = f"echo $$ >{project}/pid; exec sleep 60"
    with background(FLAME, "compare", "--against", "HEAD", "--build", build, "true") as process:
        (pid,) = wait_until(lambda: lines("pid"))
        process.terminate()
        assert process.wait(timeout=30) == 128 + signal.SIGTERM
        assert has_ended(pid)


def test_against_a_head_that_does_not_build(project):
    Path("flags").unlink()
    flame("compare", "--against", "HEAD", "--build", "cat flags || exit 5", "touch ran", status=5)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["true"], "give two commands"),
        (["true", " "], "a command is empty"),
        (["--against", "main", "true", "true"], "one command and --against"),
        (["--build", "make", "true", "true"], "--build goes with --against"),
        (["-p", "1", "true", "true"], "--pid does not apply"),
        (["--duration", "1s", "true", "true"], "--duration does not apply"),
        (["--repeat", "0", "true", "true"], "too small"),
        (["-o", "x.txt", "true", "true"], "cannot tell a format"),
    ],
)
def test_wrong_command_lines(arguments, message):
    assert message in flame("compare", *arguments, status=2).stderr


def test_help_leaves_out_what_is_refused():
    text = flame("compare", "--help").stdout
    assert "--frequency" in text and "--pid" not in text
    assert "compare" in flame("--help").stdout
