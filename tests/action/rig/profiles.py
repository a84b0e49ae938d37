"""Profiles for the `input` input. They cost nothing to make, and their shares are exact."""

from pathlib import Path


def folded(name="app", parse=3000, emit=6000, check=1000):
    path = Path(f"{name}.folded").resolve()
    path.write_text(f"main;parse {parse}\nmain;emit;write {emit}\nmain;check {check}\n")
    return path
