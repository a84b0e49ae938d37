"""elfutils' debuginfod, and the stripped programs whose debug files it serves."""

import contextlib
import os
import re
import socket
import subprocess
import time
import urllib.request

from support.tools import require


def build_id_of(program):
    notes = subprocess.check_output([require("readelf"), "-n", program], text=True)
    return re.search(r"Build ID: (\w+)", notes)[1]


def is_served(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url):
            return True
    except OSError:
        return False


@contextlib.contextmanager
def serving(folder, workload):
    """Gives the URL of a server that has indexed all files of the folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [require("debuginfod"), "-F", "-d", ":memory:", "-p", str(port), folder]
    on_loopback = workload("bind_loopback.c", "-shared", "-fPIC")
    environment = os.environ | {"DEBUGINFOD_URLS": "", "LD_PRELOAD": str(on_loopback)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            for build_id in map(build_id_of, folder.iterdir()):
                deadline = time.monotonic() + 60
                while not is_served(f"{url}/buildid/{build_id}/debuginfo"):
                    assert server.poll() is None and time.monotonic() < deadline
                    time.sleep(0.05)
            yield url
        finally:
            server.kill()


def variables(urls, cache):
    return {"DEBUGINFOD_URLS": urls, "DEBUGINFOD_CACHE_PATH": str(cache), "no_proxy": "127.0.0.1"}
