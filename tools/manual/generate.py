"""Usage: generate.py FLAME SHARE

Writes the man page and the shell completions under the folder SHARE. They are made from what
FLAME prints for --help, and so from the same tables that parse its options.
"""

import re
import shlex
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

OPTION = re.compile(r"^  (-[^\s,]+(?:, -[^\s,]+)*)(?: (\S+))?\s+(.*(?:\n   .*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Option:
    names: tuple
    value: str
    help: str

    @property
    def choices(self):
        """dwarf, fp and none for "dwarf[,BYTES]|fp|none"."""
        words = re.sub(r"\[.*?]", "", self.value).split("|")
        return [word for word in words if word.islower()]

    @property
    def takes_path(self):
        return bool(re.search("FILE|DIR|PATH|INPUT", self.value))


@dataclass(frozen=True)
class Group:
    title: str
    options: tuple


@dataclass
class Subcommand:
    name: str
    usage: str
    summary: str
    groups: list

    @property
    def options(self):
        return [option for group in self.groups for option in group.options]


def ask(*command):
    return subprocess.check_output(command, encoding="utf-8")


def read_group(paragraph):
    options = (
        Option(tuple(names.split(", ")), value, " ".join(text.split()))
        for names, value, text in OPTION.findall(paragraph)
    )
    return Group(paragraph.split(":\n")[0], tuple(options))


def read_subcommand(flame, name):
    usage, summary, *paragraphs = ask(flame, name, "--help").strip().split("\n\n")
    groups = [group for group in map(read_group, paragraphs) if group.options]
    return Subcommand(name, usage.removeprefix("Usage: ").strip(), summary, groups)


def fill(template, **values):
    text = (Path(__file__).parent / template).read_text()
    return re.sub("@([A-Z]+)@", lambda match: values[match[1].lower()], text)


def roff(text):
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def man_options(group):
    for option in group.options:
        yield ".TP"
        value = f" \\fI{roff(option.value)}\\fR" if option.value else ""
        yield ", ".join(f"\\fB{roff(name)}\\fR" for name in option.names) + value
        yield roff(option.help)


def man_sections(subcommands):
    uses = Counter(group for subcommand in subcommands for group in subcommand.groups)
    yield ".SH SUBCOMMANDS"
    for subcommand in subcommands:
        yield f".SS {roff(subcommand.usage)}"
        yield roff(subcommand.summary) + "."
        if shared := [f'"{group.title}"' for group in subcommand.groups if uses[group] > 1]:
            yield f"It also takes the options under {' and '.join(shared)}."
        for group in subcommand.groups:
            if uses[group] == 1:
                yield from man_options(group)
    yield ".SH SHARED OPTIONS"
    for group, count in uses.items():
        if count > 1:
            yield f".SS {roff(group.title)}"
            yield from man_options(group)


def bash_cases(subcommands):
    for subcommand in subcommands:
        for option in subcommand.options:
            if option.choices:
                pattern = " | ".join(f"'{subcommand.name} {name} '*" for name in option.names)
                yield f"    {pattern}) words='{' '.join(option.choices)}' ;;"
        names = " ".join(name for option in subcommand.options for name in option.names)
        yield f"    '{subcommand.name} '*' -'*) words='{names} --help' ;;"


def zsh_specs(option):
    description = re.sub(r"[][:\\]", r"\\\g<0>", option.help)
    action = "_files" if option.takes_path else " "
    if option.choices:
        action = f"({' '.join(option.choices)})"
    for name in option.names:
        if option.value:
            yield f"*{name}{'=' if name.startswith('--') else '+'}[{description}]:value:{action}"
        else:
            yield f"{name}[{description}]"


def zsh_cases(subcommands):
    for subcommand in subcommands:
        specs = [spec for option in subcommand.options for spec in zsh_specs(option)]
        specs.append(
            "*:::command:_normal" if "COMMAND..." in subcommand.usage else "*:input:_files"
        )
        yield f"{subcommand.name}) _arguments -s -S \\"
        yield " \\\n".join(f"    {shlex.quote(spec)}" for spec in specs) + " ;;"


def fish_lines(subcommands):
    def complete(*words):
        return shlex.join(["complete", "-c", "flame", *(w.replace("\\", "\\\\") for w in words)])

    for subcommand in subcommands:
        name = subcommand.name
        yield complete("-n", "__fish_use_subcommand", "-f", "-a", name, "-d", subcommand.summary)
        for option in subcommand.options:
            words = ["-n", f"__fish_seen_subcommand_from {name}", "-d", option.help]
            for spelling in option.names:
                words += ["-l", spelling[2:]] if spelling.startswith("--") else ["-s", spelling[1:]]
            if option.value:
                words += ["-r"] if option.takes_path else ["-x", "-a", " ".join(option.choices)]
            yield complete(*words)


def main(flame, share):
    names = re.findall(r"^  ([a-z]+)  ", ask(flame, "--help"), re.MULTILINE)
    subcommands = [read_subcommand(flame, name) for name in names]
    files = {
        "man/man1/flame.1": fill(
            "flame.1",
            version=ask(flame, "--version").split()[1],
            subcommands="\n".join(man_sections(subcommands)),
        ),
        "bash-completion/completions/flame": fill(
            "flame.bash", names=" ".join(names), cases="\n".join(bash_cases(subcommands))
        ),
        "zsh/site-functions/_flame": fill(
            "flame.zsh",
            subcommands="\n".join(
                f"        {shlex.quote(f'{each.name}:{each.summary}')}" for each in subcommands
            ),
            cases="\n".join(zsh_cases(subcommands)),
        ),
        "fish/vendor_completions.d/flame.fish": "\n".join(fish_lines(subcommands)) + "\n",
    }
    for name, text in files.items():
        path = Path(share, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
