"""A small pipe-mode file built here, and what perf records if it can."""

import shutil
import struct
import subprocess

SAMPLE_TYPE = 0x127  # address, task, time, call chain and period
VARIANTS = [
    ["-g"],
    ["--call-graph", "dwarf,512"],
    ["-z"],
    ["-e", "{cpu-clock,page-faults}:S"],
]


def record(kind, body):
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body


def write_seeds(folder):
    attributes = struct.pack("<IIQQQ", 1, 64, 0, 1000, SAMPLE_TYPE).ljust(64, b"\0")
    sample = struct.pack("<QIIQQQQ", 0x1000, 7, 7, 100, 1000, 1, 0x1000)
    records = record(64, attributes) + record(9, sample) + record(68, b"")
    (folder / "built").write_bytes(b"PERFILE2" + struct.pack("<Q", 16) + records)
    cookie = struct.pack("<QIIQQQqQ", 0x1000, 7, 7, 100, 1000, 2, -640, 5)
    deferred = record(9, cookie) + record(22, struct.pack("<QQQ", 5, 1, 0x1000))
    (folder / "deferred").write_bytes((folder / "built").read_bytes() + deferred)
    for index, flags in enumerate(VARIANTS if shutil.which("perf") else []):
        command = ["perf", "record", "--no-bpf-event", "-N", "-e", "cpu-clock", *flags]
        subprocess.run([*command, "-o", folder / f"file-{index}", "true"], capture_output=True)
        piped = subprocess.run([*command, "-o", "-", "true"], capture_output=True)
        (folder / f"pipe-{index}").write_bytes(piped.stdout)
