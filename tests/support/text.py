"""Gives flame its input on a pipe, and writes `perf script` text."""

from support.flame import flame


def fold(data, *flags, status=0):
    """The result of `flame collapse` on some text or bytes, with its output as text."""
    data = data.encode() if isinstance(data, str) else data
    result = flame("collapse", *flags, input=data, text=False, status=status)
    result.stdout = result.stdout.decode(errors="surrogateescape")
    result.stderr = result.stderr.decode()
    return result


def script_sample(*frames, comm="app", ids="7", time=1.0, period=10, event="cpu-clock"):
    """Frames run from the root. A bare name gets an address, an offset and a module."""
    lines = [f"{comm} {ids:>5} {time:12.6f}: {period:10} {event}: "]
    for address, frame in enumerate(reversed(frames), 0x1000):
        text = frame if frame.endswith(")") and " (" in frame else f"{frame}+0x1f (/opt/app)"
        lines.append(f"\t{address:16x} {text}")
    return "\n".join(lines) + "\n\n"
