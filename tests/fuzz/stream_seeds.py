"""Seeds for the `.flame` reader: whole files, and the sections of their chunks."""

import struct
import subprocess
from pathlib import Path

from support.flame import ROOT, flame

STORED = ROOT / "tests" / "stream"
SIGNATURE_SIZE = 8
CHUNK_HEADER = struct.Struct("<III")


def sections(file: bytes):
    content, offset = b"", SIGNATURE_SIZE
    while offset < len(file):
        size, _, _ = CHUNK_HEADER.unpack_from(file, offset)
        offset += CHUNK_HEADER.size + size
        payload = file[offset - size : offset]
        content += subprocess.run(["zstd", "-d"], input=payload, capture_output=True).stdout
    return content


def write_seeds(folder: Path):
    flame("convert", "-", "-o", "folded.flame", input="main;parse 1.5\nmain;print 2\n")
    for path in (Path("folded.flame"), STORED / "version-1.flame", STORED / "symbols.flame"):
        (folder / path.name).write_bytes(path.read_bytes())
        (folder / f"{path.stem}.sections").write_bytes(sections(path.read_bytes()))
