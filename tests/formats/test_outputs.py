"""convert: round trips, speedscope, and outputs that cannot be written."""

import fcntl
import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest
from support.flame import FLAME, ROOT, Stacks, collapse, flame, info
from support.text import script_sample
from support.tools import require

SCHEMA = ROOT / "node_modules/speedscope/dist/release/file-format-schema.json"
VALIDATE = """
    const read = (path) => JSON.parse(require("fs").readFileSync(path));
    const ajv = new (require("ajv"))({ strict: false });
    if (!ajv.validate(read(process.argv[1]), read(process.argv[2]))) throw Error(ajv.errorsText());
"""


def random_stacks(seed):
    chance = random.Random(seed)
    names = ["a", "a b", "a.b", "ab", "é<&>", "f(int)", "[unknown]", "[truncated]", "_[k]", "7"]
    scale = chance.choice([1, 1, 10**10, 0.125])
    stacks = Stacks()
    for _ in range(chance.randint(1, 60)):
        stack = ("root", *chance.choices(names, k=chance.randint(0, 6)), chance.choice(names[:-1]))
        stacks[stack] = chance.randint(1, 1000) * scale
    return stacks


def speedscope_samples(path):
    """{profile's name: [(stack, weight)]}"""
    file = json.loads(Path(path).read_text())
    names = [frame["name"] for frame in file["shared"]["frames"]]
    return {
        profile["name"]: [
            (tuple(names[index] for index in stack), weight)
            for stack, weight in zip(profile["samples"], profile["weights"], strict=True)
        ]
        for profile in file["profiles"]
    }


@pytest.mark.parametrize("seed", range(12))
def test_every_format_gives_back_the_same_stacks(seed):
    stacks = random_stacks(seed)
    Path("in").write_text("".join(f"{';'.join(stack)} {n}\n" for stack, n in stacks.items()))
    path = "in"
    for suffix in random.Random(seed).sample(["flame", "pb.gz", "folded"] * 2, k=4):
        flame("convert", path, "-o", f"out.{suffix}", "-o", "out.speedscope.json")
        path = f"out.{suffix}"
        assert collapse(path) == stacks
        assert dict(speedscope_samples("out.speedscope.json")["profile"]) == stacks


@pytest.mark.parametrize("suffix", ["flame", "pb.gz"])
def test_perf_script_keeps_threads_counts_and_periods(suffix):
    Path("in").write_text(script_sample("f", comm="a b", ids="1/2", period=7) * 3)
    flame("convert", "in", "-o", f"out.{suffix}")
    assert collapse(f"out.{suffix}", "--tid") == {("a_b-1/2", "f"): 21}
    assert collapse(f"out.{suffix}", "--sample-index", "samples") == {("a_b", "f"): 3}


def test_speedscope_has_each_thread_in_time_order():
    phases = [("one", "a"), ("two", "x"), ("one", "a"), ("one", "b"), ("one", "a")]
    text = "".join(script_sample(f, comm=comm, time=n) for n, (comm, f) in enumerate(phases))
    flame("convert", "-o", "out.speedscope.json", input=text)
    assert speedscope_samples("out.speedscope.json") == {
        "one": [(("a",), 20), (("b",), 10), (("a",), 10)],
        "two": [(("x",), 10)],
    }


@pytest.mark.perf_events
@pytest.mark.statistical
def test_speedscope_is_valid_against_its_schema(split_profile):
    if not SCHEMA.exists():
        pytest.skip("node_modules is missing; run `make setup`")
    for source in (split_profile, "/dev/null"):
        path = Path("out.speedscope.json").resolve()
        flame("convert", source, "-o", path)
        subprocess.run([require("node"), "-e", VALIDATE, SCHEMA, path], cwd=ROOT, check=True)
        weights = [n for samples in speedscope_samples(path).values() for _, n in samples]
        assert sum(weights) == info(source)["samples"]


@pytest.mark.parametrize(
    ("outputs", "status", "words"),
    [
        ([], 2, "add -o FILE"),
        (["-o", "a.svg", "-o", "b.png"], 2, ".speedscope.json"),
        (["-o", "a.svg", "-o", "nowhere/b.svg"], 1, "create its folder"),
    ],
)
def test_outputs_are_checked_before_the_input_is_read(outputs, status, words):
    assert words in flame("convert", "missing", *outputs, status=status).stderr
    assert not list(Path().iterdir())


def test_links_are_followed_to_a_file_that_is_not_there_yet():
    Path("results").mkdir()
    Path("out.folded").symlink_to("results/latest")
    Path("results/latest").symlink_to("first")
    flame("convert", "-o", "out.folded", input="a 1\n")
    assert Path("out.folded").is_symlink() and Path("results/first").read_text() == "a 1\n"


def test_a_loop_of_links_is_left_alone():
    Path("out.folded").symlink_to("out.folded")
    assert "symbolic links" in flame("convert", "-o", "out.folded", input="a 1\n", status=1).stderr
    assert Path("out.folded").is_symlink()


