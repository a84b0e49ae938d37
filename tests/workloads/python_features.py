"""Each thing that a Python profiler must follow, for a known amount of CPU time."""

import asyncio
import ctypes
import gc
import multiprocessing
import os
import subprocess
import sys
import threading
import time


def burn(seconds=0.04):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(5000):  # the hot line
            pass


def generator():
    yield burn()


async def coroutine():
    await asyncio.sleep(0)
    burn()


class Größe:
    def __init__(self):
        burn()


def in_thread():
    burn()


def in_forked_process():
    burn()


def in_subprocess():
    burn()


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
def callback(left, right):
    burn()
    return 0


def through_c():
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, callback)


def collect_garbage():
    kept = [[] for _ in range(20_000)]
    end = time.thread_time() + 0.04
    while time.thread_time() < end:
        gc.collect()
    return kept


def in_kernel():
    with open("/dev/urandom", "rb", buffering=0) as file:
        file.read(16 << 20)


def main():
    list(generator())
    asyncio.run(coroutine())
    Größe()
    threads = [threading.Thread(target=in_thread) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    process = multiprocessing.get_context("fork").Process(target=in_forked_process)
    process.start()
    process.join()
    subprocess.run([sys.executable, "-IS", os.path.abspath(__file__), "child"], check=True)
    through_c()
    collect_garbage()
    in_kernel()


if __name__ == "__main__":
    in_subprocess() if sys.argv[1:] else main()
