"""An emulated AArch64 machine with a real kernel, whose settings a test is free to change."""

import base64
import contextlib
import shlex
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from support.flame import ROOT, WORKLOADS
from support.shipped import shipped
from support.tools import require

PATIENCE_SECONDS = 240
# The processor has pointer authentication, with a cipher that is cheap to emulate.
MACHINE = "-M virt -cpu max,pauth-impdef=on,sve=off -m 768 -nic none -no-reboot"
# The guest's time is 4 ns for each instruction, so a busy host does not disturb its profiles.
CLOCK = "-icount shift=2"
CONSOLE = "-display none -monitor none -serial stdio"
KERNEL_OPTIONS = "console=ttyAMA0 loglevel=1 panic=-1 rdinit=/test/init cryptomgr.notests"


class Guest:
    def __init__(self, qemu):
        self.qemu = qemu
        self.answer("@ready")

    def answer(self, marker):
        timer = threading.Timer(PATIENCE_SECONDS, self.qemu.kill)
        timer.start()
        console = ""
        try:
            for line in self.qemu.stdout:
                if line.startswith(marker):
                    return line.strip()
                console += line
        finally:
            timer.cancel()
        pytest.fail(f"the virtual machine stopped or hung:\n{console}")

    def run(self, script, user="root", status=0):
        """Runs shell text in a new folder. Its output is bytes, its errors are text."""
        if user != "root":
            script = f"su {user} -c {shlex.quote(f'PATH=/usr/bin:/test; {script}')}"
        print(base64.b64encode(script.encode()).decode(), file=self.qemu.stdin, flush=True)
        _, code, output, errors = self.answer("@done").split(",")
        result = subprocess.CompletedProcess(
            script, int(code), base64.b64decode(output), base64.b64decode(errors).decode()
        )
        assert status is None or result.returncode == status, result.stderr
        return result

    def record(self, arguments, user="root"):
        """Runs `flame record ARGUMENTS`; returns a copy of the profile, and the messages."""
        result = self.run(f"flame record -o out.flame {arguments} >&2 && cat out.flame", user)
        Path("guest.flame").write_bytes(result.stdout)
        return Path("guest.flame").resolve(), result.stderr


def make_initrd(folder, archives, programs):
    test = folder / "test"
    test.mkdir()
    shutil.copy(ROOT / "tests" / "guest" / "init", test)
    shutil.copy(shipped("aarch64"), test / "flame")
    for name, (source, *flags) in programs.items():
        if source.endswith(".py"):
            shutil.copy(WORKLOADS / source, test / name)
            continue
        compiler = [require("aarch64-linux-gnu-gcc"), "-O2", "-g", "-pthread"]
        subprocess.run([*compiler, WORKLOADS / source, *flags, "-o", test / name], check=True)
    archive = "chmod -R a+rX test && find test | cpio --quiet --create --format newc --owner 0:0"
    initrd = folder / "initrd"
    system = b"".join(path.read_bytes() for path in archives)
    initrd.write_bytes(system + subprocess.check_output(archive, shell=True, cwd=folder))
    return initrd


@contextlib.contextmanager
def boot(folder, programs):
    """`programs` is {name: (source in tests/workloads, *flags)}; they and flame are in /test,
    which is on PATH. If one of them is in Python, the machine has python3.13 too."""
    emulator = require("qemu-system-aarch64")
    if subprocess.run([ROOT / "tools" / "guest", "--possible"]).returncode:
        pytest.skip("the virtual machine needs Debian's archive; set DEBIAN_MIRROR")
    base = Path(subprocess.check_output([ROOT / "tools" / "guest"], text=True).strip())
    archives = [base / "root.cpio"]
    if any(source.endswith(".py") for source, *_ in programs.values()):
        archives.append(base / "python.cpio")
    initrd = make_initrd(folder, archives, programs)
    command = [emulator, *f"{MACHINE} {CLOCK} {CONSOLE}".split(), "-append", KERNEL_OPTIONS]
    command += ["-kernel", base / "kernel", "-initrd", initrd]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, errors="replace", **pipes) as qemu:
        try:
            yield Guest(qemu)
        finally:
            qemu.kill()
