"""Runs flame as a real unprivileged user, with or without the right to sudo.

Nothing on the machine changes: the user and the sudoers file that trusts it exist only in a private
mount namespace. Each test's user has a number of its own, because the kernel counts locked memory
by user.
"""

import os
import random
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.flame import FLAME
from support.tools import require

UNUSED_IDS = range(60600, 65500)
USE_ACCOUNTS = (
    'mount --bind "$0" /etc/passwd && mount --bind "$1" /etc/sudoers && shift && exec "$@"'
)


class Nobody:
    """A folder that nobody owns, with a copy of flame in it: ours may be out of its reach."""

    def __init__(self, folder):
        self.uid = random.SystemRandom().choice(UNUSED_IDS)
        os.chown(folder, self.uid, self.uid)
        self.folder = folder
        self.flame = self.install(FLAME)
        accounts = Path("/etc/passwd").read_text()
        renumbered = re.sub(r"(?m)^(nobody:\w*):\d+", rf"\1:{self.uid}", accounts)
        (folder / "passwd").write_text(renumbered)

    def install(self, program):
        return Path(shutil.copy(program, self.folder))

    def prefix(self, sudo):
        """The words that run a command as nobody, with a sudo that says yes or no."""
        rules = self.folder / ("sudoers-yes" if sudo else "sudoers-no")
        rules.write_text("Defaults !fqdn\n" + ("nobody ALL=(ALL) NOPASSWD: ALL\n" if sudo else ""))
        rules.chmod(0o440)
        become = ["setpriv", f"--reuid={self.uid}", f"--regid={self.uid}", "--clear-groups"]
        if not sudo and not shutil.which("sudo"):
            return become
        require("sudo")
        files = [str(self.folder / "passwd"), str(rules)]
        return ["unshare", "--mount", "sh", "-c", USE_ACCOUNTS, *files, *become]

    def start(self, *command, sudo=False, **options):
        words = [str(word) for word in (*self.prefix(sudo), *command)]
        pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        return subprocess.Popen(words, cwd=self.folder, text=True, **(pipes | options))

    def run(self, *command, status=0, **options):
        with self.start(*command, **options) as process:
            stdout, stderr = process.communicate(timeout=120)
        assert status is None or process.returncode == status, (process.returncode, stderr)
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def require_mount_namespaces():
    if os.geteuid() or subprocess.run([require("unshare"), "--mount", "true"]).returncode:
        pytest.skip("needs root, with the right to make a mount namespace")


@contextmanager
def unprivileged_user():
    require_mount_namespaces()
    require("setpriv")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Nobody(Path(folder))
