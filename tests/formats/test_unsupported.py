"""What is no profile, or one that we cannot read, is refused by name."""

import bz2
import lzma
import struct

import pytest
from support.flame import flame
from support.text import fold

REFUSALS = {
    "jeprof --collapsed": "heap_v2/524288\n  t*: 3: 3145728 [0: 0]\n@ 0x401136 0x401200\n",
    "heap profile of gperftools": "heap profile:  1:  8 [  1:  8] @ heapprofile\n",
    "CPU profile of gperftools": struct.pack("<8Q", 0, 3, 0, 10000, 0, 0, 1, 0),
    "Go's heap profile": "heap profile: 1: 8 [1: 8] @ heap/1048576\n",
    "?debug=": "\ufeffgoroutine profile: total 4\r\n1 @ 0x43 0x46\r\n",
    "mutex profile": "--- mutex:\ncycles/second=1000\nsampling period=1\n",
    "goroutines": "goroutine 1 [running]:\nmain.main()\n",
    "Callgrind": "# callgrind format\nversion: 1\nfn=main\n16 20\n17 4\n18 4\n",
    "JSON": '{\n  "nodes": 1,\n  "startTime": 5\n}\n',
    "lz4 -d": b"\x04\x22\x4d\x18\x64\x40\xa7",
    "bzip2 -d": bz2.compress(b"a 1\n"),
    "xz -d": lzma.compress(b"a 1\n"),
    "most lines cannot be read": "echo 7/tcp\ndiscard 9/tcp\nsmtp 25/tcp # RFC 821\n",
}


@pytest.mark.parametrize("words", REFUSALS)
def test_the_refusal_names_the_format_or_the_remedy(words):
    result = fold(REFUSALS[words], status=1)
    assert words in result.stderr
    assert not result.stdout


def test_endless_noise_is_refused():
    assert "is not a profile" in flame("collapse", "/dev/urandom", status=1).stderr


@pytest.mark.parametrize(
    "text", ["{main};f 1\n", "[app];f 1\n", "@[x];f 1\n", "heap profile;f 1\n"]
)
def test_folded_stacks_that_start_alike_are_read(text):
    assert fold(text).stdout == text
