"""mixed.py [ROUNDS]: Python that calls C that calls Python.

By CPU time, heavy : medium : light is 6 : 3 : 1. `left_leaf` is only ever called by `left`, and
`right_leaf` by `right`, so any other pairing in a profile was invented."""

import sys
import zlib

DATA = bytes(i * i % 251 for i in range(251)) * 800
# Made once, or a fifth of `pack` would go to allocating its state and not to `deflate`.
COMPRESSOR = zlib.compressobj(9)


def left_leaf(n):
    return n * 3 % 7


def right_leaf(n):
    return n * 5 % 7


def left(n):
    return left_leaf(n) + 1


def right(n):
    return right_leaf(n) + 1


def spin(units):
    total = 0
    for n in range(units * 2000):
        total += left(n) + right(n)
    return total


def heavy():
    return spin(60)


def medium():
    return sorted([1], key=lambda _: spin(30))


def light():
    return spin(10)


def pack():
    return COMPRESSOR.compress(DATA)


def main():
    for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 50):
        heavy()
        medium()
        light()
        pack()


main()
