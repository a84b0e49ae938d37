"""`make install`, and the man page and completions that it generates."""

import re
import subprocess
from pathlib import Path

import pytest
from support.flame import BUILD, ROOT, flame
from support.tools import require

pytestmark = [pytest.mark.unsanitized, pytest.mark.slow]


def make(target, destination):
    # -o: the build under test is installed as it is, whatever flags made it.
    settings = [f"BUILD={BUILD}", f"DESTDIR={destination}", "PREFIX=/opt/my tools"]
    subprocess.run(["make", "-s", "-C", ROOT, "-o", "all", target, *settings], check=True)
    return destination / "opt/my tools"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return make("install", tmp_path_factory.mktemp("stage"))


@pytest.fixture(scope="module")
def options():
    """{subcommand: every long option that its help lists}"""
    names = re.findall(r"^  (\w+)", flame("--help").stdout, re.MULTILINE)
    assert "record" in names
    listed = re.compile(r"^  (-[\w, -]*)", re.MULTILINE)
    return {
        name: {
            option
            for line in listed.findall(flame(name, "--help").stdout)
            for option in re.findall(r"--[\w-]+", line.split("  ")[0])
        }
        for name in names
    }


def complete_in_bash(prefix, line):
    script = """. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        eval "$(complete -p flame | sed 's/.*-F//')"; printf '%s\\n' "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/flame"
    return subprocess.check_output(["bash", "-c", script, "bash", completion, *line.split(" ")])


def complete_in_fish(prefix, line):
    completion = prefix / "share/fish/vendor_completions.d/flame.fish"
    script = "source $argv[1]; complete -C $argv[2] | cut -f1"
    environment = {"HOME": Path.cwd(), "PATH": f"{prefix}/bin:/usr/bin:/bin"}
    return subprocess.check_output(
        [require("fish"), "-c", script, completion, line], env=environment
    )


def complete_in_zsh(prefix, line):
    # zsh completes only on a terminal, so one shell types at another, which logs each match.
    Path("setup").write_text("""fpath=($FOLDER $fpath); autoload compinit; compinit -uD
        compadd() {
            local -a found; builtin compadd -O found "$@"; print -l -- $found >>matches
            builtin compadd "$@"
        }
        complete-and-leave() { zle complete-word; kill -KILL $$ }
        zle -N complete-and-leave; bindkey '^I' complete-and-leave; unsetopt autolist""")
    Path("matches").write_text("")
    script = """zmodload zsh/zpty; zpty shell zsh -f; zpty -w shell 'source ./setup'
        zpty -wn shell "$1"$'\\t'; zpty -r shell >/dev/null || true"""
    environment = {"FOLDER": prefix / "share/zsh/site-functions", "PATH": "/usr/bin:/bin"}
    command = [require("zsh"), "-fc", script, "zsh", line]
    subprocess.run(command, env=environment, check=True, timeout=60)
    return Path("matches").read_bytes()


@pytest.fixture(params=[complete_in_bash, complete_in_fish, complete_in_zsh])
def complete(request, prefix):
    return lambda line: set(request.param(prefix, line).decode().split())


@pytest.mark.records
def test_the_installed_program_runs(prefix):
    subprocess.run([prefix / "bin/flame", "record", "--", "true"], check=True)
    assert Path("profile.svg").read_text().rstrip().endswith("</svg>")


def test_uninstall_removes_every_file(tmp_path):
    assert (make("install", tmp_path) / "share/doc/flame/LICENSE").exists()
    make("uninstall", tmp_path)
    assert not [path for path in tmp_path.rglob("*") if not path.is_dir()]


def test_the_man_page_has_every_option_and_no_mistake(prefix, options):
    command = [require("groff"), "-man", "-ww", "-k", "-Tascii", "-P-cbou", "-rLL=400n"]
    page = subprocess.run([*command, prefix / "share/man/man1/flame.1"], capture_output=True)
    assert (page.returncode, page.stderr) == (0, b"")
    for name, expected in options.items():
        assert f"flame {name} ".encode() in page.stdout
        assert expected <= set(re.findall(r"--[\w-]+", page.stdout.decode()))


def test_subcommands_and_their_options_complete(complete, options):
    assert set(options) <= complete("flame ")
    for name in ["record", "render"]:
        assert complete(f"flame {name} --") - {"--help"} == options[name]


def test_choices_complete(complete):
    assert complete("flame record --sampler ") == {"auto", "perf", "ptrace"}
    assert complete("flame record --call-graph ") == {"dwarf", "fp", "none"}
