"""Builds profiles with files and lines, and reads what `flame list`, `peek` and `top` print."""

import base64
import json
import re
import zlib
from pathlib import Path

from support.flame import flame
from support.pprof import message, varint


def write_profile(path, samples, kind="samples/count", binary="/no/such/app"):
    """Writes a pprof file. `samples` is {stack: value}, where a stack is "root;leaf", "outer>inner"
    is an inlined call, and a frame is "name@file:start_line:line"."""
    strings, functions, locations = {"": 0}, {}, {}

    def string(text):
        return strings.setdefault(text, len(strings))

    def number(table, key):
        return table.setdefault(key, len(table) + 1)

    def line(frame):
        function, _, at = frame.rpartition(":")
        return message((1, number(functions, function)), (2, int(at)))

    fields = [(1, message(*enumerate(map(string, kind.split("/")), 1)))]
    fields.append((3, message((1, 1), (5, string(str(binary))), (7, 1), (8, 1), (9, 1))))
    for stack, value in samples.items():
        ids = b"".join(varint(number(locations, each)) for each in reversed(stack.split(";")))
        fields.append((2, message((1, ids), (2, value))))
    for frames, location in locations.items():
        lines = [(4, line(frame)) for frame in reversed(frames.split(">"))]
        fields.append((4, message((1, location), (2, 1), (3, 16 * location), *lines)))
    for function, key in functions.items():
        name, file, start = re.fullmatch(r"(.*?)@(.*):(\d+)", function).groups()
        fields.append((5, message((1, key), (2, string(name)), (4, string(file)), (5, int(start)))))
    Path(path).write_bytes(message(*fields, *((6, text.encode()) for text in strings)))
    return path


def sections(text):
    """{title: the lines under it}"""
    parts = [part.rstrip("\n").split("\n") for part in text.split("\n== ")[1:]]
    return {lines[0]: lines[1:] for lines in parts}


def source_rows(lines):
    """{number: (figure, ..., text)} of a function's own lines."""
    found = [re.fullmatch(r"([^↳:]*?) +(\d+):(?: (.*))?", line) for line in lines]
    return {int(row[2]): (*row[1].split(), row[3] or "") for row in found if row}


def listed(*arguments):
    """The rows of the one function that `flame list` prints."""
    (lines,) = sections(flame("list", *arguments).stdout).values()
    return source_rows(lines)


def peeked(*arguments):
    """{function: {"callers": {name: weight}, "callees": {...}}}"""
    functions = {}
    for name, lines in sections(flame("peek", *arguments).stdout).items():
        functions[name] = {"callers": {}, "callees": {}}
        for line in lines[1:]:
            if line.strip() in functions[name]:
                side = functions[name][line.strip()]
            else:
                weight, _, other = line.split(maxsplit=2)
                side[other.removesuffix(" (inline)")] = weight
    return functions


def top_rows(text):
    """{name: (flat, cum)} of our table, or of pprof's."""
    row = r"^ *(\S+) +\S+% +\S+% +(\S+) +\S+%  (.*?)(?: \((?:partial-)?inline\))?$"
    return {name: (flat, cum) for flat, cum, name in re.findall(row, text, re.MULTILINE)}


def embedded_source(page):
    """The functions whose source the bytes of an HTML page hold."""
    found = re.search(rb'<metadata [^>]*"[^">]*source-0"[^>]*>([^<]*)<', page)
    if not found:
        return []
    column = zlib.decompress(base64.b64decode(found[1]))
    return json.loads(column[column.index(b'{"total"') :])["functions"]
