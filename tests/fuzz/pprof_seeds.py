import gzip
from pathlib import Path

from support.flame import flame
from support.pprof import build
from support.text import script_sample


def write_seeds(folder):
    samples = [("main;a>b", [2, 100], {"key": "value"}), ("[truncated];_ZN2ns1fEi", [1, -7])]
    (folder / "built").write_bytes(build(["samples/count", "space/bytes"], samples, "space"))
    texts = [script_sample("main", "[unknown] (/lib/libc.so)", ids="1/2"), "a;b 0.25\n"]
    for number, text in enumerate(texts):
        flame("convert", "-o", "seed.pb.gz", input=text)
        (folder / str(number)).write_bytes(gzip.decompress(Path("seed.pb.gz").read_bytes()))
