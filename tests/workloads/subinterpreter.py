"""A subinterpreter is run by the thread that made it, and then by another while that one works."""

import hashlib
import importlib
import sys
import threading

MODULE = "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
CODE = """
import time
def inside():
    end = time.thread_time() + 0.08
    while time.thread_time() < end:
        for _ in range(5000): pass
inside()
"""

interpreters = importlib.import_module(MODULE)
made = interpreters.create()


def in_its_maker():
    interpreters.run_string(made, CODE)


def in_another_thread():
    start.wait()
    interpreters.run_string(made, CODE)


def beside():
    start.set()
    hashlib.pbkdf2_hmac("sha256", b"", b"", 400_000)  # without the GIL


in_its_maker()
start = threading.Event()
thread = threading.Thread(target=in_another_thread)
thread.start()
beside()
thread.join()
interpreters.destroy(made)
