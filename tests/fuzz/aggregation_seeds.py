TEXTS = [
    "Attaching 1 probe...\n@[, , sh]: 2\n@[app,\n    work+12\n    0x7f00 (/lib/c.so)\n,\n"
    "    entry_SYSCALL_64+9\n, 7]: 30\n@bytes[\n    f+1@a.c:3\n]: 1\n@start[7]: 9\n",
    "Tracing off-CPU time (us) of all threads\n\n    schedule\n    --\n    b'main'\n"
    "    -                app (70)\n        30\n\n  f\n    app [7]\n    1\n\n",
    "CPU     ID  FUNCTION:NAME\n  0  64091  :tick-60s \n\n  app\n              app`work+0x1\n\n"
    "              unix`0x12\n               30\n\n              0x7f00\n  sh      4\n",
]


def write_seeds(folder):
    for number, text in enumerate(TEXTS):
        (folder / str(number)).write_text(text)
