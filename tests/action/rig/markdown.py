"""A comment as GitHub's own Markdown parser renders it."""

import subprocess
from html.parser import HTMLParser

from support.tools import require


def to_html(markdown):
    extensions = ["-e", "table", "-e", "autolink", "-e", "strikethrough"]
    command = [require("cmark-gfm"), "--unsafe", *extensions]
    return subprocess.run(command, input=markdown, capture_output=True, text=True).stdout


class Page(HTMLParser):
    """`rows` are the cells' texts in the tables of graphs, `links` the addresses by their text,
    `in_sight` the text that is not folded away, and `prose` that in which GitHub looks for
    mentions."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.open = set(), []
        self.tables, self.links = [], {}
        self.text = self.in_sight = self.prose = self.link_text = ""
        self.feed(to_html(markdown))
        assert not self.open
        tables = [table for table in self.tables if table[0][0] == "Flame graph"]
        self.rows = {row[0]: dict(zip(t[0], row, strict=True)) for t in tables for row in t[1:]}

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag not in ("br", "img"):
            self.open.append(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append("")
        elif tag == "a":
            self.address, self.link_text = dict(attributes)["href"], ""

    def handle_startendtag(self, tag, attributes):
        self.tags.add(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        if tag == "a":
            self.links.setdefault(self.link_text, self.address)

    def handle_data(self, data):
        if not {"code", "a"} & set(self.open):
            self.prose += data
        data = data.replace("\u200b", "").replace("\u00a0", " ")
        self.in_sight += "" if "details" in self.open else data
        self.text += data
        self.link_text += data
        if {"td", "th"} & set(self.open):
            self.tables[-1][-1][-1] += data
