import shutil

from support.results import WRITTEN, listed

TEXTS = [
    listed("ops/s", a=1, b=0),
    '{"full_id": "a/b", "iters": [1, 2], "times": [5, 9]}',
    '{"benchmarks": [{"name": "a", "unit": "B/op", "bigger_is_better": false, "values": [0, 3],'
    ' "iterations": 5}], "failed": 1}',
    "Unit hits better=higher\nBenchmarkA 10 5 ns/op 7 hits\n",
]


def write_seeds(folder):
    for path in WRITTEN.glob("*.*"):
        shutil.copy(path, folder)
    for number, text in enumerate(TEXTS):
        (folder / f"text-{number}").write_text(text)
