"""Generated code: Node.js, the JVM, Python, and perf maps in general."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.flame import WORKLOADS, collapse, flame
from support.tools import require
from support.user_space import USER_SPACE_ONLY

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]

JAVA_MAP_FLAGS = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]


@pytest.fixture
def profile():
    """profile(*command) gives the stacks and the summary. The command's maps are removed later."""
    maps = []

    def run(*command, flags=(), setup="", **options):
        shell = ["sh", "-c", f'echo /tmp/perf-$$.map; {setup} exec "$@"', "sh"]
        flags = ["-o", "out.flame", *USER_SPACE_ONLY, *flags]
        result = flame("record", *flags, "--", *shell, *command, **options)
        maps.extend(Path(line) for line in result.stdout.split() if line.startswith("/tmp/perf-"))
        return collapse("out.flame"), result.stderr

    run.maps = maps
    yield run
    for path in maps:
        path.unlink(missing_ok=True)


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    classes = tmp_path_factory.mktemp("classes")
    quickly = ["-J-XX:TieredStopAtLevel=1", "-J-Xshare:auto"]
    source = WORKLOADS / "Nested.java"
    subprocess.run([require("javac"), *quickly, "-d", classes, source], check=True)
    return [require("java"), "-cp", classes, "-XX:-Inline", "-Xbatch"]


@pytest.fixture(scope="module")
def python():
    probe = "import sys; sys.deactivate_stack_trampoline(); print(sys.executable, end='')"
    names = [sys.executable, "python3.14", "python3.13", "python3.12"]
    for path in (
        shutil.which(name, path=folder) for folder in os.get_exec_path() for name in names
    ):
        if path and (found := subprocess.run([path, "-c", probe], capture_output=True).stdout):
            return os.fsdecode(found)
    return pytest.skip("no Python 3.12 or later is installed")


def test_node_functions_stand_among_native_frames(profile):
    stacks, summary = profile(require("node"), WORKLOADS / "nested.js", flags=["--jit"])
    leaf = stacks.through("JS:leaf")
    assert leaf.total > 0.3 * stacks.total
    assert leaf.share("node::Start", "JS:outer", "JS:middle", "JS:leaf") > 98
    assert "--perf-basic-prof" not in summary
    by_file = collapse("out.flame", "--granularity", "filefunctions")
    assert by_file.through(f"JS:leaf {WORKLOADS / 'nested.js'}")


def test_node_without_its_flag_is_told_so(profile):
    stacks, summary = profile(require("node"), WORKLOADS / "nested.js")
    assert stacks.share("node::Start") > 50
    assert "--perf-basic-prof" in summary


def test_node_that_lost_the_variable_is_not_told_to_use_the_flag(profile):
    command = ["env", "-u", "NODE_OPTIONS", require("node"), WORKLOADS / "nested.js"]
    summary = profile(*command, flags=["--jit"])[1]
    assert "though --jit set NODE_OPTIONS" in summary
    assert "record with --jit" not in summary
    assert "write a perf map" not in summary


def test_an_attached_node_is_told_to_restart():
    script = "function f() { for (;;); } console.log('ready'); setImmediate(f)"
    with subprocess.Popen([require("node"), "-e", script], stdout=subprocess.PIPE) as node:
        try:
            node.stdout.readline()
            result = flame("record", *USER_SPACE_ONLY, "-p", node.pid, "--duration", "500ms")
        finally:
            node.kill()
    assert "restart node with --perf-basic-prof" in result.stderr
    assert "--jit" not in result.stderr


def test_anonymous_functions_are_told_apart_but_not_across_builds(profile):
    script = """const steps = [];
        steps.push((n) => { let s = 0; for (let i = 0; i < 9 * n; i++) s += i ** 0.5; return s });
        steps.push((n) => { let s = 0; for (let i = 0; i < n; i++) s += i ** 0.5; return s });
        for (let k = 0; k < 40; k++) for (const step of steps) step(200000);"""
    Path("steps.js").write_text(script)
    stacks, _ = profile(require("node"), "--no-turbo-inlining", "steps.js", flags=["--jit"])
    heavy, light = (stacks.through(f"JS:(anonymous) steps.js:{line}:20").total for line in (2, 3))
    assert heavy > 3 * light > 0

    Path("out.flame").rename("base.flame")
    Path("steps.js").write_text("\n\n" + script)
    profile(require("node"), "--no-turbo-inlining", "steps.js", flags=["--jit"])
    flame("diff", "base.flame", "out.flame", "-o", "diff.svg")
    assert "JS:(anonymous)" in Path("diff.svg").read_text()
    assert "steps.js" not in Path("diff.svg").read_text()


