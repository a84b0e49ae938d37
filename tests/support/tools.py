"""Finds and runs the programs that some tests need."""

import shutil
import subprocess

import pytest


def require(program):
    """The program's path; skips the test where it is not installed."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def run(program, *arguments, **options):
    """Runs a program that has to succeed, and gives its output."""
    return subprocess.check_output([require(program), *arguments], text=True, **options)


def git(folder, *arguments):
    settings = ["user.name=test", "user.email=test@example.com", "protocol.file.allow=always"]
    flags = [word for setting in settings for word in ("-c", setting)]
    return run("git", "-C", folder, *flags, *arguments).strip()
