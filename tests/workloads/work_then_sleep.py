"""work_then_sleep.py IDLE_THREADS: computes for 30 ms, and then sleeps for 150 ms."""

import _thread
import sys
import time

for _ in range(int(sys.argv[1])):
    _thread.start_new_thread(time.sleep, (60,))
while time.process_time() < 0.03:
    pass
time.sleep(0.15)
