"""Runs a workflow under `act`, in a network namespace that holds only the mock.

Run as a program, this is the namespace's side: it hands a listening socket to the test, and then
becomes the command that it was given.
"""

import base64
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

RIG = Path(__file__).parent
ROOT = RIG.parents[2]
UPLOAD_ACTION = re.compile(r"actions/upload-artifact@\w+")


def build_stand_in(folder):
    """Bundles the real artifact client into an action."""
    source = RIG / "upload-artifact"
    banner = "import {createRequire as r} from 'node:module'; const require = r(import.meta.url);"
    subprocess.run(
        [ROOT / "node_modules/.bin/esbuild", source / "index.mjs", "--bundle", "--minify"]
        + ["--platform=node", "--format=esm", f"--banner:js={banner}", "--log-level=error"]
        + [f"--outfile={folder / 'bundle.mjs'}"],
        check=True,
    )
    (folder / "action.yml").write_bytes((source / "action.yml").read_bytes())
    return folder


def runtime_token(run_id):
    claims = json.dumps({"scp": f"Actions.Results:{run_id}:job"}).encode()
    return f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.signature"


def start_act(act, github, home, actions, event_name, event, variables, workflow):
    """Starts the workflow in the current folder and returns the process. `actions` maps
    "owner/name@ref" to a folder, and `variables` are the runner's."""
    home.mkdir(exist_ok=True)
    (home / "workflow.yml").write_text(workflow)
    (home / "event.json").write_text(json.dumps(event))
    variables = variables | {"ACTIONS_RESULTS_URL": f"{github.url}/"}
    variables["ACTIONS_RUNTIME_TOKEN"] = runtime_token(variables["GITHUB_RUN_ID"])
    command = [act, event_name, "-e", home / "event.json", "-W", home / "workflow.yml"]
    command += ["-P", "ubuntu-latest=-self-hosted", "--container-daemon-socket", "-"]
    command += ["--no-cache-server", "--cache-server-addr", "127.0.0.1"]
    command += ["--artifact-server-addr", "127.0.0.1", "--action-offline-mode"]
    command += ["-s", f"GITHUB_TOKEN={github.token}"]
    command += [f"--local-repository={name}={folder}" for name, folder in actions.items()]
    command += [f"--env={name}={value}" for name, value in variables.items()]
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "ACT_DISABLE_VERSION_CHECK": "1",
        "DOCKER_HOST": f"unix://{home}/none.sock",
    }
    ours, theirs = socket.socketpair()
    unshare = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])
    with ours, theirs:
        process = subprocess.Popen(
            [*unshare, sys.executable, __file__, str(theirs.fileno()), str(github.port), *command],
            pass_fds=[theirs.fileno()],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        theirs.close()
        _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
    assert descriptors, process.communicate()[0]
    github.listen(socket.socket(fileno=descriptors[0]))
    return process


def enter_namespace(channel, port, *command):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with socket.socket(fileno=int(channel)) as test:
        with socket.create_server(("127.0.0.1", int(port))) as listener:
            socket.send_fds(test, [b"."], [listener.fileno()])
    os.execvp(command[0], command)


if __name__ == "__main__":
    enter_namespace(*sys.argv[1:])
