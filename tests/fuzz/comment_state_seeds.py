import base64
import json
import zlib

# As release 1.0 stored them.
ROW = {"name": "a|b", "wall": "1 s", "cpu": "1 s", "hottest": "`f` 9%", "details": "9 samples"}
ENTRIES = {
    "a": ROW | {"key": "a", "verdict": "slower", "change": "slower", "headline": "h", "graph": 1},
    "b": ROW | {"key": "b", "status": 3, "outcome": "x", "parts": [ROW | {"figure": 1}]},
    "c": ROW | {"key": "c", "absorbs": "a*", "gallery": 2, "note": "n", "preview": "p"},
    "d": ROW | {"key": "d", "quiet": True, "difference": 3, "touched": "t", "changes": "c"},
}
MORE = {"verdict": "more", "change": 0.8, "low": 0.7, "high": 0.9, "base": 1e9, "head": 1.8e9}
PLACE = {"place": {"path": "src/a.c", "line": 9}}
BLAMED = {"name": "f", "blamed": True, "finding": MORE, "through": "g", "file": "a.c", "line": 9}
COMPARISON = {"verdict": "more", "cpu": MORE, "peak_memory": MORE, "whole": MORE, "pairs": 3}
COMPARISON |= {"unit": "nanoseconds", "pairing": "together", "functions": [BLAMED]}
PART = {"name": "e", "cpu_time": 5, "hottest_function": {"name": "f", "share": 0.5}}
PART |= {"quality": "9 samples", "advice": [{"text": "a"}], "top": [PLACE | {"name": "f"}]}
PART |= {"is_compared": True, "comparison": COMPARISON, "past_limit": "p", "hot_lines": [PLACE]}
PART |= {"causes": [PLACE | {"edit": "line"}]}
ENTRIES["e"] = PART | {"key": "e", "parts": [PART], "accept_label": "l", "parts_note": "n"}


def write_seeds(folder):
    text = json.dumps(ENTRIES)
    packed = base64.b64encode(zlib.compress(text.encode())).decode()
    (folder / "entries").write_text(text)
    (folder / "comment").write_text(f"<!-- flame-action ci -->\n<!-- flame-state 7 {packed} -->\n")