def test_a_bad_input_leaves_the_old_output():
    Path("out.FOLDED").write_text("old 1\n")
    flame("convert", "-o", "out.FOLDED", input="no profile\n", status=1)
    assert Path("out.FOLDED").read_text() == "old 1\n"


@pytest.mark.perf_events
@pytest.mark.statistical
@pytest.mark.parametrize("picture", ["out.svg", "out.html"])
def test_a_picture_is_not_taken_for_folded_stacks(split_profile, picture):
    flame("convert", split_profile, "-o", picture)
    assert "give the file it was made from" in flame("top", picture, status=1).stderr


@pytest.mark.parametrize(
    ("magic", "words"),
    [
        (b"PK\3\4", "unpack it first"),
        (b"\x28\xb5\x2f\xfd", "a zstd file that cannot be unpacked"),
        (b"\xfd7zXZ\0", "unpack it with 'xz -d'"),
    ],
)
def test_an_archive_is_not_read_in_part(magic, words):
    Path("packed").write_bytes(magic + b"\0main;lost 1\nmain;stored 2\nmain;too 3\n")
    assert words in flame("top", "packed", status=1).stderr


def record_to(*outputs, command="echo hello", **options):
    flags = [word for output in outputs for word in ("-o", output)]
    return flame("record", "-q", *flags, "--", "sh", "-c", command, timeout=30, **options)


@pytest.mark.records
@pytest.mark.statistical
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(mode):
    for name in ("out.flame", "out.svg"):
        Path(name).touch()
        Path(name).chmod(mode)
    record_to("out.flame", "out.svg")
    for name in ("out.flame", "out.svg"):
        assert Path(name).stat().st_mode & 0o777 == mode and Path(name).stat().st_size


@pytest.mark.records
@pytest.mark.statistical
def test_a_recording_goes_whole_into_a_named_pipe():
    os.mkfifo("pipe.flame")
    with open("copy", "wb") as copy, subprocess.Popen(["cat", "pipe.flame"], stdout=copy):
        record_to("pipe.flame", "out.svg")
    assert info("copy")["finished"]
    assert sorted(os.listdir()) == ["copy", "out.svg", "pipe.flame"]


@pytest.mark.records
@pytest.mark.statistical
def test_a_recording_to_a_device_still_gives_its_picture():
    controller, terminal = os.openpty()
    Path("device.flame").symlink_to(os.ttyname(terminal))
    record_to("device.flame", "out.svg")
    assert os.read(controller, 100) and "</svg>" in Path("out.svg").read_text()
    os.close(controller)
    os.close(terminal)


@pytest.mark.records
@pytest.mark.statistical
def test_a_pipe_without_a_reader_is_refused_before_the_command_runs():
    os.mkfifo("pipe.svg")
    assert "nothing reads" in record_to("pipe.svg", command="touch ran", status=125).stderr
    assert os.listdir() == ["pipe.svg"]


@pytest.mark.records
@pytest.mark.statistical
@pytest.mark.parametrize("fd", [1, 7])
def test_an_open_file_keeps_what_the_command_wrote_to_it(fd):
    Path("link.svg").symlink_to(f"/proc/self/fd/{fd}")
    redirect = ["sh", "-c", f'exec "$@" {fd}>log', "sh"]
    record_to("link.svg", command=f"echo hello >&{fd}", prefix=redirect)
    assert re.fullmatch(r"hello\n<.*</svg>\s*", Path("log").read_text(), re.DOTALL)


@pytest.mark.records
@pytest.mark.statistical
@pytest.mark.parametrize("name", ["pipe.flame", "pipe.html"])
def test_sigterm_ends_the_wait_for_a_stuck_reader(name):
    os.mkfifo(name)
    with open(name, "r+b", buffering=0) as pipe:
        pipe.write(bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
        command = [FLAME, "record", "-o", name, "-o", "out.svg", "--", "echo", "started"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
            running.stdout.readline()
            running.terminate()
            try:
                assert b"its reader was too slow" in running.communicate(timeout=30)[1]
            finally:
                running.kill()
    assert "</svg>" in Path("out.svg").read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        "diff a.folded b.folded -o a.folded",
        "diff a.folded b.folded -o ./b.folded",
        "render a.folded -o symbolic.svg",
        "convert b.folded a.folded -o hard.html",
        "convert -o symbolic.svg",
        "convert b.folded -o a.folded -o symbolic.svg",
    ],
)
def test_an_output_replaces_neither_an_input_nor_another_output(arguments):
    for name in ("a.folded", "b.folded"):
        Path(name).write_text("main 1\n")
    Path("symbolic.svg").symlink_to("a.folded")
    os.link("a.folded", "hard.html")
    with open("a.folded") as stdin:
        refusal = flame(*arguments.split(), stdin=stdin, status=2).stderr
    assert "would replace" in refusal or "are one file" in refusal
    assert Path("a.folded").read_text() == Path("b.folded").read_text() == "main 1\n"


def test_a_profile_can_be_added_to():
    Path("all.folded").write_text("main 1\n")
    flame("convert", "all.folded", "-", "-o", "all.folded", input="main 2\n")
    assert Path("all.folded").read_text() == "main 3\n"
