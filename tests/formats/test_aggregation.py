"""The stacks that bpftrace, bcc and DTrace print."""

from pathlib import Path

import pytest
from support.flame import info
from support.text import fold

BPFTRACE = """Attaching 1 probe...


@[
    work+12
    main+40
]: 30
@[
    idle+3
    main+52
]: 10
"""
BCC = """Sampling at 49 Hertz of all threads by user + kernel stack for 5 secs.

    idle
    main
    -                my app (70)
        10

    vfs_read
    --
    work
    main
    -                my app (70)
        30

"""
DTRACE = """CPU     ID                    FUNCTION:NAME
  0  64091                        :tick-60s


              app`work+0x1
              app`main+0x20
               30

              app`idle+0x1
              app`main+0x24
               10
"""
PLAIN = "main;idle 10\nmain;work 30\n"
FOLDED = {
    BPFTRACE: PLAIN,
    DTRACE: PLAIN,
    BCC: "my_app;main;idle 10\nmy_app;main;work;vfs_read 30\n",
}


@pytest.mark.parametrize("text", FOLDED, ids=["bpftrace", "dtrace", "bcc"])
def test_each_tool_is_read_however_it_was_saved(text):
    for saved in text, text.replace("\n", "\r\n"), text.rstrip(), text.encode("utf-16"):
        result = fold(saved)
        assert (result.stdout, result.stderr) == (FOLDED[text], "")
    assert fold(f"\ufeff{text}\ufeff{text}").stdout == fold(FOLDED[text] * 2).stdout


KERNEL = "\n    vfs_read+8\n    entry_SYSCALL_64_after_hwframe+61\n"
USER = "\n    read+2\n    main+40\n"


@pytest.mark.parametrize("keys", [(KERNEL, USER, "app"), ("app", USER, KERNEL)])
def test_bpftrace_keys_give_one_stack_in_any_order(keys):
    expected = "app;main;read;entry_SYSCALL_64_after_hwframe;vfs_read 3\n"
    assert fold(f"@[{', '.join(keys)}]: 3\n").stdout == expected


@pytest.mark.parametrize(
    ("frame", "name"),
    [
        ("\t5649feec4090 work+0 (/opt/app)", "work"),
        ("    ns::f(int, char const*)+12", "ns::f"),
        ("    operator+(A, A)+12@/src/a.cpp:3", "operator+"),
        ("    0x7f12345678 (/lib/libc.so.6)", "[libc.so.6]"),
        ("    0x7f12345678", "[unknown]"),
        ("    add+1", "add"),
    ],
)
def test_bpftrace_frames(frame, name):
    assert fold(f"@[\n{frame}\n    main+1\n]: 3\n").stdout == f"main;{name} 3\n"


def test_maps_of_stacks_stay_apart_and_other_maps_are_left_out():
    text = f"@[, sh]: 1\n@[{USER}, app]: 3\n\n@bytes[{USER}]: 4096\n\n@start[70]: 1234\n@n: 5\n"
    assert fold(text).stdout == "app;main;read 3\nsh 1\n"
    assert fold(text, "--event-filter", "@bytes").stdout == "main;read 4096\n"


@pytest.mark.parametrize("text", ["@[sh]: 3\n", f"@[{USER}]: \n[0, 1)   2 |@@@|\n"])
def test_bpftrace_without_counted_stacks_is_refused(text):
    assert "@[ustack] = count()" in fold(text, status=1).stderr


def test_a_cut_entry_is_reported():
    result = fold(BPFTRACE + "@[\n    lost+1\n")
    assert result.stdout == PLAIN
    assert "a stack that has no count" in result.stderr


def test_offcputime_counts_microseconds():
    title = "Tracing off-CPU time (us) of all threads by user + kernel stack for 5 secs."
    Path("waits").write_text(title + BCC[BCC.index("\n") :])
    (event,) = info("waits")["events"]
    assert (event["unit"], event["total"]) == ("microseconds", 40)


def test_stackcount_and_offwaketime():
    assert fold("  b'read'\n  b'main'\n    b'app' [7]\n    2\n\n").stdout == "app;main;read 2\n"
    assert "-f" in fold(BCC.replace("idle", "waker:   sh 3"), status=1).stderr


def test_dtrace_keys_and_both_stacks():
    kernel, user = " " * 14 + "genunix`read+0x4\n", " " * 14 + "app`main+0x1c\n"
    assert fold(f"\n  app   \n{kernel}\n{user}{5:17}\n").stdout == "app;main;read 5\n"
    assert fold(f"\n{user}\n{kernel}  app {5:40}\n").stdout == "app;main;read 5\n"
    assert fold(f"\n{70:9}\n{user}{5:17}\n").stdout == "70;main 5\n"
