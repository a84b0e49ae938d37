"""For each machine, a loop that loads a global variable and calls a function."""

import struct


def write_seeds(folder):
    (folder / "x86_64").write_bytes(bytes.fromhex("0f1f00 f20f100510000000 e800010000 75ee c3"))
    words = [0x90000000, 0xF9000BE0, 0xD503201F, 0xFD400400, 0x94000100, 0x35FFFF80, 0xD65F03C0]
    (folder / "aarch64").write_bytes(struct.pack("<7I", *words))
