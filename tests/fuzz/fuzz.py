"""`make fuzz` runs each NAME_fuzz.c on what write_seeds(folder) of NAME_seeds.py generates.

What a fuzzer has learned stays in the build folder for its next run, and so does a failing input.
"""

import os
import runpy
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
NAMES = sorted(path.name.removesuffix("_fuzz.c") for path in HERE.glob("*_fuzz.c"))
LIMITS = ["-timeout=20", "-rss_limit_mb=2560", "-max_len=262144", "-close_fd_mask=3"]


@pytest.mark.parametrize("name", NAMES)
def test_no_input_breaks_the_parser(name):
    seeds = Path("seeds").resolve()
    seeds.mkdir()
    runpy.run_path(HERE / f"{name}_seeds.py")["write_seeds"](seeds)
    assert any(seeds.iterdir())

    fuzzer = Path(os.environ["FLAME_FUZZERS"], f"{name}_fuzz")
    learned = fuzzer.with_name(f"{name}_corpus")
    learned.mkdir(exist_ok=True)
    seconds = os.environ["FUZZ_SECONDS"]
    options = [*LIMITS, f"-max_total_time={seconds}", f"-artifact_prefix={fuzzer}-"]
    result = subprocess.run(
        [fuzzer, *options, learned, seeds], stderr=subprocess.PIPE, text=True, errors="replace"
    )
    if result.returncode:
        pytest.fail(result.stderr[-6000:], pytrace=False)
