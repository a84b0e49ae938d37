"""Builds pprof files field by field, and asks `go tool pprof` about ours."""

import os
import subprocess

from support.tools import require


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Each field is (tag, number or bytes)."""
    return b"".join(
        varint(tag << 3) + varint(value)
        if isinstance(value, int)
        else varint(tag << 3 | 2) + varint(len(value)) + value
        for tag, value in fields
    )


def build(types, samples, default=None):
    """`types` are "name/unit". A sample is (stack, values) or (stack, values, labels). A stack is
    "root;leaf", where "outer>inner" is one location with an inlined call."""
    strings, functions, locations = {"": 0}, {}, {}

    def number(table, key, first=1):
        return table.setdefault(key, len(table) + first)

    def string(text):
        return number(strings, text, first=0)

    def sample(stack, values, labels=None):
        ids = b"".join(varint(number(locations, name)) for name in reversed(stack.split(";")))
        tags = [message((1, string(k)), (2, string(v))) for k, v in (labels or {}).items()]
        return message((1, ids), *((2, value) for value in values), *((3, tag) for tag in tags))

    fields = [(1, message(*enumerate(map(string, kind.split("/")), 1))) for kind in types]
    fields += [(2, sample(*each)) for each in samples]
    for names, location in locations.items():
        lines = [message((1, number(functions, name))) for name in reversed(names.split(">"))]
        fields.append((4, message((1, location), *((4, line) for line in lines))))
    for name, function in functions.items():
        fields.append((5, message((1, function), (2, string(name)), (3, string(name)))))
    fields.append((14, string(default or "")))
    return message(*fields, *((6, text.encode()) for text in strings))


def go_pprof(*arguments):
    command = [require("go"), "tool", "pprof", "-symbolize=none", *map(str, arguments)]
    environment = {**os.environ, "CGO_ENABLED": "0"}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout
