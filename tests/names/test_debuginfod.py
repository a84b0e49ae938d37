"""--debuginfod, against elfutils' server and against ones that misbehave."""

import http.server
import os
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from support.debuginfod import build_id_of, serving, variables
from support.flame import FLAME, collapse, flame
from support.tools import require
from support.user_space import USER_SPACE_ONLY, record_user_space

pytestmark = [pytest.mark.perf_events, pytest.mark.statistical]

CHAIN = ("main", "medium", "inlined_step", "burn")


@pytest.fixture(scope="module")
def package(workload, tmp_path_factory):
    """A stripped program, and in debug/ its debug files as a distribution makes them."""
    folder = tmp_path_factory.mktemp("package")
    (folder / "debug").mkdir()
    for name in ("split", "twin"):
        shutil.copy(workload("split.c"), folder / name)
    for tool, *arguments in (
        ["dwz", "-m", "debug/shared", "-M", "/usr/lib/debug/.dwz/absent", "split", "twin"],
        ["objcopy", "--only-keep-debug", "--compress-debug-sections", "split", "debug/split"],
        ["strip", "split"],
    ):
        subprocess.run([require(tool), *arguments], check=True, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def server(package, workload):
    with serving(package / "debug", workload) as url:
        yield url


@pytest.fixture
def recording(shared, package):
    """Its program is gone, as on another machine."""
    return shared(record_and_delete, package / "split")


def record_and_delete(folder, program):
    copy = Path(shutil.copy(program, folder))
    profile = record_user_space(copy, 1, output=folder / "out.flame")
    copy.unlink()
    return profile


@pytest.fixture
def fake():
    """A server whose `answer(handler)` the test sets. By default it never answers."""
    over = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            server.asked.set()
            server.answer(self)

        def reply(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.paths, server.asked, server.answer = [], threading.Event(), lambda _: over.wait()
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    over.set()
    server.shutdown()
    server.server_close()


def environment(urls, **settings):
    return os.environ | variables(urls, "cache") | settings


def fold(profile, urls, **settings):
    """Whether the profile got its names, and the warnings."""
    result = flame("collapse", "--debuginfod", profile, env=environment(urls, **settings))
    assert result.stdout
    warnings = [line for line in result.stderr.splitlines() if "warning" in line]
    return ";".join(CHAIN) in result.stdout, warnings


def test_a_recording_keeps_the_names_within_its_bound(package, server):
    flags = ["--debuginfod", "--max-size", "16K", "-o", "out.svg"]
    profile = record_user_space(package / "split", 1, flags=flags, env=environment(f"{server}/"))
    assert collapse(profile).share(*CHAIN) == pytest.approx(30, abs=6)
    assert profile.stat().st_size <= 16 << 10
    assert "inlined_step" in Path("out.svg").read_text()


def test_the_cache_is_that_of_elfutils_and_spares_the_server(package, recording, server, fake):
    assert fold(recording, server) == (True, [])
    build_id = build_id_of(package / "split")
    find = [require("debuginfod-find"), "debuginfo", build_id]
    fake.answer = lambda handler: handler.reply(404)
    found = subprocess.check_output(find, env=environment(fake.url), text=True).strip()
    assert Path(found).read_bytes() == (package / "debug/split").read_bytes()
    assert fold(recording, fake.url) == (True, [])
    assert not [path for path in fake.paths if build_id in path]


def test_nothing_is_asked_without_the_flag_but_it_is_suggested(fake):
    Path("numbers").write_text(" ".join(map(str, range(300000))))
    command = [*USER_SPACE_ONLY, "--", "/bin/gzip", "-9", "numbers"]
    summary = flame("record", *command, env=environment(fake.url)).stderr
    assert not fake.paths
    if not collapse("profile.flame").through("[gzip]"):
        pytest.skip("gzip has symbols here")
    assert "flame: gzip is stripped" in summary
    assert "no symbols" not in summary


def test_a_server_that_hangs_gets_one_line_and_the_next_is_asked(recording, server, fake):
    secret = fake.url.replace("//", "//me:hunter2@")
    named, (warning,) = fold(recording, f"{secret} ima:ignore {server}", DEBUGINFOD_TIMEOUT="2")
    assert named
    assert f"giving up on 127.0.0.1:{fake.server_port}" in warning
    assert "hunter2" not in warning
    assert len(fake.paths) == 1


def test_the_time_limit_holds_for_all_servers_together(recording, fake):
    named, (warning,) = fold(recording, f"{fake.url} {fake.url}", DEBUGINFOD_MAXTIME="1")
    assert not named
    assert "raise DEBUGINFOD_MAXTIME" in warning
    assert len(fake.paths) == 1


def test_a_file_past_the_size_limit_is_left_out(recording, server):
    named, (warning,) = fold(recording, server, DEBUGINFOD_MAXSIZE="1000")
    assert not named
    assert "the debug file of split is larger" in warning


def test_a_file_of_another_build_is_neither_used_nor_kept(recording, workload, fake):
    other = workload("split.c", "-O0").read_bytes()
    fake.answer = lambda handler: handler.reply(200, other)
    named, (warning,) = fold(recording, fake.url)
    assert not named
    assert "without the build ID" in warning
    assert not Path("cache").exists()


def test_a_redirect_is_followed(recording, server, fake):
    fake.answer = lambda handler: handler.reply(302, Location=server + handler.path)
    assert fold(recording, fake.url) == (True, [])


def test_a_file_that_no_server_has_is_named(recording, fake):
    fake.answer = lambda handler: handler.reply(404)
    result = flame("top", "--debuginfod", recording, env=environment(fake.url))
    assert "no server has the debug file of split" in result.stderr
    assert "[split+0x" in result.stdout


def start_recording(fake, *command):
    words = [FLAME, "record", "--debuginfod", *USER_SPACE_ONLY, "--", *command]
    limits = {"DEBUGINFOD_TIMEOUT": "600", "DEBUGINFOD_MAXTIME": "600"}
    return subprocess.Popen(words, env=environment(fake.url, **limits), stdout=subprocess.PIPE)


def test_nothing_is_downloaded_after_a_signal(package, fake):
    script = '"$0" 1 >/dev/null; echo ready; exec sleep 60'
    with start_recording(fake, "sh", "-c", script, package / "split") as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    assert not fake.paths
    assert "[split+0x" in Path("profile.svg").read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_download_and_the_outputs_are_written(package, fake, number):
    with start_recording(fake, package / "split", "1") as process:
        assert fake.asked.wait(60)
        process.send_signal(number)
        process.wait(60)
    assert len(fake.paths) == 1
    assert "[split+0x" in Path("profile.svg").read_text()