def test_node_leaves_only_the_logs_that_were_asked_for(profile):
    node = require("node")
    Path("isolate-0x1-1-v8.log").write_text("v8-version,1\n")
    profile(node, "-e", "1", flags=["--jit"])
    assert [path.name for path in Path().glob("*.log")] == ["isolate-0x1-1-v8.log"]

    Path("package").mkdir()
    for flags in ["--jit"], ["--jit", "--no-unwind"]:
        profile(node, "-e", "1", flags=flags, setup=f"cd package; {node} -e 1;")
        assert not list(Path("package").iterdir())

    profile(node, "--prof", "-e", "1", flags=["--jit"])
    assert len(list(Path().glob("*.log"))) == 2


def test_no_script_text_or_query_is_recorded(profile):
    body = "{ let s = 'hunter2'.length; for (let i = 0; i < 1e8; i++) s ^= i; return s }"
    Path("module.mjs").write_text(f"export function queried() {body}")
    Path("main.mjs").write_text(f"""
        import vm from "node:vm";
        (await import(`data:text/javascript,export function inline() {body}`)).inline();
        (await import("./module.mjs?token=hunter2#hunter2")).queried();
        const text = `function labelled() {body}; labelled()`;
        vm.runInThisContext(text, {{ filename: text }});
        eval(`function evaluated() {body}; evaluated()`);
    """)
    stacks, _ = profile(require("node"), "main.mjs", flags=["--jit"])
    assert "hunter2" in profile.maps[0].read_text()
    for name in "inline", "queried", "labelled", "evaluated":
        assert stacks.through(f"JS:{name}")
    assert "hunter2" not in flame("collapse", "--granularity", "lines", "out.flame").stdout


def test_java_methods_stand_among_native_frames(profile, java):
    stacks, summary = profile(*java, "Nested", flags=["--jit"])
    leaf = stacks.through("Nested.leaf")
    assert leaf.total > 0.3 * stacks.total
    assert leaf.share("JavaCalls::call_helper", "Nested.outer", "Nested.middle") > 80
    assert leaf.share("[truncated]") < 2
    assert "run java with" not in summary


@pytest.mark.parametrize(
    ("given", "missing"), [([], "-XX:+DumpPerfMapAtExit"), (JAVA_MAP_FLAGS, "PreserveFramePointer")]
)
def test_java_without_a_flag_is_told_so(profile, java, given, missing):
    assert missing in profile(*java, *given, "Nested")[1]


@pytest.mark.parametrize(("flags", "options"), [([], ["-X", "perf"]), (["--jit"], [])])
def test_python_functions_stand_among_native_frames(profile, python, flags, options):
    script = WORKLOADS / "nested.py"
    stacks, summary = profile(python, *options, script, flags=flags)
    chain = [f"py::{name}:{script}" for name in ("outer", "middle", "leaf")]
    leaf = stacks.through(chain[-1])
    assert leaf.total > 0.5 * stacks.total
    assert leaf.share("Py_BytesMain", *chain, "_PyEval_EvalFrameDefault") > 98
    assert "RecursionError; record with --python" in summary
    assert "are missing" not in summary


def test_python_without_its_flag_is_told_so(profile, python):
    assert "are missing; record with --python." in profile(python, WORKLOADS / "nested.py")[1]


def test_jit_flag_beside_python_flag_leaves_python_alone():
    lines = flame("record", "--jit", "--python", "--", "env").stdout.split("\n")
    assert {"DOTNET_PerfMapEnabled=3", "DOTNET_ReadyToRun=0"} <= set(lines)
    assert not [line for line in lines if line.startswith("PYTHONPERFSUPPORT=")]


def test_jit_flag_keeps_what_the_variables_held():
    environment = {**os.environ, "NODE_OPTIONS": "--no-warnings", "PYTHONPERFSUPPORT": "0"}
    lines = flame("record", "--jit", "--", "env", env=environment).stdout.split("\n")
    (node,) = (line for line in lines if line.startswith("NODE_OPTIONS="))
    assert node.startswith("NODE_OPTIONS=--perf-basic-prof ")
    assert node.endswith(" --no-warnings")
    assert "PYTHONPERFSUPPORT=0" in lines


@pytest.fixture
def tiny_jit(workload):
    return workload("tiny_jit.c", "-fno-omit-frame-pointer")


def test_a_reused_address_has_each_name_in_its_time(profile, tiny_jit):
    stacks, _ = profile(tiny_jit, "first", "rest", "second")
    assert stacks.share("main", "run", "first") > 20
    assert stacks.share("main", "run", "second") > 20


