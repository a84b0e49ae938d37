"""For each way of linking frames, the memory of a process with one thread that is in one call."""

import struct

START, THREAD_POINTER = 0x10000, 0x7000
INTERPRETER, STATE, CFRAME, FRAME, ENTRY, CODE, TYPE, NAME, FILE, TABLE = (
    START + 1024 + offset for offset in (0, *range(1024, 3328, 256))
)
ROOT_CFRAME = STATE + 200


def common(code_name, code_file, code_table, other_data):
    return {
        CODE + 8: TYPE, TYPE + 24: TYPE + 32, TYPE + 32: b"code\0",
        CODE + code_name: NAME, NAME + 16: 2, NAME + 32: 0x28, NAME + other_data: b"\xb1\x03f\0",
        CODE + code_file: FILE, FILE + 16: 6, FILE + 32: 0x64, FILE + 40: b"./a.py\0\0./a.py",
        CODE + code_table: TABLE, TABLE + 16: 8, TABLE + 32: b"\xf0\x03\x01\x01\x01\xd8\x04\x08",
        STATE + 16: INTERPRETER,
    }  # fmt: skip


PYTHON_3_10 = common(112, 104, 120, 72) | {
    START + 32: INTERPRETER, INTERPRETER + 8: STATE, STATE + 176: THREAD_POINTER,
    STATE + 24: FRAME, STATE + 48: CFRAME, CFRAME + 8: ROOT_CFRAME, FRAME + 32: CODE,
}  # fmt: skip
PYTHON_3_11 = common(128, 112, 136, 72) | {
    START + 40: INTERPRETER, INTERPRETER + 16: STATE, STATE + 152: THREAD_POINTER,
    STATE + 56: CFRAME, CFRAME + 8: FRAME, CFRAME + 16: ROOT_CFRAME,
    FRAME + 32: CODE, FRAME + 56: CODE + 186, INTERPRETER + 848: 1, START + 368: STATE,
}  # fmt: skip
PYTHON_3_12 = common(128, 112, 136, 56) | {
    START + 40: INTERPRETER, INTERPRETER + 72: STATE, STATE + 136: THREAD_POINTER,
    STATE + 56: CFRAME, CFRAME: FRAME,
    FRAME: CODE, FRAME + 8: ENTRY, FRAME + 56: CODE + 194, ENTRY + 70: 3,
}  # fmt: skip
PUBLISHED = {5: 1000, 9: 72, 21: 8, 22: 16, 23: 64, 24: 136, 29: 8, 31: 56, 33: 70}
PUBLISHED |= {35: 112, 37: 128, 38: 136, 39: 68, 43: 192, 70: 40}
PYTHON_3_13 = (
    PYTHON_3_12
    | {START: b"xdebugpy", START + 1000: INTERPRETER, STATE + 64: FRAME}
    | {START + 8 * word: offset for word, offset in PUBLISHED.items()}
)
SOURCE = b"class A:\n  @b('\\'')\n  async def c(d={\n1}): # e\n\tdef f(): '''\n''' \\\r\n"


def write_seeds(folder):
    (folder / "source").write_bytes(SOURCE)
    for number, contents in enumerate((PYTHON_3_10, PYTHON_3_11, PYTHON_3_12, PYTHON_3_13)):
        memory = bytearray(TABLE + 64 - START)
        for address, value in contents.items():
            data = value if isinstance(value, bytes) else struct.pack("<Q", value)
            memory[address - START : address - START + len(data)] = data
        (folder / f"3.{10 + number}").write_bytes(memory)
