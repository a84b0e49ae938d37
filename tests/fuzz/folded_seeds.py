import gzip

TEXTS = [
    "# note\nmain;f;g 12\nmain;f;h 0.25\r\nmain;[truncated];[unknown] 1e3\n 4\nbad -5\n",
    "a;b 1 2\na;c 18446744073709551615 0.5\n",
]


def write_seeds(folder):
    for number, text in enumerate(TEXTS):
        (folder / f"plain-{number}").write_text(text)
        (folder / f"wide-{number}").write_text(text, encoding="utf-16")
        (folder / f"packed-{number}").write_bytes(gzip.compress(text.encode()))
