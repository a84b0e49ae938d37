"""A repository with a base and a pull request, checked out as actions/checkout does it."""

import os
from pathlib import Path

from support.tools import git

MERGE_REF = "refs/remotes/pull/7/merge"


class Repository:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        git(".", "init", "--initial-branch=main", "--template=", self.folder)

    def commit(self, files, submodules=None):
        """`submodules` maps a path to an address and a commit."""
        for path, (url, commit) in (submodules or {}).items():
            for key, value in (("path", path), ("url", url)):
                git(self.folder, "config", "--file=.gitmodules", f"submodule.{path}.{key}", value)
            git(self.folder, "update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
            (self.folder / path).mkdir(exist_ok=True)
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)
        git(self.folder, "add", ".")
        git(self.folder, "commit", "--allow-empty", "--message=Change")
        return git(self.folder, "rev-parse", "HEAD")

    def merge(self, base, head):
        """What GitHub makes of a pull request."""
        parents = ["-p", base, "-p", head]
        return git(self.folder, "commit-tree", *parents, "-m", "Merge", f"{head}^{{tree}}")

    def check_out(self, commit, folder, origin=None, depth=1):
        """Leaves no credentials."""
        git(".", "init", "--template=", folder)
        git(folder, "fetch", f"--depth={depth}", f"file://{self.folder}", f"{commit}:{MERGE_REF}")
        git(folder, "checkout", commit)
        git(folder, "remote", "add", "origin", origin or f"file://{self.folder}")
        return Path(folder).resolve()


def contents_of(folder):
    """Every file's bytes, by its path."""
    paths = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
    return {path: path.read_bytes() for path in paths if path.is_file()}
