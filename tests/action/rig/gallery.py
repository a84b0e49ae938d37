"""Reads the page that holds several pictures."""

import base64
import html
import re


def figures(artifact):
    """The SVG text of each, by its fragment."""
    found = re.findall(r'id="(\d+)" \w+="data:image/svg\+xml;base64,(.*?)"', artifact.data.decode())
    return {number: base64.b64decode(picture).decode() for number, picture in found}


def pages(artifact):
    """The HTML text of each, by its fragment."""
    found = re.findall(r'<iframe id="(\d+)" srcdoc="([^"]*)"', artifact.data.decode())
    return {number: html.unescape(page) for number, page in found}
