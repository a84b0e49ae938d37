"""nested: all the time is in leaf, under middle, under outer."""


def leaf():
    state = 1
    for _ in range(3_000_000):
        state = (state * 31 + 1) % 1000003


def middle():
    leaf()


def outer():
    middle()


outer()
