import base64
import json
import zlib

ROW = {"name": "a|b", "wall": "1 s", "cpu": "1 s", "hottest": "`f` 9%", "details": "9 samples"}
ENTRIES = {
    "a": ROW | {"key": "a", "verdict": "slower", "change": "slower", "headline": "h", "graph": 1},
    "b": ROW | {"key": "b", "status": 3, "outcome": "x", "parts": [ROW | {"figure": 1}]},
    "c": ROW | {"key": "c", "absorbs": "a*", "gallery": 2, "note": "n", "preview": "p"},
    "d": ROW | {"key": "d", "quiet": True, "difference": 3, "touched": "t", "changes": "c"},
}


def write_seeds(folder):
    text = json.dumps(ENTRIES)
    packed = base64.b64encode(zlib.compress(text.encode())).decode()
    (folder / "entries").write_text(text)
    (folder / "comment").write_text(f"<!-- flame-action ci -->\n<!-- flame-state 7 {packed} -->\n")
