"""Reads a flame graph as other tools do: from its XML, without running its script."""

import re
from dataclasses import dataclass
from xml.etree import ElementTree

from support.flame import flame

SVG = "{http://www.w3.org/2000/svg}"
TITLE = re.compile(r"(.*) \(([\d,.]+) (.*), ([\d.]+)%(?:; ([-+]?[\d.]+)%)?\)", re.DOTALL)


@dataclass
class Frame:
    name: str
    count: int | float
    unit: str
    share: float
    change: float | None
    x: float
    y: float
    width: float
    height: float
    colour: tuple
    label: str

    @classmethod
    def parse(cls, group):
        name, count, unit, share, change = TITLE.fullmatch(group.findtext(SVG + "title")).groups()
        rect = group.find(SVG + "rect")
        return cls(
            name,
            (float if "." in count else int)(count.replace(",", "")),
            unit,
            float(share),
            change and float(change),
            *(float(rect.get(key)) for key in ("x", "y", "width", "height")),
            tuple(map(int, re.findall(r"\d+", rect.get("fill")))),
            group.findtext(SVG + "text", ""),
        )

    @property
    def hue(self):
        """Which of "red", "green" and "blue" is strongest, or "grey"."""
        if max(self.colour) - min(self.colour) < 16:
            return "grey"
        return ("red", "green", "blue")[self.colour.index(max(self.colour))]


class Picture:
    def __init__(self, data):
        self.data = data
        self.root = ElementTree.fromstring(data)
        groups = self.root.iter(SVG + "g")
        self.frames = [Frame.parse(g) for g in groups if g.find(SVG + "title") is not None]
        self.lines = [text.text for text in self.root.findall(SVG + "text") if text.text]
        self.legend = [swatch.tail.strip() for swatch in self.root.iter(SVG + "tspan")]

    def all(self, *names):
        """The frames of these names, from left to right."""
        return sorted((frame for frame in self.frames if frame.name in names), key=lambda f: f.x)

    def __getitem__(self, name):
        (frame,) = self.all(name)
        return frame

    @property
    def names(self):
        return {frame.name for frame in self.frames}


def render(*arguments, text=None):
    """Draws files, or `text` (str or bytes) from standard input."""
    if text is None:
        return Picture(flame("render", *arguments, text=False).stdout)
    data = text.encode() if isinstance(text, str) else text
    return Picture(flame("render", *arguments, "-", input=data, text=False).stdout)
