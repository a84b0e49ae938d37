"""A table of one function with one inlined call; the smallest real one has half a megabyte."""

import struct

HEADER_SIZE = 72


def write_seeds(folder):
    inline_tree = struct.pack("<4I", 0, len(b"main.main\0"), 0, 3)
    names = b"main.main\0main.inlined\0"
    unit_files = struct.pack("<I", 0)
    file_names = b"main.go\0"
    # At 1 the file, at 4 the lines, at 9 the inlined call: in the second half of 32 bytes.
    runs = bytes([0, 2, 32, 0, 22, 16, 2, 16, 0, 0, 16, 2, 16, 0])
    directory = struct.pack("<4I", 0, 16, 32, 0)
    function = struct.pack("<10I4B", 0, 0, 0, 0, 0, 1, 4, 3, 0, 9, 0, 0, 0, 4)
    tables = struct.pack("<3I4I", 0, 0, 9, 0, 0, 0, HEADER_SIZE)

    body, offsets = inline_tree, []
    for part in (names, unit_files, file_names, runs, directory + function + tables):
        offsets.append(HEADER_SIZE + len(body))
        body += part
    header = struct.pack("<IHBB8Q", 0xFFFFFFF1, 0, 1, 8, 1, 1, 0, *offsets)
    (folder / "one_function").write_bytes(header + body)
