MAPS = {
    "node": "1000 378 JS:~get size /app/a.js:2:17\n1100 10 RegExp:a.*b\n1200 8 Eval:~ node:fs:1\n",
    "java": "0x1000 0x100 long app.Main.run(int, long)\n0x1080 0x200 StubRoutines (1)\n",
    "python": "1000 b py::leaf:/app/a.py\r\n100b b py::<module>:/app/a.py\r\n",
}


def write_seeds(folder):
    for name, text in MAPS.items():
        (folder / name).write_text(text)
