"""Reads what `flame diff` says."""

import json

from support.flame import flame


class Result(dict):
    def function(self, name):
        return next(function for function in self["functions"] if function["name"] == name)

    @property
    def blamed(self):
        return {f["name"]: f["verdict"] for f in self["functions"] if f["blamed"]}

    @property
    def changed(self):
        return {f["name"] for f in self["functions"] if f["verdict"] in ("slower", "faster")}


def diff_files(*arguments):
    return Result(json.loads(flame("diff", "--json", *arguments).stdout))
