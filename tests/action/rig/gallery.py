"""Reads the page that holds several pictures."""

import base64
import re


def figures(artifact):
    """The SVG text of each, by its fragment."""
    found = re.findall(r'id="(\d+)" \w+="data:image/svg\+xml;base64,(.*?)"', artifact.data.decode())
    return {number: base64.b64decode(picture).decode() for number, picture in found}
