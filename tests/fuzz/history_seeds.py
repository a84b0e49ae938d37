import shutil

from support.flame import ROOT


def contents(commits):
    """Unpacked, as src/history/stored.h describes it: `cpu` steps, and so does the function f."""
    data = b"https://example.com/a/b\0\1\7\2\0\0cpu\0nanoseconds\0\2\0f\0nanoseconds\0"
    data += bytes([commits])
    for index in range(commits):
        data += b"%040x\0%040x\0model %d\0" % (index + 1, index, index % 5 == 0)
        rise = b"\xe8\x07" if index == commits // 2 else bytes([index % 7])
        data += bytes([index, index, 1, 0, 2, 1]) + rise + rise + b"\x10\4" + rise
    return data


def write_seeds(folder):
    for commits in (1, 8, 40):
        (folder / f"contents-{commits}").write_bytes(contents(commits))
    shutil.copy(ROOT / "tests/history/version-1.history", folder)
