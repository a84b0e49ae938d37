"""Reading folded stacks, as tools write them and as people save them."""

import codecs
import gzip
import json
from pathlib import Path

import pytest
from support.flame import flame
from support.text import fold, script_sample

CLEAN = "main;café 4\nmain;work 3\nmain;work;🔥 x 2\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.rstrip().encode(),
        codecs.BOM_UTF8 + CLEAN.encode(),
        codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le"),
        gzip.compress(codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be")),
        gzip.compress(CLEAN[:20].encode()) + gzip.compress(CLEAN[20:].encode()),
        f"# interval: 100\n\n// note 7\n#main 3\n # 4\n{CLEAN}\n  \n# duration: 5\n".encode(),
        "main;work;🔥 x\t2 \n  main;work 1\nmain;café   4\nmain;work 2.0\nidle 0\n".encode(),
    ],
    ids="crlf cr unended bom utf16 gzipped-utf16 two-members comments untidy".split(),
)
def test_a_saved_file_reads_like_a_clean_one(data):
    result = fold(data)
    assert (result.stdout, result.stderr) == (CLEAN, "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", ""])
def test_joined_files_lose_their_byte_order_marks(encoding, end):
    assert fold(f"main;f 1{end}".encode(encoding) * 3).stdout == "main;f 3\n"


def zstd_frame(data):
    """One block that is stored as it is."""
    return b"\x28\xb5\x2f\xfd\0\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def test_zstd_is_read_like_gzip():
    data = CLEAN.encode()
    assert fold(zstd_frame(data[:20]) + zstd_frame(data[20:])).stdout == CLEAN
    assert fold(zstd_frame(gzip.compress(data))).stdout == CLEAN
    assert "ends too soon" in fold(zstd_frame(data)[:-4], status=1).stderr


def test_a_root_frame_that_looks_like_a_comment_is_read_back():
    folded = fold(script_sample("main", comm="#1")).stdout
    assert fold(folded).stdout == folded == " #1;main 10\n"


def test_utf16_is_decoded_across_reads():
    text = "".join(f"🔥{number:06} 1\n" for number in range(30_000))
    assert fold(text.encode("utf-16")).stdout == text


def test_a_frame_that_ends_in_a_number_is_not_a_second_count():
    assert fold("thread 12 5\n").stdout == "thread 12 5\n"
    text = "".join(f"a;line {number:05} 5\n" for number in range(9000)) + "z 1\n"
    assert json.loads(flame("info", "--json", input=text).stdout)["samples"] == 45_001


def test_a_frame_that_looks_like_a_time_does_not_make_perf_script_text():
    assert fold("job 7 1.250: load;f 5\n").stdout == "job 7 1.250: load;f 5\n"


def test_two_counts_on_every_line_are_before_and_after():
    text = "a;b 1 2\na;c 5 0\na;b 1 2\na;b 0.5 1\na;d 0 3\n"
    assert fold(text).stdout == "a;b 2.5 5\na;c 5 0\na;d 0 3\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 90000000000000000\na 1\n", "a 90000000000000001\n"),
        ("a 18446744073709551615\n", "a 18446744073709551615\n"),
        ("a 0.4\na 0.4\nb 20.\nc 1e3\nd 2.5E-4\n", "a 0.8\nb 20\nc 1000\nd 0.00025\n"),
        ("a 14.2343983248722834234\n", "a 14.234398325\n"),
        ("a 90000000000000000\nb 0.4001\n", "a 90000000000000000\nb 0.4\n"),
        ("a;b; 1\na;b;  2\n", "a;b 1\na;b;  2\n"),
        (" 3\n[unknown] 4\n", "[unknown] 7\n"),
    ],
)
def test_counts_stay_exact_as_far_as_64_bits_allow(text, expected):
    assert fold(text).stdout == expected


@pytest.mark.parametrize("text", [f"a {2**63}\nb {2**63}\n", f"a {2**64}\n", "a 1e999\n"])
def test_a_sum_past_64_bits_is_refused(text):
    assert "overflow" in fold(text, status=1).stderr


def test_a_sum_past_64_bits_across_files_is_refused():
    Path("half").write_text(f"a {2**63}\n")
    assert "64 bits" in flame("collapse", "half", "half", status=1).stderr


def test_unreadable_lines_are_counted_and_reported_once():
    result = fold("a 1\nb -5\nno count here\nc 1,234\nd 2\ne 3\n")
    assert result.stdout == "a 1\nd 2\ne 3\n"
    (line,) = result.stderr.splitlines()
    assert "skipped 3 lines; the first, line 2, has a negative count" in line


@pytest.mark.parametrize(
    "data",
    [
        b"Dear reader,\nhello.\n",
        CLEAN.encode("utf-16-le"),
        bytes(range(256)) * 99,
    ],
    ids=["prose", "unmarked-utf16", "binary"],
)
def test_a_file_with_nothing_readable_says_what_was_expected(data):
    assert "expected folded stacks" in fold(data, status=1).stderr


def test_a_cut_gzip_file_is_refused():
    assert "damaged gzip" in fold(gzip.compress(CLEAN.encode())[:-9], status=1).stderr


def test_an_empty_file_is_explained_and_gives_valid_outputs():
    Path("empty").touch()
    suffixes = ("flame", "folded", "pb.gz", "svg", "html", "speedscope.json")
    result = flame("convert", "empty", *(f"--output=out.{suffix}" for suffix in suffixes))
    assert "No samples" in result.stderr
    for suffix in suffixes[:3]:
        assert flame("collapse", f"out.{suffix}").stdout == ""
    assert "0 samples" in flame("top", "empty").stdout


def test_names_are_bytes():
    data = b'a\x01;\xff\xc3;"\\]]> 1\n'
    assert fold(data).stdout.encode(errors="surrogateescape") == data
    assert "\x01" not in flame("top", input=data, text=False).stdout.decode()