def test_an_entry_with_inlined_calls_gives_a_frame_for_each(profile, tiny_jit):
    stacks, _ = profile(tiny_jit, "outer->inner")
    assert stacks.share("run", "outer", "inner") > 60
    assert not collapse("out.flame", "--no-inline").through("inner")


@pytest.mark.parametrize(
    ("program", "advice"),
    [
        ("ruby3.1", "Ruby functions are missing, and no flag shows them"),
        ("perl", "Perl functions are missing, and no flag shows them"),
        ("lua5.4", "Lua functions are missing, and no flag shows them"),
        ("php8.2", "PHP functions are missing, and no flag shows them"),
        ("julia", "Julia functions are missing, and no flag shows them"),
        ("python3.9", "--python needs CPython 3.10 or later"),
        ("python3.11", "Python functions are missing; record with --python."),
        ("dotnet", "start the program with DOTNET_PerfMapEnabled=3"),
        ("java", "though --jit set JAVA_TOOL_OPTIONS"),
    ],
)
def test_a_runtime_that_the_jit_flag_did_not_help_is_not_told_to_use_it(
    profile, tiny_jit, program, advice
):
    """A runtime is known by its file's name, so a small program can stand in for it."""
    subprocess.run([require("strip"), tiny_jit, "-o", program], check=True)
    summary = profile(f"./{program}", "-", flags=["--jit"])[1]
    assert advice in summary
    assert "record with --jit" not in summary
    assert "debug" not in summary


def test_a_forked_child_has_its_parents_code_and_then_its_own(profile, tiny_jit):
    stacks, _ = profile(tiny_jit, "inherited", "fork", "-", "rest", "own")
    assert stacks.share("run", "inherited") > 45
    assert stacks.share("run", "own") > 15


def test_a_map_in_other_mount_and_pid_namespaces_is_found(profile, tiny_jit):
    enter = [require("unshare"), "--map-root-user", "--mount", "--pid", "--fork"]
    if subprocess.run([*enter, "mount", "-t", "tmpfs", "none", "/tmp"]).returncode:
        pytest.skip("this user may not create namespaces")
    # The program may itself lie under /tmp.
    script = 'exec 3<"$0"; mount -t tmpfs none /tmp; /proc/self/fd/3 contained rest >/dev/null'
    stacks, _ = profile(*enter, "sh", "-c", script, tiny_jit)
    assert stacks.share("contained") > 50


@pytest.mark.parametrize(
    "setup",
    [
        "cp planted $map; touch -d '1 hour ago' $map;",
        "ln -s $PWD/planted $map;",
        "mkfifo $map;",
        "head -c 1000000 /dev/urandom >$map;",
    ],
    ids=["stale", "link", "pipe", "noise"],
)
def test_a_map_that_is_not_the_runtimes_gives_no_names(profile, tiny_jit, setup):
    Path("planted").write_text("10000000 100 wrong\n")
    stacks, _ = profile(tiny_jit, "-", setup=f"map=/tmp/perf-$$.map; {setup}", timeout=30)
    assert stacks.where(lambda stack: "jit" in stack[-1]).share("main", "run") > 90
    assert not stacks.through("wrong")


def test_a_map_that_outgrows_its_memory_still_gives_names(profile, tiny_jit):
    # The first entry is the generated code's. Each of the others takes megabytes to index.
    entries = "".join(f"{number << 32:x} 1000000 filler\n" for number in range(1, 40))
    Path("large").write_text("10000000 100 early\n" + entries)
    stacks, summary = profile(tiny_jit, "-", setup="cp large /tmp/perf-$$.map;")
    assert stacks.share("run", "early") > 60
    assert "too large" not in summary


def test_a_map_that_is_too_large_to_read_is_reported(profile, tiny_jit):
    stacks, summary = profile(tiny_jit, "lost", setup="truncate -s 257M /tmp/perf-$$.map;")
    assert not stacks.through("lost")
    assert "perf maps were too large" in summary
    assert "write a perf map" not in summary


def test_a_saved_map_names_a_profile_later(profile, tiny_jit):
    stacks, _ = profile(tiny_jit, "generated", flags=["--no-dump-symbols"])
    assert not stacks.through("generated")
    saved = Path(profile.maps[0].name)
    saved.write_bytes(b"\xef\xbb\xbf" + profile.maps[0].read_bytes().replace(b"\n", b"\r\n"))
    assert collapse("out.flame", "--symbols", ".").share("run", "generated") > 80

    saved.write_bytes(saved.read_bytes() + b"10000000 100 compiled_later\n")
    stacks = collapse("out.flame", "--symbols", ".")
    assert not stacks.through("generated") | stacks.through("compiled_later")
