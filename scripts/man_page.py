#!/usr/bin/env python3
"""Writes the man page from what the command prints for --help: man_page.py OUTPUT COMMAND..."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

OPTION = re.compile(r"  ((?:-\w, )?--[\w-]+) (\S*) +(.+)")
FILES = {
    "share/doc/tutti/": "The manual, which begins with README.md, and the examples that this page names.",
    "share/tutti/schemas/": "The JSON Schemas of programs, topologies and plans.",
}


def escape(text: str) -> str:
    """A plain hyphen or quote would be typeset as one that no shell takes, and a leading dot would start a request."""
    text = text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")
    text = re.sub(r"[^\x00-\x7f]", lambda match: f"\\[u{ord(match[0]):04X}]", text)
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def option_list(lines: list[str]) -> Iterator[str]:
    for line in lines:
        match = OPTION.fullmatch(line)
        if match:
            yield f".TP\n\\fB{escape(match[1])}\\fR \\fI{escape(match[2])}\\fR\n{escape(match[3])}"
        else:
            yield escape(line.strip())


def render(block: str) -> Iterator[str]:
    """One paragraph of a help text."""
    first, *rest = block.splitlines()
    if first.startswith("Usage: "):
        yield f".PP\n\\fB{escape(block.removeprefix('Usage: '))}\\fR"
    elif first == "Options:":
        yield from option_list(rest)
    elif first == "Examples:":
        yield from [".PP", first, ".PP", ".EX", *map(escape, rest), ".EE"]
    elif block.startswith(" "):
        yield f".PP\n.nf\n{escape(block)}\n.fi"
    else:
        yield f".PP\n{escape(block)}"


def page(command: list[str]) -> Iterator[str]:
    def blocks(*arguments: str) -> list[str]:
        text = subprocess.run([*command, *arguments], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
        return text.strip("\n").split("\n\n")

    summary, usage, commands, *description = blocks("--help")
    yield f'.TH TUTTI 1 "" "{blocks("--version")[0]}" "User Commands"'
    yield ".nr HY 0\n.nh\n.ad l"  # A word broken at the end of a line could be taken for another option.
    yield f".SH NAME\ntutti \\- {escape(summary.removeprefix('tutti ').removesuffix('.'))}"
    yield ".SH SYNOPSIS"
    yield from render(usage)
    yield ".SH DESCRIPTION"
    for block in [commands, *description]:
        yield from render(block)
    yield ".SH COMMANDS"
    for name in re.findall(r"^  (\S+)", commands, flags=re.MULTILINE):
        yield f".SS {escape(name)}"
        for block in blocks(name, "--help"):
            yield from render(block)
    yield ".SH FILES\nThese are under the prefix that tutti is installed in."
    for path, meaning in FILES.items():
        yield f".TP\n.I {path}\n{escape(meaning)}"


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    Path(sys.argv[1]).write_text("\n".join(page(sys.argv[2:])) + "\n", encoding="ascii")
